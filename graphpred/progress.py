"""Progress bars on standard error. The library shows none outside `show_progress`."""

from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")
_display: ContextVar["Progress | None"] = ContextVar("display", default=None)


@contextmanager
def show_progress() -> Iterator[None]:
    """Show a bar for each long step that runs in this block, if standard error is a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    display = Progress(
        console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    )
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
        if display.live.is_started:
            display.stop()


def track(items: Iterable[T], description: str | None, total: int | None = None) -> Iterator[T]:
    """Yield `items`, and advance a bar as they are consumed. Without a description, no bar."""
    display = _display.get()
    if display is None or display.disable or description is None:
        yield from items
        return
    if total is None and isinstance(items, Sized):
        total = len(items)
    task = display.add_task(description, total=total)
    display.start()
    try:
        for item in items:
            yield item
            display.advance(task)
    finally:
        display.remove_task(task)
        if not display.tasks:  # leave the terminal to what is printed between steps
            display.stop()
