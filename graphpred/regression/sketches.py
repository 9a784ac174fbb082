"""Sketching matrices S, of s rows and a column for each training input."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from graphpred.errors import InputError
from graphpred.model_file import Saveable

KINDS = ("nystrom", "p-sparsified", "gaussian")
_ENTRIES_PER_ROW = 20
"""p·n of a p-sparsified sketch."""


@dataclass(frozen=True, eq=False)
class Sketch(Saveable):
    """S without its empty columns, whose inputs the kernel never needs to meet."""

    columns: np.ndarray
    mixing: Any
    """(s, len(columns)), dense or sparse."""

    @classmethod
    def draw(cls, kind: str, size: int, n: int, rng: np.random.Generator) -> "Sketch":
        size = min(size, n)
        if kind == "nystrom":
            columns = np.sort(rng.choice(n, size, replace=False))
            return cls(columns, sparse.eye_array(size, format="csr"))
        if kind == "gaussian":
            return cls(np.arange(n), rng.standard_normal((size, n)) / np.sqrt(size))
        if kind != "p-sparsified":
            raise InputError(f"sketch must be None or one of {', '.join(KINDS)}, not {kind!r}")
        p = min(_ENTRIES_PER_ROW / n, 1)
        cells = rng.choice(size * n, rng.binomial(size * n, p), replace=False)
        columns, positions = np.unique(cells % n, return_inverse=True)
        values = rng.standard_normal(len(cells)) / np.sqrt(size * p)
        return cls(
            columns, sparse.csr_array((values, (cells // n, positions)), (size, len(columns)))
        )

    def mix(self, gram: np.ndarray) -> np.ndarray:
        """Sκ for each row κ of a Gram matrix against the inputs in `columns`."""
        is_identity = sparse.issparse(self.mixing) and (self.mixing.data == 1).all()
        return gram if is_identity else gram @ self.mixing.T
