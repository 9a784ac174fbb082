"""Made-up spectra: molecules that break beside their heteroatoms, worked out with RDKit alone."""

from itertools import product

import numpy as np
from rdkit import Chem
from rdkit.Chem.Descriptors import ExactMolWt

PROTON, HYDROGEN = 1.00727647, 1.00782503
ACYLS = ("C", "CC", "CCC", "CC(C)C", "c1ccccc1", "c1ccccc1C", "c1ccncc1", "Clc1ccccc1", "C1CCCCC1")
LINKS = ("C(=O)N", "C(=O)O", "S(=O)(=O)N")
TAILS = ("CC", "CCC", "CCCC", "CCCCC", "c1ccccc1", "Cc1ccccc1")
MOLECULES = [Chem.CanonSmiles("".join(parts)) for parts in product(ACYLS, LINKS, TAILS)]
_WEAK_BOND = Chem.MolFromSmarts("[N,O,S;!D1]-!@*")


def precursor(smiles):
    return ExactMolWt(Chem.MolFromSmiles(smiles)) + PROTON


def peaks(smiles, seed=0):
    """Each side of each weak bond, as a bare cation and as a protonated molecule."""
    mol, rng = Chem.MolFromSmiles(smiles), np.random.default_rng(seed)
    masses = set()
    for ends in mol.GetSubstructMatches(_WEAK_BOND):
        broken = Chem.FragmentOnBonds(mol, [mol.GetBondBetweenAtoms(*ends).GetIdx()])
        for piece in Chem.GetMolFrags(broken, asMols=True):
            masses |= {round(ExactMolWt(piece) + PROTON + n * HYDROGEN, 4) for n in (-1, 1)}
    return [(mz, round(rng.uniform(20, 100), 1)) for mz in sorted(masses)]


def mgf_record(smiles, seed=0, **headers):
    """A header that is None is left out."""
    fields = {"PEPMASS": f"{precursor(smiles):.5f}", "ADDUCT": "[M+H]+"} | headers
    lines = [f"{key}={value}" for key, value in fields.items() if value is not None]
    lines += [f"{mz} {height}" for mz, height in peaks(smiles, seed)]
    return "\n".join(["BEGIN IONS", *lines, "END IONS", ""])


def library_text(molecules):
    return "".join(
        mgf_record(smiles, seed, TITLE=f"L{i}-{seed}", NAME=f"compound {i}", SMILES=smiles)
        for i, smiles in enumerate(molecules)
        for seed in (1, 2)
    )


def queries_text(molecules):
    return "".join(
        mgf_record(smiles, FEATURE_ID=i, RTINSECONDS=30 * i)
        for i, smiles in enumerate(molecules, 1)
    )
