"""Results as self-contained HTML pages. Only these modules import Matplotlib and Jinja2."""
