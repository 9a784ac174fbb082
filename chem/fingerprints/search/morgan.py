"""Morgan identifiers of a molecule that is still being built, bit for bit as RDKit's.

An atom's type states its final degree, so its environment of radius 1 is *finished* once it has
all its bonds, and that of radius r once its neighbours' of radius r - 1 are. Nothing added later
changes a finished environment.
"""

from typing import Any

import numpy as np
from numba import njit

from graphpred.compiled import hot

MAX_RADIUS = 3
MAX_DEGREE = 6
#: RDKit's numbers for single, double, triple and aromatic bonds; a bond is an index into this.
BOND_CODES = (1, 2, 3, 12)
AROMATIC = 3

ATOM = np.dtype(
    [
        ("reach", np.int64, 2 * MAX_RADIUS),  # two words a radius: a bit for each of its bonds
        ("label", np.int64, 3),  # room for hashing the whole molecule
        ("identifier", np.uint32, MAX_RADIUS + 1),
        ("neighbour", np.int8, MAX_DEGREE),
        ("bond", np.int8, MAX_DEGREE),
        ("type", np.int8),
        ("degree", np.int8),
        ("n_bonds", np.int8),
        ("finished", np.int8),  # the largest finished radius
        ("counted", np.int8),  # the largest radius that enters the fingerprint
        ("depth", np.int8),
        ("parent", np.int8),
        ("system", np.int8),  # the first atom of its group of adjacent ring atoms, or -1
        ("awaits_ring", np.bool_),
        ("rings", np.uint16),  # a hash of the rings that were closed through it
    ],
    align=True,
)


def combine(seed: Any, value: Any) -> Any:
    """Boost's 32-bit `hash_combine`, on integers or arrays of int64."""
    return (seed ^ (value + 0x9E3779B9 + (seed << 6) + (seed >> 2))) & 0xFFFFFFFF


mix = njit("int64(int64, int64)", cache=True, nogil=True)(combine)


@njit("int64(int64, int64, int64)", cache=True, nogil=True)
def neighbour_key(bond: int, identifier: int, position: int) -> int:
    """A number that orders neighbours as RDKit does. `position` tells equal ones apart."""
    return bond << 35 | identifier << 3 | position


@njit("int64(int64, int64)", cache=True, nogil=True)
def mix_neighbour(seed: int, key: int) -> int:
    """Add the neighbour with this key to an identifier."""
    return mix(seed, mix(mix(0, BOND_CODES[key >> 35]), (key >> 3) & 0xFFFFFFFF))


@hot
def add_bond(atoms: np.ndarray, first: int, second: int, bond: int, number: int) -> None:
    """Join two atoms by the molecule's bond of this `number`."""
    for here, there in ((first, second), (second, first)):
        atom = atoms[here]
        atom.neighbour[atom.n_bonds] = there
        atom.bond[atom.n_bonds] = bond
        atom.n_bonds += 1
        # Bonds 128 apart share a bit. RDKit has the last word on any molecule so large.
        atom.reach[number >> 6 & 1] |= 1 << (number & 63)


@hot
def finish_environments(atoms: np.ndarray, size: int, radius: int, found: np.ndarray) -> int:
    """Compute the environments that have become finished.

    Those that enter the fingerprint are written to `found` as ``4 * atom + radius``, and
    their number is returned.
    """
    total = 0
    for level in range(1, radius + 1):
        start = total
        for index in range(size):
            atom = atoms[index]
            if atom.finished == level - 1 and _is_ready(atoms, index, level):
                _identify(atoms, index, level)
                if atom.counted == level - 1 and atom.degree > 0:
                    found[total] = 4 * index + level
                    total += 1
        end, total = total, start
        for position in range(start, end):
            index = found[position] >> 2
            if not _is_duplicate(atoms, size, index, level):
                atoms[index].counted = level
                found[total] = found[position]
                total += 1
    return total


@hot
def _is_ready(atoms: np.ndarray, index: int, level: int) -> bool:
    atom = atoms[index]
    if atom.n_bonds < atom.degree:
        return False
    for slot in range(atom.degree):  # noqa: SIM110
        if atoms[atom.neighbour[slot]].finished < level - 1:
            return False
    return True


@hot
def _identify(atoms: np.ndarray, index: int, level: int) -> None:
    atom = atoms[index]
    identifier = mix(level - 1, atom.identifier[level - 1])
    previous = -1
    for _ in range(atom.degree):  # a selection sort, which needs no buffer
        least = 1 << 62
        for slot in range(atom.degree):
            other = atoms[atom.neighbour[slot]]
            key = neighbour_key(atom.bond[slot], other.identifier[level - 1], slot)
            if previous < key < least:
                least = key
        identifier, previous = mix_neighbour(identifier, least), least
    atom.identifier[level] = identifier
    if level > 1:
        for word in range(2 * level - 2, 2 * level):
            for slot in range(atom.degree):
                atom.reach[word] |= atoms[atom.neighbour[slot]].reach[word - 2]
    atom.finished = level


@hot
def _is_duplicate(atoms: np.ndarray, size: int, index: int, level: int) -> bool:
    """Of environments with the same bonds, RDKit keeps the least radius, then identifier."""
    atom = atoms[index]
    reach, identifier = _reach(atoms, index, level), atom.identifier[level]
    for rival in range(size):
        other = atoms[rival]
        if other.reach[0] & ~reach[0] or other.reach[1] & ~reach[1]:
            continue
        for lower in range(1, min(level, other.counted + 1)):
            if _reach(atoms, rival, lower) == reach:
                return True
        if (
            other.finished >= level
            and other.counted >= level - 1
            and _reach(atoms, rival, level) == reach
            and (other.identifier[level], rival) < (identifier, index)
        ):
            return True
    return False


@hot
def _reach(atoms: np.ndarray, index: int, level: int) -> tuple[int, int]:
    return atoms[index].reach[2 * level - 2], atoms[index].reach[2 * level - 1]
