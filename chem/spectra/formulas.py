"""Molecular formulas as vectors of element counts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem

from chem.molecules.formulas import parse_formula

ELEMENTS = ("H", "C", "N", "O", "P", "S", "F", "Cl", "Br", "I", "Si", "Na", "K")
#: The last slot counts every other atom, isotope labels included.
OTHER = len(ELEMENTS)
SLOTS = OTHER + 1
ELECTRON = 0.000548579909

_TABLE = Chem.GetPeriodicTable()
MASSES = np.array([_TABLE.GetMostCommonIsotopeMass(symbol) for symbol in ELEMENTS])
#: Each atom's share of the ring and double-bond equivalents, less one.
UNSATURATION = np.array([-1, 2, 1, 0, 1, 0, -1, -1, -1, -1, 2, -1, -1, 0]) / 2


@dataclass(frozen=True)
class Formula:
    """Element counts in the order of ``ELEMENTS``, then the count and mass of all other atoms."""

    counts: tuple[int, ...] = (0,) * SLOTS
    other_mass: float = 0.0

    @classmethod
    def parse(cls, text: str) -> "Formula":
        """Read a formula such as ``C6H12O6`` or ``[C5H14NO]+``; its charge is ignored."""
        counts, other_mass = [0] * SLOTS, 0.0
        for symbol, count in parse_formula(text)[0].items():
            if symbol in ELEMENTS:
                counts[ELEMENTS.index(symbol)] += count
                continue
            if symbol == "D":
                other_mass += count * _TABLE.GetMassForIsotope(1, 2)
            else:
                other_mass += count * _TABLE.GetMostCommonIsotopeMass(symbol)
            counts[OTHER] += count
        return cls(tuple(counts), round(other_mass, 6))

    @cached_property
    def vector(self) -> NDArray[np.int64]:
        return np.array(self.counts, dtype=np.int64)

    @cached_property
    def slot_masses(self) -> NDArray[np.float64]:
        """The mass of one atom of each slot; the other atoms take their mean."""
        return np.append(MASSES, self.other_mass / (self.counts[OTHER] or 1))

    @cached_property
    def mass(self) -> float:
        """The monoisotopic mass, with no correction for charge."""
        return float(self.vector[:OTHER] @ MASSES) + self.other_mass

    def __add__(self, other: "Formula") -> "Formula":
        counts = tuple(a + b for a, b in zip(self.counts, other.counts, strict=True))
        return Formula(counts, round(self.other_mass + other.other_mass, 6))

    def __mul__(self, times: int) -> "Formula":
        return Formula(tuple(times * count for count in self.counts), times * self.other_mass)

    def __str__(self) -> str:
        """Hill notation, with X for the other atoms."""
        terms = dict(zip((*ELEMENTS, "X"), self.counts, strict=True))
        first = ("C", "H") if terms["C"] else ()
        order = (*first, *sorted(set(terms) - set(first)))
        return "".join(f"{s}{terms[s] if terms[s] != 1 else ''}" for s in order if terms[s])
