"""Theory text to checked declarations."""
