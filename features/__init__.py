"""Clips, media decoding, extractors and the feature store."""
