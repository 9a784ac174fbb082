"""srGW dictionary learning: one graph, the atom, of which every input is a reweighted part."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from graphpred.errors import InputError
from graphpred.estimators.atoms import arrays_of, first_atom, transported_onto
from graphpred.estimators.inputs import check_counts, checked_graphs, feature_widths, trade_offs
from graphpred.graph import MAX_NODES, Graph
from graphpred.model_file import Saveable
from graphpred.parallel import map_blocks, slices
from graphpred.progress import track
from graphpred.transport.matching import Matching, checked_effort, checked_loss, parts_of, solve
from graphpred.transport.packing import Packed, pack
from graphpred.transport.problem import Loss
from graphpred.transport.solver import Effort
from graphpred.transport.srgw import srgw

_MOMENTUM, _SMOOTHING = 0.9, 0.99
_TOLERANCE, _LEARNING_TOLERANCE = 1e-4, 3e-3
"""Of each descent. While the atom moves, plans that are more exact do not improve it."""
_NODES_TO_START_FROM = 16
"""For each node of the atom, and for at least 256 of them."""
_EMPTY = 1e-9


class SrGWDictionary(Saveable, TransformerMixin, BaseEstimator):
    """Learn the atom that minimises the mean `srgw` cost (Vincent-Cuaz et al., 2022).

    Each step matches a mini-batch to the atom, moves the atom's structure, node features and edge
    features by Adam, and projects them onto the range that they have in the data.

    Parameters
    ----------
    size : int
        The atom's number of nodes.
    alpha, beta : float, optional
        As in `srgw`. By default, the parts that the graphs have count equally.
    sparsity : float
        The penalty that makes each graph use fewer of the atom's nodes.
    epochs, batch_size : int
    max_steps : int, optional
        Ends `fit` early, after this many mini-batches.
    learning_rate : float
        As a share of each feature's range, so that units do not matter.
    n_jobs : int
        Threads for `transform`, `embed` and `score`.
    random_state : int, optional

    Attributes
    ----------
    atom_ : Graph
    losses_ : list of float
        The mean cost, without the penalty, of each mini-batch so far.

    Examples
    --------
    >>> cliques = [Graph(np.ones((n, n))) for n in (3, 4, 5)]
    >>> SrGWDictionary(size=2, epochs=5).fit(cliques).transform(cliques).shape
    (3, 2)
    """

    def __init__(
        self,
        size: int = 20,
        alpha: float | None = None,
        beta: float | None = None,
        sparsity: float = 0.0,
        *,
        epochs: int = 100,
        batch_size: int = 32,
        max_steps: int | None = None,
        learning_rate: float = 0.01,
        n_jobs: int | None = 1,
        random_state: int | None = 0,
    ) -> None:
        self.size = size
        self.alpha = alpha
        self.beta = beta
        self.sparsity = sparsity
        self.epochs = epochs
        self.batch_size = batch_size
        self.max_steps = max_steps
        self.learning_rate = learning_rate
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, graphs: Iterable[Graph], y: Any = None) -> Self:
        """Learn a new atom."""
        graphs, random = checked_graphs(graphs), check_random_state(self.random_state)
        self._start(graphs, random)
        cuts = slices(len(graphs), self.batch_size)
        orders = (random.permutation(len(graphs)) for _ in range(self.epochs))
        batches = chain.from_iterable([order[cut] for cut in cuts] for order in orders)
        steps = min(self.epochs * len(cuts), self.max_steps or np.iinfo(np.int64).max)
        return self._learn(graphs, track(islice(batches, steps), "Learning the atom", steps))

    def partial_fit(self, graphs: Iterable[Graph], y: Any = None) -> Self:
        """Go on learning, with one pass over these graphs in their order."""
        if hasattr(self, "atom_"):
            graphs = checked_graphs(graphs, feature_widths(self.atom_))
        else:
            graphs = checked_graphs(graphs)
            self._start(graphs, check_random_state(self.random_state))
        order = np.arange(len(graphs))
        batches = [order[cut] for cut in slices(len(graphs), self.batch_size)]
        return self._learn(graphs, batches) if graphs else self

    def transform(self, graphs: Iterable[Graph]) -> np.ndarray:
        """(graphs, size): the weights h̄ that each graph puts on the atom's nodes."""
        return self._project(graphs)[1]

    def embed(self, graphs: Iterable[Graph]) -> list[Graph]:
        """Each graph as the atom with the weights h̄, less the nodes that have none."""
        return self.inverse_transform(self.transform(graphs))

    def inverse_transform(self, weights: np.ndarray) -> list[Graph]:
        """The embedded graphs that rows of `transform` stand for."""
        check_is_fitted(self)
        atom, embedded = self.atom_, []
        for row in weights:
            used = np.flatnonzero(row > _EMPTY)
            block = np.ix_(used, used)
            parts = atom.adjacency[block], atom.node_features[used], atom.edge_features[block]
            embedded.append(Graph(*parts, row[used]))
        return embedded

    def match(self, graph: Graph) -> Matching:
        """The matching onto the atom that `transform` takes its weights from."""
        check_is_fitted(self)
        loss, _ = self._problem()
        return srgw(graph, self.atom_, loss.alpha, loss.beta, self.sparsity, tol=_TOLERANCE)

    def score(self, graphs: Iterable[Graph], y: Any = None) -> float:
        """Minus the mean srGW cost."""
        return -float(self._project(graphs)[0].mean())

    def _problem(self) -> tuple[Loss, Effort]:
        loss = checked_loss(
            *trade_offs(feature_widths(self.atom_), self.alpha, self.beta), semi_relaxed=True
        )
        return loss, checked_effort(0, 1000, _TOLERANCE, 0, self.sparsity)

    def _project(self, graphs: Iterable[Graph]) -> tuple[np.ndarray, np.ndarray]:
        check_is_fitted(self)
        graphs = checked_graphs(graphs, feature_widths(self.atom_))
        blocks = [graphs[cut] for cut in slices(len(graphs), 64)]
        found = map_blocks(_project_block, blocks, self.atom_, *self._problem(), n_jobs=self.n_jobs)
        table = np.vstack([np.empty((0, self.atom_.size + 1)), *found])
        return table[:, 0], table[:, 1:]

    def _start(self, graphs: list[Graph], random: np.random.RandomState) -> None:
        check_counts(size=self.size, epochs=self.epochs, batch_size=self.batch_size)
        check_counts(max_steps=1 if self.max_steps is None else self.max_steps)
        if self.size > MAX_NODES:
            raise InputError(f"size must be at most {MAX_NODES:,}; got {self.size:,}")
        if not 0 < self.learning_rate < np.inf:
            raise InputError(f"learning_rate must be positive; got {self.learning_rate}")
        loss = checked_loss(*trade_offs(feature_widths(graphs[0]), self.alpha, self.beta))
        sample = [graphs[i] for i in random.permutation(len(graphs))]
        enough = _NODES_TO_START_FROM * max(self.size, 256)
        sample = sample[: 1 + np.searchsorted(np.cumsum([g.size for g in sample]), enough)]
        self.ranges_ = _ranges(sample)
        self.directed_ = False
        self.atom_ = first_atom(sample, self.size, loss, self.ranges_, random)
        self.moments_: list[np.ndarray] = []
        self.losses_: list[float] = []

    def _learn(self, graphs: list[Graph], batches: Iterable[np.ndarray]) -> Self:
        loss, effort = self._problem()
        effort = effort._replace(tol=_LEARNING_TOLERANCE)
        sources = pack(graphs, parts_of(loss))
        self.directed_ = self.directed_ or sources.values.shape[1] > sources.channels
        self.ranges_ = [
            np.array([np.minimum(old[0], new[0]), np.maximum(old[1], new[1])])
            for old, new in zip(self.ranges_, _ranges(graphs), strict=True)
        ]
        self.moments_ = self.moments_ or [np.zeros((2, *p.shape)) for p in arrays_of(self.atom_)]
        for batch in batches:
            costs, plans = _match_all(sources, batch, self.atom_, loss, effort)
            self.losses_.append(float(costs.mean()))
            self._step(transported_onto([graphs[i] for i in batch], plans, self.directed_))
        return self

    def _step(self, transported: list[tuple[np.ndarray, np.ndarray]]) -> None:
        step = len(self.losses_)
        rate = self.learning_rate * np.sqrt(1 - _SMOOTHING**step) / (1 - _MOMENTUM**step)
        moved = []
        for part, (mass, total), (mean, square), (low, high) in zip(
            arrays_of(self.atom_), transported, self.moments_, self.ranges_, strict=True
        ):
            if not part.size:
                moved.append(part)
                continue
            # Adam ignores a gradient's scale, so the factors 2α, 2β and 2(1−α−β) are left out.
            gradient = mass * part - total
            mean += (1 - _MOMENTUM) * (gradient - mean)
            square += (1 - _SMOOTHING) * (gradient**2 - square)
            span = high - low
            change = rate * span * mean / (np.sqrt(square) + (1e-10 * span + 1e-300))
            moved.append(np.clip(part - change, low, high))
        self.atom_ = Graph(*moved)


def _ranges(graphs: Sequence[Graph]) -> list[np.ndarray]:
    """For each part, the lowest and the highest value of each of its features."""
    ranges = []
    for arrays, axes in zip(zip(*map(arrays_of, graphs), strict=True), (2, 1, 2), strict=True):
        shape = arrays[0].shape[axes:]
        rows = np.concatenate([array.reshape(len(array) ** axes, *shape) for array in arrays])
        ranges.append(np.array([rows.min(axis=0), rows.max(axis=0)]))
    return ranges


def _match_all(
    sources: Packed, chosen: np.ndarray, atom: Graph, loss: Loss, effort: Effort
) -> tuple[np.ndarray, list[np.ndarray]]:
    pairs = np.zeros((len(chosen), 2), np.int64)
    pairs[:, 0] = chosen
    found, plans = solve(sources, pack([atom], parts_of(loss)), pairs, loss, effort)
    return found.costs, plans


def _project_block(graphs: list[Graph], atom: Graph, loss: Loss, effort: Effort) -> np.ndarray:
    sources = pack(graphs, parts_of(loss))
    costs, plans = _match_all(sources, np.arange(len(graphs)), atom, loss, effort)
    return np.c_[costs, [plan.sum(axis=0) for plan in plans]]
