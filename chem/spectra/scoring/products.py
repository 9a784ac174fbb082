"""Dense products of sparse rows."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphpred.compiled import entry

Matrix = NDArray[np.float32]

#: A column that more than this share of the rows use is faster in a dense product.
_DENSE_SHARE = 0.12


def inverted(
    rows: sparse.csr_array, dense_share: float
) -> tuple[sparse.csr_array, np.ndarray, sparse.csr_array]:
    """The transpose, each column's place among the frequent ones or -1, and those alone."""
    postings = sparse.csr_array(rows.T)
    frequent = np.flatnonzero(np.diff(postings.indptr) > dense_share * rows.shape[0])
    places = np.full(rows.shape[1], -1, np.int32)
    places[frequent] = range(len(frequent))
    return postings, places, postings[frequent]


class SparseProducts:
    """Dot products with the rows of one matrix. A row's result does not depend on the others."""

    def __init__(self, rows: sparse.csr_array) -> None:
        self._postings, self._dense_row, frequent = inverted(rows, _DENSE_SHARE)
        self._dense = frequent.toarray()

    def __call__(self, rows: sparse.csr_array) -> Matrix:
        products = np.zeros((rows.shape[0], self._postings.shape[1]), np.float32)
        postings = self._postings
        _accumulate(
            *(rows.indptr, rows.indices, rows.data),
            *(postings.indptr, postings.indices.view(f"u{postings.indices.itemsize}")),
            *(postings.data, self._dense_row, self._dense, products),
        )
        return products


@entry
def _accumulate(
    start: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    posting_start: np.ndarray,
    posting_rows: np.ndarray,
    posting_values: np.ndarray,
    dense_row: np.ndarray,
    dense: Matrix,
    products: Matrix,
) -> None:
    for i in range(len(products)):
        out = products[i]
        for k in range(start[i], start[i + 1]):
            column, value = columns[k], values[k]
            if dense_row[column] >= 0:
                row = dense[dense_row[column]]
                for j in range(len(out)):
                    out[j] += value * row[j]
            else:
                first, last = np.uint64(posting_start[column]), np.uint64(posting_start[column + 1])
                for p in range(first, last):
                    out[posting_rows[p]] += value * posting_values[p]
