import pytest
from rdkit import Chem

from chem.report.differences import compare, surroundings


def differing(*smiles):
    return compare(*(surroundings(Chem.MolFromSmiles(text)) for text in smiles))[1:]


@pytest.mark.parametrize("pair", [("CC(=O)Oc1ccccc1", "c1ccc(OC(C)=O)cc1"), ("C", "C")])
def test_two_spellings_of_a_molecule_do_not_differ(pair):
    assert differing(*pair) == ([], [])


def test_a_changed_atom_is_marked_with_its_neighbour():
    assert differing("FCCc1ccccc1", "ClCCc1ccccc1") == ([0, 1], [0, 1])


def test_isomers_that_agree_up_to_neighbours_still_differ():
    meta, para = differing("Cc1cccc(O)c1", "Cc1ccc(O)cc1")
    assert 0 < len(meta) < 8
    assert 0 < len(para) < 8
