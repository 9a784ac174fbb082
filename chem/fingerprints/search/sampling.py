"""A random sample of a stream that something else is reading."""

import random
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

T = TypeVar("T")


class Reservoir(Generic[T]):
    """Keeps `size` of the items that pass through `watch`, each as likely as any other.

    >>> reservoir = Reservoir(2)
    >>> list(reservoir.watch("abc")), len(reservoir.among([0, 1, 2]))
    (['a', 'b', 'c'], 2)
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._kept: list[tuple[int, T]] = []

    def watch(self, items: Iterable[T]) -> Iterator[T]:
        rng = random.Random(0)
        for position, item in enumerate(items):
            if position < self._size:
                self._kept.append((position, item))
            elif (place := rng.randrange(position + 1)) < self._size:
                self._kept[place] = position, item
            yield item

    def among(self, positions: Iterable[int]) -> list[T]:
        """The kept items that stood at these positions."""
        kept = dict(self._kept)
        return [kept[position] for position in positions if position in kept]
