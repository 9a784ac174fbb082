"""The HTML report, and results as a notebook shows them."""
