import os

import openpyxl
import pytest
from rdkit import Chem

from chem import read_molecules
from chem.molecules.identity import parse_molecule
from graphpred import InputError

CLEAN = [("007", "CCO"), ("molecule", "CC(=O)O"), ("two words", "CCN")]


def read(path):
    return [(r.id, Chem.MolToSmiles(parse_molecule(r.text))) for r in read_molecules(path)]


def typed(tmp_path, name, head, row):
    (tmp_path / name).write_text(head + "".join(row.format(*entry) + "\n" for entry in CLEAN))
    return tmp_path / name


@pytest.mark.parametrize(
    ("name", "head", "row"),
    [
        ("m.smi", "", "{1} {0}"),
        ("m.smi", "\n# a comment\n", "  {1}\t{0}\t46.07\n"),
        ("m.smi", "# SMILES name\n", "{1} {0}"),
        ("m.smi", "SMILES Name\n", "{1} {0}"),
        ("m.smi", "SMILES\n", "{1} {0}"),
        ("m.txt", "", "{0}\t{1}"),
        ("m.csv", "", "{1},{0}"),
        ("m.csv", "", '"{1}";"{0}";46,07'),
        ("m.csv", "My molecules\n\n", "{1},{0},"),
        ("m.csv", "sep=;\n", "{0};{1}"),
        ("m.csv", "Compound ID;Canonical SMILES\n", "{0};{1}"),
        ("m.csv", "mass,SMILES (neutral),name\n", "46.07,{1},{0}"),
        ("m.csv", "Molecule,chem,id\n", "water,{1},{0}"),
        ("m.tsv", "A title\nlabel\tid\tmol\n", "P\t{0}\t{1}"),
    ],
)
def test_a_list_is_the_same_however_it_was_typed(tmp_path, name, head, row):
    assert read(typed(tmp_path, name, head, row)) == CLEAN


def test_a_workbook_without_a_header(tmp_path):
    book = openpyxl.Workbook()
    for entry in CLEAN:
        book.active.append(entry)
    book.save(tmp_path / "m.xlsx")
    assert read(tmp_path / "m.xlsx") == CLEAN


def test_a_pipe_is_read_once():
    end, start = os.pipe()
    os.write(start, b"CCO a\nCCN b\n")
    os.close(start)
    assert read(f"/dev/fd/{end}") == [("a", "CCO"), ("b", "CCN")]
    os.close(end)


def test_inchi_and_extended_smiles_in_a_list(tmp_path):
    (tmp_path / "m.smi").write_text("InChI=1S/C2H6O/c1-2-3/h3H,2H2,1H3 a\nC[CH]O |^1:1| 1,2-b\n")
    assert read(tmp_path / "m.smi") == [("a", "CCO"), ("1,2-b", "C[CH]O")]


@pytest.mark.parametrize(("name", "mark"), [("m.smi", " "), ("m.csv", ",")])
@pytest.mark.parametrize("bad", ["C1CC", "unknown"])
def test_a_bad_first_record_is_a_record(tmp_path, name, mark, bad):
    path = typed(tmp_path, name, f"{bad}{mark}first\n", "{1}" + mark + "{0}")
    first, *others = read_molecules(path)
    assert (first.id, first.text, first.place) == ("first", bad, f"{path}, line 1")
    assert [record.id for record in others] == [name for name, _ in CLEAN]


def test_a_column_named_smiles_is_believed(tmp_path):
    (tmp_path / "m.csv").write_text("id,smiles\nCCC,C1CC\n")
    assert [record.text for record in read_molecules(tmp_path / "m.csv")] == ["C1CC"]


def test_two_unnamed_columns_of_structures_are_ambiguous(tmp_path):
    with pytest.raises(InputError, match="columns 1 and 2 could both be meant"):
        read(typed(tmp_path, "m.csv", "reactant,product\n", "{1},{1}C"))


def test_a_table_without_structures_is_refused(tmp_path):
    with pytest.raises(InputError, match="names 'smiles'"):
        read(typed(tmp_path, "m.csv", "id,class\n", "{0},N"))


@pytest.mark.parametrize("joint", ["$$$$\n", "$$$$\n\n"])
def test_sdf_records_are_named_by_title_or_field(tmp_path, joint):
    blocks = [Chem.MolToMolBlock(Chem.MolFromSmiles(smiles)) for _, smiles in CLEAN]
    records = ["007" + blocks[0], blocks[1] + "> <ID> (2)\nmolecule\n\n", "two words" + blocks[2]]
    (tmp_path / "m.sdf").write_text(joint.join(records))
    assert read(tmp_path / "m.sdf") == CLEAN
