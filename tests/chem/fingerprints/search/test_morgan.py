from collections import Counter

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator

from chem.fingerprints.search.atom_types import AtomType, common_types
from chem.fingerprints.search.morgan import ATOM, BOND_CODES, add_bond, finish_environments
from chem.fingerprints.search.stars import read_stars

AWKWARD = [
    "C",
    "CC",
    "C1CC1",
    "C12C3C4C1C5C2C3C45",
    "c1ccc2c(c1)[nH]c1ccccc12",
    "C[N+](C)(C)CC(=O)[O-].[Na+].[Cl-]",
    "[13CH3][14C](=[18O])O[81Br]",
    "FS(F)(F)(F)(F)c1ccc(I)cc1",
    "C#CC=C=C[Se]C",
    "OC1C(O)C(CO)OC(" + "OC2C(O)C(O)C(OC2CO)" * 8 + "O)C1O",
]


@numba.njit
def grow(atoms, bonds, radius):
    found, result = np.empty(4 * len(atoms), np.int64), []
    for number in range(len(bonds)):
        add_bond(atoms, bonds[number, 0], bonds[number, 1], bonds[number, 2], number)
        for code in found[: finish_environments(atoms, len(atoms), radius, found)]:
            result.append(atoms[code >> 2].identifier[code & 3])
    return result


def ours(mol, radius, seed):
    atoms = np.zeros(mol.GetNumAtoms(), ATOM)
    atoms["degree"] = [atom.GetDegree() for atom in mol.GetAtoms()]
    atoms["identifier"][:, 0] = [AtomType.of(atom).identifier() for atom in mol.GetAtoms()]
    bonds = [
        (bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), BOND_CODES.index(int(bond.GetBondType())))
        for bond in mol.GetBonds()
    ]
    shuffled = np.random.default_rng(seed).permutation(np.array(bonds, np.int64).reshape(-1, 3))
    return Counter([*atoms["identifier"][:, 0].tolist(), *grow(atoms, shuffled, radius)])


def rdkits(mol, radius):
    generator = rdFingerprintGenerator.GetMorganGenerator(radius)
    return Counter(generator.GetSparseCountFingerprint(mol).GetNonzeroElements())


@pytest.mark.parametrize("radius", [1, 2, 3])
def test_identifiers_are_rdkits(qm9, radius):
    for seed, smiles in enumerate(AWKWARD + qm9[1]):
        mol = Chem.MolFromSmiles(smiles)
        assert ours(mol, radius, seed) == rdkits(mol, radius), smiles


@given(st.sampled_from(AWKWARD), st.integers(1, 3), st.integers(0, 10**6))
def test_the_order_of_growth_does_not_matter(smiles, radius, seed):
    mol = Chem.MolFromSmiles(smiles)
    assert ours(mol, radius, seed) == rdkits(mol, radius)


def test_identifiers_of_natural_products_are_rdkits(shared_data):
    from chem.molecules.reading import read_molecules

    records = list(read_molecules(shared_data / "spectra/natural/database.smi.gz"))[::400]
    mols = filter(None, (Chem.MolFromSmiles(record.text) for record in records))
    mols = [mol for mol in mols if mol.GetNumBonds() <= 128 and read_stars(mol, {})]
    assert len(mols) > 150
    for mol in mols:
        assert ours(mol, 3, 0) == rdkits(mol, 3), Chem.MolToSmiles(mol)


def test_the_common_types_cover_sulfonyls_and_phosphates():
    spare = common_types()
    assert spare[AtomType(16, 4, 0, 0, 0, 0)] == 2
    assert spare[AtomType(15, 4, 0, 0, 0, 0)] == 1
