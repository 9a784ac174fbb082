"""Fingerprints of skeletons: several families of substructures, hashed and counted.

The k-th occurrence of a substructure is a bit of its own, so the Tanimoto similarity of two bit
sets is the MinMax similarity of the counts.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from chem.spectra.structures.skeletons import Skeletons
from chem.spectra.structures.topology import (
    ATOM,
    ELEMENT,
    GROUP,
    HYDROGENS,
    KIND,
    NUMBER,
    SHELL_1,
    SHELL_2,
    WIDE_GROUP,
    Int,
    Ints,
    Rows,
    atom_labels,
    cuts,
    mix,
    neighbours,
    ring_sizes,
    spread,
)
from graphpred.compiled import entry, hot, inner

FAMILIES = ("shells", "groups", "paths", "pairs", "pieces")
#: Columns for each family.
WIDTH = 2**16
_MAX_COUNT = (4, 4, 2, 2, 1)
_PATH_BONDS = 5
_PAIR_BONDS = 10


def substructures(skeletons: Skeletons) -> tuple[sparse.csr_array, Ints]:
    """The bits of each molecule, a block of WIDTH columns a family, and a hash of each molecule."""
    columns, ends, hashes = _all_bits(*skeletons)
    data = np.ones(len(columns), np.float32)
    shape = (skeletons.size, len(FAMILIES) * WIDTH)
    return sparse.csr_array((data, columns, ends.astype(np.int32)), shape=shape), hashes


def subtree_counts(skeletons: Skeletons) -> sparse.csr_array:
    """Weisfeiler-Lehman's counts after 0, 1 and 2 rounds on the elements, in rows of length 1."""
    labels = [label_atoms(*skeletons.one(i)) for i in range(skeletons.size)]
    columns = np.concatenate([rows[[ELEMENT, GROUP, WIDE_GROUP]].ravel() for rows in labels])
    parts = np.ones(len(columns)), columns % WIDTH, 3 * skeletons.atom_start
    counts = sparse.csr_array(parts, shape=(skeletons.size, WIDTH))
    counts.sum_duplicates()
    return sparse.csr_array(counts / sparse.linalg.norm(counts, axis=1)[:, None])


@entry
def label_atoms(atoms: Rows, bonds: Rows) -> Ints:
    start, other, via = neighbours(len(atoms), bonds)
    rings = ring_sizes(len(atoms), bonds, start, other, via)
    return atom_labels(atoms, bonds, rings, start, other, via)


@entry
def _all_bits(
    atoms: Rows, bonds: Rows, atom_start: Ints, bond_start: Ints
) -> tuple[NDArray[np.int32], Ints, Ints]:
    count = len(atom_start) - 1
    seen = np.zeros(len(FAMILIES) * WIDTH, np.uint8)
    columns = np.zeros(len(seen) + 32 * len(atoms), np.int32)
    ends = np.zeros(count + 1, np.int64)
    hashes = np.zeros(count, np.int64)
    for m in range(count):
        if ends[m] + len(seen) > len(columns):
            larger = np.zeros(2 * len(columns), np.int32)
            for k in range(ends[m]):
                larger[k] = columns[k]
            columns = larger
        ends[m + 1], hashes[m] = _bits(
            atoms[atom_start[m] : atom_start[m + 1]],
            bonds[bond_start[m] : bond_start[m + 1]],
            seen,
            columns,
            ends[m],
        )
        for k in range(ends[m], ends[m + 1]):
            seen[columns[k]] = 0
    return columns[: ends[count]], ends, hashes


@hot
def _add(
    family: Int, key: int, seen: NDArray[np.uint8], columns: NDArray[np.int32], end: int
) -> int:
    """Set the first free bit of a substructure, and return the new end of ``columns``."""
    for occurrence in range(_MAX_COUNT[family]):
        column = family * WIDTH + mix(key, occurrence) % WIDTH
        if not seen[column]:
            seen[column] = 1
            columns[end] = column
            return end + 1
    return end


@inner
def _bits(
    atoms: Rows, bonds: Rows, seen: NDArray[np.uint8], columns: NDArray[np.int32], end: int
) -> tuple[int, int]:
    n = len(atoms)
    start, other, via = neighbours(n, bonds)
    rings = ring_sizes(n, bonds, start, other, via)
    labels = atom_labels(atoms, bonds, rings, start, other, via)
    shells, groups, paths, pairs, pieces = np.arange(len(FAMILIES))
    for i in range(n):
        for row in (ATOM, SHELL_1, SHELL_2):
            end = _add(shells, labels[row, i], seen, columns, end)
        for row in (ELEMENT, KIND, GROUP, WIDE_GROUP):
            end = _add(groups, labels[row, i], seen, columns, end)

    identity = 0
    distance, reached = np.zeros(n, np.int64), np.zeros(n, np.int64)
    for i in range(n):
        spread(i, np.int64(-1), np.int64(-1), start, other, via, distance, reached)
        view = 0
        for j in range(n):
            view += mix(labels[SHELL_2, j], distance[j]) >> 12
            if j < i and distance[j] <= _PAIR_BONDS:
                key = mix((labels[KIND, i] >> 1) + (labels[KIND, j] >> 1), distance[j])
                end = _add(pairs, key, seen, columns, end)
        identity += mix(labels[SHELL_2, i], view) >> 12

    # Depth-first over simple paths. Each is hashed in both directions, and counted from one end.
    path, position = np.zeros(_PATH_BONDS + 1, np.int64), np.zeros(_PATH_BONDS + 1, np.int64)
    forward, backward = np.zeros(_PATH_BONDS + 1, np.int64), np.zeros(_PATH_BONDS + 1, np.int64)
    for i in range(n):
        depth = 0
        path[0], position[0] = i, start[i]
        forward[0] = backward[0] = labels[ELEMENT, i] % 251
        while depth >= 0:
            k = position[depth]
            if depth == _PATH_BONDS or k == start[path[depth] + 1]:
                depth -= 1
                continue
            position[depth] += 1
            j = other[k]
            visited = False
            for d in range(depth):
                visited |= path[d] == j
            if visited:
                continue
            depth += 1
            path[depth], position[depth] = j, start[j]
            bond, atom = (
                min(np.int64(bonds[via[k], 2]), 6) + (rings[via[k]] > 0) * 7,
                labels[ELEMENT, j] % 251,
            )
            forward[depth] = (forward[depth - 1] * 31 + bond) * 31 + atom
            backward[depth] = backward[depth - 1] + (atom * 31 + bond) * 31 ** (2 * depth - 1)
            if i < j:
                key = mix(min(forward[depth], backward[depth]), depth)
                end = _add(paths, key, seen, columns, end)

    rows, inside = cuts(n, bonds, rings, start, other, via, np.int64(0))
    for i in range(n):
        reached[i] = (mix(np.int64(atoms[i, NUMBER]), n - n) >> 16) + atoms[i, HYDROGENS]
    for p in range(len(rows)):
        formula = 0
        for i in range(n):
            formula += inside[p, i] * reached[i]
        end = _add(pieces, formula, seen, columns, end)
        end = _add(pieces, mix(formula, labels[ELEMENT, rows[p, 1]]), seen, columns, end)
    return end, identity
