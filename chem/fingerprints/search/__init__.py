"""Search for the molecules that have a given fingerprint."""
