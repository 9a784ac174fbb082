"""The compiled core of the fragmentation model.

An ion is what stays when the molecule loses up to two pieces (see ``topology.cuts``), each of
which takes or leaves up to two hydrogens. The odds of each loss are log-linear in hashed features
of the broken bonds, and the charge must stay on the ion. A small neutral may then follow.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from chem.spectra.structures.topology import (
    ELEMENT,
    GROUP,
    HYDROGENS,
    KIND,
    SHELL_1,
    WIDE_GROUP,
    Ints,
    Rows,
    atom_labels,
    cuts,
    mix,
    neighbours,
    ring_sizes,
)

Floats = NDArray[np.float64]

#: Rows of the weight table. Its columns are one for any loss, one for each hydrogen shift, and
#: one for each shift of a piece that is lost alone.
TABLE_ROWS = 2**17
SHIFTS = 5
TABLE_COLUMNS = 1 + 2 * SHIFTS
#: The chance of a peak that the structure does not explain.
UNEXPLAINED = 3e-4

_MAX_PIECES = 500
_BOND_VIEWS = (
    (ELEMENT, ELEMENT),
    (KIND, KIND),
    (GROUP, ELEMENT),
    (ELEMENT, GROUP),
    (GROUP, GROUP),
    (WIDE_GROUP, ELEMENT),
    (ELEMENT, WIDE_GROUP),
    (SHELL_1, KIND),
    (KIND, SHELL_1),
)
_SITE_VIEWS = (ELEMENT, KIND, GROUP, WIDE_GROUP)
_PIECE_FEATURES = 5


class Targets(NamedTuple):
    """Where to look for each peak (rows) with each following loss added back (columns).

    ``codes`` holds the distinct codes of their heavy atoms as an open-addressed table, with -1 in
    free places; ``place`` and ``hydrogens`` locate each target in it.
    """

    codes: Ints
    place: Ints
    hydrogens: Ints
    weight: Floats
    mode: int


class Cleavages(NamedTuple):
    """The ions of one molecule.

    A loss is a piece as one of two (rows 0 to P - 1), alone (P to 2P - 1), or nothing (2P).
    ``pairs`` has a row (loss, loss, place in the targets or -1, hydrogens) for each ion.
    """

    inside: NDArray[np.bool_]
    features: Ints
    site_features: Ints
    site_share: Floats
    odds: Floats
    charge_share: Floats
    pairs: Ints


@njit(cache=True, nogil=True)
def locate(table: Ints, code: int) -> int:
    """Where a code is in an open-addressed table, or the free place where it would go."""
    place = (code ^ (code >> 20)) & (len(table) - 1)
    while table[place] != code and table[place] != -1:
        place = (place + 1) & (len(table) - 1)
    return place


@njit(cache=True, nogil=True)
def cleave(
    atoms: Rows, bonds: Rows, codes: Ints, targets: Targets, table: NDArray[np.float32]
) -> Cleavages:
    """List a molecule's ions. ``codes`` are its atoms' additive formula codes."""
    n, mode = len(atoms), targets.mode
    start, other, via = neighbours(n, bonds)
    rings = ring_sizes(n, bonds, start, other, via)
    labels = atom_labels(atoms, bonds, rings, start, other, via)
    pieces, inside = cuts(n, bonds, rings, start, other, via, np.int64(_MAX_PIECES))
    count = len(pieces)

    site_features = np.zeros((n, len(_SITE_VIEWS)), np.int64)
    site_share = np.zeros(n)
    total_code, total_hydrogens, total_share = 0, 0, 0.0
    for i in range(n):
        logit = 0.0
        for v, view in enumerate(_SITE_VIEWS):
            site_features[i, v] = mix(labels[view, i], mode) % TABLE_ROWS
            logit += table[site_features[i, v], 0]
        site_share[i] = np.exp(logit)
        total_share += site_share[i]
        total_code += codes[i]
        total_hydrogens += atoms[i, HYDROGENS]
    for i in range(n):
        site_share[i] /= total_share

    features = np.zeros((count, 4 * len(_BOND_VIEWS) + _PIECE_FEATURES), np.int64)
    odds = np.zeros((2 * count + 1, SHIFTS))
    odds[2 * count, SHIFTS // 2] = 1.0
    charge_share = np.zeros(2 * count + 1)
    code, hydrogens = np.zeros(count, np.int64), np.zeros(count, np.int64)
    words = np.zeros((count, n // 62 + 1), np.int64)
    logits = np.zeros(TABLE_COLUMNS)
    for p in range(count):
        size = 0
        for i in range(n):
            if inside[p, i]:
                size += 1
                code[p] += codes[i]
                hydrogens[p] += atoms[i, HYDROGENS]
                charge_share[p] += site_share[i]
                words[p, i // 62] |= 1 << (i % 62)
        charge_share[count + p] = charge_share[p]
        in_ring = np.int64(pieces[p, 2] >= 0)
        lost, kept = code[p] + hydrogens[p], total_code - code[p] + total_hydrogens - hydrogens[p]
        features[p, 0] = mix(mix(lost, in_ring), mode)
        features[p, 1] = mix(mix(kept, in_ring + 2), mode)
        features[p, 2] = mix(mix(8 * size // n, in_ring + 4), mode)
        features[p, 3] = mix(mix(min(size, 8), in_ring + 6), mode)
        features[p, 4] = mix(mix(min(n - size, 8), in_ring + 8), mode)
        used = _PIECE_FEATURES
        for cut in range(1 + in_ring):
            bond, leaving = pieces[p, 2 * cut], pieces[p, 2 * cut + 1]
            staying = bonds[bond, 0] + bonds[bond, 1] - leaving
            for v, (left, right) in enumerate(_BOND_VIEWS):
                kind = 256 * v + 16 * bonds[bond, 2] + (rings[bond] if v == 1 else in_ring)
                features[p, used] = mix(mix(labels[left, leaving], kind), labels[right, staying])
                features[p, used + 1] = mix(features[p, used], mode)
                used += 2
        for c in range(TABLE_COLUMNS):
            logits[c] = 0.0
        for f in range(features.shape[1]):
            features[p, f] = features[p, f] % TABLE_ROWS if f < used else -1
            for c in range(TABLE_COLUMNS if f < used else 0):
                logits[c] += table[features[p, f], c]
        for h in range(SHIFTS):
            # The untrained model prefers chain bonds, one loss, and few moving hydrogens.
            logit = logits[0] + logits[1 + h] - 2.0 - 2.0 * in_ring - 1.0 * (h % (SHIFTS - 1) == 0)
            odds[p, h] = np.exp(min(logit - 1.0, 30.0))
            odds[count + p, h] = np.exp(min(logit + logits[1 + SHIFTS + h], 30.0))

    pairs = np.empty((count * (count + 1) // 2 + 1, 4), np.int64)
    k = _add_pair(
        pairs, np.int64(0), 2 * count, 2 * count, total_code, total_hydrogens, targets.codes
    )
    for p in range(count):
        rest, rest_hydrogens = total_code - code[p], total_hydrogens - hydrogens[p]
        k = _add_pair(pairs, k, count + p, 2 * count, rest, rest_hydrogens, targets.codes)
        for q in range(p):
            overlap = 0
            for w in range(words.shape[1]):
                overlap |= words[p, w] & words[q, w]
            if overlap == 0 and rest != code[q]:
                k = _add_pair(
                    pairs, k, p, q, rest - code[q], rest_hydrogens - hydrogens[q], targets.codes
                )
    return Cleavages(inside, features, site_features, site_share, odds, charge_share, pairs[:k])


@njit(cache=True, nogil=True)
def _add_pair(
    pairs: Ints, k: int, first: int, second: int, code: int, hydrogens: int, codes: Ints
) -> int:
    place = locate(codes, code)
    pairs[k, 0], pairs[k, 1], pairs[k, 3] = first, second, hydrogens
    pairs[k, 2] = place if codes[place] == code else -1
    return k + 1
