"""Features to and from the files that other tools use."""
