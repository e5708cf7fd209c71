"""One reader per layout. Each is `read(path, settings) -> Manifest`, and opens no media."""
