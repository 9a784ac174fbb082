"""Node features that tell more than the given ones, on scales that make trade-offs comparable."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from graphpred.errors import InputError
from graphpred.graph import Graph
from graphpred.hashing import hash_rows, scramble
from graphpred.model_file import Saveable
from graphpred.runs import starts_of

NODE_KINDS = ("raw", "attributes", "neighbourhood", "walks", "colours1", "colours3")
STRUCTURES = ("adjacency", "shortest_paths")

_MOST_LABEL_VALUES = 8
"""A feature column with more distinct values is an attribute, not a label."""
_HOPS, _COLOUR_BITS, _WALK_STEPS = 2, 24, 16
_WHITENING_FLOOR = 0.05
_GRAIN = 2.0**-24
"""Results are rounded to this, because rounding errors depend on the numbering of the nodes."""


class Union(NamedTuple):
    """Graphs as one sparse graph."""

    sizes: np.ndarray
    nodes: np.ndarray
    links: sparse.csr_array
    edges: np.ndarray
    """The features of each entry of `links`."""

    @classmethod
    def of(cls, graphs: Sequence[Graph]) -> "Union":
        sizes = np.array([graph.size for graph in graphs])
        ends, edges = [], []
        for graph, first in zip(graphs, starts_of(sizes), strict=True):
            linked = (graph.adjacency != 0) | graph.edge_features.any(axis=2)
            ends.append(np.argwhere(linked) + first)
            edges.append(graph.edge_features[linked])
        rows, columns = np.concatenate(ends).T
        n = sizes.sum()
        starts = np.searchsorted(rows, np.arange(n + 1))
        links = sparse.csr_array((np.ones(len(rows)), columns, starts), shape=(n, n))
        nodes = np.concatenate([graph.node_features for graph in graphs])
        return cls(sizes, nodes, links, np.concatenate(edges))

    def around(self, values: np.ndarray) -> np.ndarray:
        """For each node, the sum of its edges' `values`."""
        totals = np.zeros((len(self.nodes), *values.shape[1:]), values.dtype)
        linked = np.diff(self.links.indptr) > 0
        totals[linked] = np.add.reduceat(values, self.links.indptr[:-1][linked])
        return totals

    def return_chances(self, steps: int) -> np.ndarray:
        """For each node: the chance that a lazy random walk is back after 1 to `steps` steps."""
        chances = []
        for first, size in zip(starts_of(self.sizes), self.sizes, strict=True):
            links = self.links[first : first + size, first : first + size].toarray()
            links = np.maximum(links, links.T) + np.eye(size)
            scale = links.sum(axis=1) ** -0.5
            values, vectors = np.linalg.eigh(scale[:, None] * links * scale)
            chances.append(vectors**2 @ values[:, None] ** np.arange(1, steps + 1))
        return _rounded(np.concatenate(chances))

    def colours(self, nodes: np.ndarray, edges: np.ndarray) -> Iterator[np.ndarray]:
        """Each round's Weisfeiler-Lehman colours, as hashes, from these label columns."""
        colours, edge_colours = hash_rows(self.nodes[:, nodes]), hash_rows(self.edges[:, edges])
        while True:
            yield colours
            around = self.around(scramble(scramble(colours)[self.links.indices] + edge_colours))
            colours = scramble(colours + scramble(around))


@dataclass
class Describer(Saveable):
    """Rewrites graphs so that node features, structure and edge features each have variance 1.

    `nodes` is one of `NODE_KINDS`:

    raw
        The given features.
    attributes
        Whitened attributes, and with less weight the labels, the degree and the graph's size.
    neighbourhood
        Labels and degree, their means one and two hops away, and the graph's size.
    walks
        Labels and degree, the chances that a random walk has returned after 1 to 16 steps, which
        tell of the rings nearby, and the graph's size.
    colours1, colours3
        The bits of one or three rounds of Weisfeiler-Lehman colours, and the graph's size.
    """

    nodes: str = "raw"
    structure: str = "adjacency"
    edge_features: bool = True
    """Whether the result keeps them. They describe the nodes either way."""

    def fit(self, graphs: Sequence[Graph]) -> Self:
        for name, known in (("nodes", NODE_KINDS), ("structure", STRUCTURES)):
            if getattr(self, name) not in known:
                raise InputError(f"{name} must be one of {known}, not {getattr(self, name)!r}")
        self.statistics_: dict[str, np.ndarray] = {}
        self.transform(graphs)
        return self

    def transform(self, graphs: Sequence[Graph]) -> list[Graph]:
        if not graphs:
            return []
        union = Union.of(graphs)
        nodes = _rounded(self._describe_nodes(union))
        paths = self.structure == "shortest_paths"
        structures = [(g.with_shortest_paths() if paths else g).adjacency for g in graphs]
        scale = self._learn("structure", lambda: _pair_scale([a[..., None] for a in structures]))
        edges = [graph.edge_features for graph in graphs]
        edge_scale = self._learn("edges", lambda: _pair_scale(edges))
        return [
            Graph(
                a * scale,
                f,
                g.edge_features * edge_scale if self.edge_features else None,
                g.weights,
            )
            for g, a, f in zip(
                graphs, structures, np.split(nodes, np.cumsum(union.sizes)), strict=False
            )
        ]

    def _learn(self, name: str, compute: Callable[[], Any]) -> np.ndarray:
        """A statistic of the training graphs: `fit` computes it, and later calls look it up."""
        if name not in self.statistics_:
            self.statistics_[name] = np.asarray(compute())
        return self.statistics_[name]

    def _unit(self, name: str, *blocks: np.ndarray) -> np.ndarray:
        """The blocks side by side, centred, with a total variance of 1."""
        values = np.column_stack(blocks)
        values = values - self._learn(f"{name} mean", lambda: values.mean(axis=0))
        return values * self._learn(f"{name} scale", lambda: _inverse(_spread(values)))

    def _describe_nodes(self, union: Union) -> np.ndarray:
        if self.nodes == "raw":
            return self._unit("raw", union.nodes)
        node_labels = self._learn("node labels", lambda: label_columns(union.nodes))
        edge_labels = self._learn("edge labels", lambda: label_columns(union.edges))
        size = self._unit("size", np.log(np.repeat(union.sizes, union.sizes)))
        if self.nodes.startswith("colours"):
            rounds = islice(union.colours(node_labels, edge_labels), int(self.nodes[-1]) + 1)
            shifts = np.arange(_COLOUR_BITS, dtype=np.uint64)
            bits = [(colours[:, None] >> shifts & 1).astype(float) for colours in rounds]
            return np.c_[self._unit("colours", *bits), 0.15 * size]

        degree = np.diff(union.links.indptr)[:, None]
        kinds_of_edge = np.abs(self._by_range("edge", union.edges[:, edge_labels]))
        local = self._unit(
            "local",
            self._unit("labels", self._by_range("node", union.nodes[:, node_labels])),
            0.7 * self._unit("degree", np.log1p(degree)),
            0.7 * self._unit("kinds of edge", np.log1p(union.around(kinds_of_edge))),
        )
        if self.nodes == "attributes":
            edge_means = union.around(union.edges[:, ~edge_labels]) / np.maximum(degree, 1)
            attributes = self._whitened(np.c_[union.nodes[:, ~node_labels], edge_means])
            blocks = [self._unit("attributes", attributes), 0.3 * local]
        elif self.nodes == "walks":
            returns = union.return_chances(_WALK_STEPS)
            blocks = [local, self._unit("walks", self._whitened(returns))]
        else:
            blocks = [local]
            for hop in range(_HOPS):
                means = union.links @ blocks[-1] / np.maximum(degree, 1)
                blocks.append(self._unit(f"hop {hop}", means))
        return np.c_[self._unit("all", *blocks), 0.3 * size]

    def _by_range(self, name: str, labels: np.ndarray) -> np.ndarray:
        largest = self._learn(f"{name} range", lambda: np.abs(labels).max(axis=0, initial=0))
        return labels * _inverse(largest, 0)

    def _whitened(self, values: np.ndarray) -> np.ndarray:
        """Standardised, with long tails drawn in, and then decorrelated."""
        if not values.shape[1]:
            return values
        values = values - self._learn("column means", lambda: values.mean(axis=0))
        values = np.arcsinh(
            values * self._learn("columns", lambda: _inverse(values.std(axis=0), 0))
        )
        return values @ self._learn("whitening", lambda: _whitening(values))


def label_columns(features: np.ndarray) -> np.ndarray:
    return np.array([len(np.unique(column)) <= _MOST_LABEL_VALUES for column in features.T], bool)


def _rounded(values: np.ndarray) -> np.ndarray:
    return np.round(values / _GRAIN) * _GRAIN


def _spread(centred: np.ndarray) -> float:
    return np.sqrt(centred.var(axis=0).sum())


def _inverse(spread: Any, least: float = 1e-12) -> np.ndarray:
    """1 / spread, and 0 for what did not vary in training."""
    return np.divide(1, spread, out=np.zeros(np.shape(spread)), where=spread > least)


def _whitening(values: np.ndarray) -> np.ndarray:
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(values.T, bias=True)))
    return axes * _inverse(np.sqrt(np.abs(variances) + _WHITENING_FLOOR * abs(variances.mean())))


def _pair_scale(tensors: list[np.ndarray]) -> np.ndarray:
    """Factors that give these (n, n, T) tensors a total variance of 1 over the pairs of nodes."""
    mean = np.mean([tensor.mean(axis=(0, 1)) for tensor in tensors], axis=0)
    variance = np.mean([((tensor - mean) ** 2).mean(axis=(0, 1)) for tensor in tensors], axis=0)
    # Each channel is measured against its largest value first, so that units do not matter.
    factors = _inverse(np.max([np.abs(t).max(axis=(0, 1)) for t in tensors], axis=0), 0)
    return factors * _inverse(np.sqrt(variance @ factors**2))
