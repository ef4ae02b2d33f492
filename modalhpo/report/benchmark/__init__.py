"""A benchmark audit in words and tables."""
