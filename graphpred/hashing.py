"""Hashes of whole arrays at a time. Saved classifiers depend on their values."""

import numpy as np


def scramble(values: np.ndarray) -> np.ndarray:
    """The SplitMix64 finaliser, on arrays."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values = (values ^ values >> np.uint64(shift)) * np.uint64(factor)
    return values ^ values >> np.uint64(31)


def hash_rows(rows: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(rows), np.uint64)
    for column in rows.T:
        hashes = scramble(hashes + (column + 0.0).view(np.uint64))  # + 0.0 turns −0.0 into 0.0
    return hashes
