"""Readers for the formats that spectra come in."""
