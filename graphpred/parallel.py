"""Work in blocks, on joblib's threads or processes, or on a Dask cluster."""

import os
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from contextlib import AbstractContextManager
from functools import cache, lru_cache
from itertools import chain, islice
from tempfile import TemporaryDirectory
from typing import Any, Literal, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

from graphpred.progress import track

T = TypeVar("T")
R = TypeVar("R")

_START_SECONDS = 2.5
"""What a new process takes to import the libraries."""
_MOST_READ_AHEAD = 256


def slices(length: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover ``range(length)``."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Consecutive lists of at most `size` items."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def one_blas_thread() -> AbstractContextManager[Any]:
    """Keeps BLAS on the calling thread, so that its rounding does not depend on the cores."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401 - it brings a BLAS of its own

    return ThreadpoolController()


def map_blocks(
    function: Callable[..., R],
    blocks: Iterable[Any],
    *shared: Any,
    n_jobs: int | None = 1,
    prefer: Literal["threads", "processes"] = "threads",
    description: str | None = None,
) -> Iterator[R]:
    """Yield ``function(block, *shared)`` for each block, in order.

    Threads suit compiled code and BLAS; RDKit holds the interpreter lock and needs processes,
    which are started only if the work is long enough to repay that.
    In a joblib Dask context, the cluster does the work. Each worker gets `shared` once.
    A `description` labels a progress bar.
    """
    total = len(blocks) if isinstance(blocks, Sized) else None
    return track(_run(function, iter(blocks), shared, n_jobs, prefer), description, total)


def _run(
    function: Callable[..., R],
    blocks: Iterator[Any],
    shared: tuple[Any, ...],
    n_jobs: int | None,
    prefer: str,
) -> Iterator[R]:
    first = list(islice(blocks, 2))
    blocks = chain(first, blocks)
    client = getattr(joblib.parallel.get_active_backend()[0], "client", None)
    if len(first) < 2 or (client is None and joblib.effective_n_jobs(n_jobs) == 1):
        yield from (function(block, *shared) for block in blocks)
    elif client is not None:
        from graphpred.cluster import run_on_cluster

        yield from run_on_cluster(client, function, blocks, shared)
    elif prefer == "threads":
        pool = joblib.Parallel(n_jobs, require="sharedmem", return_as="generator")
        with one_blas_thread():  # its own threads would fight these
            yield from _quietly(pool(joblib.delayed(function)(block, *shared) for block in blocks))
    else:
        workers = joblib.effective_n_jobs(n_jobs)
        if waiting := (yield from _while_short(function, blocks, shared, workers)):
            yield from _in_processes(function, chain(waiting, blocks), shared, workers)


def _while_short(
    function: Callable[..., R], blocks: Iterator[Any], shared: tuple[Any, ...], workers: int
) -> Generator[R, None, deque[Any]]:
    """Work here until processes would finish sooner. Returns the blocks that were read ahead."""
    waiting, is_first = deque(islice(blocks, 1)), True
    while waiting:
        start = time.perf_counter()
        result = function(waiting.popleft(), *shared)
        seconds = time.perf_counter() - start
        yield result
        saved = seconds * (1 - 1 / workers) + 1e-9
        enough = min(int(_START_SECONDS / saved) + 2, _MOST_READ_AHEAD)
        waiting.extend(islice(blocks, max(enough - len(waiting), 0)))
        # The first block also loads compiled code, so its time says little unless it is long.
        if len(waiting) >= enough and (seconds > _START_SECONDS or not is_first):
            break
        is_first = False
    return waiting


def _in_processes(
    function: Callable[..., R], blocks: Iterator[Any], shared: tuple[Any, ...], workers: int
) -> Iterator[R]:
    # joblib takes a worker that grew by compiling for a leak, and replaces it at no loss.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
    with TemporaryDirectory(prefix="graphpred-", ignore_cleanup_errors=True) as folder:
        path = os.path.join(folder, "shared")
        joblib.dump(shared, path)
        pool = joblib.Parallel(workers, return_as="generator", batch_size=1)
        call = joblib.delayed(_call_with_file)
        yield from _quietly(pool(call(function, block, path) for block in blocks))


def _quietly(results: Generator[R, None, None]) -> Iterator[R]:
    """joblib warns of unused results when the consumer fails, which hides the real cause."""
    try:
        for result in results:  # noqa: UP028 - `yield from` would close it outside the filter
            yield result
    finally:
        with warnings.catch_warnings(action="ignore"):
            results.close()


def _call_with_file(function: Callable[..., R], block: Any, path: str) -> R:
    return function(block, *_load_shared(path))


@lru_cache(maxsize=1)
def _load_shared(path: str) -> tuple[Any, ...]:
    """What this run dumped a moment ago. Its arrays are mapped, so the processes share them."""
    return joblib.load(path, mmap_mode="c")
