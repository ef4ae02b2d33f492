"""Apart from the package's own `__init__`, which imports every folder."""

__version__ = "0.1.0"
