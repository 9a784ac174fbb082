"""Graph classifiers: SVMs on exp(−γ·FNGW) between embedded or raw graphs."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from graphpred.errors import InputError
from graphpred.estimators.inputs import check_counts, checked_graphs, checked_labels, feature_widths
from graphpred.estimators.kernel_choice import SHAPES
from graphpred.estimators.machine import PENALTIES, Grid, fit_machine
from graphpred.estimators.views import View, candidate_views, distinct
from graphpred.graph import Graph
from graphpred.graph_list import GraphList
from graphpred.model_file import Saveable
from graphpred.parallel import batched, map_blocks
from graphpred.transport.matching import checked_loss
from graphpred.tu import TULayout

_NO_ATOM = {"size": None, "sparsity": 0.0}
_QUERIES_AT_ONCE = 1024


class GraphClassifier(Saveable, ClassifierMixin, BaseEstimator):
    """What `SrGWClassifier` and `FNGWClassifier` share."""

    C: float | None
    gamma: float | None
    n_jobs: int | None
    random_state: int | None
    layout_: TULayout
    """Set by the command for a TU set, so that queries are read as the training set was."""

    def fit(self, graphs: Iterable[Graph], y: Any) -> Self:
        """Choose every setting that is None, on inner folds of these graphs, and train."""
        graphs = checked_graphs(graphs)
        classes, codes = checked_labels(y, len(graphs))
        unique, rows = distinct(graphs)
        views = self.candidates(unique)
        grid, seed = self.grid(len(views)), self.seed()
        fitted = list(
            map_blocks(fit_view, views, unique, seed, n_jobs=self.n_jobs, description="Embedding")
        )
        known: dict[tuple[int, int], np.ndarray] = {}

        def between(position: int, among: np.ndarray) -> np.ndarray:
            if (key := (position, len(among))) not in known:
                view, embedded = fitted[position]
                known[key] = view.distances([embedded[i] for i in among], None, self.n_jobs)
            return known[key]

        self.machine_ = fit_machine(between, rows, codes, grid, seed)
        self.views_ = [fitted[kernel.view][0] for kernel in self.machine_.kernels]
        self._references = [fitted[kernel.view][1] for kernel in self.machine_.kernels]
        self.graphs_, self.classes_ = GraphList.of(unique), classes
        self.widths_ = feature_widths(graphs[0])
        return self

    def predict_proba(self, graphs: Iterable[Graph]) -> np.ndarray:
        """(graphs, classes): probabilities, in the order of `classes_`."""
        check_is_fitted(self)
        graphs = checked_graphs(graphs, self.widths_)
        if not hasattr(self, "_references"):  # a model file keeps the graphs, which are smaller
            self._references = [view.embed(list(self.graphs_)) for view in self.views_]
        blocks = [np.empty((0, len(self.classes_)))]
        for block in batched(graphs, _QUERIES_AT_ONCE):
            unique, rows = distinct(block)
            costs = [
                view.distances(view.embed(unique), references, self.n_jobs)
                for view, references in zip(self.views_, self._references, strict=True)
            ]
            blocks.append(self.machine_.probabilities(costs)[rows])
        return np.vstack(blocks)

    def predict(self, graphs: Iterable[Graph]) -> np.ndarray:
        """The most probable class of each graph."""
        chosen = self.predict_proba(graphs).argmax(axis=1)
        return self.classes_[chosen]

    @property
    def chosen_(self) -> list[dict[str, Any]]:
        """The settings of each kernel that `fit` chose."""
        return [
            asdict(view) | {"power": k.power, "gamma": k.gamma, "C": self.machine_.penalty}
            for view, k in zip(self.views_, self.machine_.kernels, strict=True)
        ]

    def candidates(self, graphs: list[Graph]) -> list[View]:
        """The views that `fit` would choose among for these distinct graphs."""
        settings = self.get_params(deep=False)
        names = ("nodes", "structure", "alpha", "beta", "size", "sparsity")
        given = {name: settings[name] for name in names if settings.get(name) is not None}
        check_counts(size=given.get("size", 1))
        checked_loss(given.get("alpha", 0), given.get("beta", 0))
        return candidate_views(graphs[0], given if "size" in settings else given | _NO_ATOM)

    def grid(self, views: int) -> Grid:
        for name, value in (("C", self.C), ("gamma", self.gamma)):
            if value is not None and not 0 < value < np.inf:
                raise InputError(f"{name} must be positive; got {value}")
        return Grid(
            views,
            SHAPES if self.gamma is None else [(1.0, float(self.gamma))],
            PENALTIES if self.C is None else [float(self.C)],
        )

    def seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31))


def fit_view(view: View, graphs: list[Graph], seed: int) -> tuple[View, list[Graph]]:
    fitted = replace(view).fit(graphs, seed)
    return fitted, fitted.embed(graphs)


class SrGWClassifier(GraphClassifier):
    """An SVM on exp(−γ·FNGW) between graphs embedded in a learned atom.

    Each setting that is None is chosen by `fit` on inner folds, from `views.DEFAULT_VIEWS`. The
    kernels of up to three views are averaged.

    Parameters
    ----------
    size : int, optional
        The atom's number of nodes.
    alpha, beta, sparsity : float, optional
        As in `srgw`, once structure, node features and edge features are scaled to variance 1.
    nodes : {"raw", "attributes", "neighbourhood", "walks", "colours1", "colours3"}, optional
        What describes a node; see `descriptions.Describer`.
    structure : {"adjacency", "shortest_paths"}, optional
    C : float, optional
        The SVM's penalty.
    gamma : float, optional
        γ times the mean cost between training graphs.
    n_jobs : int
    random_state : int, optional

    Attributes
    ----------
    classes_ : array
    chosen_ : list of dict
    views_ : list of View
        Those chosen. Each has its `SrGWDictionary` as `dictionary_`.

    Examples
    --------
    >>> paths = [Graph(np.eye(n, k=1) + np.eye(n, k=-1)) for n in range(4, 11)]
    >>> cliques = [Graph(1 - np.eye(n)) for n in range(4, 11)]
    >>> model = SrGWClassifier().fit(paths[1:] + cliques[1:], ["path"] * 6 + ["clique"] * 6)
    >>> model.predict([paths[0]]).tolist()
    ['path']
    """

    def __init__(
        self,
        size: int | None = None,
        alpha: float | None = None,
        beta: float | None = None,
        sparsity: float | None = None,
        *,
        nodes: str | None = None,
        structure: str | None = None,
        C: float | None = None,
        gamma: float | None = None,
        n_jobs: int | None = 1,
        random_state: int | None = 0,
    ) -> None:
        self.size, self.alpha, self.beta, self.sparsity = size, alpha, beta, sparsity
        self.nodes, self.structure, self.C, self.gamma = nodes, structure, C, gamma
        self.n_jobs, self.random_state = n_jobs, random_state


class FNGWClassifier(GraphClassifier):
    """`SrGWClassifier` without the atom: the kernel compares the graphs themselves.

    With ``alpha=0, nodes="raw", structure="adjacency"`` it is the FGW kernel, FGWK.
    """

    def __init__(
        self,
        alpha: float | None = None,
        beta: float | None = None,
        *,
        nodes: str | None = None,
        structure: str | None = None,
        C: float | None = None,
        gamma: float | None = None,
        n_jobs: int | None = 1,
        random_state: int | None = 0,
    ) -> None:
        self.alpha, self.beta = alpha, beta
        self.nodes, self.structure, self.C, self.gamma = nodes, structure, C, gamma
        self.n_jobs, self.random_state = n_jobs, random_state


def classifier_for(method: str, **settings: Any) -> GraphClassifier:
    if method not in ("srgw", "fngw"):
        raise InputError(f"the method must be srgw or fngw, not '{method}'")
    return (SrGWClassifier if method == "srgw" else FNGWClassifier)(**settings)
