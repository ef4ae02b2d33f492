"""Readers of hyperparameter logs, all giving one trial table."""
