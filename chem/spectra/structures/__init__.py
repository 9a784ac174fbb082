"""Candidate structures: where they come from, and their form for compiled code."""
