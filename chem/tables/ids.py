"""Ids that are unique, whatever a file gives."""

from collections.abc import Callable, Iterable, Iterator
from itertools import tee
from operator import attrgetter
from typing import TypeVar

T = TypeVar("T")


def unique_ids(ids: Iterable[str | None]) -> Iterator[str]:
    """The ids as they are; a missing one becomes its position, and a repeated one gains it.

    >>> list(unique_ids(["a", None, "a"]))
    ['a', '2', 'a#3']
    """
    seen: set[str] = set()
    for position, given in enumerate(ids, 1):
        name = given or str(position)
        while name in seen:
            name += f"#{position}"
        seen.add(name)
        yield name


def with_unique_ids(
    items: Iterable[T], id_of: Callable[[T], str | None] = attrgetter("id")
) -> Iterator[tuple[str, T]]:
    """Each item, after the id that `unique_ids` gives it."""
    ours, theirs = tee(items)
    return zip(unique_ids(map(id_of, theirs)), ours, strict=True)
