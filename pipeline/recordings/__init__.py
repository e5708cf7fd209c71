"""Cutting long recordings into utterances."""
