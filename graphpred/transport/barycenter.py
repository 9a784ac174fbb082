"""FNGW barycenters, by block coordinate descent on the plans and on F, A and E."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import ArrayLike

from graphpred.errors import InputError
from graphpred.graph import MAX_NODES, Graph, as_distribution, check_graphs
from graphpred.transport.alignment import Alignment
from graphpred.transport.matching import checked_effort, checked_loss
from graphpred.transport.packing import Flat, Parts, pack

_PARTS = {"adjacency": "adjacency", "node_features": "features", "edge_features": "edges"}


def barycenter(
    gs: Sequence[Graph],
    weights: ArrayLike | None = None,
    size: int | None = None,
    alpha: float = 1 / 3,
    beta: float = 1 / 3,
    *,
    start: Graph | None = None,
    fixed: Collection[str] = (),
    max_iter: int = 100,
    tol: float = 5e-3,
) -> Graph:
    """The graph b of `size` nodes that locally minimises Σ_k weights[k]·fngw(b, gs[k]).cost.

    Parameters
    ----------
    gs : sequence of Graph
    weights : (len(gs),) array, optional
        Non-negative; equal by default.
    size : int, optional
        By default that of `start`, or else the weighted mean size.
    alpha, beta : float
        As in `fngw`.
    start : Graph, optional
        Where the descent begins; its node weights are the barycenter's. By default it is made
        from the weightiest of the graphs whose size is nearest.
    fixed : collection of {"adjacency", "node_features", "edge_features"}
        The parts of `start` that stay as they are.
    max_iter, tol
        The descent ends after `max_iter` steps, or one that gains under `tol` times the loss.

    Examples
    --------
    >>> barycenter([Graph([[0, 1], [1, 0]]), Graph([[0, 3], [3, 0]])], [3, 1]).adjacency
    array([[0. , 1.5],
           [1.5, 0. ]])
    """
    loss = checked_loss(alpha, beta)
    checked_effort(0, max_iter, tol, 0)
    gs, fixed = list(gs), [fixed] if isinstance(fixed, str) else list(fixed)
    check_graphs(gs if start is None else [*gs, start])
    if not gs:
        raise InputError("a barycenter needs at least one graph")
    if not set(fixed) <= set(_PARTS) or (fixed and start is None):
        raise InputError(f"fixed names parts of start, among {', '.join(_PARTS)}")
    shares = as_distribution("weights", weights, len(gs))
    gs, shares = [g for g, share in zip(gs, shares, strict=True) if share], shares[shares > 0]
    graphs = Flat.of(gs, Parts())
    if size is None:
        size = round(shares @ graphs.sizes) if start is None else start.size
    if not isinstance(size, int | np.integer) or not 1 <= size <= MAX_NODES:
        raise InputError(f"size must be a whole number from 1 to {MAX_NODES:,}; got {size!r}")
    alignment = Alignment(graphs, loss)
    if start is None:
        nearest = gs[np.lexsort((-shares, np.abs(graphs.sizes - size)))[0]]
        centre = alignment.loosen(Flat.of([resized(nearest, size)], Parts()), shares)
    elif start.size == size and start.weights.min() > 0:
        centre = Flat.of([start], Parts())
    else:
        raise InputError(f"start must have {size} nodes, none of them of weight 0")
    held = [_PARTS[name] for name in fixed]
    return alignment.descend(centre, shares, max_iter, tol, held)[0].graph()


def resized(graph: Graph, size: int) -> Graph:
    """The graph with nodes left out or repeated, whatever their numbering, and even weights."""
    order = pack([graph], Parts()).order
    chosen = order[np.arange(size) * graph.size // size]
    block = np.ix_(chosen, chosen)
    return Graph(graph.adjacency[block], graph.node_features[chosen], graph.edge_features[block])
