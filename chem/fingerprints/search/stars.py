"""Stars: an atom's type with the bond to, and the type of, each neighbour.

A star is a Morgan environment of radius 1. It is stored as a row of integers: the centre's type,
then a *slot* ``4 * type + bond`` for each neighbour, padded with -1.
"""

import numpy as np
from rdkit import Chem

from chem.fingerprints.search.atom_types import AtomType
from chem.fingerprints.search.morgan import (
    AROMATIC,
    BOND_CODES,
    MAX_DEGREE,
    mix,
    mix_neighbour,
    neighbour_key,
)
from graphpred.compiled import entry, hot

TYPE = np.dtype(
    [
        ("identifier", np.int64),
        ("element", np.int64),
        ("degree", np.int64),
        ("hydrogens", np.int64),
        ("charge", np.int64),
        ("in_ring", np.int64),
        ("spare", np.int64),  # valence left for multiple bonds; -1 if no rule knows the type
        ("log_count", np.float64),  # of such atoms in a training molecule, on average
    ]
)
STAR_WIDTH = 1 + MAX_DEGREE
_BONDS = {Chem.BondType.values[code]: bond for bond, code in enumerate(BOND_CODES)}


def read_stars(mol: Chem.Mol, numbers: dict[AtomType, int]) -> list[tuple[int, ...]] | None:
    """The star of each atom, or None if stars cannot describe the molecule.

    Types are given by their `numbers`, to which new ones are added.
    """
    types = [AtomType.of(mol.GetAtomWithIdx(index)) for index in range(mol.GetNumAtoms())]
    if any(kind.element < 2 or kind.degree > MAX_DEGREE for kind in types):
        return None
    centres = [numbers.setdefault(kind, len(numbers)) for kind in types]
    slots: list[list[int]] = [[] for _ in types]
    for bond in map(mol.GetBondWithIdx, range(mol.GetNumBonds())):
        if (order := _BONDS.get(bond.GetBondType())) is None:
            return None
        first, second = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
        slots[first].append(4 * centres[second] + order)
        slots[second].append(4 * centres[first] + order)
    return [
        (centre, *sorted(own), *[-1] * (MAX_DEGREE - len(own)))
        for centre, own in zip(centres, slots, strict=True)
    ]


@entry
def identify_stars(stars: np.ndarray, types: np.ndarray, identifiers: np.ndarray) -> None:
    """Write the Morgan identifier of each star. A lone atom has only that of its type."""
    for row in range(len(stars)):
        identifiers[row] = _identify(stars[row], types)


@entry
def list_stars(types: np.ndarray, wanted: np.ndarray, slots: np.ndarray, stars: np.ndarray) -> int:
    """Write every star of these types that obeys the valence rules and sets a `wanted` bit.

    Returns their number, which is at most ``len(stars) - 1``. `slots` is room for four numbers
    a type.
    """
    total = 0
    for centre in range(len(types)):
        degree, n_slots = types[centre].degree, 0
        for slot in range(4 * len(types)):
            if _can_bond(types[centre], types[slot >> 2], slot & 3):
                slots[n_slots] = slot
                n_slots += 1
        if types[centre].spare < 0 or (degree > 0 and n_slots == 0):
            continue
        # The last row counts through the ascending choices of slots, like an odometer.
        choice = stars[-1]
        for position in range(STAR_WIDTH):
            choice[position] = 0
        while choice[0] == 0 and total < len(stars) - 1:
            star = stars[total]
            star[0] = centre
            for position in range(1, STAR_WIDTH):
                star[position] = slots[choice[position]] if position <= degree else -1
            if _obeys_valence(star, types) and wanted[_identify(star, types) % len(wanted)]:
                total += 1
            last = degree
            while last > 0 and choice[last] == n_slots - 1:
                last -= 1
            choice[last] += 1
            for position in range(last + 1, degree + 1):
                choice[position] = choice[last]
    return total


@hot
def _identify(star: np.ndarray, types: np.ndarray) -> int:
    centre = types[star[0]]
    if centre.degree == 0:
        return centre.identifier
    identifier, previous = mix(0, centre.identifier), -1
    for _ in range(centre.degree):
        least = 1 << 62
        for position in range(1, centre.degree + 1):
            slot = star[position]
            key = neighbour_key(slot & 3, types[slot >> 2].identifier, position)
            if previous < key < least:
                least = key
        identifier, previous = mix_neighbour(identifier, least), least
    return identifier


@hot
def _can_bond(first: np.void, second: np.void, bond: int) -> bool:
    if second["degree"] == 0:
        return False
    if bond == AROMATIC:
        return first["in_ring"] + second["in_ring"] == 2
    return bond <= min(first["spare"], second["spare"])


@hot
def _obeys_valence(star: np.ndarray, types: np.ndarray) -> bool:
    centre = types[star[0]]
    used = aromatic = in_ring = 0
    for position in range(1, centre.degree + 1):
        bond = star[position] & 3
        aromatic += bond == AROMATIC
        used += 0 if bond == AROMATIC else bond
        in_ring += types[star[position] >> 2].in_ring
    if centre.in_ring and in_ring < 2:
        return False
    if aromatic == 0:
        return used == centre.spare
    return aromatic > 1 and centre.degree + centre.hydrogens <= 3 and 0 <= centre.spare - used <= 1
