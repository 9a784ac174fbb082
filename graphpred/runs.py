"""Runs of different lengths, laid end to end in one array."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike


def starts_of(lengths: np.ndarray) -> np.ndarray:
    """Where each run begins, for runs of these lengths laid end to end."""
    return np.cumsum(lengths, dtype=np.int64) - lengths


def run_members(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For runs of these lengths laid end to end: each item's run, and its position in it."""
    owner = np.repeat(np.arange(len(lengths)), lengths)
    return owner, np.arange(len(owner)) - starts_of(lengths)[owner]


def bounds_of(lengths: ArrayLike) -> np.ndarray:
    """Where each run begins, and then where the last one ends."""
    return np.append(0, np.cumsum(lengths, dtype=np.int64))


def run_positions(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The position of every item of the runs that begin at `starts`.

    >>> run_positions(np.array([7, 2]), np.array([2, 3]))
    array([7, 8, 2, 3, 4])
    """
    return np.arange(lengths.sum()) + np.repeat(starts - starts_of(lengths), lengths)


def take_runs(
    rows: np.ndarray, bounds: np.ndarray, chosen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Some of the runs ``rows[bounds[i]:bounds[i + 1]]`` end to end, and their new bounds."""
    lengths = bounds[chosen + 1] - bounds[chosen]
    return rows[run_positions(bounds[chosen], lengths)], bounds_of(lengths)


def join_bounds(parts: Iterable[np.ndarray]) -> np.ndarray:
    """The bounds of the runs of several arrays, once those are concatenated."""
    return bounds_of(np.concatenate([np.diff(bounds) for bounds in parts]))
