"""Writing and reading `results/<name>/`, the folder of one model or ensemble."""
