import os
from itertools import count, islice
from types import SimpleNamespace

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from graphpred import parallel
from graphpred.parallel import map_blocks


@pytest.fixture
def run(monkeypatch):
    """Maps over blocks that each claim to take so many seconds; gives where each one ran."""
    clock = [0.0]
    monkeypatch.setattr(parallel, "_START_SECONDS", 2.5)
    monkeypatch.setattr(parallel, "time", SimpleNamespace(perf_counter=lambda: clock[0]))

    def work(seconds):
        clock[0] += seconds
        return seconds, os.getpid()

    return lambda blocks: map_blocks(work, blocks, n_jobs=2, prefer="processes")


@pytest.mark.parametrize(
    ("blocks", "done_here"),
    [([0.1] * 20, 20), ([2.0] + [0.01] * 30, 31), ([1.0] * 12, 2), ([9.0] * 4, 1), ([9.0] * 2, 2)],
)
def test_processes_start_only_where_they_repay_it(run, blocks, done_here):
    found, pids = zip(*run(blocks), strict=True)
    assert list(found) == blocks
    assert pids.count(os.getpid()) == done_here


def test_an_endless_stream_is_read_only_a_little_ahead(run):
    read = count()
    assert len(list(islice(run(0.0 for _ in read), 2))) == 2
    assert next(read) < 1000


def test_blas_has_one_thread_beside_ours_and_gets_the_others_back():
    def blas_threads(_=None):
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with parallel.one_blas_thread(), threadpool_limits(2):
        assert list(map_blocks(blas_threads, range(3), n_jobs=2)) == [{1}] * 3
        assert blas_threads() == {2}
