"""Studies: corpus readers, DVC stages, Prefect flows and the command line."""
