"""The ways to give a batch of graphs: a list, padded tensors, or PyTorch Geometric objects."""

import inspect
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from graphpred.errors import InputError
from graphpred.graph import Graph, as_real_array
from graphpred.neural.flat import (
    AXES,
    FIELDS,
    FlatGraphs,
    check_sizes,
    take_rows,
    to_float64,
    to_tensor,
)
from graphpred.neural.geometric import dense_fields, flatten_batch
from graphpred.transport.packing import check_widths

_FORMS = "a Graph, a tuple (A, F, E[, p]) or a PyTorch Geometric Data object"


class GraphBatch(NamedTuple):
    """B graphs, padded to N nodes. The padding may hold anything, and its gradient is zero.

    Examples
    --------
    >>> GraphBatch.from_graphs([Graph([[0]]), Graph([[0, 1], [1, 0]])]).mask
    tensor([[ True, False],
            [ True,  True]])
    """

    adjacency: Tensor
    """(B, N, N)"""
    node_features: Tensor | None = None
    """(B, N, S)"""
    edge_features: Tensor | None = None
    """(B, N, N, T)"""
    weights: Tensor | None = None
    """(B, N). Each graph's are scaled to sum to 1. Uniform by default."""
    mask: Tensor | None = None
    """(B, N), true for the nodes that exist. By default all do."""

    @classmethod
    def from_graphs(
        cls, graphs: Any, dtype: torch.dtype | None = None, device: Any = None
    ) -> "GraphBatch":
        """Pad graphs, given in any form that the losses take."""
        flat = flatten(graphs)
        like = torch.empty(0, dtype=dtype, device=device)
        mask = np.arange(flat.sizes.max(initial=0)) < flat.sizes[:, None]
        padded = []
        for field, axes in zip(flat[1:], AXES, strict=True):
            present = torch.as_tensor(_cells(mask, axes), device=like.device)
            zeros = like.new_zeros((*present.shape, field.shape[1]))
            padded.append(zeros.index_put((present,), to_tensor(field, like)))
        adjacency, nodes, edges, weights = padded
        exists = torch.as_tensor(mask, device=like.device)
        return cls(adjacency[..., 0], nodes, edges, weights[..., 0], exists)


def flatten(graphs: Any) -> FlatGraphs:
    """Check the shapes of a batch and lay it end to end. Gradients flow back through the result."""
    if isinstance(graphs, FlatGraphs):
        return graphs
    if isinstance(graphs, tuple | list) and graphs and getattr(graphs[0], "ndim", 0) == 3:
        return _flatten_padded(graphs)
    # A data set of PyTorch Geometric also answers to `edge_index`, but only through __getattr__.
    if inspect.getattr_static(graphs, "edge_index", _FORMS) is not _FORMS:
        return flatten_batch(graphs)
    if not isinstance(graphs, Iterable) and not hasattr(graphs, "__getitem__"):
        raise InputError(f"expected a list of graphs or a GraphBatch, not {type(graphs).__name__}")
    return _flatten_list(graphs)


def _cells(mask: np.ndarray, axes: int) -> np.ndarray:
    return mask if axes == 1 else mask[:, :, None] & mask[:, None, :]


def _flatten_padded(batch: Sequence[Any]) -> FlatGraphs:
    if len(batch) > len(GraphBatch._fields):
        raise InputError(f"a padded batch is (A, F, E, p, mask), not {len(batch)} tensors")
    *fields, given_mask = GraphBatch(*batch)
    count, n = batch[0].shape[:2]
    mask = np.ones((count, n)) if given_mask is None else to_float64(given_mask)
    if mask.shape != (count, n) or ((mask != 0) & (mask != 1)).any():
        raise InputError(f"mask must have shape {(count, n)} and hold only true and false")
    mask = mask.astype(bool)
    sizes = mask.sum(axis=1)
    check_sizes(sizes)
    columns = _as_columns(fields, (count,), n)
    if not mask.all():
        rows = {axes: np.flatnonzero(_cells(mask, axes)) for axes in (1, 2)}
        columns = [take_rows(field, rows[axes]) for field, axes in zip(columns, AXES, strict=True)]
    return FlatGraphs(sizes, *columns)


def _flatten_list(graphs: Iterable[Any]) -> FlatGraphs:
    entries = []
    for index, graph in enumerate(graphs):
        try:
            entries.append(_columns_of(graph))
        except InputError as error:
            raise InputError(f"graph {index}: {error}") from error
    sizes = np.array([len(entry[3]) for entry in entries], np.int64)
    check_sizes(sizes)
    return FlatGraphs(
        sizes, *(_join(name, [entry[i] for entry in entries]) for i, name in enumerate(FIELDS))
    )


def _columns_of(graph: Any) -> list[Any]:
    if isinstance(graph, Graph):
        cells = graph.size**2
        edges = graph.edge_features.reshape(cells, -1)
        return [
            graph.adjacency.reshape(cells, 1),
            graph.node_features,
            edges,
            graph.weights[:, None],
        ]
    if hasattr(graph, "edge_index"):
        return list(dense_fields(graph))
    if not isinstance(graph, tuple | list) or not 1 <= len(graph) <= len(FIELDS):
        raise InputError(f"expected {_FORMS}, not {type(graph).__name__}")
    adjacency = _real("adjacency", graph[0])
    if adjacency.ndim != 2:
        raise InputError(f"adjacency must be a square matrix, not {tuple(adjacency.shape)}")
    missing = [None] * (len(FIELDS) - len(graph))
    return _as_columns([adjacency, *graph[1:], *missing], (), adjacency.shape[0])


def _as_columns(fields: Sequence[Any], batch_shape: tuple[int, ...], n: int) -> list[Any]:
    """(A, F, E, p) with a row for each node or pair of nodes."""
    columns = []
    for name, field, axes in zip(FIELDS, fields, AXES, strict=True):
        shape, rows = batch_shape + (n,) * axes, n**axes * (batch_shape[0] if batch_shape else 1)
        if field is None:
            columns.append(np.ones((rows, 1)) if name == "weights" else np.empty((rows, 0)))
            continue
        field = _real(name, field)
        found = field.shape
        wide = name.endswith("features") and found[:-1] == shape
        if not wide and found != shape:
            raise InputError(
                f"{name} has shape {tuple(found)}, which does not suit graphs of {n} nodes; "
                "the order is (A, F, E, p)"
            )
        flat_shape = (rows, found[-1] if wide else 1)
        columns.append(field if found == flat_shape else field.reshape(flat_shape))
    return columns


def _real(name: str, values: Any) -> Any:
    if not isinstance(values, Tensor):
        return as_real_array(name, values)
    if values.is_complex():
        raise InputError(f"{name} must hold real numbers")
    return values if values.layout is torch.strided else values.to_dense()


def _join(name: str, pieces: list[Any]) -> Any:
    check_widths(name.replace("_", " "), {piece.shape[1] for piece in pieces})
    tensors = [piece for piece in pieces if isinstance(piece, Tensor)]
    if not tensors:
        return np.concatenate(pieces) if pieces else np.empty((0, 1))
    if len(tensors) < len(pieces):
        like = tensors[0] if tensors[0].is_floating_point() else tensors[0].float()
        pieces = [p if isinstance(p, Tensor) else to_tensor(p.copy(), like) for p in pieces]
    return torch.cat(pieces)
