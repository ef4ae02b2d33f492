"""Results as text, pages and reports."""
