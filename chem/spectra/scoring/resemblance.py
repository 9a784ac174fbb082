"""How much candidates resemble each of the library's structures."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from chem.spectra.scoring.products import Matrix, inverted
from chem.spectra.structures.substructures import FAMILIES, WIDTH
from graphpred.compiled import entry

#: A bit that more than this share of the library has is counted faster as a dense row.
_DENSE_SHARE = 0.03
_FAMILY_COUNT = len(FAMILIES)


class Resemblance(NamedTuple):
    #: (candidates, library): the mean, over the families, of the Tanimoto similarity.
    kernel: Matrix
    #: (candidates, library): the bits that both have.
    shared: Matrix


class StructureKernel:
    """Compares rows of `substructures` with the rows of a library."""

    def __init__(self, bits: sparse.csr_array) -> None:
        postings, dense_row, frequent = inverted(bits, _DENSE_SHARE)
        families = np.split(postings.indices, postings.indptr[WIDTH:-1:WIDTH])
        sizes = [np.bincount(rows, minlength=bits.shape[0]) for rows in families]
        self._sizes = np.array(sizes, np.float32)
        self._index = (
            postings.indptr.astype(np.uint64),
            postings.indices.astype(np.uint32),
            dense_row,
            frequent.astype(np.uint8).toarray(),
        )

    def __call__(self, bits: sparse.csr_array) -> Resemblance:
        kernel, shared = np.zeros((2, bits.shape[0], self._sizes.shape[1]), np.float32)
        rows = bits.indptr.astype(np.int64), bits.indices.astype(np.int32)
        _compare(*rows, *self._index, self._sizes, kernel, shared)
        return Resemblance(kernel, shared)


@entry
def _compare(
    start: np.ndarray,
    columns: np.ndarray,
    posting_start: np.ndarray,
    posting_rows: np.ndarray,
    dense_row: np.ndarray,
    dense: np.ndarray,
    sizes: Matrix,
    kernel: Matrix,
    shared: Matrix,
) -> None:
    n = sizes.shape[1]
    counts = np.zeros((_FAMILY_COUNT, n), np.uint16)
    own = np.zeros(_FAMILY_COUNT, np.float32)
    for i in range(len(kernel)):
        for k in range(start[i], start[i + 1]):
            column = columns[k]
            count = counts[column // WIDTH]
            own[column // WIDTH] += 1
            if dense_row[column] >= 0:
                row = dense[dense_row[column]]
                for j in range(n):
                    count[j] += row[j]
            else:
                for p in range(posting_start[column], posting_start[column + 1]):
                    count[posting_rows[p]] += 1
        similarity, both = kernel[i], shared[i]
        for family in range(_FAMILY_COUNT):
            count, size, mine = counts[family], sizes[family], own[family] + np.float32(1e-6)
            for j in range(n):
                common = np.float32(count[j])
                similarity[j] += common / ((mine + size[j] - common) * np.float32(_FAMILY_COUNT))
                both[j] += common
                count[j] = 0
            own[family] = 0
