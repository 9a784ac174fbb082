"""From a graph back to a molecule: exactly where it is one, and else by rounding."""

from functools import cache

import numpy as np
from rdkit import Chem, rdBase

from chem.molecules.bonding import MAX_VALENCE, choose_bonds
from chem.molecules.graphs import (
    BOND_TYPES,
    ELEMENTS,
    NODE_WIDTH,
    PROPERTIES,
    atom_features,
    make_atom,
    read_atoms,
)
from chem.molecules.identity import MAX_ATOMS
from graphpred.errors import InputError
from graphpred.graph import Graph, check_graphs

_OTHER = len(ELEMENTS)
_BY_NUMBER = Chem.BondType.values
_FACTORS = np.array(list(PROPERTIES.values()))
_LAST_ELEMENT = 118
_AS_ORDERS = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [0.5, 0.5, 0]])
"""Each bond type as a share of single, double and triple."""
_IONS = ((7, 1, 4), (8, -1, 1), (7, -1, 2), (6, -1, 3), (8, 1, 3), (16, 1, 3), (15, 1, 4))
"""Element, charge and valence."""
_CHARGE_WEIGHT = 8.0
_HYDROGEN_WEIGHT = 2.0


def to_mol(graph: Graph) -> Chem.Mol:
    """The molecule whose `to_graph` this is, or else the valid, connected one that is nearest.

    >>> from chem import to_graph
    >>> Chem.MolToSmiles(to_mol(to_graph("c1cc[nH]c1C(=O)[O-].[Na+]")))
    'O=C([O-])c1ccc[nH]1.[Na+]'
    """
    check_graphs([graph])
    if graph.node_features.shape[1] != NODE_WIDTH or graph.edge_features.shape[2] < len(BOND_TYPES):
        raise InputError(f"{graph} does not have the features that to_graph gives")
    if graph.size > MAX_ATOMS:
        raise InputError(f"{graph} is too large; the limit is {MAX_ATOMS} heavy atoms")
    with rdBase.BlockLogs():
        exact = _exact_molecule(graph)
    return round_to_molecule(graph) if exact is None else exact


def round_to_molecule(graph: Graph) -> Chem.Mol:
    """The valid, connected molecule of the graph's size whose features are closest to its own."""
    # Rounding first lets a tie fall the same way whatever the order in which sums were taken.
    features = np.clip(graph.node_features, -1e3, 1e3).round(9)
    options, atom_costs = _atom_options(features)
    orders = choose_bonds(atom_costs.min(axis=2), _bond_costs(graph))
    nodes, used = np.arange(graph.size), orders.sum(axis=1)
    atoms = options[used, atom_costs[nodes, used].argmin(axis=1)]
    return _build(atoms, np.array([0, *BOND_TYPES])[orders])


def _exact_molecule(graph: Graph) -> Chem.Mol | None:
    features, bonded = graph.node_features, graph.adjacency
    types = graph.edge_features[..., : len(BOND_TYPES)]
    if ((bonded != 0) != bonded).any() or ((types != 0) != types).any():
        return None
    atoms = np.clip(features[:, _OTHER + 1 :] / _FACTORS, [0, -8, 0, 0], [_LAST_ELEMENT, 8, 8, 999])
    atoms[:, 0] += features[:, :_OTHER] @ ELEMENTS
    atoms = atoms.round().astype(int)
    kinds = types @ np.array(BOND_TYPES, int)
    if (
        not np.array_equal(atom_features(atoms), features)
        or not np.array_equal(kinds, kinds.T)
        or (types.sum(axis=2) > bonded).any()
        or bonded.diagonal().any()
    ):
        return None
    # A bond of no type is dative, and points to the atom that is not a common element.
    is_other = features[:, _OTHER] > 0
    dative = (kinds == 0) & (bonded > 0)
    if (dative & ~is_other & ~is_other[:, None]).any():
        return None
    kinds[dative & is_other] = Chem.BondType.DATIVE
    try:
        mol = _build(atoms, kinds.astype(int))
    except Chem.MolSanitizeException:
        return None
    # Atoms that lost their bonds, as in a barycenter, would otherwise pass for a mix of radicals.
    is_whole = len(Chem.GetMolFrags(mol)) == 1 or _count_radicals(mol) < 2
    return mol if is_whole and np.array_equal(read_atoms(mol), atoms) else None


def _count_radicals(mol: Chem.Mol) -> int:
    common = (atom for atom in mol.GetAtoms() if atom.GetAtomicNum() in ELEMENTS)
    return sum(atom.GetNumRadicalElectrons() for atom in common)


def _build(atoms: np.ndarray, bond_types: np.ndarray) -> Chem.Mol:
    mol = Chem.RWMol()
    for properties in atoms.tolist():
        mol.AddAtom(make_atom(*properties))
    for i, k in np.argwhere(bond_types).tolist():
        if mol.GetBondBetweenAtoms(i, k) is None:
            mol.AddBond(i, k, _BY_NUMBER[bond_types[i, k]])
    Chem.SanitizeMol(mol)
    return mol.GetMol()


def _bond_costs(graph: Graph) -> np.ndarray:
    """(n, n, 4): the squared error of each bond order, relative to no bond."""
    shares = np.clip(graph.edge_features[..., : len(BOND_TYPES)], -1e3, 1e3) @ _AS_ORDERS
    bonded = np.clip(graph.adjacency, -1e3, 1e3)[..., None]
    costs = np.zeros((graph.size, graph.size, 4))
    costs[..., 1:] = 2 - 2 * shares - 2 * bonded
    return ((costs + costs.transpose(1, 0, 2)) / 2).round(9)


def _atom_options(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The atoms that can carry each total bond order, and each node's squared error as them."""
    rare = features[features[:, _OTHER] > 0.3]
    numbers = (rare[:, _OTHER + 1] / rare[:, _OTHER] / _FACTORS[0]).round().astype(int)
    others = frozenset(numbers[(numbers > 1) & (numbers <= _LAST_ELEMENT)].tolist())
    options, rows, possible = _options_with(others)
    scales = np.ones(NODE_WIDTH)
    scales[_OTHER + 2 : _OTHER + 4] = _CHARGE_WEIGHT, _HYDROGEN_WEIGHT
    costs = (features[:, None, None] - rows) ** 2 @ scales
    return options, np.where(possible, costs, np.inf)


@cache
def _options_with(others: frozenset[int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    table = Chem.GetPeriodicTable()
    # Only an element's first valence may be filled with hydrogens.
    kinds = [(*ion, True) for ion in _IONS] + [
        (element, 0, valence, position == 0)
        for element in (*ELEMENTS, *sorted(others - set(ELEMENTS)))
        for position, valence in enumerate(table.GetValenceList(element))
        if valence >= 0
    ]
    element, charge, valence, takes_hydrogens = np.array(kinds).T
    hydrogens = valence - np.arange(MAX_VALENCE + 1)[:, None]
    options = np.stack(np.broadcast_arrays(element, charge, hydrogens, 0), axis=-1)
    rows = atom_features(options.reshape(-1, 4)).reshape(*hydrogens.shape, -1)
    return options, rows, (hydrogens == 0) | ((hydrogens > 0) & (takes_hydrogens > 0))
