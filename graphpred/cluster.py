"""Blocks of work on a Dask cluster."""

import warnings
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import joblib

from graphpred.errors import InputError

try:
    import cloudpickle
    from distributed import Client
except ImportError as error:
    raise InputError("a cluster needs Dask; install graphpred with its extra 'dask'") from error

R = TypeVar("R")
_TASKS_PER_THREAD = 4
_CONNECT_SECONDS = 10


@contextmanager
def connect(address: str) -> Iterator[None]:
    """A joblib Dask context on the scheduler at this address."""
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from error
    with client, joblib.parallel_config("dask", client=client):
        yield


def run_on_cluster(
    client: Client, function: Callable[..., R], blocks: Iterator[Any], shared: tuple[Any, ...]
) -> Iterator[R]:
    """Yield the blocks' results in order, with a bounded number in flight.

    joblib would scatter large arguments, and what is scattered is lost with its worker. Here the
    shared ones are the result of a task, which the scheduler can run again.
    """

    def submit(*call: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.submit(*call, pure=False)

    work = submit(cloudpickle.loads, cloudpickle.dumps((function, shared)))
    window = _TASKS_PER_THREAD * max(1, sum(client.nthreads().values()))
    running: deque[Any] = deque()
    for block in blocks:
        running.append(submit(_run_block, work, cloudpickle.dumps(block)))
        if len(running) > window:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def _run_block(work: tuple[Callable[..., R], tuple[Any, ...]], block: bytes) -> R:
    function, shared = work
    return function(cloudpickle.loads(block), *shared)
