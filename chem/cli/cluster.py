"""The `--scheduler` option, which runs a command's parallel work on a Dask cluster."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

_Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, whose workers do the work.")
]


def with_scheduler(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(*, scheduler: str | None = None, **options: Any) -> None:
        if scheduler is None:
            return command(**options)
        from graphpred.cluster import connect

        with connect(scheduler):
            return command(**options)

    signature = inspect.signature(command)
    option = inspect.Parameter(
        "scheduler", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_Scheduler
    )
    vars(run)["__signature__"] = signature.replace(
        parameters=[*signature.parameters.values(), option]
    )
    run.__annotations__ = {**command.__annotations__, "scheduler": _Scheduler}
    return run
