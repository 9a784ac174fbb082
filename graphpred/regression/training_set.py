"""Training inputs under a kernel, and the parts of their Gram matrix that are asked for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from graphpred.errors import InputError
from graphpred.model_file import Saveable
from graphpred.regression.kernels import Kernel

Rows: TypeAlias = slice | np.ndarray
ALL = slice(None)


@dataclass(frozen=True, eq=False)
class TrainingSet(Saveable):
    """Under a precomputed kernel, an input is its row of kernel values."""

    kernel: Kernel
    inputs: Any

    def __post_init__(self) -> None:
        if self._is_precomputed and self.inputs.shape[0] != self.inputs.shape[1]:
            raise InputError(f"a precomputed kernel must be square, not {self.inputs.shape}")

    def __len__(self) -> int:
        return self.inputs.shape[0]

    def encode(self, queries: Any) -> Any:
        """Checked queries, as `gram` takes them."""
        encoded = self.kernel.encode(queries)
        if not callable(self.kernel.function) and encoded.shape[1] != self.inputs.shape[1]:
            raise InputError(
                f"the queries have {encoded.shape[1]} columns, "
                f"and the training inputs {self.inputs.shape[1]}"
            )
        return encoded

    def gram(self, queries: Any, columns: Rows = ALL) -> np.ndarray:
        """The kernel between encoded queries and these training inputs."""
        if self._is_precomputed:
            return np.array(queries[:, columns], float)
        return self.kernel(queries, self.inputs[columns])

    def subset(self, rows: np.ndarray) -> "TrainingSet":
        index = np.ix_(rows, rows) if self._is_precomputed else rows
        return TrainingSet(self.kernel, self.inputs[index])

    @cached_property
    def diagonal(self) -> np.ndarray:
        if self._is_precomputed:
            return self.inputs.diagonal().astype(float)
        return self.kernel.diagonal(self.inputs)

    @property
    def _is_precomputed(self) -> bool:
        return self.kernel.function == "precomputed"
