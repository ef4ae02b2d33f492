"""The law of a group and of a log."""
