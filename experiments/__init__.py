"""Experiments that train models and draw a figure. Run `python -m experiments.NAME --help`."""
