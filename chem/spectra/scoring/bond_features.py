"""Hashed descriptions of pieces and of charge sites: rows of the fragmentation model's table."""

import numpy as np

from chem.spectra.structures.topology import (
    AROMATIC,
    CARBON,
    ELEMENT,
    GROUP,
    HYDROGENS,
    KIND,
    NITROGEN,
    NUMBER,
    OXYGEN,
    SHELL_1,
    SINGLE,
    WIDE_GROUP,
    Ints,
    Rows,
    mix,
)
from graphpred.compiled import hot, inner

TABLE_ROWS = 2**18

#: How finely the leaving and the staying atom of a broken bond are described.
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
#: Heteroatoms up to this many bonds away have a say in a break or a charge.
_REACH = 4
_PIECE_SLOTS, _SITE_SLOTS = 96, 16
_AMINE, _ANY_NITROGEN, _HYDROXYL, _ANY_OXYGEN, _ARENE, _HEAVIER = 1, 2, 4, 8, 16, 32


@hot
def _put(row: Ints, key: int) -> None:
    """Append a feature. The first slot of a row counts those that follow."""
    if row[0] + 1 < len(row):
        row[0] += 1
        row[row[0]] = key % TABLE_ROWS


@inner
def site_features(atoms: Rows, labels: Ints, distances: Ints, mode: int) -> Ints:
    """A row for each atom, as a place for the charge."""
    features = np.zeros((len(atoms), _SITE_SLOTS), np.int64)
    for i in range(len(atoms)):
        for view in _SITE_VIEWS:
            _put(features[i], mix(labels[view, i], mode))
        for j in range(len(atoms) if atoms[i, NUMBER] != CARBON else 0):
            if atoms[j, NUMBER] != CARBON and 1 < distances[i, j] <= _REACH:
                near = mix(labels[KIND, j], 8 * mode + distances[i, j])
                _put(features[i], mix(labels[KIND, i], near))
    return features


@inner
def piece_features(
    atoms: Rows,
    bonds: Rows,
    codes: Ints,
    labels: Ints,
    rings: Ints,
    distances: Ints,
    pieces: Ints,
    inside: np.ndarray,
    mode: int,
    setting: int,
) -> Ints:
    """A row for each piece, as a loss. `mode` is the kind of ion; `setting` adds the energy."""
    n, traits = len(atoms), _traits(atoms, bonds)
    features = np.zeros((len(pieces), _PIECE_SLOTS), np.int64)
    sums = np.zeros((len(pieces), 4), np.int64)
    for p in range(len(pieces)):
        for i in range(n):
            if inside[p, i]:
                sums[p, 0] += 1
                sums[p, 1] += codes[i] + atoms[i, HYDROGENS]
                sums[p, 2] += labels[GROUP, i] >> 10
                sums[p, 3] |= traits[i]
    for p in range(len(pieces)):
        row, in_ring = features[p], np.int64(pieces[p, 2] >= 0)
        size, lost_traits, kept_traits = sums[p, 0], sums[p, 3], sums[p ^ 1, 3]
        for kind, value in enumerate((8 * size // n, min(size, 8), min(n - size, 8))):
            _put(row, mix(mix(value, 2 * kind + in_ring), setting))
        for side in range(2):
            _put(row, mix(mix(sums[p ^ side, 1], 8 + 2 * side + in_ring), mode))
            _put(row, mix(mix(sums[p ^ side, 2], 12 + 2 * side + in_ring), mode))
        _put(row, mix(mix(64 * lost_traits + kept_traits, 16 + in_ring), mode))
        both = 0
        for cut in range(1 + in_ring):
            bond, leaving = pieces[p, 2 * cut], pieces[p, 2 * cut + 1]
            staying = bonds[bond, 0] + bonds[bond, 1] - leaving
            for v, (left, right) in enumerate(_BOND_VIEWS):
                kind = 256 * v + 16 * bonds[bond, 2] + (rings[bond] if v == 1 else in_ring)
                key = mix(mix(labels[left, leaving], kind), labels[right, staying])
                _put(row, key)
                _put(row, mix(key, mode))
                if v == 0:
                    both += key >> 1
                if v == 1:
                    _put(row, mix(key, 4096 + 256 * mode + (kept_traits & 7)))
                    _put(row, mix(key, 8192 + 256 * mode + (lost_traits & 7)))
                    _put(row, mix(key, 16384 + setting))
            key = mix(mix(labels[ELEMENT, leaving], 2 * mode + in_ring), labels[ELEMENT, staying])
            for j in range(n):
                steps = distances[leaving if inside[p, j] else staying, j]
                if atoms[j, NUMBER] != CARBON and 0 < steps <= _REACH - in_ring:
                    _put(row, mix(mix(key, 2 * steps + inside[p, j]), labels[KIND, j]))
        if in_ring:
            _put(
                row,
                mix(
                    mix(both, distances[pieces[p, 1], pieces[p, 3]]), 8 * mode + rings[pieces[p, 0]]
                ),
            )
    return features


@inner
def _traits(atoms: Rows, bonds: Rows) -> Ints:
    """For each atom, flags for what it offers a charge."""
    unsaturated, beside = np.zeros(len(atoms), np.bool_), np.zeros(len(atoms), np.bool_)
    traits = np.zeros(len(atoms), np.int64)
    for b in range(len(bonds)):
        for end in range(2):
            unsaturated[bonds[b, end]] |= bonds[b, 2] != SINGLE
            traits[bonds[b, end]] |= _ARENE * (bonds[b, 2] == AROMATIC)
    for b in range(len(bonds)):
        for end in range(2):
            beside[bonds[b, end]] |= unsaturated[bonds[b, 1 - end]]
    for i in range(len(atoms)):
        if atoms[i, NUMBER] == NITROGEN:
            traits[i] |= _ANY_NITROGEN | _AMINE * (not beside[i])
        elif atoms[i, NUMBER] == OXYGEN:
            traits[i] |= _ANY_OXYGEN | _HYDROXYL * (atoms[i, HYDROGENS] > 0 and beside[i])
        elif atoms[i, NUMBER] != CARBON:
            traits[i] |= _HEAVIER
    return traits
