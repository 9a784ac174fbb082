import json

import networkx as nx
import pytest
from tu_files import rings_and_stars, tu_parts, write_tu

from chem.results import read_results


@pytest.fixture
def table(tmp_path):
    ends = {"O": "alcohol", "N": "=amine"}
    rows = [f"{'C' * n}{end},{label}\n" for end, label in ends.items() for n in range(2, 8)]
    (tmp_path / "train.csv").write_text("smiles,label\n" + "".join(rows))
    return tmp_path / "train.csv"


def test_molecules(command, table, tmp_path):
    model, queries, output = (tmp_path / name for name in ("model", "queries.smi", "out.csv"))
    assert command("fit", "classes", table, "-o", model).code == 0
    queries.write_text("NCCCCCCCC 007\nC1C bad\nOCCCCCCCC 007\n")
    assert command("predict", model, queries, "-o", output, "--top", 2).code == 0
    results = read_results(output)
    assert results.query_id.tolist() == ["007", "007", "bad", "007#3", "007#3"]
    assert results.label.tolist() == ["=amine", "alcohol", "", "alcohol", "=amine"]
    assert results.confidence.iloc[:2].sum() == pytest.approx(1)
    assert "not a valid structure" in results.status.iloc[2]
    assert "'=amine" in output.read_text()
    assert "fitted on molecules" in command("predict", model, tmp_path).err


def test_tu_queries_are_encoded_as_the_training_set_was(command, table, tmp_path):
    train = write_tu(tmp_path / "train", tu_parts(*rings_and_stars()))
    parts = tu_parts([nx.star_graph(5), nx.cycle_graph(11)], [])
    del parts["graph_labels"]
    queries, model, output = write_tu(tmp_path / "new", parts), tmp_path / "m", tmp_path / "o.csv"
    assert command("fit", "classes", train, "-o", model, "--method", "fngw").code == 0
    assert command("predict", model, queries, "-o", output).code == 0
    assert read_results(output).label.tolist() == ["1", "-1"]
    assert "fitted on a TU set" in command("predict", model, table).err
    assert "no classes" in command("cross-validate", queries).err


def test_cross_validate(command, table):
    with table.open("a") as stream:
        stream.write("OCC,alcohol\nNCC,=amine\n")
    done = command("cross-validate", table, "--repeats", 2, "--json")
    figures = json.loads(done.out)
    assert (figures["graphs"], figures["folds"], figures["repeats"]) == (12, 6, 2)
    assert figures["accuracy"] > 0.8 > figures["majority"]
    assert "2 rows repeat" in done.err
    assert "using 6 folds" in done.err
    assert "srgw or fngw" in command("cross-validate", table, "--method", "x").err
