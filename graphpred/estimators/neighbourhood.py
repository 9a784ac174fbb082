"""The training graphs that a query weighs, and the loss Σ ξ_i·FNGW(g, g_i) that they define."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphpred.graph import Graph
from graphpred.graph_list import GraphList
from graphpred.transport.alignment import FRESH, WARM_OR_FRESH, Alignment
from graphpred.transport.barycenter import resized
from graphpred.transport.packing import Flat, Parts
from graphpred.transport.problem import Loss
from graphpred.transport.solver import Effort


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    graphs: GraphList
    """All the training graphs."""
    indices: np.ndarray
    weights: np.ndarray
    """They sum to 1, and some may be negative."""
    loss: Loss

    @classmethod
    def of(
        cls, graphs: GraphList, indices: np.ndarray, weights: np.ndarray, loss: Loss
    ) -> "Neighbourhood":
        """From any weights: the positive ones make up what the sum lacks of 1."""
        order = np.argsort(-weights, kind="stable")
        weights = weights[order] + (1 - weights.sum()) * _positive_shares(weights[order])
        return cls(graphs, indices[order], weights, loss)

    @property
    def expected_size(self) -> float:
        sizes = self.graphs.sizes[self.indices]
        return float(np.clip(self.weights @ sizes, sizes.min(), sizes.max()))

    def barycenter(self, size: int | None = None, start: int = 0, steps: int = 3) -> Graph:
        """A graph of low loss, found from the `start`-th weightiest graph of about its size.

        The first step averages under the positive weights alone, to find a common frame. Later
        ones take the negative weights too, and the result is clipped to the graphs' range.
        """
        size = size or round(self.expected_size)
        nearest = np.argsort(np.abs(self.graphs.sizes[self.indices] - size), kind="stable")
        first = self.graphs[self.indices[nearest[start % len(nearest)]]]
        centre = Flat.of([resized(first, size)], Parts())
        self._alignment.forget()
        for step in range(steps):
            self._alignment.align(centre, WARM_OR_FRESH if step else FRESH)
            shares = self.weights if step else _positive_shares(self.weights)
            centre = self._alignment.average(centre, shares)
        return self._clipped(centre)

    def pull(self, graph: Graph) -> tuple[float, Graph]:
        """The loss of a graph in the last barycenter's frame, and the average in its own."""
        centre = Flat.of([graph], Parts())
        loss = float(self.weights @ self._alignment.align(centre, WARM_OR_FRESH))
        return loss, self._clipped(self._alignment.average(centre, self.weights))

    def loss_of(self, graph: Graph) -> float:
        self._alignment.forget()
        return float(self.weights @ self._alignment.align(Flat.of([graph], Parts()), Effort()))

    @cached_property
    def _alignment(self) -> Alignment:
        return Alignment(self.graphs.flat(self.indices), self.loss)

    def _clipped(self, centre: Flat) -> Graph:
        nodes, arcs = self.graphs.node_range, self.graphs.arc_range
        return centre._replace(
            adjacency=centre.adjacency.clip(*arcs[:, 0]),
            features=centre.features.clip(*nodes[:, 1:]),
            edges=centre.edges.clip(*arcs[:, 1:]),
        ).graph()


def _positive_shares(weights: np.ndarray) -> np.ndarray:
    positive = np.maximum(weights, 0) if weights.max() > 0 else np.ones(len(weights))
    return positive / positive.sum()
