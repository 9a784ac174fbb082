"""Spectra as sparse vectors, in several families. Each family's dot product is a kernel."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from chem.spectra.formulas import ELEMENTS, SLOTS, UNSATURATION
from chem.spectra.ions import Ion

FAMILIES = (
    "peaks",
    "peak losses",
    "fragments",
    "losses",
    "differences",
    "cores",
    "series",
    "elements",
    "precursor",
)
#: Columns for each family.
WIDTH = 2**18

_BIN_DALTON = 0.01
_PAIRED_PEAKS = 25
_HALOGENS = [ELEMENTS.index(symbol) for symbol in ("F", "Cl", "Br", "I")]
#: A formula's code is the dot product with these, so codes add and subtract as formulas do.
CODES = np.array([pow(6364136223846793005, slot + 1, 2**48 - 59) for slot in range(SLOTS)])
_HEAVY = np.where(np.arange(SLOTS) == 0, 0, CODES)
_WITHOUT_HALOGENS = np.where(np.isin(np.arange(SLOTS), _HALOGENS), CODES[0], CODES)
#: Under these codes CH2 is nothing, so the members of a homologous series are equal.
_SERIES = np.where(np.arange(SLOTS) == 1, -2 * CODES[0], _WITHOUT_HALOGENS)
_HETERO = np.where(np.arange(SLOTS) < 2, 0, CODES)
_STEPS = np.array([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 18, 20, 23, 26, 30, 35, 40, 50, 60])

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Terms = list[tuple[Ints, Floats]]


def spectrum_features(ions: Sequence[Ion]) -> sparse.csr_array:
    """A row for each ion, with a block of WIDTH columns for each family. Blocks have length 1."""
    rows, columns, values = [], [], []
    for row, ion in enumerate(ions):
        keys, weights, blocks = zip(
            *(
                (key, weight, family * 16 + kind)
                for family, terms in enumerate(_families(ion))
                for kind, (key, weight) in enumerate(terms)
            ),
            strict=True,
        )
        block = np.repeat(blocks, [len(key) for key in keys])
        hashed = (np.concatenate(keys) * 257 + block) * 0x2545F4914F6CDD1D >> 30
        columns.append((block // 16 * WIDTH + hashed % WIDTH).astype(np.int32))
        values.append(np.concatenate(weights, dtype=np.float32))
        rows.append(np.full(len(block), row, np.int32))
    entries = np.concatenate(values), (np.concatenate(rows), np.concatenate(columns))
    matrix = sparse.csr_array(entries, shape=(len(ions), len(FAMILIES) * WIDTH))
    matrix.eliminate_zeros()
    # Terms are masses of a distribution. Their roots make the dot product the probability product.
    block = np.repeat(np.arange(len(ions)), np.diff(matrix.indptr)) * len(FAMILIES)
    block += matrix.indices // WIDTH
    matrix.data = np.sqrt(matrix.data / np.bincount(block, matrix.data)[block]).astype(np.float32)
    return matrix


def _families(ion: Ion) -> list[Terms]:
    fragments, found, sign = ion.fragments, ion.annotation.found, ion.polarity
    precursor = ion.adduct.ion(ion.formula)
    counts, weight = ion.annotation.counts[found], fragments.weight[found]
    losses = precursor.vector - counts
    neutral = counts @ _WITHOUT_HALOGENS - sign * CODES[0]

    tallest = np.argsort(-weight, kind="stable")[:_PAIRED_PEAKS]
    difference = counts[tallest, None] - counts[tallest]
    larger, smaller = np.nonzero(
        (difference.min(axis=2, initial=0) >= 0) & difference[..., 1:].any(axis=2)
    )
    pair_weight = weight[tallest[larger]] * weight[tallest[smaller]]
    steps = difference[larger, smaller] @ CODES

    twice_rings = (2 * counts @ UNSATURATION).astype(np.int64)
    rings = int(ion.formula.vector @ UNSATURATION) + 1
    slot, step = np.nonzero(np.append(ion.formula.vector, rings)[:, None] >= _STEPS)
    kind = np.array([sign, int(ion.adduct.gain.vector @ _HEAVY), ion.own_charge])
    return [
        _binned(fragments.mz, fragments.weight, sign),
        _binned(precursor.mass - fragments.mz, fragments.weight, sign),
        [(counts @ CODES + sign, weight)],
        [(losses @ CODES + sign, weight), (losses @ CODES, weight / 2)],
        [(steps + sign, pair_weight), (steps, pair_weight / 2)],
        [(counts @ _HEAVY, weight), (neutral, weight), (losses @ _HEAVY, weight)],
        [
            (counts @ _SERIES + sign, weight),
            (losses @ _SERIES + sign, weight),
            (counts[:, 1] * 512 + twice_rings * 4 + sign, weight),
        ],
        [(counts @ _HETERO + sign, weight), (losses @ _HETERO + sign, weight)],
        [(slot * 64 + step, np.where(slot > 1, 1.0, 0.5)), (kind * 4 + np.arange(3), np.ones(3))],
    ]


def _binned(mass: Floats, weight: Floats, sign: int) -> Terms:
    """Each peak as a narrow distribution over the two nearest bins."""
    below, share = np.divmod(mass / _BIN_DALTON, 1)
    bins = np.concatenate([below, below + 1]).astype(np.int64)
    return [(bins * 4 + sign, np.concatenate([weight * (1 - share), weight * share]))]
