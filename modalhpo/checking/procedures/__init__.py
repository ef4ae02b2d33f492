"""Verdicts on procedures, over data or over every task."""
