"""Kernels between inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from graphpred.errors import InputError
from graphpred.model_file import Saveable
from graphpred.parallel import slices
from graphpred.regression.overlap import bit_tanimoto, sum_of_minima

NAMES = ("tanimoto", "minmax", "linear", "gaussian", "precomputed")
_BLOCK_CELLS = 2**22


@dataclass(frozen=True, eq=False)
class Bits(Saveable):
    """A matrix of zeros and ones, 64 to a word."""

    words: np.ndarray
    ones: np.ndarray
    """How many each row has."""
    width: int

    @classmethod
    def of(cls, matrix: Any) -> "Bits":
        rows, width = matrix.shape
        octets = np.zeros((rows, -(-width // 64) * 8), np.uint8)
        for block in slices(rows, max(1, _BLOCK_CELLS // width)):
            ones = _dense(matrix[block] != 0)
            octets[block, : -(-width // 8)] = np.packbits(ones, axis=1, bitorder="little")
        words = octets.view(np.uint64)
        return cls(words, np.bitwise_count(words).sum(axis=1, dtype=np.int32), width)

    @classmethod
    def join(cls, parts: Sequence["Bits"]) -> "Bits":
        words, ones = zip(*((part.words, part.ones) for part in parts), strict=True)
        return cls(np.concatenate(words), np.concatenate(ones), parts[0].width)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.words), self.width

    def __getitem__(self, rows: slice | np.ndarray) -> "Bits":
        return Bits(self.words[rows], self.ones[rows], self.width)

    def toarray(self) -> np.ndarray:
        return np.unpackbits(self.words.view(np.uint8), 1, self.width, bitorder="little")


@dataclass(frozen=True)
class Kernel(Saveable):
    """One of `NAMES`, or a function of two batches of inputs that gives their Gram matrix."""

    function: str | Callable[[Any, Any], Any] = "tanimoto"
    gamma: float = 1.0

    def __post_init__(self) -> None:
        if not callable(self.function) and self.function not in NAMES:
            raise InputError(f"kernel must be a function or one of {', '.join(NAMES)}")
        if not 0 < self.gamma < np.inf:
            raise InputError(f"gamma must be positive; got {self.gamma}")

    def encode(self, inputs: Any) -> Any:
        """Checked inputs, in a form that has a `shape` and gives rows by index."""
        if callable(self.function) and not sparse.issparse(inputs):
            if hasattr(inputs, "__array__"):
                return np.asarray(inputs)
            return np.fromiter(inputs, object)
        if isinstance(inputs, Bits):
            return inputs if self.function in ("tanimoto", "minmax") else _sparse(inputs)
        matrix = _checked_matrix(inputs)
        values = matrix.data if sparse.issparse(matrix) else matrix
        if self.function == "minmax" and values.min(initial=0) < 0:
            raise InputError("the MinMax kernel takes no negative inputs")
        if self.function in ("tanimoto", "minmax") and ((values == 0) | (values == 1)).all():
            return Bits.of(matrix)
        return _dense(matrix) if self.function == "precomputed" else matrix

    def __call__(self, left: Any, right: Any) -> np.ndarray:
        """The Gram matrix of encoded inputs. `left` should be the smaller side."""
        if callable(self.function):
            gram = np.array(_dense(self.function(left, right)), float)
            if gram.shape != (left.shape[0], right.shape[0]) or not np.isfinite(gram).all():
                raise InputError("the kernel must give a finite value for each pair of inputs")
            return gram
        if isinstance(left, Bits) and isinstance(right, Bits):
            return bit_tanimoto(left.words, left.ones, right.words, right.ones)
        gram = np.empty((left.shape[0], right.shape[0]))
        step = max(256, _BLOCK_CELLS // left.shape[1])
        for rows in slices(left.shape[0], step):
            dense = _dense(left[rows]).astype(float, copy=False)
            for columns in slices(right.shape[0], step * 8):
                gram[rows, columns] = self._between(dense, right[columns])
        return gram

    def diagonal(self, inputs: Any) -> np.ndarray:
        """Each encoded input's kernel with itself."""
        if self.function in ("tanimoto", "minmax", "gaussian"):
            return np.ones(inputs.shape[0])
        blocks = (inputs[rows] for rows in slices(inputs.shape[0], 16))
        return np.concatenate([self(block, block).diagonal() for block in blocks])

    def _between(self, left: np.ndarray, right: Any) -> np.ndarray:
        if self.function == "minmax":
            right = _sparse(right)
            parts = right.indptr.astype(np.int64), right.indices.astype(np.int64), right.data
            shared = sum_of_minima(np.ascontiguousarray(left.T), *parts).T
            return _ratio(shared, left.sum(axis=1)[:, None] + right.sum(axis=1) - shared)
        right = _sparse(right) if isinstance(right, Bits) else right.astype(float, copy=False)
        if self.function == "gaussian" and not sparse.issparse(right):
            left, right = left - right[0], right - right[0]  # a large offset would swamp the gaps
        products = (right @ left.T).T
        if self.function == "linear":
            return products
        squares = (left * left).sum(axis=1)[:, None] + (right * right).sum(axis=1)
        if self.function == "tanimoto":
            return _ratio(products, squares - products)
        return np.exp(-self.gamma * np.maximum(squares - 2 * products, 0))


def _checked_matrix(inputs: Any) -> Any:
    try:
        matrix: Any = (
            sparse.csr_array(inputs, copy=True) if sparse.issparse(inputs) else np.array(inputs)
        )
        if matrix.dtype.kind not in "biuf":
            matrix = matrix.astype(
                float, casting="same_kind" if matrix.dtype != object else "unsafe"
            )
    except (TypeError, ValueError) as error:
        raise InputError(f"the inputs must be a matrix of real numbers ({error})") from error
    if matrix.ndim != 2 or matrix.shape[1] == 0:
        raise InputError(f"the inputs must be a matrix, a row each; got shape {matrix.shape}")
    if sparse.issparse(matrix):
        matrix.sum_duplicates()
    if not np.isfinite(matrix.data if sparse.issparse(matrix) else matrix).all():
        raise InputError("the inputs hold NaN or infinity")
    return matrix


def _dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if hasattr(matrix, "toarray") else matrix


def _sparse(matrix: Any) -> sparse.csr_array:
    return sparse.csr_array(matrix.toarray() if isinstance(matrix, Bits) else matrix, dtype=float)


def _ratio(shared: np.ndarray, either: np.ndarray) -> np.ndarray:
    return np.divide(shared, either, out=np.ones(shared.shape), where=either > 0)
