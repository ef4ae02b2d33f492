"""The audit of a table of methods by tasks."""
