"""Atom types: what RDKit's Morgan identifier of radius 0 knows about an atom."""

from functools import reduce
from itertools import product
from typing import NamedTuple

from rdkit import Chem

from chem.fingerprints.search.morgan import combine
from chem.molecules.graphs import make_atom

# (element, charge): valences, the likeliest first. These are tried whatever training holds.
_COMMON_VALENCES = {
    ("B", 0): (3,),
    ("B", -1): (4,),
    ("C", 0): (4,),
    ("C", -1): (3,),
    ("N", 0): (3,),
    ("N", 1): (4,),
    ("N", -1): (2,),
    ("O", 0): (2,),
    ("O", 1): (3,),
    ("O", -1): (1,),
    ("F", 0): (1,),
    ("Si", 0): (4,),
    ("P", 0): (3, 5),
    ("P", 1): (4,),
    ("S", 0): (2, 6, 4),
    ("S", 1): (3,),
    ("S", -1): (1,),
    ("Cl", 0): (1,),
    ("Se", 0): (2,),
    ("Br", 0): (1,),
    ("I", 0): (1,),
    **dict.fromkeys([("F", -1), ("Cl", -1), ("Br", -1), ("I", -1)], (0,)),
    **dict.fromkeys([("Li", 1), ("Na", 1), ("K", 1), ("Mg", 2), ("Ca", 2), ("Zn", 2)], (0,)),
}


class AtomType(NamedTuple):
    """An element with its number of heavy neighbours and of hydrogens, and so on."""

    element: int
    degree: int
    hydrogens: int
    charge: int
    isotope: int
    in_ring: int

    @classmethod
    def of(cls, atom: Chem.Atom) -> "AtomType":
        """The type of an atom of a molecule whose hydrogens are implicit."""
        return cls(
            atom.GetAtomicNum(),
            atom.GetDegree(),
            atom.GetTotalNumHs(),
            atom.GetFormalCharge(),
            atom.GetIsotope(),
            int(atom.IsInRing()),
        )

    def to_atom(self) -> Chem.Atom:
        """An RDKit atom of this type, yet without bonds."""
        return make_atom(self.element, self.charge, self.hydrogens, self.isotope)

    def identifier(self) -> int:
        """The Morgan identifier of radius 0."""
        weight = Chem.GetPeriodicTable().GetAtomicWeight(self.element)
        mass_shift = int(self.to_atom().GetMass() - weight)
        parts = [self.element, self.degree + self.hydrogens, self.hydrogens, self.charge]
        return reduce(combine, [*parts, mass_shift] + [1] * self.in_ring, 0)


def common_types() -> dict[AtomType, int]:
    """The types of organic chemistry, each with the valence that it has left for multiple bonds."""
    types: dict[AtomType, int] = {}
    for (symbol, charge), valences in _COMMON_VALENCES.items():
        element = Chem.GetPeriodicTable().GetAtomicNumber(symbol)
        for valence, degree, hydrogens, in_ring in product(valences, range(5), range(5), (0, 1)):
            spare = valence - degree - hydrogens
            plausible = hydrogens == 0 or valence == valences[0]
            if plausible and 0 <= spare <= min(2, 2 * degree) and (degree > 1 or not in_ring):
                types.setdefault(AtomType(element, degree, hydrogens, charge, 0, in_ring), spare)
    return types
