"""Wrong answers to practise on: isomers and isobars, cut and joined from real molecules."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem

from chem.spectra.structures.skeletons import Skeleton
from chem.spectra.structures.tautomers import settle_hydrogens
from chem.spectra.structures.topology import (
    CARBON,
    CHARGE,
    HYDROGENS,
    NUMBER,
    OXYGEN,
    SINGLE,
    Ints,
    Rows,
    cuts,
    neighbours,
    ring_sizes,
)
from graphpred.compiled import entry, inner

_TABLE = Chem.GetPeriodicTable()
_MASS = np.array([0.0] + [_TABLE.GetMostCommonIsotopeMass(number) for number in range(1, 119)])
_PPM = 5.0
_ATTEMPTS, _TRIED_PIECES = 4, 3000


class _Piece(NamedTuple):
    """The atoms `inside` a molecule, with a free single bond on `atom` that led to `partner`."""

    skeleton: Skeleton
    inside: NDArray[np.bool_]
    atom: int
    partner: int

    def mass(self) -> float:
        atoms = self.skeleton[0][self.inside]
        return float(_MASS[atoms[:, NUMBER]].sum() + _MASS[1] * atoms[:, HYDROGENS].sum())

    def element(self) -> int:
        return int(self.skeleton[0][self.atom, NUMBER])

    def accepts(self, other: "_Piece") -> bool:
        """Two heteroatoms are joined only as they were in a real molecule."""
        elements = self.element(), other.element()
        return CARBON in elements or elements[1] == self.skeleton[0][self.partner, NUMBER]


class DecoyMaker:
    """Makes molecules of a given one's mass from the pieces of a pool of molecules."""

    def __init__(self, pool: Sequence[Skeleton]) -> None:
        pieces = [piece for skeleton in pool for piece in _pieces(skeleton)]
        masses = np.array([piece.mass() for piece in pieces])
        order = np.argsort(masses, kind="stable")
        self._pieces, self._masses = [pieces[i] for i in order], masses[order]

    def make(
        self, skeleton: Skeleton, count: int, near: float, rng: np.random.Generator
    ) -> list[Skeleton]:
        """Up to ``count`` decoys, of which the share ``near`` keep a part of the molecule.

        They may repeat, and by chance equal the molecule.
        """
        mass = _Piece(skeleton, np.ones(len(skeleton[0]), bool), 0, 0).mass()
        decoys = self._unrelated(mass, round(count * (1 - near)), rng)
        relatives = [_pieces(skeleton)]
        for _ in range(round(count * near) if relatives[0] else 0):
            pieces = relatives[rng.integers(len(relatives))]
            cut = int(rng.integers(len(pieces)))
            kept, lost = pieces[cut], pieces[cut ^ 1]
            change = self._replaced if rng.random() < 0.5 else self._moved
            decoy = change(kept, lost, rng)
            if decoy is not None:
                decoys.append(decoy)
                if further := _pieces(decoy):
                    relatives.append(further)
        return decoys

    def _unrelated(self, mass: float, count: int, rng: np.random.Generator) -> list[Skeleton]:
        window = mass * _PPM * 1e-6
        tried = rng.integers(len(self._masses), size=min(len(self._masses), _TRIED_PIECES))
        rest = mass - self._masses[tried]
        low, high = np.searchsorted(self._masses, [rest - window, rest + window])
        decoys = []
        for i in np.flatnonzero(high > low)[:count]:
            first, second = self._pieces[tried[i]], self._pieces[rng.integers(low[i], high[i])]
            if first.accepts(second):
                decoys.append(_join(*first.skeleton, *first[1:3], *second.skeleton, *second[1:3]))
        return decoys

    def _replaced(self, kept: _Piece, lost: _Piece, rng: np.random.Generator) -> Skeleton | None:
        low, high = np.searchsorted(self._masses, lost.mass() + np.array([-1e-6, 1e-6]))
        for i in rng.integers(low, high, _ATTEMPTS) if high > low else ():
            if kept.accepts(new := self._pieces[i]):
                return _join(*kept.skeleton, *kept[1:3], *new.skeleton, *new[1:3])
        return None

    def _moved(self, kept: _Piece, lost: _Piece, rng: np.random.Generator) -> Skeleton | None:
        """Let the lost piece change places with a hydrogen."""
        atoms, bonds = kept.skeleton
        free = kept.inside & (atoms[:, HYDROGENS] > 0) & (atoms[:, CHARGE] == 0)
        if lost.element() != CARBON:
            free &= atoms[:, NUMBER] == kept.element()
        free[kept.atom] = False
        if not free.any() or atoms[kept.atom, NUMBER] > OXYGEN:
            return None
        site = int(rng.choice(np.flatnonzero(free)))
        atoms = atoms.copy()
        atoms[kept.atom, HYDROGENS] += 1
        atoms[site, HYDROGENS] -= 1
        return _join(atoms, bonds, kept.inside, site, atoms, bonds, lost.inside, lost.atom)


def _pieces(skeleton: Skeleton) -> list[_Piece]:
    """Both sides of each single chain bond, next to each other."""
    atoms, bonds = skeleton
    adjacent = neighbours(len(atoms), bonds)
    rows, inside = cuts(len(atoms), bonds, ring_sizes(len(atoms), bonds, *adjacent), *adjacent, 0)
    ends = rows[:, 1].tolist()
    charged = (atoms[rows[:, 1], CHARGE] < 0).reshape(-1, 2).any(axis=1).repeat(2)
    usable = np.flatnonzero((bonds[rows[:, 0], 2] == SINGLE) & ~charged)
    return [_Piece(skeleton, inside[p], ends[p], ends[p ^ 1]) for p in usable.tolist()]


@inner
def _copy_part(
    atoms: Rows,
    bonds: Rows,
    inside: NDArray[np.bool_],
    to_atoms: Rows,
    to_bonds: Rows,
    filled: Ints,
) -> Ints:
    """Append the atoms inside and their bonds; returns the atoms' new positions."""
    position = np.zeros(len(atoms), np.int64)
    for i in range(len(atoms)):
        if inside[i]:
            position[i] = filled[0]
            for column in range(atoms.shape[1]):
                to_atoms[filled[0], column] = atoms[i, column]
            filled[0] += 1
    for b in range(len(bonds)):
        if inside[bonds[b, 0]] and inside[bonds[b, 1]]:
            for end in range(2):
                to_bonds[filled[1], end] = position[bonds[b, end]]
            to_bonds[filled[1], 2] = bonds[b, 2]
            filled[1] += 1
    return position


@entry
def _join(
    atoms: Rows,
    bonds: Rows,
    inside: NDArray[np.bool_],
    atom: int,
    other_atoms: Rows,
    other_bonds: Rows,
    other_inside: NDArray[np.bool_],
    other_atom: int,
) -> Skeleton:
    to_atoms = np.zeros((len(atoms) + len(other_atoms), atoms.shape[1]), np.int16)
    to_bonds = np.zeros((len(bonds) + len(other_bonds) + 1, 3), np.int16)
    filled = np.zeros(2, np.int64)
    first = _copy_part(atoms, bonds, inside, to_atoms, to_bonds, filled)[atom]
    second = _copy_part(other_atoms, other_bonds, other_inside, to_atoms, to_bonds, filled)[
        other_atom
    ]
    to_bonds[filled[1], 0], to_bonds[filled[1], 1], to_bonds[filled[1], 2] = first, second, SINGLE
    joined = to_atoms[: filled[0]], to_bonds[: filled[1] + 1]
    settle_hydrogens(*joined)
    return joined
