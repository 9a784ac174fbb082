"""What srGW gives without labels: communities in one graph, and clusters in a set of graphs."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans
from sklearn.decomposition import KernelPCA
from sklearn.utils import check_random_state

from graphpred.errors import InputError
from graphpred.estimators.inputs import check_counts, checked_graphs, feature_widths, trade_offs
from graphpred.estimators.views import View, distinct
from graphpred.graph import Graph, check_graphs
from graphpred.model_file import Saveable
from graphpred.transport.srgw import srgw


def partition(
    graph: Graph,
    communities: int,
    *,
    resolution: float = 1.0,
    sparsity: float = 0.0,
    restarts: int = 20,
    random_state: int = 0,
) -> np.ndarray:
    """Each node's community, of at most `communities`, numbered from 0 by decreasing size.

    The graph is matched by `srgw` onto isolated nodes with loops. Its nodes are weighted by their
    degrees and its links divided by them, which makes the cost a constant minus a multiple of the
    modularity. A higher `resolution` gives smaller communities, and `sparsity` fewer. Only the
    adjacency counts, in both directions. Nodes without links get −1.

    Examples
    --------
    >>> cliques = np.zeros((7, 7))
    >>> cliques[:4, :4] = cliques[4:, 4:] = cliques[3, 4] = 1
    >>> partition(Graph(cliques), 3)
    array([0, 0, 0, 0, 1, 1, 1])
    """
    check_graphs([graph])
    check_counts(communities=communities)
    if graph.adjacency.min() < 0 or not 0 < resolution < np.inf:
        raise InputError("the adjacency must not be negative, and the resolution must be positive")
    links = graph.adjacency + graph.adjacency.T
    linked, labels = links.any(axis=1), np.full(graph.size, -1)
    if not linked.any():
        return labels
    links = links[np.ix_(linked, linked)] / links.sum()
    degrees = links.sum(axis=1)
    source = Graph(links / np.outer(degrees, degrees), weights=degrees)
    target = Graph(2 * resolution * np.eye(min(communities, source.size)))
    found = srgw(source, target, sparsity=sparsity, restarts=restarts, random_state=random_state)
    labels[linked] = _by_size(found.plan.argmax(axis=1))
    return labels


class SrGWClustering(Saveable, ClusterMixin, BaseEstimator):
    """Cluster graphs by k-means on the leading components of their embeddings' GW kernel.

    The other parameters are those of `SrGWClassifier`, but none is chosen automatically.

    Attributes
    ----------
    labels_ : array
        Each graph's cluster, numbered from 0 by decreasing size.
    dictionary_ : SrGWDictionary
    """

    def __init__(
        self,
        n_clusters: int = 2,
        size: int = 20,
        alpha: float | None = None,
        beta: float | None = None,
        sparsity: float = 0.0,
        *,
        nodes: str = "neighbourhood",
        structure: str = "adjacency",
        n_jobs: int | None = 1,
        random_state: int | None = 0,
    ) -> None:
        self.n_clusters, self.size, self.sparsity = n_clusters, size, sparsity
        self.alpha, self.beta, self.nodes, self.structure = alpha, beta, nodes, structure
        self.n_jobs, self.random_state = n_jobs, random_state

    def fit(self, graphs: Iterable[Graph], y: Any = None) -> Self:
        check_counts(n_clusters=self.n_clusters, size=self.size)
        unique, rows = distinct(checked_graphs(graphs))
        if len(unique) < self.n_clusters:
            raise InputError(
                f"{len(unique)} distinct graphs cannot form {self.n_clusters} clusters"
            )
        seed = int(check_random_state(self.random_state).randint(2**31))
        nodes, edges = feature_widths(unique[0])
        shares = trade_offs((nodes + (self.nodes != "raw"), edges), self.alpha, self.beta)
        view = View(self.nodes, self.structure, *shares, self.size, self.sparsity).fit(unique, seed)
        costs = view.distances(view.embed(unique), None, self.n_jobs).astype(float)
        components = KernelPCA(
            self.n_clusters, kernel="precomputed", eigen_solver="dense"
        ).fit_transform(np.exp(-costs / (2 * costs.mean() or 1)))
        means = KMeans(self.n_clusters, n_init=10, random_state=seed)
        self.labels_ = _by_size(
            means.fit_predict(components, sample_weight=np.bincount(rows))[rows]
        )
        self.dictionary_ = view.dictionary_
        return self


def _by_size(labels: np.ndarray) -> np.ndarray:
    _, first, codes, sizes = np.unique(labels, True, True, True)
    return np.argsort(np.lexsort((first, -sizes)))[codes]
