import io

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem

from chem import FingerprintDecoder, to_graph
from graphpred.errors import InputError

ODD = ["C[Sn](C)(C)CCl", "CCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCN"]


@pytest.fixture(scope="module")
def decoder(qm9):
    return FingerprintDecoder(steps=200_000).fit([*qm9[0], "not a molecule", *ODD])


@pytest.fixture
def files(decoder, tmp_path):
    def write(smiles, formulas):
        rows = ["".join(str(int(bit)) for bit in row) for row in decoder.transform(smiles)]
        table = pd.DataFrame({"id": range(len(rows)), "fingerprint": rows, "formula": formulas})
        table.to_csv(tmp_path / "queries.csv", index=False)
        decoder.save(tmp_path / "model")
        return tmp_path / "model", tmp_path / "queries.csv"

    return write


def test_rows_are_distinct_and_ordered_by_score(decoder, qm9):
    table = decoder.propose(decoder.transform(qm9[1][:20]), top=4)
    for truth, (_, rows) in zip(qm9[1], table.groupby("query_id", sort=False), strict=False):
        assert rows["rank"].tolist() == [1, 2, 3, 4]
        assert rows["smiles"].is_unique and rows["score"].is_monotonic_decreasing
        assert ((rows["status"] == "exact") == (rows["tanimoto"] == 1)).all()
        assert Chem.CanonSmiles(truth) in set(rows["smiles"][rows["status"] == "exact"])


def test_exact_matches_follow_the_ile(decoder):
    query = decoder.transform(["C1CCCCCCC1"])
    rows = decoder.propose(query, top=4)
    assert (rows["status"] == "exact").all() and (rows["exact_matches"] >= 4).all()
    assert rows["confidence"].max() < 0.6 and rows["confidence"].is_monotonic_decreasing
    (ranking,) = decoder.ile_.rank(query, [[to_graph(smiles) for smiles in rows["smiles"]]])
    assert ranking.order.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("smiles", ODD)
def test_a_training_molecule_is_always_found(decoder, smiles):
    assert decoder.predict(decoder.transform([smiles])) == [Chem.CanonSmiles(smiles)]


def test_every_query_gets_a_status(decoder):
    ethanol = decoder.transform(["CCO"])[0]
    queries = [np.zeros(2048), np.ones(2048), np.arange(2048) % 2, ethanol, ethanol, ethanol]
    table = decoder.propose(queries, 1, [None, None, None, "Xy2", "C2H60", None])
    assert table["smiles"].tolist() == [""] * 5 + ["CCO"]
    assert [status.split(":")[0] for status in table["status"]] == [
        *("empty fingerprint", "saturated fingerprint", "saturated fingerprint"),
        *("invalid", "no molecule found", "exact"),
    ]


def test_one_formula_for_each_fingerprint(decoder):
    with pytest.raises(InputError, match="1 fingerprints and 2 formulas"):
        decoder.predict(decoder.transform(["CCO"]), ["C2H6O", "CH4"])


def test_probabilities_are_decoded_but_never_called_exact(decoder):
    best = decoder.propose(decoder.transform(["CC(N)C#N"]) * 0.8 + 0.02, top=1).iloc[0]
    assert (best["smiles"], best["status"], best["tanimoto"]) == ("CC(N)C#N", "approximate", 1)


def test_a_run_repeats_at_any_number_of_jobs(files, command, qm9):
    paths = files(qm9[1][:40], "")
    runs = [command("predict", *paths, "--steps", 700, "--jobs", jobs).out for jobs in (1, 2)]
    assert runs[0] == runs[1]
    best = pd.read_csv(io.StringIO(runs[0])).query("rank == 1")
    assert len(best) == 40 and best["smiles"].notna().all()
    assert set(best["status"]) == {"exact", "approximate"}


def test_formula_from_a_column_or_the_option(files, command):
    paths = files(["CCCCCCCCCCCCO"] * 2, ["C12H26O", "C15H32O"])
    for options, lengths in ([], [12, 15]), (["--formula", "C10H22O"], [10, 10]):
        table = pd.read_csv(io.StringIO(command("predict", *paths, "--top", 1, *options).out))
        assert table["smiles"].tolist() == ["C" * n + "O" for n in lengths]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--formula", "water"], "not a molecular formula"),
        (["--formula", "CH4", "--decoder", "barycenter"], "search decoder"),
    ],
)
def test_a_wrong_formula_option_is_refused(files, command, options, message):
    result = command("predict", *files(["CCO"], ""), *options)
    assert result.code != 0 and message in result.err
