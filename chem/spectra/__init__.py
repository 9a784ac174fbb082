"""Identify metabolites from their MS/MS spectra."""
