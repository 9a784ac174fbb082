"""The compiled part of the Tanimoto and MinMax kernels."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from graphpred.compiled import entry

_TILE = 128
"""Rows that stay in the cache while every row of the other side meets them."""


@intrinsic
def _count_ones(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, _, words: builder.ctpop(words[0])


@entry
def bit_tanimoto(
    left: np.ndarray, left_ones: np.ndarray, right: np.ndarray, right_ones: np.ndarray
) -> np.ndarray:
    """Between rows of 64-bit words, given the ones in each. Two empty rows are alike."""
    out, words = np.empty((len(left), len(right))), left.shape[1]
    for first in range(0, len(right), _TILE):
        for i in range(len(left)):
            a = left[i]
            for j in range(first, min(first + _TILE, len(right))):
                b, shared = right[j], 0
                for word in range(words):
                    shared += _count_ones(a[word] & b[word])
                either = left_ones[i] + right_ones[j] - shared
                out[i, j] = shared / either if either else 1.0
    return out


@entry
def sum_of_minima(
    columns: np.ndarray, starts: np.ndarray, positions: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """Σ min(a, b) between the rows b of a CSR matrix and the columns a of a dense one."""
    out = np.zeros((len(starts) - 1, columns.shape[1]))
    for j in range(len(out)):
        for cell in range(starts[j], starts[j + 1]):
            row, column, value = out[j], columns[positions[cell]], values[cell]
            for i in range(len(row)):
                row[i] += min(column[i], value)
    return out
