import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem

from chem import molecule_edit_distance, to_graph, to_mol
from chem.molecules.graphs import NODE_WIDTH, to_graph_list
from graphpred import Graph, barycenter, fngw

ODD = [
    *("C", "[Na+].[Cl-]", "c1cc[nH]c1", "C[N+](C)(C)CC(=O)[O-]", "[13CH3][Se]C", "C[Si](C)(C)C"),
    *("O=[N+]([O-])c1ccncc1", "CS(=O)(=O)N", "[CH3]", "N->[Pt](Cl)(Cl)<-N", "c1cc[o+]cc1", "*CC"),
    *("O=c1cc[nH]c(=O)[nH]1", "[O]N1CCCC1.O", "[2H]C([2H])O", "[Fe+2].[O-]C=O.[O-]C=O"),
]


@pytest.mark.parametrize("smiles", ODD)
def test_round_trip(smiles):
    assert Chem.MolToSmiles(to_mol(to_graph(smiles))) == Chem.CanonSmiles(smiles)


@pytest.mark.parametrize("name", ["qm9", "druglike"])
def test_round_trip_of_public_molecules(shared_data, name):
    with gzip.open(shared_data / name / "train.smi.gz", "rt") as lines:
        for smiles in [line.split()[0] for line in lines][::500]:
            assert Chem.MolToSmiles(to_mol(to_graph(smiles))) == Chem.CanonSmiles(smiles)


def test_a_molecule_is_at_no_distance_from_its_renumbered_copy(shared_data):
    rng = np.random.default_rng(0)
    for name in ("small", "metabolites"):
        for smiles in pd.read_csv(shared_data / "pairs" / f"{name}.csv").smiles_a:
            mol = Chem.MolFromSmiles(smiles)
            copy = Chem.RenumberAtoms(mol, rng.permutation(mol.GetNumAtoms()).tolist())
            assert fngw(to_graph(mol), to_graph(copy)).cost == 0


def test_the_compact_list_holds_the_same_graphs():
    for smiles, kept in zip(ODD, to_graph_list(map(Chem.MolFromSmiles, ODD)), strict=True):
        for part in ("adjacency", "node_features", "edge_features", "weights"):
            np.testing.assert_array_equal(getattr(kept, part), getattr(to_graph(smiles), part))


def test_stereo_features_tell_e_from_z():
    e, z = "C/C=C/C", "C/C=C\\C"
    assert fngw(to_graph(e), to_graph(z)).cost == 0
    assert fngw(to_graph(e, "both"), to_graph(z, "both")).cost > 0
    assert fngw(to_graph(e, "stereo"), to_graph("C(\\C)=C/C", "stereo")).cost == 0


def assert_valid_and_connected(mol, size):
    smiles = Chem.MolToSmiles(mol)
    assert "." not in smiles
    assert Chem.MolFromSmiles(smiles).GetNumAtoms() == size


@given(st.integers(0, 2**32), st.integers(1, 14), st.sampled_from([0, 0.3, 1, 50]))
def test_anything_rounds_to_one_valid_molecule(seed, n, scale):
    rng = np.random.default_rng(seed)
    parts = (scale * rng.random(shape) for shape in ((n, n), (n, NODE_WIDTH), (n, n, 4)))
    assert_valid_and_connected(to_mol(Graph(*parts)), n)


@given(st.lists(st.sampled_from(ODD), min_size=3, max_size=3, unique=True), st.integers(3, 12))
def test_a_barycenter_rounds_to_one_valid_molecule(smiles, size):
    assert_valid_and_connected(to_mol(barycenter(map(to_graph, smiles), size=size)), size)


@pytest.mark.parametrize(
    "smiles", ["c1ccc2[nH]ccc2c1", "O=[N+]([O-])c1ccccc1", "CS(=O)(=O)NC#N", "C[Se]c1ccccn1"]
)
def test_rounding_undoes_noise(smiles):
    g, rng = to_graph(smiles), np.random.default_rng(0)
    noisy = Graph(
        g.adjacency + 0.1 * rng.standard_normal(g.adjacency.shape),
        g.node_features * 0.9,
        g.edge_features + 0.05 * rng.standard_normal(g.edge_features.shape),
    )
    assert Chem.MolToSmiles(to_mol(noisy)) == Chem.CanonSmiles(smiles)


@pytest.mark.parametrize(
    ("first", "second", "with_types", "without"),
    [
        ("C1=CC=CC=C1O", "Oc1ccccc1", 0, 0),
        ("c1ccccc1", "C1CCCCC1", 3, 0),
        ("CC(=O)[O-]", "CC(=O)O", 0, 0),
        ("CCO", "CCCN", 3, 3),
    ],
)
def test_edit_distance(first, second, with_types, without):
    assert molecule_edit_distance(first, second) == (with_types, True)
    assert molecule_edit_distance(first, second, bond_types=False) == (without, True)
