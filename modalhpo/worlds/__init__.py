"""Kripke models and least expected cost."""
