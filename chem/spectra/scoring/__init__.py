"""The kinds of evidence that rank candidates, and their fusion."""
