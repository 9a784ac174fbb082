"""Supervised graph prediction by an implicit loss embedding (ILE)."""

from collections.abc import Iterator, Sequence
from itertools import chain
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from graphpred.errors import InputError
from graphpred.estimators.inputs import check_counts
from graphpred.estimators.neighbourhood import Neighbourhood
from graphpred.estimators.ranking import Ranking, check_candidates
from graphpred.graph import Graph, check_graphs
from graphpred.graph_list import GraphList
from graphpred.model_file import Saveable
from graphpred.parallel import map_blocks, slices
from graphpred.regression.kernels import Kernel
from graphpred.regression.local import largest, local_weights
from graphpred.regression.ridge import ExactRidge, SketchedRidge, leave_one_out_penalty
from graphpred.regression.sketches import Sketch
from graphpred.regression.training_set import TrainingSet
from graphpred.transport.fngw import fngw
from graphpred.transport.matching import checked_loss

_TUNING_SAMPLE = 1000
_BLOCK_CELLS = 2**25


class SketchedILE(Saveable, BaseEstimator):
    """Predicts the graph g that minimises Σ_i ξ_i(x)·FNGW(g, g_i) (Yang et al., TMLR 2024).

    Parameters
    ----------
    kernel : {"gaussian", "linear", "tanimoto", "minmax", "precomputed"} or callable
        A callable takes two batches of inputs, of any kind, and gives their Gram matrix.
    sketch : {"nystrom", "p-sparsified", "gaussian"} or None
    sketch_size : int
    ridge : float or "auto"
        λ. ``"auto"`` takes the value that predicts summaries of the graphs best, leaving one out
        at a time from a sample of 1,000.
    neighbours : int or None
        `predict` and `rank` choose their training graphs among this many nearest inputs, and
        solve the ridge exactly on them, for what the sketch leaves unexplained. Negative weights
        then count. With None they take the largest of `weights`, as the paper does, and leave
        out any that is negative.
    keep : int
        The training graphs that weigh in a prediction.
    alpha, beta : float
        As in `fngw`.
    gamma : float, optional
        Of the Gaussian kernel; by default 1 / the mean squared distance between inputs.
    n_jobs, random_state : int

    Attributes
    ----------
    ridge_ : float
        The λ in use.
    graphs_ : GraphList

    Examples
    --------
    >>> paths = [Graph(np.eye(n, k=1) + np.eye(n, k=-1)) for n in (2, 3, 5, 6)]
    >>> SketchedILE().fit([[2], [3], [5], [6]], paths).predict([[4]])
    [Graph(4 nodes, 0 node features, 0 edge features)]
    """

    def __init__(
        self,
        kernel: Any = "gaussian",
        sketch: str | None = "nystrom",
        sketch_size: int = 1000,
        ridge: float | str = "auto",
        *,
        neighbours: int | None = 1000,
        keep: int = 50,
        alpha: float = 1 / 3,
        beta: float = 1 / 3,
        gamma: float | None = None,
        n_jobs: int | None = 1,
        random_state: int | None = 0,
    ) -> None:
        self.kernel = kernel
        self.sketch = sketch
        self.sketch_size = sketch_size
        self.ridge = ridge
        self.neighbours = neighbours
        self.keep = keep
        self.alpha = alpha
        self.beta = beta
        self.gamma = gamma
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Sequence[Graph] | GraphList) -> Self:
        """Learn from inputs, a row each, and their graphs."""
        self._check_settings()
        inputs, n = Kernel(self.kernel).encode(X), len(y)
        if not 0 < n == inputs.shape[0]:
            raise InputError(f"there are {inputs.shape[0]} inputs and {n} graphs")
        rng = np.random.default_rng(self.random_state)
        sample = np.sort(rng.permutation(n)[:_TUNING_SAMPLE])
        gamma = self.gamma
        if gamma is None:
            gamma = _usual_gamma(inputs[sample]) if self.kernel == "gaussian" else 1.0
        training, graphs = TrainingSet(Kernel(self.kernel, gamma), inputs), GraphList.of(y)
        if isinstance(self.ridge, str):
            few = training.subset(sample)
            penalty = leave_one_out_penalty(few.gram(few.inputs), _summaries(graphs, sample))
        else:
            penalty = n * float(self.ridge)
        self.solution_: ExactRidge | SketchedRidge = ExactRidge(penalty)
        if self.sketch is not None:
            sketch = Sketch.draw(self.sketch, self.sketch_size, n, rng)
            self.solution_ = SketchedRidge.fit(training, sketch, penalty, self.n_jobs)
        self.training_, self.graphs_, self.ridge_ = training, graphs, penalty / n
        return self

    def weights(self, X: Any) -> np.ndarray:
        """ξ(x) = K Sᵀ (S K² Sᵀ + nλ S K Sᵀ)† S κ_x: (queries, training graphs), signs and all."""
        return self.solution_.weights(self.training_, self._encode(X), self.n_jobs)

    def neighbourhoods(self, X: Any) -> Iterator[Neighbourhood]:
        """For each query, the training graphs that `predict` and `rank` weigh, with weights."""
        queries, loss = self._encode(X), checked_loss(self.alpha, self.beta)
        choose = self._largest_weights if self.neighbours is None else self._local_weights
        for indices, weights in choose(queries):
            yield Neighbourhood.of(self.graphs_, indices, weights, loss)

    def predict(self, X: Any) -> list[Graph]:
        """For each query, the barycenter of its neighbourhood, of the size that this predicts."""
        queries = self._encode(X)
        blocks = [queries[rows] for rows in self._blocks(queries)]
        return list(chain.from_iterable(map_blocks(_predict, blocks, self, n_jobs=self.n_jobs)))

    def rank(self, X: Any, candidates: Sequence[Sequence[Graph]]) -> list[Ranking]:
        """Order each query's own list of candidate graphs by their expected loss."""
        queries = self._encode(X)
        check_candidates(candidates, queries.shape[0])
        blocks = [(queries[rows], candidates[rows]) for rows in self._blocks(queries)]
        return list(chain.from_iterable(map_blocks(_rank, blocks, self, n_jobs=self.n_jobs)))

    def score(self, X: Any, y: Sequence[Graph]) -> float:
        """Minus the mean cost between prediction and truth, at the default `fngw` trade-offs."""
        pairs = zip(self.predict(X), y, strict=True)
        return -float(np.mean([fngw(found, true).cost for found, true in pairs]))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = tags.target_tags.required = True
        return tags

    def _check_settings(self) -> None:
        checked_loss(self.alpha, self.beta)
        if self.ridge != "auto" and not (isinstance(self.ridge, Real) and 0 < self.ridge < np.inf):
            raise InputError(f"ridge must be positive or 'auto'; got {self.ridge!r}")
        check_counts(sketch_size=self.sketch_size, keep=self.keep)
        if self.neighbours is not None:
            check_counts(neighbours=self.neighbours)

    def _encode(self, X: Any) -> Any:
        check_is_fitted(self)
        return self.training_.encode(X)

    def _blocks(self, queries: Any) -> list[slice]:
        """A block of global weights costs a pass over K Sᵀ, so it is as large as memory allows."""
        most = max(1, _BLOCK_CELLS // len(self.training_))
        return slices(queries.shape[0], most if self.neighbours is None else min(most, 16))

    def _largest_weights(self, queries: Any) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for rows in self._blocks(queries):
            for weights in self.solution_.weights(self.training_, queries[rows], 1):
                kept = largest(weights, self.keep)
                kept = kept[: max(1, np.count_nonzero(weights[kept] > 0))]
                yield kept, weights[kept]

    def _local_weights(self, queries: Any) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        training, solution = self.training_, self.solution_
        settings: Any = (self.neighbours, self.keep, len(training) * self.ridge_)
        for rows in self._blocks(queries):
            for row, similarities in enumerate(training.gram(queries[rows]), rows.start):
                kept, weights = local_weights(training, similarities, *settings)
                if isinstance(solution, SketchedRidge):
                    near = solution.embed(training, training.inputs[kept])
                    query = solution.embed(training, queries[row : row + 1])[0]
                    weights += near @ (query - weights @ near)
                yield kept, weights


def _predict(queries: Any, model: SketchedILE) -> list[Graph]:
    return [found.barycenter() for found in model.neighbourhoods(queries)]


def _rank(block: tuple[Any, Sequence[Sequence[Graph]]], model: SketchedILE) -> list[Ranking]:
    rankings = []
    for found, candidates in zip(model.neighbourhoods(block[0]), block[1], strict=True):
        check_graphs(candidates)
        losses = np.array([found.loss_of(graph) for graph in candidates])
        rankings.append(Ranking.of(losses))
    return rankings


def _usual_gamma(inputs: Any) -> float:
    rows = inputs.astype(float)
    if sparse.issparse(rows):
        spread = (rows * rows).sum() / rows.shape[0] - (rows.mean(axis=0) ** 2).sum()
    else:
        spread = rows.var(axis=0).sum()
    return 1 / (2 * spread) if spread > 0 else 1.0


def _summaries(graphs: GraphList, indices: np.ndarray) -> np.ndarray:
    """Each graph's size and the sums of its channels, every column scaled to a mean square of 1."""
    rows = []
    for index in indices:
        flat = graphs.flat(np.array([index]))
        sums = (flat.sizes, flat.adjacency.sum(), flat.features.sum(axis=0), flat.edges.sum(axis=0))
        rows.append(np.hstack(sums))
    scale = np.sqrt(np.mean(np.square(rows), axis=0))
    return np.array(rows) / np.where(scale > 0, scale, 1)
