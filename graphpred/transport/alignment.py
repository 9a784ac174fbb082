"""Graphs with their plans to a common centre: the state of a barycenter's descent."""

from collections.abc import Collection

import numpy as np

from graphpred.transport.matching import parts_of
from graphpred.transport.packing import Flat, check_widths
from graphpred.transport.problem import Loss
from graphpred.transport.projection import project
from graphpred.transport.solver import Effort, solve_pairs

FRESH = Effort(tol=1e-3, small=0)
WARM_OR_FRESH = Effort(restarts=1, tol=1e-3)
"""Warm plans cling to the centre's past, so now and then fresh ones compete."""
_WARM = Effort(max_iter=2)
"""The centre is about to move, so its plans need not be final."""
_LOOSENING = (Effort(restarts=1, max_iter=2), Effort(restarts=1, max_iter=2))


class Alignment:
    def __init__(self, graphs: Flat, loss: Loss) -> None:
        self.graphs, self._loss, self._parts = graphs, loss, parts_of(loss)
        self._packed = graphs.pack(self._parts)
        self.forget()

    def forget(self) -> None:
        """Let the next plans start afresh."""
        self.plans = np.empty(0)

    def align(self, centres: Flat, effort: Effort) -> np.ndarray:
        """Improve the plans to one centre, or to one for each graph, and return their costs.

        A centre must have the node weights of the one before it.
        """
        check_widths("node features", {centres.features.shape[1], self.graphs.features.shape[1]})
        check_widths("edge features", {centres.edges.shape[1], self.graphs.edges.shape[1]})
        warm = len(self.plans) > 0
        if not warm:
            self.plans = np.empty(centres.sizes[0] * len(self.graphs.weights))
        pairs = np.arange(len(self.graphs.sizes))[:, None] * (len(centres.sizes) > 1, 1)
        sources = centres.pack(self._parts)
        return solve_pairs(sources, self._packed, pairs, self._loss, effort, self.plans, warm).costs

    def average(self, centre: Flat, shares: np.ndarray) -> Flat:
        """The centre of least weighted cost under the present plans. `shares` sum to 1."""
        arrays = project(*self.graphs[:4], shares, self.plans, centre.weights, False)
        return Flat(centre.sizes, *arrays, centre.weights)

    def loosen(self, centre: Flat, shares: np.ndarray) -> Flat:
        """A good start, found by aligning each graph with the average of the others.

        In the common average a graph finds its own image, which holds its plan where it is.
        """
        count = len(shares)
        rest = np.maximum(1 - shares, 1e-9)[:, None]
        self.align(centre, FRESH)
        for effort in _LOOSENING if count > 1 else ():
            others = []
            for terms in project(*self.graphs[:4], shares, self.plans, centre.weights, True):
                rows = terms.reshape(count, terms.size // count)
                others.append(((rows.sum(axis=0) - rows) / rest).reshape(terms.shape))
            sizes, weights = centre.sizes.repeat(count), np.tile(centre.weights, count)
            self.align(Flat._make([sizes, *others, weights]), effort)
        return self.average(centre, shares)

    def descend(
        self,
        centre: Flat,
        shares: np.ndarray,
        max_iter: int,
        tol: float,
        fixed: Collection[str] = (),
    ) -> tuple[Flat, list[float]]:
        """Move the centre until it settles. Also returns the loss at each step.

        If there were no plans yet, fresh ones compete once more when it first stalls.
        """
        held = {name: getattr(centre, name) for name in fixed}
        stalls_left, effort = (1, _WARM) if len(self.plans) else (2, FRESH)
        losses, effort = [float(shares @ self.align(centre, effort))], _WARM
        while len(losses) <= max_iter and stalls_left:
            centre = self.average(centre, shares)._replace(**held)
            losses.append(float(shares @ self.align(centre, effort)))
            stalled = effort is _WARM and losses[-2] - losses[-1] <= tol * losses[-1]
            effort = WARM_OR_FRESH if stalled else _WARM
            stalls_left -= stalled
        return centre, losses
