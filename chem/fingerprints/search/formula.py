"""A molecular formula as a constraint on the search."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

from rdkit import Chem

from graphpred.errors import InputError

_NUMBERS = {Chem.GetPeriodicTable().GetElementSymbol(number): number for number in range(1, 119)}
_FORMULA = re.compile(r"((?:[A-Z][a-z]?\d{0,4})+)(?:([+-])(\d?))?", re.ASCII)


@dataclass(frozen=True)
class Formula:
    """Atomic numbers of the heavy elements with their counts, the hydrogens and the charge."""

    heavy: tuple[tuple[int, int], ...]
    hydrogens: int
    charge: int = 0

    @classmethod
    def parse(cls, text: str) -> "Formula":
        """Read a formula such as `C8H10N4O2` or ``C5H14NO+``.

        >>> Formula.parse("CH3CO2-")
        Formula(heavy=((6, 2), (8, 2)), hydrogens=3, charge=-1)
        """
        match = _FORMULA.fullmatch(re.sub(r"[\s\[\]]", "", unicodedata.normalize("NFKC", text)))
        counts: Counter[int] = Counter()
        for symbol, count in re.findall(r"([A-Z][a-z]?)(\d*)", match[1] if match else ""):
            counts[_NUMBERS.get(symbol, 0)] += int(count or 1)
        if not match or 0 in counts or counts.total() == counts[1]:
            raise InputError(f"{text!r} is not a molecular formula such as C8H10N4O2")
        charge = int(match[2] + (match[3] or "1")) if match[2] else 0
        return cls._from_counts(counts, charge)

    @classmethod
    def of(cls, mol: Chem.Mol) -> "Formula":
        """The formula of a molecule."""
        counts: Counter[int] = Counter()
        for atom in map(mol.GetAtomWithIdx, range(mol.GetNumAtoms())):
            counts[atom.GetAtomicNum()] += 1
            counts[1] += atom.GetTotalNumHs()
        return cls._from_counts(counts, Chem.GetFormalCharge(mol))

    @property
    def size(self) -> int:
        """The number of heavy atoms."""
        return sum(count for _, count in self.heavy)

    def distance(self, other: "Formula") -> int:
        """The number of atoms and charges by which two formulas differ."""
        difference = Counter(dict(self.heavy))
        difference.subtract(dict(other.heavy))
        heavy = sum(map(abs, difference.values()))
        return heavy + abs(self.hydrogens - other.hydrogens) + abs(self.charge - other.charge)

    @classmethod
    def _from_counts(cls, counts: Counter[int], charge: int) -> "Formula":
        heavy = tuple(sorted(item for item in counts.items() if item[0] != 1 and item[1]))
        return cls(heavy, counts[1], charge)
