"""Work in blocks, on joblib's threads, processes or whichever back end the user chose."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, Literal, TypeVar

import joblib

from graphpred.progress import track

T = TypeVar("T")
R = TypeVar("R")


def slices(length: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover ``range(length)``."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Consecutive lists of at most `size` items."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def map_blocks(
    function: Callable[..., R],
    blocks: Iterable[Any],
    *shared: Any,
    n_jobs: int | None = 1,
    prefer: Literal["threads", "processes"] = "threads",
    description: str | None = None,
) -> Iterator[R]:
    """Yield ``function(block, *shared)`` for each block, in order.

    Threads suit compiled code and BLAS; RDKit holds the interpreter lock and needs processes.
    A `description` labels a progress bar.
    """
    total = len(blocks) if isinstance(blocks, list) else None
    results: Iterable[R]
    if total == 1 or joblib.effective_n_jobs(n_jobs) == 1:
        results = (function(block, *shared) for block in blocks)
    else:
        pool = joblib.Parallel(n_jobs=n_jobs, prefer=prefer, return_as="generator")
        results = pool(joblib.delayed(function)(block, *shared) for block in blocks)
    return track(results, description, total)
