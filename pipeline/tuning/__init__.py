"""A search for one model's settings, on validation data."""
