from collections import Counter

import pytest
from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from chem.molecules.formulas import parse_formula
from graphpred import InputError


@pytest.mark.parametrize("smiles", ["C[N+](C)(C)CCO", "[O-]C(=O)C(=O)[O-]", "ClC(Br)=[Se]", "O"])
def test_rdkits_formulas_are_read(smiles):
    mol = Chem.MolFromSmiles(smiles)
    atoms = Counter(atom.GetSymbol() for atom in Chem.AddHs(mol).GetAtoms())
    assert parse_formula(CalcMolFormula(mol)) == (atoms, Chem.GetFormalCharge(mol))


@pytest.mark.parametrize("text", ["[C2O4]2-", "C2O4--", "[C2O4]-2", "[C2O4-2]", " C₂ O₄-2 "])
def test_a_charge_is_not_taken_for_a_count(text):
    assert parse_formula(text) == ({"C": 2, "O": 4}, -2)


@pytest.mark.parametrize("text", ["", "c6h6", "C6Xx", "C6H6+-", "C123456", "6C", "C" * 9999 + "!"])
def test_other_texts_are_refused(text):
    with pytest.raises(InputError, match="not a molecular formula"):
        parse_formula(text)
