"""Semi-relaxed Gromov-Wasserstein: the target's node weights are free, and found with the plan."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from graphpred.graph import Graph
from graphpred.transport.matching import (
    Matching,
    checked_effort,
    checked_loss,
    match,
    pairwise_costs,
)


def srgw(
    g: Graph,
    target: Graph,
    alpha: float = 0,
    beta: float = 1,
    sparsity: float = 0.0,
    *,
    start: ArrayLike | None = None,
    restarts: int = 0,
    max_iter: int = 1000,
    tol: float = 1e-5,
    random_state: int = 0,
) -> Matching:
    """Find the part of `target` that is most like `g` (Vincent-Cuaz et al., 2022).

    Minimises the objective of `fngw`, whose other parameters it shares, with the second marginal
    h̄ free, plus ``sparsity·Σ_j √h̄_j``. The result's `cost` leaves that penalty out, and its
    `target_weights` are h̄.

    Examples
    --------
    >>> edge = Graph([[0, 1], [1, 0]])
    >>> found = srgw(edge, Graph([[0, 0, 0], [0, 0, 1], [0, 1, 0]]))
    >>> found.cost, found.target_weights
    (0.0, array([0. , 0.5, 0.5]))
    """
    effort = checked_effort(restarts, max_iter, tol, random_state, sparsity)
    return match(g, target, checked_loss(alpha, beta, semi_relaxed=True), effort, start)


def pairwise_srgw(
    gs: Sequence[Graph],
    targets: Sequence[Graph] | None = None,
    alpha: float = 0,
    beta: float = 1,
    n_jobs: int | None = 1,
    *,
    sparsity: float = 0.0,
    restarts: int = 0,
    max_iter: int = 1000,
    tol: float = 1e-5,
    random_state: int = 0,
) -> np.ndarray:
    """The cost that `srgw` gives for each of `gs` onto each of `targets`, on `n_jobs` threads."""
    effort = checked_effort(restarts, max_iter, tol, random_state, sparsity)
    return pairwise_costs(gs, targets, checked_loss(alpha, beta, semi_relaxed=True), effort, n_jobs)
