"""Solvers for FNGW, its special cases and their semi-relaxed forms."""
