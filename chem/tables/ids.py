"""Ids that are unique, whatever a file gives."""

from collections.abc import Iterable, Iterator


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
