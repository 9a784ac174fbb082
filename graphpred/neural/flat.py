"""Graphs laid end to end, without padding: the form that torch and the compiled code share."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from graphpred.errors import InputError
from graphpred.graph import MAX_MAGNITUDE, MAX_NODES, Graph
from graphpred.runs import bounds_of, run_positions, starts_of
from graphpred.transport.packing import Flat, Parts

FIELDS = ("adjacency", "node_features", "edge_features", "weights")
AXES = (2, 1, 2, 1)
"""How many axes of each field run over the nodes."""


class FlatGraphs(NamedTuple):
    """Each field is a tensor or an array, with a row for each node or each pair of nodes."""

    sizes: np.ndarray
    adjacency: Any
    """(Σn², 1)"""
    node_features: Any
    """(Σn, S)"""
    edge_features: Any
    """(Σn², T)"""
    weights: Any
    """(Σn, 1)"""

    def on_host(self) -> "FlatGraphs":
        """The same values as float64 arrays, outside autograd."""
        return FlatGraphs(self.sizes, *map(to_float64, self[1:]))

    def take(self, chosen: np.ndarray) -> "FlatGraphs":
        """The graphs at these positions. Gradients flow back through the result."""
        rows = {axes: _rows_of(self.sizes**axes, chosen) for axes in (1, 2)}
        fields = (take_rows(field, rows[axes]) for field, axes in zip(self[1:], AXES, strict=True))
        return FlatGraphs(self.sizes[chosen], *fields)

    @classmethod
    def of(cls, flat: Flat) -> "FlatGraphs":
        sizes, adjacency, nodes, edges, weights = flat
        return cls(sizes, adjacency[:, None], nodes, edges, weights[:, None])

    def as_flat(self) -> Flat:
        sizes, adjacency, nodes, edges, weights = self.on_host()
        return Flat(sizes, adjacency.ravel(), nodes, edges, weights.ravel())

    def split(self, count: int) -> list[Flat]:
        """Consecutive groups of `count` graphs, on the host."""
        sizes, adjacency, features, edges, weights = self.as_flat()
        groups = sizes.reshape(-1, count)
        nodes, cells = (_runs((groups**axes).sum(axis=1)) for axes in (1, 2))
        return [
            Flat(group, adjacency[c], features[n], edges[c], weights[n])
            for group, n, c in zip(groups, nodes, cells, strict=True)
        ]

    def to_graphs(self) -> list[Graph]:
        return [flat.graph() for flat in self.split(1)]


def _runs(lengths: np.ndarray) -> list[slice]:
    return [slice(*ends) for ends in pairwise(bounds_of(lengths).tolist())]


def _rows_of(counts: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    return run_positions(starts_of(counts)[chosen], counts[chosen])


def take_rows(values: Any, rows: np.ndarray) -> Any:
    if isinstance(values, Tensor):
        return values.index_select(0, torch.as_tensor(rows, device=values.device))
    return values.take(rows, axis=0)


def to_float64(values: Any) -> np.ndarray:
    if isinstance(values, Tensor):
        values = values.detach().cpu().double().numpy()  # some devices have no float64
    return np.require(values, np.float64, ["C", "W"])


def to_tensor(values: Any, like: Tensor) -> Tensor:
    return torch.as_tensor(values).to(like.device, like.dtype)


def check_sizes(sizes: np.ndarray) -> None:
    for index in np.flatnonzero((sizes < 1) | (sizes > MAX_NODES))[:1]:
        raise InputError(f"graph {index} must have 1 to {MAX_NODES:,} nodes, not {sizes[index]:,}")


def checked(graphs: FlatGraphs) -> FlatGraphs:
    """The graphs on the host, with weights that sum to 1, once they are known to be valid."""
    graphs = graphs.on_host()
    for name, field, axes in zip(FIELDS, graphs[1:], AXES, strict=True):
        if field.size and not -MAX_MAGNITUDE <= field.min() <= field.max() <= MAX_MAGNITUDE:
            row = np.argmin((np.abs(field) <= MAX_MAGNITUDE).all(axis=1))
            index = np.searchsorted(np.cumsum(graphs.sizes**axes), row, side="right")
            raise InputError(
                f"graph {index}: {name} holds NaN, infinity or a value beyond {MAX_MAGNITUDE:g}"
            )
    totals = sum_by_graph(graphs.weights, graphs.sizes)
    for row in np.flatnonzero((graphs.weights < 0) | (totals == 0))[:1]:
        index = np.searchsorted(np.cumsum(graphs.sizes), row, side="right")
        raise InputError(f"graph {index}: weights must not be negative or all zero")
    # The last bits of a Graph's weights decide ties, so a sum that is 1 already is left alone.
    totals[np.abs(totals - 1) < 1e-13] = 1
    return graphs._replace(weights=graphs.weights / totals)


def sum_by_graph(values: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For each node, the sum of `values` over its graph."""
    return np.repeat(np.add.reduceat(values, starts_of(sizes)), sizes, axis=0)


def counted(graphs: FlatGraphs, parts: Parts) -> FlatGraphs:
    """Graphs on the host, without the parts that the loss ignores."""
    return FlatGraphs.of(graphs.as_flat().only(parts))
