"""An audit in words: for a terminal, and for a paper."""
