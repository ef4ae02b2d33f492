"""Plain tables: one reader for each kind of file."""
