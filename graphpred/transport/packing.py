"""Graphs in the form that compiled code reads: flat arrays, sparse edges, canonical node order.

The adjacency matrix is channel 0 of the edge tensor, and the edge features follow. The channels
hold the symmetric part (C + Cᵀ)/2. A directed batch has as many again for (C − Cᵀ)/2: the two
parts never meet in the objective, so one symmetric solver serves directed graphs too.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphpred.compiled import entry, hot, inner
from graphpred.errors import InputError
from graphpred.graph import Graph, check_graphs
from graphpred.transport.ordering import canonical_order, mix


class Parts(NamedTuple):
    """Which parts of the graphs count. The others are not packed, and do not sway the order."""

    structure: bool = True
    node_features: bool = True
    edge_features: bool = True


class Packed(NamedTuple):
    node_start: np.ndarray
    keys: np.ndarray
    """A hash of each graph that isomorphic graphs share."""
    order: np.ndarray
    """Each node's number in the graph that it came from."""
    weights: np.ndarray
    features: np.ndarray
    edge_start: np.ndarray
    neighbours: np.ndarray
    values: np.ndarray
    """(edges, channels)"""
    channels: int
    """1 + the number of edge features."""


class Side(NamedTuple):
    """One graph of a batch. `edge_start` points into the whole batch's edges."""

    weights: np.ndarray
    features: np.ndarray
    edge_start: np.ndarray
    neighbours: np.ndarray
    values: np.ndarray


@inner
def side_of(batch: Packed, index: int) -> Side:
    first, stop = batch.node_start[index], batch.node_start[index + 1]
    return Side(
        batch.weights[first:stop],
        batch.features[first:stop],
        batch.edge_start[first : stop + 1],
        batch.neighbours,
        batch.values,
    )


class Flat(NamedTuple):
    """Valid graphs laid end to end, densely: (Σn²,), (Σn, S), (Σn², T) and (Σn,) arrays."""

    sizes: np.ndarray
    adjacency: np.ndarray
    features: np.ndarray
    edges: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, graphs: Sequence[Graph], parts: Parts) -> "Flat":
        weights = np.concatenate([graph.weights for graph in graphs])
        adjacency = np.concatenate([graph.adjacency for graph in graphs], axis=None)
        features, edges = np.empty((len(weights), 0)), np.empty((len(adjacency), 0))
        if parts.node_features:
            features = _stack("node features", [graph.node_features for graph in graphs])
        if parts.edge_features:
            edges = _stack("edge features", [graph.edge_features for graph in graphs])
        sizes = np.array([graph.size for graph in graphs], np.int64)
        return cls(sizes, adjacency, features, edges, weights)

    def only(self, parts: Parts) -> "Flat":
        """Without the parts that do not count."""
        return Flat(
            self.sizes,
            self.adjacency if parts.structure else np.zeros_like(self.adjacency),
            self.features if parts.node_features else np.empty((len(self.features), 0)),
            self.edges if parts.edge_features else np.empty((len(self.edges), 0)),
            self.weights,
        )

    def pack(self, parts: Parts) -> Packed:
        return pack_arrays(*self.only(parts))

    def graph(self) -> Graph:
        """The graph of a batch of one."""
        (n,) = self.sizes
        edges = self.edges.reshape(n, n, self.edges.shape[1])
        return Graph(self.adjacency.reshape(n, n), self.features, edges, self.weights)


def pack(graphs: Sequence[Graph], parts: Parts) -> Packed:
    """Pack one or more graphs."""
    check_graphs(graphs)
    if len(graphs) == 1:
        return graphs[0].remember(parts, lambda: _flat(graphs[0]).pack(parts))
    return Flat.of(graphs, parts).pack(parts)


def _flat(graph: Graph) -> Flat:
    """Spares a single solve the joins of `Flat.of`. Read-only arrays would compile anew."""
    edges = graph.edge_features.reshape(graph.size**2, -1)
    arrays = graph.adjacency.ravel(), graph.node_features, edges, graph.weights
    return Flat(np.array([graph.size]), *(array.copy() for array in arrays))


def check_widths(name: str, widths: set[int]) -> None:
    if len(widths) > 1:
        found = " and ".join(map(str, sorted(widths)))
        raise InputError(f"the graphs must have the same number of {name}, not {found}")


def _stack(name: str, arrays: list[np.ndarray]) -> np.ndarray:
    check_widths(name, {array.shape[-1] for array in arrays})
    rows = sum(len(array) ** (array.ndim - 1) for array in arrays)
    return np.concatenate(arrays, axis=None).reshape(rows, arrays[0].shape[-1])


@entry
def pack_arrays(
    sizes: np.ndarray,
    adjacency: np.ndarray,
    features: np.ndarray,
    edges: np.ndarray,
    weights: np.ndarray,
) -> Packed:
    """Pack the arrays of a `Flat`."""
    channels = 1 + edges.shape[1]
    linked = np.empty(len(adjacency), np.bool_)
    count, directed = _find_links(sizes, adjacency, edges, linked)
    batch = Packed(
        np.empty(len(sizes) + 1, np.int64),
        np.empty(len(sizes), np.int64),
        np.empty(len(weights), np.int64),
        np.empty(len(weights)),
        np.empty((len(weights), features.shape[1])),
        np.empty(len(weights) + 1, np.int64),
        np.empty(count, np.uint32),
        np.empty((count, channels * (1 + directed))),
        channels,
    )
    batch.node_start[0] = batch.edge_start[0] = cell = 0
    for index in range(len(sizes)):
        n, node = sizes[index], batch.node_start[index]
        batch.node_start[index + 1] = node + n
        _pack_graph(
            batch,
            index,
            linked[cell : cell + n * n],
            adjacency[cell : cell + n * n],
            edges[cell : cell + n * n],
            features[node : node + n],
            weights[node : node + n],
        )
        cell += n * n
    return batch


@hot
def _find_links(
    sizes: np.ndarray, adjacency: np.ndarray, edges: np.ndarray, linked: np.ndarray
) -> tuple[int, bool]:
    count, directed, first = 0, False, 0
    for n in sizes:
        for i in range(n):
            for k in range(i + 1):
                out, back = first + i * n + k, first + k * n + i
                present = (adjacency[out] != 0) | (adjacency[back] != 0)
                directed |= adjacency[out] != adjacency[back]
                for t in range(edges.shape[1]):
                    present |= (edges[out, t] != 0) | (edges[back, t] != 0)
                    directed |= edges[out, t] != edges[back, t]
                linked[out] = linked[back] = present
                count += present * (1 + (i != k))
        first += n * n
    return count, directed


@hot
def _mix_number(state: int, value: float) -> int:
    bits = np.float64(value + 0.0).view(np.int64)  # adding 0.0 turns −0.0 into 0.0
    return mix(state, int(bits))


@inner
def _pack_graph(
    batch: Packed,
    index: int,
    linked: np.ndarray,
    adjacency: np.ndarray,
    edges: np.ndarray,
    features: np.ndarray,
    weights: np.ndarray,
) -> None:
    n, first, channels = len(weights), batch.node_start[index], batch.channels
    count = 0
    for cell in range(n * n):
        count += linked[cell]
    hashes, colours = np.empty(n, np.int64), np.empty(n, np.int64)
    edge_start = np.empty(n + 1, np.int64)
    neighbours, labels = np.empty(count, np.int64), np.empty(count, np.int64)
    edge_start[0] = edge = 0
    for i in range(n):
        colour = _mix_number(0, weights[i])
        for s in range(features.shape[1]):
            colour = _mix_number(colour, features[i, s])
        hashes[i] = colours[i] = colour
        for k in range(n):
            out, back = i * n + k, k * n + i
            if linked[out]:
                label = _mix_number(_mix_number(i == k, adjacency[out]), adjacency[back])
                for t in range(channels - 1):
                    label = _mix_number(_mix_number(label, edges[out, t]), edges[back, t])
                neighbours[edge], labels[edge] = k, label
                edge += 1
        edge_start[i + 1] = edge
    order = canonical_order(colours, edge_start, neighbours, labels)

    key, edge = 0, batch.edge_start[first]
    for position in range(n):
        i = order[position]
        key = mix(key, hashes[i])
        batch.order[first + position], batch.weights[first + position] = i, weights[i]
        for s in range(features.shape[1]):
            batch.features[first + position, s] = features[i, s]
        for other in range(n):
            out, back = i * n + order[other], order[other] * n + i
            if linked[out]:
                batch.neighbours[edge] = other
                key = mix(key, other)
                for c in range(channels):
                    forth = edges[out, c - 1] if c else adjacency[out]
                    reverse = edges[back, c - 1] if c else adjacency[back]
                    key = _mix_number(key, forth)
                    batch.values[edge, c] = (forth + reverse) / 2
                    if batch.values.shape[1] > channels:
                        batch.values[edge, channels + c] = (forth - reverse) / 2
                edge += 1
        batch.edge_start[first + position + 1] = edge
    batch.keys[index] = key
