"""The public functions, and results that print themselves with the words of report/."""
