"""The Fused Network Gromov-Wasserstein cost, of which FGW and GW are special cases."""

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


def fngw(
    g: Graph,
    h: Graph,
    alpha: float = 1 / 3,
    beta: float = 1 / 3,
    *,
    p: float = 1,
    q: float = 2,
    start: ArrayLike | None = None,
    restarts: int = 0,
    max_iter: int = 1000,
    tol: float = 1e-5,
    random_state: int = 0,
) -> Matching:
    """Match two graphs (Yang, Labeau and d'Alché-Buc, TMLR 2024).

    Finds a local minimum, over the plans π whose marginals are the nodes' weights, of::

        (Σ_ijkl [α|E_ik − E'_jl|^q + β|A_ik − A'_jl|^q + (1−α−β)|F_i − F'_j|^q]^p π_ij π_kl)^(1/p)

    The cost depends neither on the numbering of the nodes nor on the order of `g` and `h`.

    Parameters
    ----------
    g, h : Graph
    alpha, beta : float
        The shares of the edge features and of the structure; node features get the rest.
        ``alpha=0`` is FGW, and ``alpha=0, beta=1`` is GW.
    p, q : float
        Exponents other than the defaults are much slower.
    start : (n, m) array, optional
        A plan to start from.
    restarts : int
        Further starts, of which the best result is kept.
    max_iter, tol
        The descent ends after `max_iter` steps, or one that gains under `tol` times the cost.
    random_state : int
        Seeds the restarts.

    Examples
    --------
    >>> path = Graph([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
    >>> triangle = Graph(1 - np.eye(3))
    >>> round(fngw(path, triangle, alpha=0, beta=1).cost, 4)
    0.2222
    >>> fngw(path, path.subgraph([1, 0, 2])).cost
    0.0
    """
    effort = checked_effort(restarts, max_iter, tol, random_state)
    return match(g, h, checked_loss(alpha, beta, p, q), effort, start)


def pairwise_fngw(
    gs: Sequence[Graph],
    hs: Sequence[Graph] | None = None,
    alpha: float = 1 / 3,
    beta: float = 1 / 3,
    n_jobs: int | None = 1,
    *,
    p: float = 1,
    q: float = 2,
    restarts: int = 0,
    max_iter: int = 1000,
    tol: float = 1e-5,
    random_state: int = 0,
) -> np.ndarray:
    """The cost that `fngw` gives for each of `gs` against each of `hs`, on `n_jobs` threads.

    Without `hs`, `gs` are compared with each other.

    Examples
    --------
    >>> pairwise_fngw([Graph([[0]]), Graph([[2]])], alpha=0, beta=1)
    array([[0., 4.],
           [4., 0.]])
    """
    effort = checked_effort(restarts, max_iter, tol, random_state)
    return pairwise_costs(gs, hs, checked_loss(alpha, beta, p, q), effort, n_jobs)
