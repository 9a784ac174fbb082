import hashlib
import json
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pytest
from synthetic_spectra import MOLECULES

import chem
from chem.cli import fingerprints as task


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """A model, and 70 queries whose ids collide. One is damaged; most are empty, to be quick."""
    folder = tmp_path_factory.mktemp("inputs")
    model = chem.FingerprintDecoder(decoder="barycenter").fit(MOLECULES[:6])
    model.save(folder / "model")
    (folder / "m.smi").write_text("\n".join(MOLECULES[:6]))
    rows = np.zeros((69, 2048), int)
    rows[::12] = model.transform(MOLECULES[6:12])
    lines = [f"{''.join(map(str, row))} q{i % 50}\n" for i, row in enumerate(rows)]
    (folder / "q").write_text("".join(lines) + "xyz q1\n")
    return [folder / "model", folder / "q", "--jobs", "1"]


@pytest.fixture
def stop_after(monkeypatch):
    @contextmanager
    def stop(count):
        def interrupted(request, predict=task.predict):
            yield from (block for _, block in zip(range(count), predict(request), strict=False))
            raise KeyboardInterrupt

        with monkeypatch.context() as patch:
            patch.setattr(task, "predict", interrupted)
            yield

    return stop


def test_a_run_is_recorded_beside_its_results(command, inputs, tmp_path):
    outputs = ("-o", tmp_path / "r.csv", "--features", tmp_path / "f.tsv")
    assert command("predict", *inputs, *outputs, "--top", 2).code == 0
    record = json.loads((tmp_path / "r.csv.run.json").read_text())
    assert record["files"]["model"]["sha256"] == hashlib.sha256(inputs[0].read_bytes()).hexdigest()
    assert record["settings"] == {"top": 2}
    assert "graphpred" in record["versions"]
    ids = chem.read_results(tmp_path / "r.csv")["query_id"].unique().tolist()
    assert chem.read_results(tmp_path / "f.tsv")["query_id"].tolist() == ids
    assert len(ids) == 70


@pytest.mark.parametrize(("name", "stops"), [("r.csv", [1, 1]), ("r.sdf.gz", [3])])
def test_a_resumed_run_gives_the_same_file(command, inputs, tmp_path, stop_after, name, stops):
    whole, output = tmp_path / f"whole-{name}", tmp_path / name
    command("predict", *inputs, "-o", whole)
    output.write_text("earlier results")
    for count in stops:
        with stop_after(count):
            done = command("predict", *inputs, "-o", output, "--resume")
        assert (done.code, output.read_text()) == (130, "earlier results")
        assert "add --resume" in done.err
    assert "--top is not" in command("predict", *inputs, "-o", output, "--resume", "--top", 1).err
    assert "Resuming after" in command("predict", *inputs, "-o", output, "--resume").err
    assert output.read_bytes() == whole.read_bytes()
    assert not list(tmp_path.glob("*.part*"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_leaves_a_run_that_can_be_resumed(command, inputs, tmp_path, number):
    program = (
        "import time, chem.cli.fingerprints as task; from chem.cli.app import main\n"
        "def stalled(request, predict=task.predict): yield next(predict(request)); time.sleep(99)\n"
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "task.predict = stalled; main()"
    )
    arguments = ["predict", *inputs, "-o", tmp_path / "r.csv"]
    process = subprocess.Popen([sys.executable, "-c", program, *arguments], stderr=subprocess.PIPE)
    while process.poll() is None and not (tmp_path / "r.csv.partial").exists():
        time.sleep(0.05)
    process.send_signal(number)
    assert b"Traceback" not in process.communicate()[1]
    assert process.returncode in (130, -signal.SIGKILL)
    assert "Resuming after" in command(*arguments, "--resume").err
    assert (tmp_path / "r.csv").read_text() == command("predict", *inputs).out


@contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_full_disk_damages_neither_results_nor_a_model(command, inputs, tmp_path):
    output, model = tmp_path / "r.csv", tmp_path / "model"
    command("predict", *inputs, "-o", output)
    whole = output.read_bytes()
    model.write_text("earlier model")
    with room_for(3 * len(whole)):
        predicted = command("predict", *inputs, "-o", output)
    with room_for(1000):
        fitted = command("fit", "fingerprints", inputs[0].with_name("m.smi"), "-o", model)
    assert (predicted.code, output.read_bytes()) == (1, whole)
    assert (fitted.code, model.read_text()) == (1, "earlier model")
    assert f"error: {model}: " in fitted.err
    assert "Resuming after" in command("predict", *inputs, "-o", output, "--resume").err
    assert output.read_bytes() == whole
    assert sorted(os.listdir(tmp_path)) == ["model", "r.csv", "r.csv.run.json"]


def test_outputs_that_cannot_work_are_refused_before_the_work(command, inputs, tmp_path):
    for options, cause in [
        (["-o", inputs[1]], "would be overwritten"),
        (["-o", tmp_path / "a", "--report", tmp_path / "a"], "would be overwritten"),
        (["-o", tmp_path / "r.mztab"], "identifications of spectra"),
        (["-o", tmp_path / "r.parquet"], "use .csv"),
        (["--resume"], "needs the file"),
    ]:
        assert cause in command("predict", *inputs, *options).err
    assert not any(tmp_path.iterdir())
