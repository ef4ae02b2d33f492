"""Formulas and terms, and their one evaluator."""
