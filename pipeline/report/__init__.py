"""The results of a whole study, as tables and as a page."""
