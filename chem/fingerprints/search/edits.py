"""The molecules one edit away from a molecule."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, product

import numpy as np
from rdkit import Chem

_ORDERS = (Chem.BondType.SINGLE, Chem.BondType.DOUBLE, Chem.BondType.TRIPLE)
_LARGEST_NEW_RING = 8

Edit = Callable[[Chem.RWMol], object]


def edited(
    mol: Chem.Mol, elements: Sequence[int], branches: Sequence[Chem.Mol], rng: np.random.Generator
) -> Iterator[Chem.Mol]:
    """The valid, connected results of single edits, in random order.

    An edit adds, removes or changes an atom or a bond, moves one end of a bond, cuts a branch off
    or grafts one of `branches` on. New atoms are of these `elements`.
    """
    kekule = kekule_form(mol)
    edits = [*_atom_edits(kekule, elements), *_bond_edits(kekule, elements)]
    edits += _branch_edits(kekule, branches)
    for position in rng.permutation(len(edits)):
        result = Chem.RWMol(kekule)
        edits[position](result)
        if len(Chem.GetMolFrags(result)) == 1 and not Chem.SanitizeMol(result, catchErrors=True):
            yield result


def kekule_form(mol: Chem.Mol) -> Chem.Mol:
    """A copy without aromatic bonds, whose hydrogens follow from its valences."""
    kekule = Chem.RWMol(mol)
    Chem.RemoveStereochemistry(kekule)
    Chem.Kekulize(kekule, clearAromaticFlags=True)
    for atom in kekule.GetAtoms():
        atom.SetNoImplicit(False)
        atom.SetNumExplicitHs(0)
        atom.SetNumRadicalElectrons(0)
    kekule.UpdatePropertyCache(strict=False)
    return kekule


def cuts(mol: Chem.Mol) -> Iterator[tuple[int, list[int]]]:
    """For each end of a single bond outside rings, the atoms beyond the bond, the nearest first."""
    distances = Chem.GetDistanceMatrix(mol)
    for bond in mol.GetBonds():
        if bond.GetBondType() == _ORDERS[0] and not bond.IsInRing():
            ends = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
            for kept, left in (ends, ends[::-1]):
                side = np.flatnonzero(distances[left] < distances[kept])
                yield kept, side[np.argsort(distances[left, side], kind="stable")].tolist()


def _branch_edits(mol: Chem.Mol, branches: Sequence[Chem.Mol]) -> Iterator[Edit]:
    sites = [(kept, side) for kept, side in cuts(mol) if 3 * len(side) <= 2 * mol.GetNumAtoms()]
    yield from (partial(_graft, index=kept, old=side, new=None) for kept, side in sites)
    sites += [(atom.GetIdx(), []) for atom in mol.GetAtoms() if atom.GetTotalNumHs()]
    for (index, side), branch in product(sites, branches):
        yield partial(_graft, index=index, old=side, new=branch)


def _graft(mol: Chem.RWMol, index: int, old: list[int], new: Chem.Mol | None) -> None:
    """Give an atom a new branch in place of the `old` atoms."""
    if new:
        first = mol.GetNumAtoms()
        mol.InsertMol(new)
        mol.AddBond(index, first, _ORDERS[0])
    for atom in sorted(old, reverse=True):
        mol.RemoveAtom(atom)


def _atom_edits(mol: Chem.Mol, elements: Sequence[int]) -> Iterator[Edit]:
    table = Chem.GetPeriodicTable()
    for atom in mol.GetAtoms():
        index, hydrogens = atom.GetIdx(), atom.GetTotalNumHs()
        if atom.GetDegree() in (1, 2):
            yield partial(_remove_atom, index=index)
        for element in elements:
            valence = table.GetDefaultValence(element)
            if element != atom.GetAtomicNum() and valence >= atom.GetTotalValence() - hydrogens:
                yield partial(_replace_atom, index=index, element=element)
            for order in _ORDERS[: min(hydrogens, valence)]:
                yield partial(_add_atom, element=element, neighbours=[index], order=order)


def _bond_edits(mol: Chem.Mol, elements: Sequence[int]) -> Iterator[Edit]:
    free = [atom.GetTotalNumHs() for atom in mol.GetAtoms()]
    distances = Chem.GetDistanceMatrix(mol)
    for first, second in combinations(np.flatnonzero(free).tolist(), 2):
        if 1 < distances[first, second] < _LARGEST_NEW_RING:
            yield partial(_rebond, old=None, new=(first, second), order=_ORDERS[0])
    for bond in mol.GetBonds():
        ends = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
        order, strength = bond.GetBondType(), int(bond.GetBondTypeAsDouble())
        for other in _ORDERS[: strength + min(free[ends[0]], free[ends[1]])]:
            if other != order:
                yield partial(_rebond, old=ends, new=ends, order=other)
        if bond.IsInRing():
            yield partial(_rebond, old=ends, new=None, order=order)
        for element in elements:
            if strength == 1 and Chem.GetPeriodicTable().GetDefaultValence(element) > 1:
                yield partial(_add_atom, element=element, neighbours=ends, order=order)
        for kept, left in (ends, ends[::-1]):
            for target in np.flatnonzero((distances[left] <= 3) & (distances[kept] > 1)).tolist():
                if free[target] >= strength:
                    yield partial(_rebond, old=ends, new=(kept, target), order=order)


def _add_atom(
    mol: Chem.RWMol, element: int, neighbours: Sequence[int], order: Chem.BondType
) -> None:
    """Hang an atom on one neighbour, or put it between two."""
    if len(neighbours) == 2:
        mol.RemoveBond(*neighbours)
    index = mol.AddAtom(Chem.Atom(element))
    for neighbour in neighbours:
        mol.AddBond(index, neighbour, order)


def _remove_atom(mol: Chem.RWMol, index: int) -> None:
    """Remove an atom, and close the gap that it leaves in a chain or ring."""
    neighbours = [atom.GetIdx() for atom in mol.GetAtomWithIdx(index).GetNeighbors()]
    if len(neighbours) == 2 and mol.GetBondBetweenAtoms(*neighbours) is None:
        mol.AddBond(*neighbours, _ORDERS[0])
    mol.RemoveAtom(index)


def _replace_atom(mol: Chem.RWMol, index: int, element: int) -> None:
    mol.ReplaceAtom(index, Chem.Atom(element))


def _rebond(
    mol: Chem.RWMol, old: tuple[int, int] | None, new: tuple[int, int] | None, order: Chem.BondType
) -> None:
    if old:
        mol.RemoveBond(*old)
    if new:
        mol.AddBond(*new, order)
