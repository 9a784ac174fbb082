"""Fingerprints: their types, their files and their decoder."""
