"""One module per command. Each keeps heavy imports inside its function."""
