from contextlib import suppress

import pandas as pd
import pytest

from chem.results.journal import Journal
from chem.results.run import Run
from graphpred import InputError

RUN = Run.of(top=2)


def blocks(start, stop=6):
    for query in range(start, stop, 2):
        ids = [f"q{query}", f"q{query}", f"q{query + 1}"]
        yield pd.DataFrame({"query_id": ids, "score": [query / 7, None, 1e-300]})


def interrupt(output, run=RUN, stop=4):
    with suppress(KeyboardInterrupt), Journal(output, run) as journal:
        list(journal.record(blocks(0, stop)))
        raise KeyboardInterrupt
    return output.with_name(output.name + ".partial")


def finish(output, run=RUN):
    with Journal(output, run, resume=True) as journal:
        list(journal.record(blocks(journal.queries)))
        return list(journal)


def test_a_journal_cut_off_at_any_byte_resumes_to_the_same_rows(tmp_path):
    whole = finish(tmp_path / "r.csv")
    partial = interrupt(tmp_path / "r.csv")
    data = partial.read_bytes()
    for end in range(data.index(b"\n"), len(data) + 1):
        partial.write_bytes(data[:end])
        assert finish(tmp_path / "r.csv") == whole
    assert len(whole) == 9
    assert not any(tmp_path.iterdir())


def test_another_run_is_not_resumed(tmp_path):
    queries = tmp_path / "q"
    queries.write_text("1")
    partial = interrupt(tmp_path / "r.csv", Run.of(top=2, queries=queries))
    kept = partial.read_bytes()
    with pytest.raises(InputError, match="--top is not"):
        finish(tmp_path / "r.csv", Run.of(queries=queries))
    queries.write_text("2")
    with pytest.raises(InputError, match="the queries file is not"):
        finish(tmp_path / "r.csv", Run.of(top=2, queries=queries))
    assert partial.read_bytes() == kept


def test_a_run_that_fails_at_once_keeps_the_last_journal(tmp_path):
    kept = interrupt(tmp_path / "r.csv").read_bytes()
    assert interrupt(tmp_path / "r.csv", stop=0).read_bytes() == kept


def test_a_run_that_is_still_going_is_not_disturbed(tmp_path):
    with Journal(tmp_path / "r.csv", RUN) as journal:
        list(journal.record(blocks(0, 2)))
        whole = finish(tmp_path / "r.csv")
        list(journal.record(blocks(2)))
        assert list(journal) == whole
