"""Whether "J beats K" can be believed, from a log alone."""
