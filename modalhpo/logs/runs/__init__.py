"""Folders with a folder or a file for each run, each of which becomes one trial."""
