"""The same results from a real Dask cluster on loopback as from one machine."""

import os
import signal
import time
import uuid

import joblib
import numpy as np
import pandas as pd
import pytest
import synthetic_spectra as spectra
from oracles import random_graph

from chem import FingerprintDecoder, MetaboliteIdentifier
from chem.spectra.structures.database import Database
from graphpred import FNGWClassifier, SketchedILE, cross_validate
from graphpred.parallel import map_blocks

distributed = pytest.importorskip("distributed")

MOLECULES = [
    head + "C" * n + tail for head in ("C", "O", "N#C") for n in range(8) for tail in "CON"
]


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 100}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def tasks_run(client):
    return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)


@pytest.fixture
def on_cluster(client):
    """Calls a function in a joblib Dask context, and checks that the cluster got work."""

    def run(function, *arguments):
        before = tasks_run(client)
        with joblib.parallel_config("dask", client=client):
            result = function(*arguments)
        assert tasks_run(client) > before
        return result

    return run


@pytest.mark.parametrize("where", ["processes", "cluster"])
def test_each_worker_gets_what_is_shared_once(on_cluster, where):
    def stamp(block, shared):
        time.sleep(0.02)
        return block, os.getpid(), shared.setdefault("copy", uuid.uuid4().hex + str(os.getpid()))

    def run():
        return list(map_blocks(stamp, range(30), {}, n_jobs=2, prefer="processes"))

    found = on_cluster(run) if where == "cluster" else run()
    assert [block for block, *_ in found] == list(range(30))
    # One block is timed here before processes start.
    copies = {(pid, copy) for _, pid, copy in found[1:]}
    assert len(copies) == len(dict(copies))
    assert os.getpid() not in dict(copies)


def test_the_sketched_fit(on_cluster, monkeypatch):
    monkeypatch.setattr("graphpred.regression.ridge._BLOCK_CELLS", 1)
    rng = np.random.default_rng(0)
    X, graphs = rng.random((300, 5)), [random_graph(rng, 3)] * 300
    here = SketchedILE(sketch_size=20).fit(X, graphs)
    there = on_cluster(SketchedILE(sketch_size=20).fit, X, graphs)
    np.testing.assert_allclose(there.weights(X[:3]), here.weights(X[:3]), atol=1e-12)


def test_indexing_a_database(on_cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("chem.spectra.structures.index._BLOCK", 20)
    (tmp_path / "m.smi").write_text("\n".join(MOLECULES))

    def index(cache):
        monkeypatch.setenv("GRAPHPRED_CACHE", str(cache))
        assert len(Database(tmp_path / "m.smi")) > 40
        return [path.read_bytes() for path in cache.rglob("*") if path.is_file()]

    assert on_cluster(index, tmp_path / "there") == index(tmp_path / "here")


def test_cross_validation(on_cluster):
    rng = np.random.default_rng(0)
    graphs = [random_graph(rng, 6, density=0.3 + 0.2 * (i % 2)) for i in range(24)]

    def validate():
        classifier = FNGWClassifier(0, 0.5, nodes="raw", structure="adjacency")
        return cross_validate(classifier, graphs, [0, 1] * 12, folds=3, repeats=2).summary()

    assert on_cluster(validate) == validate()


def test_the_scheduler_option(client, command, tmp_path, monkeypatch):
    monkeypatch.setattr("graphpred.transport.matching._BLOCK_WORK", 1e6)
    (tmp_path / "m.smi").write_text("\n".join(MOLECULES))
    here, before = command("distances", tmp_path / "m.smi"), tasks_run(client)
    there = command("distances", tmp_path / "m.smi", "--scheduler", client.scheduler.address)
    assert (there.code, there.out) == (0, here.out)
    assert tasks_run(client) > before


def with_a_worker_killed(client, blocks):
    def interrupted():
        for position, block in enumerate(blocks):
            if position == 1:
                os.kill(min(client.run(os.getpid).values()), signal.SIGKILL)
            yield block

    client.wait_for_workers(2)
    return pd.concat(interrupted(), ignore_index=True)


def test_decoding_outlives_a_killed_worker(client, on_cluster, monkeypatch):
    monkeypatch.setattr("chem.fingerprints.decoder._QUERIES_PER_BLOCK", 1)
    decoder = FingerprintDecoder(decoder="barycenter").fit(MOLECULES[::2])
    queries = decoder.transform(MOLECULES[1::2])
    there = on_cluster(with_a_worker_killed, client, decoder.stream(queries))
    pd.testing.assert_frame_equal(there, decoder.propose(queries), check_frame_type=False)


def test_spectra_are_fitted_and_identified_despite_a_killed_worker(client, on_cluster, tmp_path):
    library, queries, database = (tmp_path / name for name in ("l.mgf", "q.mgf", "d.smi"))
    library.write_text(spectra.library_text(spectra.MOLECULES[:120]))
    queries.write_text(spectra.queries_text(spectra.MOLECULES[100:]))
    database.write_text("\n".join(spectra.MOLECULES))
    here = MetaboliteIdentifier().fit(library).predict(queries, database=database)
    blocks = on_cluster(MetaboliteIdentifier().fit, library).predict_blocks(queries, None, database)
    there = on_cluster(with_a_worker_killed, client, blocks)
    assert here.query_id.nunique() == 62
    pd.testing.assert_frame_equal(there, here, check_frame_type=False, check_exact=True)
