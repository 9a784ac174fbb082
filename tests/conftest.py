from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the benchmark data is absent")
    return folder


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRAPHPRED_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def eager_processes(monkeypatch):
    """The tests' jobs are too short to repay a process, and would never run in one."""
    monkeypatch.setattr("graphpred.parallel._START_SECONDS", 0)


@pytest.fixture
def command(capsys):
    """Run `graphpred ARGUMENTS` in this process; gives .code, .out and .err."""
    from chem.cli.app import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        code = stop.value.code or 0
        if isinstance(code, str):
            code, err = 1, err + code
        return SimpleNamespace(code=code, out=out, err=err)

    return run
