"""Logs as people really make them, and how often the audit gets each kind right."""
