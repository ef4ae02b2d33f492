"""What tuners and trackers write: one reader for each format."""
