"""Move mobile hydrogens to their usual places.

Structures that passed through an InChI come back as imidic acids and ring imines. RDKit's
canonical tautomer takes ten times as long as parsing, which is too slow for every candidate.
"""

import numpy as np

from chem.spectra.structures.topology import (
    AROMATIC,
    CARBON,
    CHARGE,
    DOUBLE,
    HYDROGENS,
    NITROGEN,
    NUMBER,
    OXYGEN,
    SINGLE,
    SULFUR,
    Int,
    Ints,
    Rows,
    neighbours,
    ring_sizes,
)
from graphpred.compiled import entry, hot, inner


@entry
def settle_hydrogens(atoms: Rows, bonds: Rows) -> None:
    """In place: amides, not imidic acids; aminoarenes, not ring imines; one form of an amidine."""
    start, other, via = neighbours(len(atoms), bonds)
    for _ in range(len(atoms)):
        moved = False
        for b in range(len(bonds)):
            for end in range(2):
                carbon, outer = np.int64(bonds[b, end]), np.int64(bonds[b, 1 - end])
                if atoms[carbon, NUMBER] == CARBON and atoms[outer, CHARGE] == 0:
                    moved |= _settle(b, carbon, outer, atoms, bonds, start, other, via)
        if not moved:
            return


@inner
def _settle(
    b: int, carbon: Int, outer: Int, atoms: Rows, bonds: Rows, start: Ints, other: Ints, via: Ints
) -> bool:
    """Move a hydrogen to or from the atom ``outer``, which bond b joins to a carbon."""
    element = atoms[outer, NUMBER]
    gives = bonds[b, 2] == SINGLE and atoms[outer, HYDROGENS] > 0
    acid = gives and (element in (OXYGEN, SULFUR))
    imine = element == NITROGEN and bonds[b, 2] == DOUBLE
    if acid or imine:
        partner = _ring_nitrogen(carbon, np.int64(imine), atoms, bonds, start, other, via)
        if partner >= 0:
            step = 1 if imine else -1
            atoms[outer, HYDROGENS] += step
            atoms[partner, HYDROGENS] -= step
            bonds[b, 2] = SINGLE if imine else DOUBLE
            return True
    if not acid and not (gives and element == NITROGEN):
        return False
    for k in range(start[carbon], start[carbon + 1]):
        partner, c = other[k], via[k]
        if bonds[c, 2] != DOUBLE or atoms[partner, NUMBER] != NITROGEN or atoms[partner, CHARGE]:
            continue
        if not acid:  # an amidine's double bond goes into a ring, else to the barer nitrogen
            rings = ring_sizes(len(atoms), bonds, start, other, via)
            gain = 4 * (np.int64(rings[b] > 0) - np.int64(rings[c] > 0))
            if gain + start[partner + 1] - start[partner] <= start[outer + 1] - start[outer]:
                continue
        atoms[outer, HYDROGENS] -= 1
        atoms[partner, HYDROGENS] += 1
        bonds[b, 2], bonds[c, 2] = DOUBLE, SINGLE
        return True
    return False


@inner
def _ring_nitrogen(
    carbon: Int, hydrogens: Int, atoms: Rows, bonds: Rows, start: Ints, other: Ints, via: Ints
) -> int:
    """An aromatic N with this many hydrogens, next to the carbon or across a six-ring; or -1."""
    across = -1
    routes = np.zeros(len(atoms), np.int64)
    for k in range(start[carbon], start[carbon + 1]):
        if bonds[via[k], 2] != AROMATIC:
            continue
        ortho = other[k]
        if _is_mobile(ortho, hydrogens, atoms, start):
            return ortho
        for m in range(start[ortho], start[ortho + 1]):
            meta = other[m]
            for p in range(start[meta], start[meta + 1] if meta != carbon else 0):
                para = other[p]
                in_ring = bonds[via[m], 2] == AROMATIC and bonds[via[p], 2] == AROMATIC
                if in_ring and para != ortho and _is_mobile(para, hydrogens, atoms, start):
                    routes[para] += 1
                    if routes[para] == 2:  # reached along both sides of the ring
                        across = para
    return across


@hot
def _is_mobile(i: int, hydrogens: Int, atoms: Rows, start: Ints) -> bool:
    if atoms[i, NUMBER] != NITROGEN or atoms[i, CHARGE] != 0:
        return False
    return bool(start[i + 1] - start[i] == 2 and atoms[i, HYDROGENS] == hydrogens)
