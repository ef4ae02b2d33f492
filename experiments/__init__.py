"""Scripts that really train or simulate. Run one with `python -m experiments.NAME`."""
