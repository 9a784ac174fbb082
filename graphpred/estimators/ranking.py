"""Candidate graphs in order of their expected loss."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from graphpred.errors import InputError
from graphpred.graph import Graph


class Ranking(NamedTuple):
    order: np.ndarray
    """The candidates' positions, the best first."""
    losses: np.ndarray
    """Σ ξ_i·FNGW(candidate, g_i), in the order in which the candidates were given."""

    @classmethod
    def of(cls, losses: np.ndarray) -> "Ranking":
        return cls(np.argsort(losses, kind="stable"), losses)


def check_candidates(candidates: Sequence[Any], queries: int) -> None:
    if queries != len(candidates) or any(isinstance(item, Graph) for item in candidates):
        raise InputError("give one list of candidates for each query")
