"""The benchmark's cases. Each prepares, for a size, our call and its reference's."""

from collections.abc import Callable
from typing import NamedTuple

CASES = []


class Case(NamedTuple):
    name: str
    unit: str
    sizes: tuple
    reference: str
    prepare: Callable
    reference_scale: Callable
    """Where a slow reference runs on a sample: how many times larger the whole job is."""

    @property
    def is_command(self):
        return self.name.startswith("graphpred")


def case(name, unit, sizes, reference="", reference_scale=lambda size: 1):
    def register(prepare):
        CASES.append(Case(name, unit, tuple(sizes), reference, prepare, reference_scale))
        return prepare

    return register
