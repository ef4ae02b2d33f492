"""Certificates that derive a verdict on data from counts of trials."""
