"""Molecules as graphs: a node for each heavy atom, and an edge for each bond.

Node features are one-hot over `ELEMENTS` and "other", followed by the `PROPERTIES`. Edge features
are one-hot over `BOND_TYPES`, or over the two forms of a double bond, or both.
"""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from rdkit import Chem

from chem.molecules.identity import MoleculeLike, parse_molecule
from graphpred.errors import InputError
from graphpred.graph import Graph
from graphpred.graph_list import GraphList, Labelled

ELEMENTS = (6, 7, 8, 9, 16, 15, 17, 35, 53)
PROPERTIES = {
    "element": 1 / 128,  # of an "other" atom alone
    "charge": 1 / 2,
    "hydrogens": 1 / 2,
    "isotope": 1 / 256,
}
"""Each is stored times its factor, so that it weighs less than a change of element does."""
NODE_WIDTH = len(ELEMENTS) + 1 + len(PROPERTIES)
BOND_TYPES = (
    Chem.BondType.SINGLE,
    Chem.BondType.DOUBLE,
    Chem.BondType.TRIPLE,
    Chem.BondType.AROMATIC,
)
_BOND_ORDERS = np.array([1, 2, 3, 1.5])


def to_graph(
    molecule: MoleculeLike, edge_features: Literal["type", "stereo", "both"] = "type"
) -> Graph:
    """The graph of a SMILES, an InChI or an RDKit molecule. Chirality is not kept.

    >>> to_graph("c1ccccc1O")
    Graph(7 nodes, 14 node features, 4 edge features)
    """
    if edge_features not in ("type", "stereo", "both"):
        raise InputError(f"edge_features must be type, stereo or both, not {edge_features!r}")
    mol = parse_molecule(molecule)
    orders = bond_orders(mol)
    adjacency = Chem.GetAdjacencyMatrix(mol)
    channels = [] if edge_features == "stereo" else [orders[..., None] == _BOND_ORDERS]
    if edge_features != "type":
        channels.append(_double_bond_forms(mol))
    return Graph(adjacency, atom_features(np.array(read_atoms(mol))), np.dstack(channels))


def to_graph_list(mols: Iterable[Chem.Mol]) -> GraphList:
    """What `to_graph` gives for each molecule, several times faster and smaller."""
    atoms, sizes, ends, orders = [], [], [], []
    for mol in mols:
        atoms += read_atoms(mol)
        matrix = bond_orders(mol)
        bonded = matrix.nonzero()
        sizes.append(len(matrix))
        ends.append(bonded)
        orders.append(matrix[bonded])
    kinds, node_labels = Labelled.of(np.array(atoms))
    values, arc_labels = Labelled.of(np.concatenate(orders)[:, None])
    return GraphList(
        np.array(sizes, np.int32),
        np.column_stack([np.ones(len(kinds)), atom_features(kinds)]),
        node_labels,
        np.array([len(bonds) for bonds in orders], np.int32),
        np.column_stack([np.concatenate(end) for end in zip(*ends, strict=True)]).astype(np.uint16),
        np.column_stack([np.ones(len(values)), values == _BOND_ORDERS]),
        arc_labels,
    )


def read_atoms(mol: Chem.Mol) -> list[tuple[int, int, int, int]]:
    """The `PROPERTIES` of each atom."""
    return [
        (atom.GetAtomicNum(), atom.GetFormalCharge(), atom.GetTotalNumHs(), atom.GetIsotope())
        for atom in map(mol.GetAtomWithIdx, range(mol.GetNumAtoms()))
    ]


def make_atom(element: int, charge: int, hydrogens: int, isotope: int) -> Chem.Atom:
    """The inverse of one row of `read_atoms`."""
    atom = Chem.Atom(element)
    atom.SetNoImplicit(True)
    if charge:
        atom.SetFormalCharge(charge)
    if hydrogens:
        atom.SetNumExplicitHs(hydrogens)
    if isotope:
        atom.SetIsotope(isotope)
    return atom


def bond_orders(mol: Chem.Mol) -> np.ndarray:
    """1, 2, 3, 1.5 for an aromatic bond, and 0.5 for a dative one."""
    orders = Chem.GetAdjacencyMatrix(mol, useBO=True, force=True)
    return (orders + orders.T) / 2  # RDKit counts a dative bond at one of its ends


def atom_features(atoms: np.ndarray) -> np.ndarray:
    """Node features for the rows that `read_atoms` gives."""
    common = atoms[:, :1] == ELEMENTS
    other = ~common.any(axis=1)
    properties = atoms * np.array(list(PROPERTIES.values()))
    properties[~other, 0] = 0
    return np.column_stack([common, other, properties])


def _double_bond_forms(mol: Chem.Mol) -> np.ndarray:
    """(n, n, 2): whether a bond is Z, and whether it is E."""
    mol = Chem.Mol(mol)
    Chem.SetDoubleBondNeighborDirections(mol)
    Chem.AssignStereochemistry(mol, cleanIt=True, force=True)
    forms = np.zeros((mol.GetNumAtoms(), mol.GetNumAtoms(), 2))
    for i, k in mol.GetSubstructMatches(_DOUBLE_BOND):
        stereo = mol.GetBondBetweenAtoms(i, k).GetStereo()
        forms[i, k] = forms[k, i] = [stereo == form for form in _FORMS]
    return forms


_DOUBLE_BOND = Chem.MolFromSmarts("*=*")
_FORMS = (Chem.BondStereo.STEREOZ, Chem.BondStereo.STEREOE)
