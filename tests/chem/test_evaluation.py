import json

import numpy as np
import pandas as pd
import pytest

from chem.evaluation import evaluate, judge
from graphpred import InputError


def results(*rows, **columns):
    return pd.DataFrame(rows, columns=["query_id", "smiles", "score"]).assign(**columns)


def test_ties_take_the_average_rank_wherever_the_truth_is_listed():
    table = results(("a", "CCO", 1), ("a", "CCN", 1), ("a", "CCC", 1), ("a", "C", 2))
    assert [judge(table, {"a": true})["rank"][0] for true in ("OCC", "CCC", "C")] == [3, 3, 1]


def test_failed_and_absent_queries_are_misses():
    table = results(("a", "CCO", 1), ("b", "", np.nan), ("c", "C(", 1))
    summary = evaluate(table, dict.fromkeys("abcd", "CCO"), edit_distances=True)
    assert (summary["queries"], summary["top_20"]) == (4, 0.25)
    assert summary["edit_distance"] == 3 * 5 / 4


def test_stereoisomers_and_salts_are_one_structure():
    table = results(("a", "C[C@H](O)CC", 3), ("a", "C[C@@H](O)CC", 3), ("a", "CC(=O)[O-].[Na+]", 1))
    assert [judge(table, {"a": true})["rank"][0] for true in ("CCC(C)O", "CC(=O)O")] == [1, 2]


def test_a_tautomer_is_another_molecule_where_a_fingerprint_was_decoded():
    table, truth = results(("a", "Oc1ccccn1", 1)), {"a": "O=c1cccc[nH]1"}
    assert evaluate(table, truth)["top_1"] == 1
    assert evaluate(table.assign(tanimoto=0.3), truth)["top_1"] == 0


def test_calibration_error_and_intervals():
    rows = [(str(i), "C" if i % 2 else "N", 1) for i in range(400)]
    summary = evaluate(results(*rows, confidence=0.8), {str(i): "C" for i in range(400)})
    assert summary["calibration_error"] == pytest.approx(0.3)
    assert summary["top_1_interval"] == pytest.approx([0.451, 0.549], abs=0.006)


def test_a_few_hits_do_not_pass_for_certainty():
    summary = evaluate(results(*((name, "C", 1) for name in "abcde")), dict.fromkeys("abcde", "C"))
    assert summary["top_1_interval"] == pytest.approx([0.478, 1], abs=1e-3)


def test_unrelated_files_are_refused():
    with pytest.raises(InputError, match="no query_id in common"):
        evaluate(results(("a", "C", 1)), {"b": "C"})


def test_the_command(command, tmp_path):
    (tmp_path / "r.csv").write_text("query_id,rank,smiles\n007,2,CCO\n007,1,CCN\n7,1,C\n")
    (tmp_path / "t.csv").write_text("Query ID;SMILES\n007;OCC\n7;C\n")
    arguments = "evaluate", tmp_path / "r.csv", "--truth", tmp_path / "t.csv"
    assert json.loads(command(*arguments, "--json").out)["curve"][:2] == [0.5, 1]
    assert "50.0%" in command(*arguments).out
