"""Molecules as plain arrays of atoms and bonds, which compiled code reads.

A skeleton has no stereochemistry and is in its usual tautomeric form, so that no score built on it
depends on how the molecule was spelled.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem

from chem.molecules.graphs import make_atom
from chem.spectra.formulas import ELEMENTS, MASSES, OTHER, SLOTS, Formula
from chem.spectra.structures.tautomers import settle_hydrogens
from chem.spectra.structures.topology import CHARGE, HYDROGENS, ISOTOPE, NUMBER
from graphpred.compiled import entry
from graphpred.runs import join_bounds, take_runs

_TABLE = Chem.GetPeriodicTable()
_SLOT_OF_NUMBER = np.full(256, OTHER)
_SLOT_OF_NUMBER[[_TABLE.GetAtomicNumber(symbol) for symbol in ELEMENTS]] = range(OTHER)
_BOND_TYPES = {3: Chem.BondType.AROMATIC, 4: Chem.BondType.DOUBLE, 6: Chem.BondType.TRIPLE}

Skeleton = tuple[NDArray[np.int16], NDArray[np.int16]]


class Skeletons(NamedTuple):
    """Many molecules end to end. A row of ``bonds`` is two atoms of one molecule and an order."""

    atoms: NDArray[np.int16]
    bonds: NDArray[np.int16]
    atom_start: NDArray[np.int64]
    bond_start: NDArray[np.int64]

    @property
    def size(self) -> int:
        return len(self.atom_start) - 1

    def one(self, i: int) -> Skeleton:
        return (
            self.atoms[self.atom_start[i] : self.atom_start[i + 1]],
            self.bonds[self.bond_start[i] : self.bond_start[i + 1]],
        )

    def take(self, indices: NDArray[np.intp]) -> "Skeletons":
        atoms, atom_start = take_runs(self.atoms, self.atom_start, indices)
        bonds, bond_start = take_runs(self.bonds, self.bond_start, indices)
        return Skeletons(atoms, bonds, atom_start, bond_start)


def to_skeleton(mol: Chem.Mol) -> Skeleton:
    atoms = [
        (atom.GetAtomicNum(), atom.GetTotalNumHs(), atom.GetFormalCharge(), atom.GetIsotope())
        for atom in map(mol.GetAtomWithIdx, range(mol.GetNumAtoms()))
    ]
    orders = Chem.GetAdjacencyMatrix(mol, useBO=True, force=True)
    skeleton = np.array(atoms, dtype=np.int16), _bond_list(orders)
    settle_hydrogens(*skeleton)
    return skeleton


def pack(skeletons: Sequence[Skeleton]) -> Skeletons:
    atoms = [np.empty((0, 4), np.int16), *(atoms for atoms, _ in skeletons)]
    bonds = [np.empty((0, 3), np.int16), *(bonds for _, bonds in skeletons)]
    starts = (np.cumsum([len(part) for part in parts]) for parts in (atoms, bonds))
    return Skeletons(np.concatenate(atoms), np.concatenate(bonds), *starts)


def join(parts: Sequence[Skeletons]) -> Skeletons:
    atoms, bonds, *starts = zip(*parts, strict=True)
    return Skeletons(np.concatenate(atoms), np.concatenate(bonds), *map(join_bounds, starts))


def to_smiles(skeleton: Skeleton) -> str:
    mol = Chem.RWMol()
    for number, hydrogens, charge, isotope in skeleton[0].tolist():
        mol.AddAtom(make_atom(number, charge, hydrogens, isotope))
    for first, second, order in skeleton[1].tolist():
        mol.AddBond(first, second, _BOND_TYPES.get(order, Chem.BondType.SINGLE))
    return Chem.MolToSmiles(mol)


def atom_slots(atoms: NDArray[np.int16]) -> NDArray[np.int64]:
    """Each atom's place in a formula."""
    return np.where(atoms[:, ISOTOPE] > 0, OTHER, _SLOT_OF_NUMBER[atoms[:, NUMBER]])


def compositions(skeletons: Skeletons) -> tuple[list[Formula], NDArray[np.int64]]:
    """The formula and the net charge of each molecule. Equal formulas are one object."""
    atoms, n = skeletons.atoms, skeletons.size
    owner = np.repeat(np.arange(n), np.diff(skeletons.atom_start))
    slots = atom_slots(atoms)
    counts = np.bincount(owner * SLOTS + slots, minlength=n * SLOTS).reshape(n, SLOTS)
    counts[:, 0] += np.bincount(owner, atoms[:, HYDROGENS], n).astype(np.int64)
    rare = np.flatnonzero(slots == OTHER)
    other_mass = np.bincount(owner[rare], [_atom_mass(atoms[i]) for i in rare], n).round(6)
    keys = list(zip(map(tuple, counts.tolist()), other_mass.tolist(), strict=True))
    formulas = {key: Formula(*key) for key in set(keys)}
    return [formulas[key] for key in keys], np.bincount(owner, atoms[:, CHARGE], n).astype(np.int64)


def _atom_mass(atom: NDArray[np.int16]) -> float:
    number, isotope = int(atom[NUMBER]), int(atom[ISOTOPE])
    if isotope:
        return float(_TABLE.GetMassForIsotope(number, isotope))
    return float(_TABLE.GetMostCommonIsotopeMass(number)) if number else float(MASSES[0])


@entry
def _bond_list(orders: NDArray[np.float64]) -> NDArray[np.int16]:
    n = len(orders)
    count = 0
    for i in range(n):
        for j in range(i):
            count += orders[i, j] + orders[j, i] > 0
    bonds = np.empty((count, 3), np.int16)
    for i in range(n):
        for j in range(i):
            order = max(orders[i, j], orders[j, i])  # a dative bond is listed one way only
            if order > 0:
                count -= 1
                bonds[count, 0], bonds[count, 1], bonds[count, 2] = j, i, int(2 * order)
    return bonds
