"""Timings of each feature, beside its peers. Run `python -m benchmarks --help`."""
