"""The graph that every solver and estimator takes."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from graphpred.errors import InputError
from graphpred.model_file import Saveable

MAX_NODES = 5_000
MAX_MAGNITUDE = 1e100
"""Larger values would overflow once they are squared and summed."""


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Graph(Saveable):
    """A directed or undirected graph with features on its nodes and edges. It is immutable.

    Parameters
    ----------
    adjacency : (n, n) array or sparse matrix
        Any real relation between nodes: adjacency, distances, similarities.
    node_features : (n, S) or (n,) array, optional
    edge_features : (n, n, T) or (n, n) array, optional
    weights : (n,) array, optional
        Non-negative, and scaled here to sum to 1. Uniform by default.

    Features that are not given are stored with S = 0 or T = 0.

    Examples
    --------
    >>> Graph([[0, 1], [1, 0]], node_features=[6, 8])
    Graph(2 nodes, 1 node features, 0 edge features)
    """

    adjacency: np.ndarray
    node_features: np.ndarray
    edge_features: np.ndarray
    weights: np.ndarray

    def __init__(
        self,
        adjacency: ArrayLike,
        node_features: ArrayLike | None = None,
        edge_features: ArrayLike | None = None,
        weights: ArrayLike | None = None,
    ) -> None:
        n = _count_nodes(adjacency)
        vars(self).update(
            adjacency=as_real_array("adjacency", adjacency, (n, n)),
            node_features=_features("node_features", node_features, (n,)),
            edge_features=_features("edge_features", edge_features, (n, n)),
            weights=as_distribution("weights", weights, n),
            _packed={},
        )

    @property
    def size(self) -> int:
        """The number of nodes."""
        return len(self.weights)

    def __repr__(self) -> str:
        return (
            f"Graph({self.size} nodes, {self.node_features.shape[1]} node features, "
            f"{self.edge_features.shape[2]} edge features)"
        )

    def _repr_png_(self) -> bytes | None:
        from graphpred.notebook import graph_png

        return graph_png(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Graph, (self.adjacency, self.node_features, self.edge_features, self.weights)

    @classmethod
    def from_scipy(cls, matrix: Any, *features: ArrayLike | None, **named: Any) -> "Graph":
        """From a scipy.sparse adjacency matrix. The other arguments are the constructor's."""
        return cls(matrix, *features, **named)

    @classmethod
    def from_networkx(
        cls,
        graph: Any,
        node_features: str | None = None,
        edge_features: str | None = None,
        weight: str | None = "weight",
        node_weight: str | None = None,
    ) -> "Graph":
        """A graph from networkx, with nodes in its order. The arguments name its attributes.

        Feature attributes hold numbers or vectors. An edge without `weight` counts 1, and
        parallel edges add up.
        """
        position = {node: i for i, node in enumerate(graph)}
        n = _count_nodes(np.broadcast_to(0, (len(position),) * 2))
        arcs = [(position[u], position[v], data) for u, v, data in graph.edges(data=True)]
        if not graph.is_directed():
            arcs += [(v, u, data) for u, v, data in arcs if u != v]
        ends = tuple(np.array([arc[:2] for arc in arcs], int).reshape(-1, 2).T)
        adjacency, edges = np.zeros((n, n)), None
        np.add.at(adjacency, ends, [data.get(weight, 1.0) for *_, data in arcs])
        if edge_features is not None and arcs:
            values = _attribute(edge_features, [data for *_, data in arcs])
            edges = np.zeros((n, n, *values.shape[1:]))
            np.add.at(edges, ends, values)
        nodes = [data for _, data in graph.nodes(data=True)]
        return cls(
            adjacency,
            None if node_features is None else _attribute(node_features, nodes),
            edges,
            None if node_weight is None else _attribute(node_weight, nodes),
        )

    def subgraph(self, nodes: ArrayLike) -> "Graph":
        """The graph on these nodes, in this order."""
        chosen = np.arange(self.size)[np.asarray(nodes)]
        block = np.ix_(chosen, chosen)
        return Graph(
            self.adjacency[block],
            self.node_features[chosen],
            self.edge_features[block],
            self.weights[chosen],
        )

    def with_shortest_paths(self) -> "Graph":
        """The same graph with hop counts as its structure.

        Nodes that cannot reach each other are one hop farther apart than any two that can.
        """
        from scipy.sparse.csgraph import shortest_path

        hops = shortest_path(sparse.csr_array(self.adjacency), unweighted=True)
        reached = np.isfinite(hops)
        return replace(self, adjacency=np.where(reached, hops, hops[reached].max() + 1))

    def with_diffused_features(self, tau: float = 0.6) -> "Graph":
        """The same graph with node features exp(−τL)·F, where L is the normalised Laplacian."""
        links = np.abs(self.adjacency + self.adjacency.T) / 2
        degree = links.sum(axis=1)
        scale = np.divide(1, np.sqrt(degree), out=np.zeros(self.size), where=degree > 0)
        values, vectors = np.linalg.eigh(np.diag(degree > 0) - scale[:, None] * links * scale)
        diffused = (vectors * np.exp(-tau * values)) @ (vectors.T @ self.node_features)
        # Rounding errors depend on the numbering of the nodes, and the result must not.
        grain = (np.abs(self.node_features).max(initial=0) or 1.0) * 2.0**-34
        return replace(self, node_features=np.round(diffused / grain) * grain)

    def remember(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        """`compute()`, kept under `key` for as long as this graph lives."""
        kept = vars(self)["_packed"]
        if key not in kept:
            kept[key] = compute()
        return kept[key]


def as_real_array(name: str, values: Any, shape: tuple[int, ...] | None = None) -> np.ndarray:
    """A read-only float64 copy, once it is known to be finite and of this shape."""
    try:
        is_sparse = type(values) is not np.ndarray and sparse.issparse(values)
        given = values.toarray() if is_sparse else np.asarray(values)
        array = given.astype(
            float, order="C", casting="unsafe" if given.dtype == object else "same_kind"
        )
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of real numbers ({error})") from error
    if shape is not None and array.shape != shape:
        raise InputError(f"{name} must have shape {shape}, not {array.shape}")
    if array.size and not np.abs(array).max() <= MAX_MAGNITUDE:
        raise InputError(f"{name} holds NaN, infinity or a value beyond {MAX_MAGNITUDE:g}")
    array.setflags(write=False)
    return array


def as_distribution(name: str, values: Any, length: int) -> np.ndarray:
    """Non-negative values, scaled to sum to 1. None stands for equal ones."""
    if values is None:
        shares = np.full(length, 1 / length)
    else:
        shares = as_real_array(name, values, (length,))
        total = math.fsum(shares.tolist())  # exact, so the same in any order
        if shares.min() < 0 or total == 0:
            raise InputError(f"{name} must not be negative or all zero")
        if abs(total - 1) > 1e-15:
            shares = shares / total
    shares.setflags(write=False)
    return shares


def check_graphs(graphs: Sequence[Graph]) -> None:
    for graph in graphs:
        if not isinstance(graph, Graph):
            raise InputError(f"expected a Graph, not {type(graph).__name__}")


def _count_nodes(adjacency: Any) -> int:
    try:
        shape = np.shape(adjacency)
    except ValueError as error:
        raise InputError("adjacency must be a square matrix") from error
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"adjacency must be a square matrix, not of shape {shape}")
    if not 1 <= shape[0] <= MAX_NODES:
        raise InputError(f"a graph has 1 to {MAX_NODES:,} nodes, not {shape[0]:,}")
    return shape[0]


def _features(name: str, values: Any, shape: tuple[int, ...]) -> np.ndarray:
    if values is None:
        return np.empty((*shape, 0))
    array = as_real_array(name, values)
    if array.shape == shape:
        return array.reshape(*shape, 1)
    if array.shape[:-1] != shape:
        expected = ", ".join(map(str, shape))
        raise InputError(f"{name} must have shape ({expected}, any), not {array.shape}")
    return array


def _attribute(name: str, items: list[dict[str, Any]]) -> np.ndarray:
    if any(name not in data for data in items):
        raise InputError(f"the attribute '{name}' is missing from part of the graph")
    return as_real_array(f"the attribute '{name}'", [data[name] for data in items])
