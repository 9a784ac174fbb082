import pytest
from rdkit import Chem

from chem import read_labelled
from graphpred import InputError


def read(tmp_path, text, name="set.csv", **options):
    (tmp_path / name).write_text(text)
    molecules, labels = read_labelled(tmp_path / name, **options)
    return list(zip(map(Chem.MolToSmiles, molecules), labels, strict=True))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "smiles,label\nCCO,1\nCCN,0\nCCC,1\n"),
        ("a.csv", "Screen 4\n\nClass;SMILES;note\n1;CCO;\n0;CCN;x\n;;\n1,0;CCC;\n"),
        ("a.tsv", "name\ttoxic\tsmiles\nx\t1\tCCO\ny\t0\tCCN\nz\t1\tCCC\n"),
        ("a.smi", "CCO 1\nCCN 0\nCCC 1\n"),
        ("a.csv", "CCO,1\nCCN,0\nCCC,1\n"),
    ],
)
def test_forms_of_one_table(tmp_path, name, text):
    assert read(tmp_path, text, name) == [("CCO", "1"), ("CCN", "0"), ("CCC", "1")]


def test_sdf_and_a_named_column(tmp_path):
    block = Chem.MolToMolBlock(Chem.MolFromSmiles("CCO"))
    text = f"{block}> <Toxic>\nyes\n\n> <class>\n2\n\n$$$$\n"
    assert read(tmp_path, text, "a.sdf", label="toxic") == [("CCO", "yes")]
    assert read(tmp_path, "smiles,label,Hit\nC,1,no\n", label="hit") == [("C", "no")]


def test_bad_records_are_reported_and_spellings_merged(tmp_path, caplog):
    found = read(tmp_path, "smiles,label\nC,ACTIVE.\nC1,Active\nN,N/A\nO,Active\nS,Active\n")
    assert found == [("C", "Active"), ("O", "Active"), ("S", "Active")]
    assert "line 3: left out, because 'C1'" in caplog.text
    assert "line 4: left out, because it has no label" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("smiles,a,b\nC,1,2\n", "name one with --label: a, b"),
        ("smiles\nC\n", "no column 'label'"),
        ("smiles,y\nC,1.2\nN,3.4\nO,0.1\nS,7\n", "measurements"),
        ("smiles,label\n", "no molecule"),
    ],
)
def test_refusals(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
