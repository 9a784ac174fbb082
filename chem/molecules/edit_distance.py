"""Edit distance between molecules."""

import numpy as np
from rdkit import Chem

from chem.molecules.graphs import bond_orders
from chem.molecules.identity import MoleculeLike, flat_smiles, parse_molecule
from graphpred.edit_distance import EditDistance, edit_distance


def molecule_edit_distance(
    first: MoleculeLike, second: MoleculeLike, bond_types: bool = True
) -> EditDistance:
    """The fewest heavy atoms and bonds to insert, delete or relabel, charges ignored.

    The molecules are compared in the Kekulé forms of their canonical SMILES.

    >>> molecule_edit_distance("CCO", "CC=O")
    EditDistance(distance=1, exact=True)
    """
    return edit_distance(kekule_labels(first, bond_types), kekule_labels(second, bond_types))


def kekule_labels(molecule: MoleculeLike, bond_types: bool = True) -> np.ndarray:
    """A matrix with a label for each element on its diagonal, and for each bond off it."""
    mol = parse_molecule(flat_smiles(parse_molecule(molecule)))
    Chem.Kekulize(mol, clearAromaticFlags=True)
    orders = bond_orders(mol)
    labels = (2 * orders if bond_types else orders > 0).astype(int)
    elements = np.array([atom.GetAtomicNum() for atom in mol.GetAtoms()])
    np.fill_diagonal(labels, elements + 1)  # a wildcard atom has the number 0
    return labels
