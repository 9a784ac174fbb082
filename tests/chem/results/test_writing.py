import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem

from chem.results import RESULT_COLUMNS, Results, read_results, unique_ids, write_results
from chem.results.features import feature_rows
from chem.results.table import rows_of
from graphpred import InputError

IDS = ["=1+1", "=1+1", "<b>x</b>", "007", "-12", 'a,"b";\u00e9', "$$$$"]
TABLE = pd.DataFrame(
    {
        "query_id": IDS,
        "rank": [1, 2, 1, 1, 1, 1, 1],
        "smiles": ["CCO", "C[C@H](N)O", "", "C", "N", "O", "S"],
        "score": [0.25, -1e-7, np.nan, 1, 1, 1, 1],
        "confidence": [0.75, 0.25, np.nan, 1, 1, 1, 1],
        "status": ["ok", "ok", "no peaks", "ok", "ok", "ok", "ok"],
    }
)


@pytest.mark.parametrize("name", ["r.csv", "r.TSV", "r.csv.gz", "r.xlsx", "r.jsonl", "r.sdf"])
def test_results_read_back(tmp_path, name):
    write_results([TABLE[:3], TABLE[3:]], tmp_path / name)
    found = read_results(tmp_path / name).reset_index(drop=True)
    pd.testing.assert_frame_equal(pd.DataFrame(found), TABLE, check_dtype=False)


def test_a_spreadsheet_sees_no_formula(tmp_path):
    write_results(TABLE, tmp_path / "r.csv")
    ids = pd.read_csv(tmp_path / "r.csv", dtype=str)["query_id"].tolist()
    assert ids == ["'=1+1", "'=1+1", *IDS[2:]]
    write_results(TABLE, tmp_path / "r.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "r.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(name, "s") for name in IDS]


def test_rdkit_reads_every_row_of_the_sdf(tmp_path):
    write_results(TABLE, tmp_path / "r.sdf")
    mols = list(Chem.SDMolSupplier(tmp_path / "r.sdf"))
    assert [Chem.MolToSmiles(mol) for mol in mols] == TABLE["smiles"].tolist()
    assert [mol.GetProp("query_id").strip() for mol in mols] == IDS
    assert mols[2].GetProp("status") == "no peaks"


def test_json_lines_are_strict_json(tmp_path):
    write_results(TABLE.assign(score=-np.inf), tmp_path / "r.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "r.jsonl").read_text().splitlines()]
    assert list(rows[2].values()) == ["<b>x</b>", 1, "", None, None, "no peaks"]


def test_no_rows_give_a_header(capsys):
    write_results([], None)
    assert capsys.readouterr().out == ",".join(RESULT_COLUMNS) + "\n"


@pytest.mark.parametrize(("name", "cause"), [("r.parquet", "use .csv"), ("r.mztab", "of spectra")])
def test_a_format_that_does_not_fit_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        write_results(TABLE, tmp_path / name)
    assert not any(tmp_path.iterdir())


def test_results_that_went_through_a_spreadsheet(tmp_path):
    text = "Query ID;SMILES;Score;Confidence;Tanimoto\n'=1;CCO;\u22120,5;90%;1\nb;;n/a;;\n"
    (tmp_path / "r.csv").write_text(text)
    rows = list(rows_of(read_results(tmp_path / "r.csv")))
    assert rows == [
        {"query_id": "=1", "smiles": "CCO", "score": -0.5, "confidence": 0.9, "tanimoto": "1"},
        {"query_id": "b", "smiles": "", "score": None, "confidence": None, "tanimoto": ""},
    ]
    (tmp_path / "r.csv").write_text(text.replace("90%", "high"))
    with pytest.raises(InputError, match="line 2: confidence 'high'"):
        read_results(tmp_path / "r.csv")


def test_a_feature_has_one_row():
    table = TABLE.assign(retention_time=90.0, precursor_mz=47.05)
    first, second, *others = feature_rows(rows_of(table))
    assert len(others) == 4
    assert (first["smiles"], first["mz"], first["rt"]) == ("CCO", 47.05, 1.5)
    assert (first["alternatives"], first["second_confidence"]) == ("C[C@H](N)O", 0.25)
    assert (second["status"], second["alternatives"]) == ("no peaks", "")


@given(st.lists(st.sampled_from(["", "1", "2", "a", "a#2", "a#3"])))
def test_ids_are_unique_and_do_not_depend_on_later_ones(ids):
    names = list(unique_ids(ids))
    assert len(set(names)) == len(ids)
    assert list(unique_ids(ids[:-1])) == names[:-1]


def test_a_notebook_draws_results_and_keeps_text_as_text():
    page = Results(TABLE).iloc[:4].rename(columns={"status": "<i>"})._repr_html_()
    assert page.count("<img") == 3
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert "<b>" not in page
    assert "<i>" not in page
