"""Emotion and sentiment recognition from video, sound and text."""

__version__ = "0.1.0"
