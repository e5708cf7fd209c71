"""Batches, adapters, fusion models, the trainer, ensembles and metrics."""
