"""The compiled core of the fragmentation model.

An ion is what stays when the molecule loses up to two pieces (see ``topology.cuts``), each of
which takes or leaves up to two hydrogens. The odds of each loss are log-linear in hashed features
of the broken bonds, and the charge must stay on the ion. A small neutral may then follow.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chem.spectra.scoring.bond_features import TABLE_ROWS, piece_features, site_features
from chem.spectra.structures.topology import (
    HYDROGENS,
    Ints,
    Rows,
    all_distances,
    atom_labels,
    cuts,
    mix,
    neighbours,
    ring_sizes,
)
from graphpred.compiled import entry, hot, inner

Floats = NDArray[np.float64]

#: The weight table has a column for any loss, one for each hydrogen shift, and one for each
#: shift of a piece that is lost alone.
SHIFTS = 5
TABLE_COLUMNS = 1 + 2 * SHIFTS
#: The chance of a peak that the structure does not explain.
UNEXPLAINED = 3e-4

#: The column of ``Cleavages.pairs`` at which the features start.
PAIR_FEATURES = 4

_MAX_PIECES = 500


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
    setting: int


class Cleavages(NamedTuple):
    """The ions of one molecule.

    A loss is a piece as one of two (rows 0 to P - 1), alone (P to 2P - 1), or nothing (2P).
    ``pairs`` has a row for each ion: two losses, its place in the targets or -1, its hydrogens,
    and the features of the two losses together, which give it its ``pair_odds``.
    """

    inside: NDArray[np.bool_]
    features: Ints
    site_features: Ints
    site_share: Floats
    odds: Floats
    charge_share: Floats
    pairs: Ints
    pair_odds: Floats


@hot
def locate(table: Ints, code: int) -> int:
    """Where a code is in an open-addressed table, or the free place where it would go."""
    place = (code ^ (code >> 20)) & (len(table) - 1)
    while table[place] != code and table[place] != -1:
        place = (place + 1) & (len(table) - 1)
    return place


@entry
def cleave(
    atoms: Rows, bonds: Rows, codes: Ints, targets: Targets, table: NDArray[np.float32]
) -> Cleavages:
    """List a molecule's ions. ``codes`` are its atoms' additive formula codes."""
    n, mode = len(atoms), targets.mode
    start, other, via = neighbours(n, bonds)
    rings = ring_sizes(n, bonds, start, other, via)
    labels = atom_labels(atoms, bonds, rings, start, other, via)
    distances = all_distances(n, start, other, via)
    pieces, inside = cuts(n, bonds, rings, start, other, via, np.int64(_MAX_PIECES))
    count = len(pieces)

    sites = site_features(atoms, labels, distances, mode)
    site_share, total_share = np.zeros(n), 0.0
    for i in range(n):
        logit = 0.0
        for f in range(sites[i, 0]):
            logit += table[sites[i, 1 + f], 0]
        site_share[i] = np.exp(logit)
        total_share += site_share[i]
    for i in range(n):
        site_share[i] /= total_share

    features = piece_features(
        atoms, bonds, codes, labels, rings, distances, pieces, inside, mode, targets.setting
    )
    odds = np.zeros((2 * count + 1, SHIFTS))
    odds[2 * count, SHIFTS // 2] = 1.0
    charge_share = np.zeros(2 * count + 1)
    logits = np.zeros(TABLE_COLUMNS)
    for p in range(count):
        for i in range(n):
            charge_share[p] += inside[p, i] * site_share[i]
        charge_share[count + p] = charge_share[p]
        for c in range(TABLE_COLUMNS):
            logits[c] = 0.0
        for f in range(features[p, 0]):
            for c in range(TABLE_COLUMNS):
                logits[c] += table[features[p, 1 + f], c]
        for h in range(SHIFTS):
            # The untrained model prefers chain bonds, one loss, and few moving hydrogens.
            usual = 2.0 + 2.0 * (pieces[p, 2] >= 0) + 1.0 * (h % (SHIFTS - 1) == 0)
            logit = logits[0] + logits[1 + h] - usual
            odds[p, h] = np.exp(min(logit - 1.0, 30.0))
            odds[count + p, h] = np.exp(min(logit + logits[1 + SHIFTS + h], 30.0))

    pairs = _pairs(atoms, codes, distances, pieces, inside, targets)
    pair_odds = np.ones(len(pairs))
    for k in range(1 + count, len(pairs)):
        logit = 0.0
        for f in range(PAIR_FEATURES, pairs.shape[1]):
            logit += table[pairs[k, f], 0]
        pair_odds[k] = np.exp(logit)
    return Cleavages(inside, features, sites, site_share, odds, charge_share, pairs, pair_odds)


@inner
def _pairs(
    atoms: Rows, codes: Ints, distances: Ints, pieces: Ints, inside: np.ndarray, targets: Targets
) -> Ints:
    """The whole molecule, each loss alone, and then every two pieces that do not overlap."""
    n, count = len(atoms), len(pieces)
    # The last row is the whole molecule's code, hydrogens and size.
    sums, words = np.zeros((count + 1, 3), np.int64), np.zeros((count + 1, n // 62 + 1), np.int64)
    for p in range(count + 1):
        for i in range(n):
            if p == count or inside[p, i]:
                sums[p, 0] += codes[i]
                sums[p, 1] += atoms[i, HYDROGENS]
                sums[p, 2] += 1
                words[p, i // 62] |= 1 << (i % 62)
    pairs = np.empty((count * (count + 1) // 2 + 1, PAIR_FEATURES + 3), np.int64)
    _set_pair(pairs[0], 2 * count, 2 * count, sums[count, 0], sums[count, 1], targets.codes)
    k = count + 1
    for p in range(count):
        rest = p ^ 1
        _set_pair(pairs[1 + p], count + p, 2 * count, sums[rest, 0], sums[rest, 1], targets.codes)
        for q in range(p):
            overlap = 0
            for w in range(words.shape[1]):
                overlap |= words[p, w] & words[q, w]
            if overlap or q == rest:
                continue
            code, hydrogens = sums[rest, 0] - sums[q, 0], sums[rest, 1] - sums[q, 1]
            size, pair = sums[rest, 2] - sums[q, 2], pairs[k]
            _set_pair(pair, p, q, code, hydrogens, targets.codes)
            in_rings = np.int64(pieces[p, 2] >= 0) + np.int64(pieces[q, 2] >= 0)
            apart = min(distances[pieces[p, 1], pieces[q, 1]], 7)
            sizes = 8 * min(size, 9) + 8 * size // n
            pair[PAIR_FEATURES] = mix(code + hydrogens, 32 + targets.mode) % TABLE_ROWS
            pair[PAIR_FEATURES + 1] = mix(4 * apart + in_rings, 64 + targets.mode) % TABLE_ROWS
            pair[PAIR_FEATURES + 2] = mix(sizes, 128 + targets.setting) % TABLE_ROWS
            k += 1
    return pairs[:k]


@hot
def _set_pair(pair: Ints, first: int, second: int, code: int, hydrogens: int, codes: Ints) -> None:
    place = locate(codes, code)
    pair[0], pair[1], pair[3] = first, second, hydrogens
    pair[2] = place if codes[place] == code else -1
