"""PyTorch Geometric's Data and Batch, read by their attributes so that it need not be installed.

`x` is F and `edge_attr` is E. Each column of `edge_index` is an arc that adds its `edge_weight`, or
1, to A. Parallel arcs add up, as in that package's `to_dense_adj`.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from graphpred.errors import InputError
from graphpred.neural.flat import FlatGraphs, check_sizes
from graphpred.runs import starts_of


def dense_fields(data: Any) -> tuple[Any, ...]:
    """(A, F, E, p) of one Data object, with a row for each node or pair of nodes."""
    flat = flatten_batch(data)
    if len(flat.sizes) != 1:
        raise InputError("a Batch stands for the whole list of graphs, and cannot be in one")
    return flat[1:]


def flatten_batch(data: Any) -> FlatGraphs:
    arcs = np.empty((2, 0), int) if data.edge_index is None else _indices(data.edge_index)
    if arcs.ndim != 2 or len(arcs) != 2:
        raise InputError(f"edge_index must have shape (2, edges), not {arcs.shape}")
    sizes = _sizes(data, arcs)
    check_sizes(sizes)
    nodes, cells = int(sizes.sum()), int((sizes**2).sum())
    if arcs.size and not 0 <= arcs.min() <= arcs.max() < nodes:
        raise InputError(f"edge_index names a node outside 0 to {nodes - 1}")
    owner, other = np.repeat(np.arange(len(sizes)), sizes)[arcs]
    if (owner != other).any():
        raise InputError("edge_index links nodes of different graphs")
    row, column = arcs - starts_of(sizes)[owner]
    places = starts_of(sizes**2)[owner] + row * sizes[owner] + column

    strengths = _attribute(data, "edge_weight", len(places))
    edges = _attribute(data, "edge_attr", len(places))
    features = _attribute(data, "x", nodes)
    if strengths is not None and strengths.shape[1] != 1:
        raise InputError("edge_weight must hold one number for each edge")
    return FlatGraphs(
        sizes,
        np.bincount(places, minlength=cells)[:, None]
        if strengths is None
        else _scatter(strengths, places, cells),
        np.empty((nodes, 0)) if features is None else features,
        np.empty((cells, 0)) if edges is None else _scatter(edges, places, cells),
        np.ones((nodes, 1)),
    )


def _indices(values: Any) -> np.ndarray:
    return torch.as_tensor(values).long().cpu().numpy()


def _sizes(data: Any, arcs: np.ndarray) -> np.ndarray:
    if getattr(data, "ptr", None) is not None:
        return np.diff(_indices(data.ptr))
    if getattr(data, "batch", None) is not None:
        owners = _indices(data.batch)
        if (np.diff(owners, prepend=0) < 0).any():
            raise InputError("batch must be sorted, and start at 0")
        return np.bincount(owners)
    count = getattr(data, "num_nodes", None)
    if count is None:
        count = arcs.max(initial=-1) + 1 if getattr(data, "x", None) is None else len(data.x)
    return np.array([count], np.int64)


def _attribute(data: Any, name: str, rows: int) -> Tensor | None:
    if getattr(data, name, None) is None:
        return None
    values = torch.as_tensor(getattr(data, name))
    if values.ndim not in (1, 2) or len(values) != rows:
        raise InputError(f"{name} must have {rows} rows, not the shape {tuple(values.shape)}")
    return values[:, None] if values.ndim == 1 else values


def _scatter(values: Tensor, places: np.ndarray, cells: int) -> Tensor:
    values = values if values.is_floating_point() else values.long()
    index = torch.as_tensor(places, device=values.device)
    return values.new_zeros((cells, values.shape[1])).index_add(0, index, values)
