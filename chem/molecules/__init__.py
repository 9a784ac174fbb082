"""Molecules: reading, identity, and conversion to and from graphs."""
