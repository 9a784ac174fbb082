"""Compiled graph routines on one skeleton: neighbours, rings, atom labels and cuts."""

import numpy as np
from numpy.typing import NDArray

from graphpred.compiled import entry, hot, inner

Int = int | np.integer
Ints = NDArray[np.int64]
Rows = NDArray[np.int16]

#: Columns of ``atoms``.
NUMBER, HYDROGENS, CHARGE, ISOTOPE = range(4)
#: Bond orders are doubled, so that an aromatic bond is a whole number.
SINGLE, AROMATIC, DOUBLE = 2, 3, 4
#: Larger rings count as this size.
LARGE_RING = 8
CARBON, NITROGEN, OXYGEN, SULFUR = 6, 7, 8, 16

#: Rows of what :func:`atom_labels` returns, from the coarsest description to the finest.
ELEMENT, KIND, GROUP, WIDE_GROUP, ATOM, SHELL_1, SHELL_2 = range(7)


@hot
def mix(seed: Int, value: Int) -> int:
    """Hash two integers into one that is not negative. Saved models depend on its values."""
    x = (np.uint64(seed) ^ np.uint64(0x9E3779B97F4A7C15)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(29))) + np.uint64(value)
    x *= np.uint64(0x94D049BB133111EB)
    return np.int64((x ^ (x >> np.uint64(32))) >> np.uint64(1))  # type: ignore[return-value]


@entry
def neighbours(n: int, bonds: Rows) -> tuple[Ints, Ints, Ints]:
    """Atom i meets ``other[k]`` through bond ``via[k]``, for k from start[i] to start[i + 1]."""
    start = np.zeros(n + 2, np.int64)
    for b in range(len(bonds)):
        start[bonds[b, 0] + 2] += 1
        start[bonds[b, 1] + 2] += 1
    for i in range(n):
        start[i + 2] += start[i + 1]
    other = np.zeros(2 * len(bonds), np.int64)
    via = np.zeros(2 * len(bonds), np.int64)
    for b in range(len(bonds)):
        for end in range(2):
            k = start[bonds[b, end] + 1]
            other[k], via[k] = bonds[b, 1 - end], b
            start[bonds[b, end] + 1] += 1
    return start, other, via


@hot
def spread(
    source: Int,
    skip: Int,
    skip_too: Int,
    start: Ints,
    other: Ints,
    via: Ints,
    distance: Ints,
    reached: Ints,
) -> int:
    """Breadth-first search that avoids two bonds. Fills `distance`; returns how many it met."""
    for i in range(len(distance)):
        distance[i] = -1
    distance[source] = 0
    reached[0] = source
    head, tail = 0, 1
    while head < tail:
        i = reached[head]
        head += 1
        for k in range(start[i], start[i + 1]):
            if distance[other[k]] < 0 and via[k] != skip and via[k] != skip_too:
                distance[other[k]] = distance[i] + 1
                reached[tail] = other[k]
                tail += 1
    return tail


@inner
def all_distances(n: int, start: Ints, other: Ints, via: Ints) -> Ints:
    distances, reached = np.zeros((n, n), np.int64), np.zeros(n, np.int64)
    for i in range(n):
        spread(i, np.int64(-1), np.int64(-1), start, other, via, distances[i], reached)
    return distances


@entry
def ring_sizes(n: int, bonds: Rows, start: Ints, other: Ints, via: Ints) -> Ints:
    """The smallest ring through each bond, or 0."""
    sizes = np.zeros(len(bonds), np.int64)
    distance, reached = np.zeros(n, np.int64), np.zeros(n, np.int64)
    for b in range(len(bonds)):
        i, j = np.int64(bonds[b, 0]), np.int64(bonds[b, 1])
        if start[i + 1] - start[i] > 1 and start[j + 1] - start[j] > 1:
            spread(i, b, b, start, other, via, distance, reached)
            if distance[j] > 0:
                sizes[b] = min(distance[j] + 1, LARGE_RING)
    return sizes


@hot
def _shared_hydrogen(i: int, atoms: Rows, bonds: Rows, start: Ints, other: Ints, via: Ints) -> int:
    """1 if an aromatic NH is within two ring bonds: the hydrogen of imidazole belongs to both N."""
    for k in range(start[i], start[i + 1]):
        j = other[k]
        for step in range(start[j], start[j + 1]):
            if bonds[via[step], 2] == AROMATIC:
                for near in (j, other[step]):
                    if atoms[near, NUMBER] == NITROGEN and atoms[near, HYDROGENS] > 0:
                        return 1
    return 0


@inner
def atom_labels(atoms: Rows, bonds: Rows, rings: Ints, start: Ints, other: Ints, via: Ints) -> Ints:
    """Hashes of each atom and its surroundings, a row for each level of detail.

    ELEMENT is the element and whether it is aromatic; KIND adds hydrogens and multiple bonds;
    GROUP and WIDE_GROUP add neighbours' elements and kinds. ATOM adds ring size and charge to KIND,
    and the shells are Morgan's iterations of it.
    """
    n = len(atoms)
    labels = np.zeros((7, n), np.int64)
    for i in range(n):
        aromatic, highest, ring = 0, 0, 0
        for k in range(start[i], start[i + 1]):
            order, size = np.int64(bonds[via[k], 2]), rings[via[k]]
            aromatic |= order == AROMATIC
            highest = max(highest, int(order))
            if size and (ring == 0 or size < ring):
                ring = size
        labels[ELEMENT, i] = mix(np.int64(atoms[i, NUMBER]), aromatic)
        hydrogens: Int = np.int64(atoms[i, HYDROGENS])
        if aromatic and atoms[i, NUMBER] == NITROGEN and start[i + 1] - start[i] == 2:
            hydrogens = _shared_hydrogen(i, atoms, bonds, start, other, via)
        labels[KIND, i] = mix(labels[ELEMENT, i], 16 * hydrogens + highest)
        labels[ATOM, i] = mix(labels[KIND, i], 16 * np.int64(atoms[i, CHARGE]) + ring)
    for row, core in ((GROUP, ELEMENT), (WIDE_GROUP, GROUP), (SHELL_1, ATOM), (SHELL_2, SHELL_1)):
        for i in range(n):
            around = 0
            for k in range(start[i], start[i + 1]):
                around += mix(labels[core, other[k]], np.int64(bonds[via[k], 2])) >> 8
            labels[row, i] = mix(labels[core, i], around)
    return labels


@entry
def cuts(
    n: int, bonds: Rows, rings: Ints, start: Ints, other: Ints, via: Ints, limit: Int
) -> tuple[Ints, NDArray[np.bool_]]:
    """Every way to split the molecule in two, at one chain bond or at two ring bonds.

    Returns a row for each piece, and which atoms it holds. A row is (bond, the piece's atom on
    it, second bond or -1, the piece's atom on that). Pieces 2k and 2k + 1 make up the molecule.
    Ring cuts are left out if there would be more than ``limit`` pieces.
    """
    m = len(bonds)
    sign = _cycle_signatures(n, bonds, start, other, via)
    chain_cuts, ring_cuts = 0, 0
    for b in range(m):
        chain_cuts += rings[b] == 0
        for c in range(b):
            ring_cuts += rings[b] > 0 and sign[b] == sign[c]
    with_rings = 2 * (chain_cuts + ring_cuts) <= limit
    pieces = np.zeros((2 * (chain_cuts + with_rings * ring_cuts), 4), np.int64)
    inside = np.zeros((len(pieces), n), np.bool_)
    distance, reached = np.zeros(n, np.int64), np.zeros(n, np.int64)
    p = 0
    for b in range(m):
        for c in range(-1, b if rings[b] > 0 and with_rings else 0):
            if (rings[b] > 0) if c < 0 else (sign[b] != sign[c]):
                continue
            spread(np.int64(bonds[b, 0]), b, c, start, other, via, distance, reached)
            for i in range(n):
                inside[p, i], inside[p + 1, i] = distance[i] >= 0, distance[i] < 0
            for side in range(2):
                pieces[p, 0], pieces[p, 1], pieces[p, 2] = b, bonds[b, side], c
                if c >= 0:
                    pieces[p, 3] = bonds[c, 0] if inside[p, bonds[c, 0]] else bonds[c, 1]
                p += 1
    return pieces, inside


@inner
def _cycle_signatures(n: int, bonds: Rows, start: Ints, other: Ints, via: Ints) -> Ints:
    """A hash of the cycles through each bond. Two ring bonds form a cut when theirs are equal."""
    distance, reached = np.zeros(n, np.int64), np.zeros(n, np.int64)
    count = spread(np.int64(0), np.int64(-1), np.int64(-1), start, other, via, distance, reached)
    sign = np.zeros(len(bonds), np.int64)
    for b in range(len(bonds)):
        sign[b] = mix(b, b)
    for r in range(
        count - 1, 0, -1
    ):  # leaves first: each atom's bond to the root closes its cycles
        i = reached[r]
        up, total = -1, 0
        for k in range(start[i], start[i + 1]):
            if up < 0 and distance[other[k]] < distance[i]:
                up = via[k]
            else:
                total ^= sign[via[k]]
        sign[up] = total
    return sign
