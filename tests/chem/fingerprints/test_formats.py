import numpy as np
import pandas as pd
import pytest
from rdkit import Chem, DataStructs
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

from chem import FingerprintType, read_fingerprints
from graphpred import InputError

KIND = FingerprintType(n_bits=256)
IDS = ["007", "b c"]
VECTORS = [
    GetMorganGenerator(radius=2, fpSize=256).GetFingerprint(Chem.MolFromSmiles(smiles))
    for smiles in ("CCO", "Nc1ccccc1")
]
BITS = [vector.ToList() for vector in VECTORS]
NAMES = [f"bit{bit}" for bit in range(256)]
FPS_HEAD = "#FPS1\n#num_bits=256\n#type=RDKit-Morgan/1 radius=2 fpSize=256\n"


def typed(tmp_path, name, head, row, mark=","):
    rows = (
        row.format(
            id=id,
            hex=DataStructs.BitVectToFPSText(vector),
            bits=vector.ToBitString(),
            wide=mark.join(map(str, vector)),
            commas=mark.join(f"{bit},0" for bit in vector),
            list=vector.ToList(),
        )
        for id, vector in zip(IDS, VECTORS, strict=True)
    )
    (tmp_path / name).write_text(head + "\n".join(rows) + "\n")
    return tmp_path / name


def read(path):
    return [(record.id, record.values.tolist()) for record in read_fingerprints(path, KIND)]


FORMS = {
    "fps": ("q.fps", FPS_HEAD, "{hex}\t{id}"),
    "fps with a title and more fields": ("q.txt", "From May\n" + FPS_HEAD, "{hex}\t{id}\t1.5\n"),
    "fps with spaces": ("q.fps", "", "{hex} {id}"),
    "bits": ("q.txt", "", "{bits} {id}"),
    "bits under a title": ("q.txt", "Morgan fingerprints\n", "{bits}\t{id}"),
    "id first": ("q.csv", "", "{id};{bits}"),
    "named": ("q.csv", "Title\n\nName;ECFP4\n", "{id};{bits}"),
    "oddly named": ("q.csv", "mass,id,morgan_r2\n", "1.5,{id},{hex}"),
    "list": ("q.csv", "id,fingerprint\n", '{id},"{list}"'),
    "wide": ("q.csv", "A title\n\nid," + ",".join(NAMES) + "\n", "{id},{wide}"),
    "wide with more": ("q.csv", ",".join(["mass", *NAMES, "ID"]) + "\n", "1.5,{wide},{id}"),
    "wide from pandas": ("q.csv", "," + ",".join(map(str, range(256))) + "\n", "{id},{wide}"),
    "wide and bare": ("q.tsv", "", "{id}\t{wide}", "\t"),
    "wide with the id last": ("q.csv", "", "{wide},{id},"),
    "wide with decimal commas": ("q.csv", "", "{id};{commas}", ";"),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_fingerprints_are_the_same_however_they_were_saved(tmp_path, form):
    assert read(typed(tmp_path, *form)) == list(zip(IDS, BITS, strict=True))


@pytest.mark.parametrize("row", ["{bits}", "{wide}"])
def test_without_ids_a_position_serves(tmp_path, row):
    assert read(typed(tmp_path, "q.csv", "", row)) == [("1", BITS[0]), ("2", BITS[1])]


def test_bit_columns_are_ordered_by_their_numbers(tmp_path):
    pd.DataFrame(BITS, IDS, NAMES).sort_index(axis=1).to_excel(tmp_path / "q.xlsx")
    assert read(tmp_path / "q.xlsx") == list(zip(IDS, BITS, strict=True))


@pytest.mark.parametrize("array", [np.array(BITS, bool), np.asfortranarray(BITS, float)])
def test_npy(tmp_path, array):
    np.save(tmp_path / "q.npy", array)
    assert read(tmp_path / "q.npy") == [("1", BITS[0]), ("2", BITS[1])]


def test_an_npy_file_of_objects_is_not_unpickled(tmp_path):
    np.save(tmp_path / "q.npy", np.array(BITS, object))
    with pytest.raises(InputError, match=r"not a \.npy file of numbers"):
        read(tmp_path / "q.npy")


def test_a_bad_record_keeps_its_place_and_ids_become_unique(tmp_path, caplog):
    path = typed(tmp_path, "q.fps", FPS_HEAD + "xyz\t007\n", "{hex}\t{id}")
    records = list(read_fingerprints(path, KIND))
    assert [(r.id, r.values is None) for r in records] == [
        ("007", True),
        ("007#2", False),
        ("b c", False),
    ]
    assert "line 4: 'xyz' is not a fingerprint" in caplog.text


@pytest.mark.parametrize(
    ("head", "row", "cause"),
    [
        ("#FPS1\n#num_bits=1024\n", "{hex}", "has 1024 bits"),
        ("#FPS1\n#type=RDKit-Morgan/1 radius=3\n", "{hex}", "radius=3"),
        ("", "{bits}0", "has 257 bits"),
        ("", "{id},2,{wide}", "has 257 bits"),
        ("", "CCO {id}", "`graphpred fingerprint` makes them"),
    ],
)
def test_a_file_of_another_kind_is_refused(tmp_path, head, row, cause):
    with pytest.raises(InputError, match=cause):
        read(typed(tmp_path, "q.txt", head, row))
