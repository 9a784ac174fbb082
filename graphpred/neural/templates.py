"""Learned template graphs of mixed sizes."""

import numpy as np
import torch
from torch import Tensor, nn

from graphpred.neural.flat import FIELDS, FlatGraphs, take_rows
from graphpred.runs import starts_of

_LEARNED = FIELDS[:3]


class Templates(nn.Module):
    """Each channel is stored in units of its range, so that one learning rate suits them all."""

    sizes: Tensor
    weights: Tensor
    undirected: Tensor

    def __init__(self, state: dict[str, Tensor]) -> None:
        super().__init__()
        for name, tensor in state.items():
            if name in _LEARNED:
                self.register_parameter(name, nn.Parameter(tensor))
            else:
                self.register_buffer(name, tensor)

    @classmethod
    def starting_at(cls, graphs: FlatGraphs, dtype: torch.dtype) -> "Templates":
        mirror = _mirror(graphs.sizes)
        cells = graphs.adjacency, graphs.edge_features
        state = {
            "sizes": torch.tensor(graphs.sizes),
            "weights": torch.tensor(graphs.weights, dtype=dtype),
            "undirected": torch.tensor(all(np.array_equal(c, c[mirror]) for c in cells)),
        }
        for name in _LEARNED:
            values = torch.tensor(getattr(graphs, name), dtype=dtype)
            low, high = values.amin(dim=0), values.amax(dim=0)
            unit = torch.where(high > low, high - low, 1)
            state[name], state[f"{name}_unit"] = values / unit, unit
            state[f"{name}_bounds"] = torch.stack([low, high]) / unit
        return cls(state)

    def take(self, chosen: np.ndarray) -> FlatGraphs:
        adjacency, nodes, edges = (self.get_parameter(name) for name in _LEARNED)
        sizes = self.sizes.cpu().numpy()
        graphs = FlatGraphs(sizes, adjacency, nodes, edges, self.weights).take(chosen)
        fields = {
            name: getattr(graphs, name) * self.get_buffer(f"{name}_unit") for name in _LEARNED
        }
        if self.undirected:  # rounding errors would make them directed, and twice as slow to match
            mirror = _mirror(graphs.sizes)
            for name in ("adjacency", "edge_features"):
                fields[name] = (fields[name] + take_rows(fields[name], mirror)) / 2
        return graphs._replace(**fields)

    @torch.no_grad()
    def clip(self) -> None:
        """Keep every value within the range that its channel had at the start."""
        for name in _LEARNED:
            self.get_parameter(name).clamp_(*self.get_buffer(f"{name}_bounds"))


def _mirror(sizes: np.ndarray) -> np.ndarray:
    """For the row of each pair of nodes (i, k), that of (k, i)."""
    transposed = {n: np.arange(n * n).reshape(n, n).T.ravel() for n in set(sizes.tolist())}
    within = np.concatenate([transposed[n] for n in sizes.tolist()])
    return within + np.repeat(starts_of(sizes**2), sizes**2)
