"""Verdicts on Kripke models."""
