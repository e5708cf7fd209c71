"""Metrics, ensembles and statistics, all computed from saved predictions."""
