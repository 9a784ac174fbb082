"""Where two molecules differ, by pairing the atoms that have the same surroundings."""

from collections import defaultdict

import numpy as np
from rdkit import Chem

from chem.molecules.graphs import bond_orders, read_atoms
from graphpred.hashing import scramble

_WIDEST = 8
"""In bonds."""


def surroundings(mol: Chem.Mol) -> np.ndarray:
    """(radius, atom): a hash of the atom, with its hydrogens, and all within that many bonds."""
    orders = bond_orders(mol)
    links = (orders * 2).astype(np.uint64) * np.uint64(2) + (orders > 0)
    hashes = [np.array([hash(atom) for atom in read_atoms(mol)]).astype(np.uint64)]
    for _ in range(_WIDEST):
        own = scramble(hashes[-1])
        hashes.append(own + scramble(links @ own))
    return np.array(hashes)


def compare(ours: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, list[int], list[int]]:
    """From two `surroundings`: a 0/1 matrix that pairs the atoms, and those of each that differ.

    Atoms are paired by their widest common surroundings first. One differs if it has no partner
    up to its neighbours. Where all have one, as in some ring isomers, the radius grows.

    >>> acid, ester = (surroundings(Chem.MolFromSmiles(s)) for s in ("CCC(=O)O", "CCC(=O)OC"))
    >>> compare(acid, ester)[1:]
    ([2, 4], [2, 4, 5])
    """
    radii = np.full((ours.shape[1], theirs.shape[1]), -1)
    free, unclaimed = set(range(ours.shape[1])), set(range(theirs.shape[1]))
    for radius in range(_WIDEST, 0, -1):
        offered = defaultdict(list)
        for atom in sorted(unclaimed, reverse=True):
            offered[theirs[radius, atom]].append(atom)
        for atom in sorted(free):
            if partners := offered[ours[radius, atom]]:
                radii[atom, partners[-1]] = radius
                free.remove(atom)
                unclaimed.remove(partners.pop())
    reach = radii.max(axis=1), radii.max(axis=0)
    least = min(*map(np.min, reach), _WIDEST - 1)
    first, second = (np.flatnonzero(atoms == least).tolist() for atoms in reach)
    return (radii > 0).astype(float), first, second
