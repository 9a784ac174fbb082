import io

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator

from chem import (
    FingerprintDecoder,
    evaluate,
    molecule_edit_distance,
    read_molecules,
    to_graph,
    to_mol,
)
from chem.demo import qm9_path
from graphpred import InputError, fngw


@pytest.fixture(scope="module")
def small():
    """QM9's molecules of up to 7 heavy atoms: 40 to hold out, and the rest."""
    texts = [record.text for record in read_molecules(qm9_path())]
    chosen = [text for text in texts if sum(map(str.isalpha, text.replace("H", ""))) <= 7]
    np.random.default_rng(0).shuffle(chosen)
    return chosen[:40], chosen[40:]


@pytest.fixture(scope="module")
def decoder(small):
    return FingerprintDecoder(decoder="barycenter").fit(small[1])


def test_barycenters_beat_the_nearest_neighbour_by_far(small, decoder):
    fingerprints = decoder.transform(small[0])
    summary = evaluate(
        decoder.propose(fingerprints), dict(zip(map(str, range(1, 41)), small[0], strict=True))
    )
    nearest = decoder.ile_.training_.gram(decoder.ile_.training_.encode(fingerprints)).argmax(
        axis=1
    )
    plain = [
        molecule_edit_distance(to_mol(decoder.ile_.graphs_[row]), true).distance
        for row, true in zip(nearest, small[0], strict=True)
    ]
    assert summary["edit_distance"] < np.mean(plain) / 2


def test_only_a_matching_fingerprint_is_called_exact(small, decoder):
    fingerprints = decoder.transform(small[0])
    table = decoder.propose(fingerprints)
    same = (decoder.transform(table.smiles) == fingerprints[table.query_id.astype(int) - 1]).all(1)
    assert 0 < same.mean() < 1
    assert ((table.status == "exact") == same).all()


def test_every_form_of_a_fingerprint_gives_the_same_molecule(small, decoder):
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=2048)
    vectors = [generator.GetFingerprint(Chem.MolFromSmiles(text)) for text in small[0][:3]]
    expected = decoder.predict(vectors)
    assert decoder.predict([vector.ToBitString() for vector in vectors]) == expected
    assert decoder.predict(np.array(vectors, bool)) == expected
    with pytest.raises(InputError, match="1,024 bits"):
        decoder.predict(np.ones((1, 1024)))


def test_given_fingerprints_must_be_those_of_the_molecules(decoder):
    molecules = ["CCO", "CCN"]
    assert FingerprintDecoder().fit(decoder.transform(molecules), molecules).score(molecules) == 1
    with pytest.raises(InputError, match="row 1 of X"):
        FingerprintDecoder().fit(decoder.transform(molecules[::-1]), molecules)


@pytest.mark.parametrize(
    ("options", "name"), [([], "q.fps"), (["--type", "maccs"], "q.fps"), (["--counts"], "q.csv")]
)
def test_the_commands_end_to_end(command, tmp_path, options, name):
    molecules, model, queries = tmp_path / "m.smi", tmp_path / "model", tmp_path / name
    molecules.write_text("CCO ethanol\nC(C broken\nc1ccccc1O phenol\nCC(=O)N =1+1\n")
    assert "line 2" in command("fit", "fingerprints", molecules, "-o", model, *options).err
    assert command("fingerprint", molecules, "-o", queries, *options).code == 0
    done = command("predict", model, queries, "--decoder", "barycenter", "--top", 1)
    table = pd.read_csv(io.StringIO(done.out))
    assert table.query_id.tolist() == ["ethanol", "phenol", "'=1+1"]
    assert table.smiles.tolist() == ["CCO", "Oc1ccccc1", "CC(N)=O"]


def test_another_kind_of_fingerprint_is_refused(command, tmp_path, decoder):
    (tmp_path / "m.smi").write_text("CCO\n")
    decoder.save(tmp_path / "model")
    for options, cause in ((["--radius", 3], "radius=3"), (["--bits", 1024], "1024 bits")):
        command("fingerprint", tmp_path / "m.smi", "-o", tmp_path / "q.fps", *options)
        done = command("predict", tmp_path / "model", tmp_path / "q.fps")
        assert (done.code, done.out) == (1, "")
        assert cause in done.err


def test_distances(command, tmp_path):
    (tmp_path / "m.csv").write_text('name,smiles\n"a,1",CCO\nb,C1CC\n=c,c1ccccc1\n')
    done = command("distances", tmp_path / "m.csv")
    matrix = pd.read_csv(io.StringIO(done.out), index_col=0)
    assert matrix.index.tolist() == matrix.columns.tolist() == ["a,1", "'=c"]
    cost = fngw(to_graph("CCO"), to_graph("c1ccccc1")).cost
    np.testing.assert_allclose(matrix, [[0, cost], [cost, 0]], rtol=1e-7)
    assert "line 3" in done.err
