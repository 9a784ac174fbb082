"""A molecular formula as a constraint on the search."""

from collections import Counter
from dataclasses import dataclass

from rdkit import Chem

from chem.molecules.formulas import ATOMIC_NUMBERS, parse_formula
from graphpred.errors import InputError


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
        symbols, charge = parse_formula(text)
        if "D" in symbols or symbols.total() == symbols["H"]:
            raise InputError(f"the formula {text!r} needs a heavy atom, and H in place of any D")
        counts = Counter({ATOMIC_NUMBERS[symbol]: count for symbol, count in symbols.items()})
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
