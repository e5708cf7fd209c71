"""Filling the store for a study: what it lacks, in chunks, under Prefect."""
