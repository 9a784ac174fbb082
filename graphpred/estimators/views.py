"""The ways of looking at graphs that a classifier chooses among, each with its own distances."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from graphpred.errors import InputError
from graphpred.estimators.descriptions import Describer
from graphpred.estimators.dictionary import SrGWDictionary
from graphpred.graph import Graph
from graphpred.model_file import Saveable
from graphpred.transport.matching import checked_loss, pairwise_costs
from graphpred.transport.packing import Parts, pack
from graphpred.transport.solver import Effort

MAX_GRAPHS = 10_000
"""Distinct training graphs. The kernel's time and memory grow with their square."""
_EFFORT = Effort(tol=1e-3, small=0)
"""One short descent: a kernel needs many costs more than it needs their last digits."""
_NODE_STEPS = 8192
"""An atom's size times its steps: a large one starts near its optimum, and its steps are slow."""


@dataclass
class View(Saveable):
    """A description of graphs, an atom to embed them in unless `size` is None, and a trade-off."""

    nodes: str
    structure: str = "adjacency"
    alpha: float = 0.0
    beta: float = 0.0
    size: int | None = None
    sparsity: float = 0.0

    def fit(self, graphs: Sequence[Graph], seed: int) -> Self:
        """Learn the scales and the atom. No labels are involved."""
        self.describer_ = Describer(self.nodes, self.structure, self.alpha > 0).fit(graphs)
        if self.size is None:
            return self
        described = self.describer_.transform(graphs)
        nodes = np.concatenate([graph.node_features for graph in described])
        enough = len(nodes if self.alpha or self.beta else np.unique(nodes, axis=0))
        size = min(self.size, enough)
        steps = max(_NODE_STEPS // max(self.size, 64), 8)
        self.dictionary_ = SrGWDictionary(
            size, self.alpha, self.beta, self.sparsity, max_steps=steps, random_state=seed
        ).fit(described)
        self.dictionary_.moments_ = []  # twice the atom's bulk, and of no use in a saved model
        return self

    def embed(self, graphs: Sequence[Graph]) -> list[Graph]:
        described = self.describer_.transform(graphs)
        return described if self.size is None else self.dictionary_.embed(described)

    def distances(
        self, embedded: Sequence[Graph], others: Sequence[Graph] | None, n_jobs: int | None
    ) -> np.ndarray:
        loss = checked_loss(self.alpha, self.beta)
        return pairwise_costs(embedded, others, loss, _EFFORT, n_jobs).astype(np.float32)


DEFAULT_VIEWS = (
    View("colours1", size=256),
    View("colours3", size=512),
    View("neighbourhood", size=256),
    View("attributes", size=1024),
    View("attributes", alpha=0.2, beta=0.1, size=50),
    View("raw", "shortest_paths", alpha=0.1, beta=0.5, size=20, sparsity=0.01),
    View("walks", size=512),
)


def candidate_views(graph: Graph, given: dict[str, Any]) -> list[View]:
    """The default views, with the `given` settings in place of their own, for graphs like this."""
    views: list[View] = []
    for default in DEFAULT_VIEWS:
        view = replace(default, **given)
        # A share that the user fixed leaves the others what remains.
        if "alpha" not in given:
            room = max(1 - view.beta, 0) if graph.edge_features.size else 0.0
            view.alpha = min(view.alpha, room)
        elif "beta" not in given:
            view.beta = min(view.beta, max(1 - view.alpha, 0))
        if view not in views:
            views.append(view)
    return views


def distinct(graphs: Sequence[Graph]) -> tuple[list[Graph], np.ndarray]:
    """One of each set of isomorphic graphs, and for each graph the position of its own."""
    _, first, rows = np.unique(pack(graphs, Parts()).keys, return_index=True, return_inverse=True)
    if len(first) > MAX_GRAPHS:
        raise InputError(f"there are {len(first):,} distinct graphs; the limit is {MAX_GRAPHS:,}")
    return [graphs[index] for index in first], rows
