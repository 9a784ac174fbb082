"""The estimator's inputs and training graphs: checked once, then handed to torch by the batch."""

from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
import torch
from scipy import sparse
from sklearn.utils import check_array
from torch import Tensor, nn
from torch.utils.data import Dataset

from graphpred.errors import InputError
from graphpred.graph import Graph
from graphpred.graph_list import GraphList
from graphpred.neural.batches import flatten
from graphpred.neural.encoders import SparseRows, is_default
from graphpred.neural.flat import checked

_SPARSE_BELOW = 0.1


@dataclass(frozen=True)
class Inputs:
    values: Any
    """An array, a CSR matrix, or a list of objects that only the user's encoder understands."""

    @classmethod
    def of(cls, X: Any, encoder: nn.Module | None) -> "Inputs":
        if isinstance(X, Tensor):
            X = X.detach().to_dense().cpu()
            X = (X.float() if X.dtype == torch.bfloat16 else X).numpy()
        if isinstance(X, Dataset) or getattr(X, "ndim", None) == 1:
            X = list(X)
        listed = isinstance(X, list | tuple) and len(X) > 0
        if listed and encoder is not None and _is_opaque(X[0]):
            return cls(list(X))
        if isinstance(X, list | tuple) and not X:
            return cls([])
        modules = [] if encoder is None else list(encoder.modules())
        looks_up = any(isinstance(module, nn.Embedding | nn.EmbeddingBag) for module in modules)
        exact = any(p.dtype == torch.float64 for module in modules for p in module.parameters())
        dtype = "numeric" if looks_up else np.float64 if exact else np.float32
        try:
            values = check_array(X, "csr", dtype=dtype, allow_nd=True, ensure_min_samples=0)
        except (TypeError, ValueError) as error:
            raise InputError(f"the inputs must be finite numbers, a row each: {error}") from error
        if not sparse.issparse(values) and values.ndim > 2:
            return cls(values)
        entries = values.nnz if sparse.issparse(values) else np.count_nonzero(values)
        if entries < _SPARSE_BELOW * values.shape[0] * values.shape[1]:
            return cls(sparse.csr_array(values))
        return cls(values.toarray() if sparse.issparse(values) else values)

    def __len__(self) -> int:
        return len(self.values) if isinstance(self.values, list) else self.values.shape[0]

    @property
    def row_shape(self) -> tuple[int, ...] | None:
        return None if isinstance(self.values, list) else self.values.shape[1:]

    def digest(self) -> str:
        values = self.values
        if sparse.issparse(values):
            return joblib.hash([values.data, values.indices.astype(int), values.indptr.astype(int)])
        return joblib.hash(
            len(values) if isinstance(values, list) else np.ascontiguousarray(values)
        )

    def batch(self, rows: np.ndarray, encoder: nn.Module, like: Tensor) -> Any:
        """These rows, as `encoder` takes them."""
        if isinstance(self.values, list):
            return [self.values[row] for row in rows]
        chosen = self.values[rows]
        if not sparse.issparse(chosen):
            return _tensor(chosen, like)
        if is_default(encoder):
            parts = chosen.indices, chosen.indptr[:-1], chosen.data
            return SparseRows(*(_tensor(part, like) for part in parts))
        return _tensor(chosen.toarray(), like)


def _is_opaque(item: Any) -> bool:
    return not isinstance(item, list | tuple | np.ndarray | Tensor | int | float | np.number)


def _tensor(values: np.ndarray, like: Tensor) -> Tensor:
    dtype = like.dtype if values.dtype.kind == "f" else torch.long
    return torch.as_tensor(values).to(like.device, dtype)


def as_graphs(graphs: Any) -> list[Graph]:
    """Graphs, given in any form that the losses take."""
    if isinstance(graphs, GraphList | list | np.ndarray) and all(
        isinstance(graph, Graph) for graph in graphs
    ):
        return list(graphs)
    flat = flatten(graphs)
    return checked(flat).to_graphs() if len(flat.sizes) else []
