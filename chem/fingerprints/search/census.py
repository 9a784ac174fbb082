"""Counts of the environments, rings and sizes of training molecules: all that the search learns."""

from collections import Counter
from collections.abc import Iterable
from typing import Self

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator

from chem.fingerprints.kinds import FingerprintType
from chem.fingerprints.search.atom_types import AtomType
from chem.fingerprints.search.morgan import MAX_RADIUS
from chem.fingerprints.search.stars import STAR_WIDTH, read_stars
from graphpred.errors import InputError
from graphpred.model_file import Saveable


class EnvironmentCensus(Saveable):
    """What training molecules are made of.

    Attributes
    ----------
    atom_types_ : ndarray
        A row for each `AtomType` seen.
    stars_ : ndarray
        A row for each star seen; its types are rows of `atom_types_`.
    identifiers_, counts_ : ndarray
        The unfolded Morgan identifiers seen, ascending, and how often each occurs.
    bit_counts_ : ndarray
        The number of molecules that set each bit.
    rings_ : ndarray
        Rows of ring size, whether aromatic, and count.
    size_counts_ : ndarray
        The number of molecules by their number of heavy atoms.
    """

    def fit(self, mols: Iterable[Chem.Mol], kind: FingerprintType) -> Self:
        """Count in one pass, for a fingerprint of this `kind`."""
        radius = environment_radius(kind)
        near, whole = (rdFingerprintGenerator.GetMorganGenerator(r) for r in (1, radius))
        numbers: dict[AtomType, int] = {}
        stars: set[tuple[int, ...]] = set()
        known: set[int] = set()
        rings: Counter[tuple[int, int]] = Counter()
        identifiers: list[int] = []
        counts: list[int] = []
        bits: list[int] = []
        sizes = []
        for mol in mols:
            # Reading atoms from Python is slow, so it is done only where something is new.
            near_identifiers = near.GetSparseCountFingerprint(mol).GetNonzeroElements()
            if not known.issuperset(near_identifiers) and (found := read_stars(mol, numbers)):
                stars.update(found)
                known.update(near_identifiers)
            environments = whole.GetSparseCountFingerprint(mol).GetNonzeroElements()
            identifiers.extend(environments)
            counts.extend(environments.values())
            if can_assemble(kind):
                bits.extend({identifier % kind.n_bits for identifier in environments})
            else:
                bits.extend(kind.features(mol)[0])
            sizes.append(mol.GetNumAtoms())
            rings.update(read_rings(mol))
        if not sizes:
            raise InputError("there are no molecules to learn from")

        self.atom_types_ = np.array(list(numbers), np.int32).reshape(-1, len(AtomType._fields))
        self.stars_ = np.array(sorted(stars), np.int32).reshape(-1, STAR_WIDTH)
        unfolded = np.array(identifiers, np.uint32)
        self.identifiers_, inverse = np.unique(unfolded, return_inverse=True)
        self.counts_ = np.bincount(inverse, counts).astype(np.int32)
        self.bit_counts_ = np.bincount(np.array(bits, np.int64), minlength=kind.n_bits)
        self.rings_ = np.array([(*ring, n) for ring, n in rings.items()], np.int32).reshape(-1, 3)
        self.size_counts_ = np.bincount(sizes)
        return self

    def count(self, identifiers: np.ndarray) -> np.ndarray:
        """How often each of these environments occurs."""
        rows = np.searchsorted(self.identifiers_, identifiers.astype(np.uint32))
        rows = np.minimum(rows, len(self.identifiers_) - 1)
        return np.where(self.identifiers_[rows] == identifiers, self.counts_[rows], 0)


def can_assemble(kind: FingerprintType) -> bool:
    """Whether compiled code can compute this fingerprint as a molecule grows."""
    return kind.family == "morgan" and 1 <= kind.radius <= MAX_RADIUS


def environment_radius(kind: FingerprintType) -> int:
    """The radius up to which environments are counted for this fingerprint."""
    return kind.radius if can_assemble(kind) else 2


def read_rings(mol: Chem.Mol) -> list[tuple[int, int]]:
    """The size of each smallest ring, and whether it is aromatic."""
    bond = mol.GetBondWithIdx
    return [
        (len(ring), int(all(bond(index).GetIsAromatic() for index in ring)))
        for ring in mol.GetRingInfo().BondRings()
    ]
