"""The extractors' torch code, which they import only when they run a model."""
