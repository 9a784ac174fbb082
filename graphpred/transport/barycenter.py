"""FNGW barycenters, by block coordinate descent on the plans and on F, A and E."""

from collections.abc import Collection, Sequence
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from graphpred.errors import InputError
from graphpred.graph import MAX_NODES, Graph, as_distribution, check_graphs
from graphpred.transport.matching import checked_effort, checked_loss, parts_of
from graphpred.transport.packing import Flat, Parts, check_widths, pack
from graphpred.transport.problem import Loss
from graphpred.transport.projection import project
from graphpred.transport.solver import Effort, solve_pairs

_PARTS = {"adjacency": "adjacency", "node_features": "features", "edge_features": "edges"}
_WARM = Effort(max_iter=2)
"""The barycenter is about to move, so its plans need not be final."""
_FRESH = Effort(tol=1e-3, small=0)
_WARM_OR_FRESH = Effort(restarts=1, tol=1e-3)
_LOOSENING = 0.9


class Alignment:
    """Graphs, and their plans to a centre that moves."""

    def __init__(self, graphs: Flat, loss: Loss) -> None:
        self.graphs, self._loss, self._parts = graphs, loss, parts_of(loss)
        self._packed = graphs.pack(self._parts)
        self._pairs = np.zeros((len(graphs.sizes), 2), np.int64)
        self._pairs[:, 1] = np.arange(len(graphs.sizes))
        self.forget()

    def forget(self) -> None:
        """Let the next plans start afresh."""
        self.plans = np.empty(0)

    def align(self, centre: Flat, effort: Effort) -> np.ndarray:
        """Improve the plans, which must be to a centre of the same weights. Returns the costs."""
        check_widths("node features", {centre.features.shape[1], self.graphs.features.shape[1]})
        check_widths("edge features", {centre.edges.shape[1], self.graphs.edges.shape[1]})
        warm = len(self.plans) > 0
        if not warm:
            self.plans = np.empty(len(centre.weights) * len(self.graphs.weights))
        source = centre.pack(self._parts)
        return solve_pairs(
            source, self._packed, self._pairs, self._loss, effort, self.plans, warm
        ).costs

    def average(self, centre: Flat, shares: np.ndarray) -> Flat:
        """The centre of least weighted cost under the present plans. `shares` sum to 1."""
        arrays = project(*self.graphs[:4], shares, self.plans, centre.weights)
        return Flat(centre.sizes, *arrays, centre.weights)

    def descend(
        self,
        centre: Flat,
        shares: np.ndarray,
        max_iter: int,
        tol: float,
        fixed: Collection[str] = (),
    ) -> tuple[Flat, list[float]]:
        """Move the centre until it settles. Also returns the loss at each step."""
        held = {name: getattr(centre, name) for name in fixed}
        losses = [float(shares @ self.align(centre, _WARM if len(self.plans) else _FRESH))]
        stalls, effort = 0, _WARM
        while len(losses) <= max_iter and stalls < 2:
            centre = self.average(centre, shares)._replace(**held)
            losses.append(float(shares @ self.align(centre, effort)))
            stalled = effort is _WARM and losses[-2] - losses[-1] <= tol * losses[-1]
            # Warm plans cling to the centre's past, so fresh ones compete before it is final.
            effort = _WARM_OR_FRESH if stalled else _WARM
            stalls += stalled
        return centre, losses

    def loosen(self, centre: Flat, shares: np.ndarray) -> Flat:
        """A start that no longer favours the graph that `centre`, of even weights, copies."""
        if not self.align(centre, _FRESH).any():
            return centre
        ends = np.cumsum(self.graphs.sizes)[:-1]
        product = np.concatenate(
            [np.tile(q, len(centre.weights)) for q in np.split(self.graphs.weights, ends)]
        )
        for step in range(2):
            if step:
                self.align(centre, _WARM)
            centre = self.average(centre, shares)
            self.plans += _LOOSENING * (product / len(centre.weights) - self.plans)
        return centre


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
    tol: float = 1e-2,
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
        The descent ends after `max_iter` steps, or the second that gains under `tol` times the loss.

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
    if not isinstance(size, Integral) or not 1 <= size <= MAX_NODES:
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
