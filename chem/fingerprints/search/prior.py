"""How probable a molecule is before its fingerprint is seen.

The log prior is the Bethe approximation on the molecule's graph, from counts per training
molecule n(·), with terms for what that leaves out::

    Σ_atoms log n(type) + Σ_bonds log n(bond) / (n(type) n(type'))
        + Σ_atoms log n(star) / (n(type) Π_bonds n(bond) / n(type))
        + Σ_rings log P(size | aromatic or not) + log P(size)
        + Σ_unseen wider environments UNFAMILIAR

Each term is known as soon as its part of the molecule is built. Counts are smoothed, so that no
molecule is impossible.
"""

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator
from scipy.ndimage import gaussian_filter1d
from scipy.special import gammaln

from chem.fingerprints.search.atom_types import AtomType, common_types
from chem.fingerprints.search.census import EnvironmentCensus, read_rings
from chem.fingerprints.search.morgan import MAX_DEGREE
from chem.fingerprints.search.stars import TYPE, identify_stars, read_stars

MAX_ATOMS = 120
#: The term of an environment of radius 2 or more that no training molecule has.
UNFAMILIAR = -2.0
_UNSEEN_COUNT = 0.3
_UNSEEN_SHARE = 0.05
_CLOSURE_BONUS = 2.0
_FAMILIAR_CELLS = 1 << 22
_ODD_SIZE = 1e-3
_ODD_ATOM = -8.0


class Prior:
    """The terms of the log prior, as tables derived from a census."""

    def __init__(self, census: EnvironmentCensus, radius: int) -> None:
        self.census, self.radius = census, radius
        self.n_molecules = int(census.size_counts_.sum())
        self.bit_frequencies = (census.bit_counts_ + 1) / (self.n_molecules + 20)
        self._generator = rdFingerprintGenerator.GetMorganGenerator(radius)
        spare = common_types()
        seen = [AtomType(*row) for row in census.atom_types_.tolist()]
        self.atom_types = list(dict.fromkeys([*seen, *spare]))
        self._numbers = {kind: number for number, kind in enumerate(self.atom_types)}
        self.types = np.array(
            [
                (t.identifier(), t.element, t.degree, t.hydrogens, t.charge, t.in_ring,
                 spare.get(t, -1), 0.0)
                for t in self.atom_types
            ],
            TYPE,
        )  # fmt: skip
        type_counts = census.count(self.types["identifier"]) + _UNSEEN_COUNT**2
        self.types["log_count"] = np.log(type_counts / self.n_molecules)

        self.stars = census.stars_.astype(np.int64)
        self.star_identifiers = self.identify(self.stars)
        self.log_bond_counts = np.log(self._bond_counts(type_counts) / self.n_molecules)
        self.star_terms, self.log_star_counts = self.score_stars(self.stars, self.star_identifiers)

        self.familiar = np.zeros(_FAMILIAR_CELLS, bool)
        self.familiar[census.identifiers_ % _FAMILIAR_CELLS] = True
        self.ring_terms, self.open_ring_terms = self._ring_terms()
        self.size_terms = self._size_terms()

    def log_probability(self, mol: Chem.Mol) -> float:
        """The log prior of a whole molecule: the sum that assembly builds up term by term."""
        numbers = dict(self._numbers)
        rows = read_stars(mol, numbers)
        if rows is None or len(numbers) > len(self.types) or len(rows) > MAX_ATOMS:
            return _ODD_ATOM * mol.GetNumAtoms()
        stars = np.array(rows)
        centres, slots = stars[:, 0], stars[:, 1:]
        log_types = self.types["log_count"]
        bonds = self.log_bond_counts[centres[:, None], slots]
        bonds = bonds - log_types[centres, None] - log_types[slots >> 2]
        inner = stars[self.types["degree"][centres] > 1]
        where = rdFingerprintGenerator.AdditionalOutput()
        where.AllocateBitInfoMap()
        self._generator.GetSparseCountFingerprint(mol, additionalOutput=where)
        places = where.GetBitInfoMap().items()
        wider = [key % _FAMILIAR_CELLS for key, at in places for _, radius in at if radius > 1]
        return float(
            log_types[centres].sum()
            + bonds.sum(where=slots >= 0) / 2
            + self.score_stars(inner, self.identify(inner))[0].sum()
            + sum(self.ring_terms[aromatic, size] for size, aromatic in read_rings(mol))
            + UNFAMILIAR * np.count_nonzero(~self.familiar[wider])
            + self.size_terms[len(stars)]
        )

    def novelty(self, mol: Chem.Mol) -> int:
        """How many of the molecule's environments no training molecule has. Quick to compute."""
        found = self._generator.GetSparseCountFingerprint(mol).GetNonzeroElements()
        return sum(n for key, n in found.items() if not self.familiar[key % _FAMILIAR_CELLS])

    def identify(self, stars: np.ndarray) -> np.ndarray:
        """The Morgan identifier of each star."""
        identifiers = np.empty(len(stars), np.int64)
        identify_stars(stars, self.types, identifiers)
        return identifiers

    def bond_terms(self, types: np.ndarray) -> np.ndarray:
        """The term of each bond among these types, by type and slot."""
        log_counts = self.types["log_count"][types]
        joint = self.log_bond_counts.reshape(len(self.types), -1, 4)[np.ix_(types, types)]
        return (joint - log_counts[:, None, None] - log_counts[:, None]).reshape(len(types), -1)

    def score_stars(
        self, stars: np.ndarray, identifiers: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The term of each star, and its log count."""
        centres, slots = stars[:, 0], stars[:, 1:]
        degrees, log_type = self.types["degree"][centres], self.types["log_count"][centres]
        log_bonds = self.log_bond_counts[centres[:, None], slots] - log_type[:, None]
        tree = log_type + log_bonds.sum(axis=1, where=slots >= 0)
        # Equal neighbours can be numbered in several ways; those that go on growing differ later.
        repeats = (slots[:, :, None] == slots[:, None, :]).sum(axis=2, where=_UP_TO_ITSELF)
        log_orders = np.where(slots >= 0, np.log(repeats), 0.0)
        growing = self.types["degree"][slots >> 2] > 1
        at_random = gammaln(degrees + 1) - degrees * np.log(np.maximum(degrees, 1))
        expected = self.n_molecules * np.exp(tree + at_random - log_orders.sum(axis=1))
        counts = self.census.count(identifiers) + _smoothing(expected)
        log_counts = np.log(counts / self.n_molecules)
        return log_counts + log_orders.sum(axis=1, where=growing) - tree, log_counts

    def _bond_counts(self, type_counts: np.ndarray) -> np.ndarray:
        counts = np.zeros((len(self.types), 4 * len(self.types)))
        star_counts = np.maximum(self.census.count(self.star_identifiers), 1)
        rows, columns = np.nonzero(self.stars[:, 1:] >= 0)
        np.add.at(counts, (self.stars[rows, 0], self.stars[rows, columns + 1]), star_counts[rows])
        ends = type_counts * np.maximum(self.types["degree"], 1)
        return counts + _smoothing(np.outer(ends, np.repeat(ends, 4)) / ends.sum())

    def _ring_terms(self) -> tuple[np.ndarray, np.ndarray]:
        """By aromaticity and size: for closing a ring, and for one that will be at least so big."""
        sizes = np.arange(2 * MAX_ATOMS)
        distance = np.abs(sizes - 5.5)
        counts = np.array([0.5 / (1 + distance), 0.5 * np.exp(-distance)])
        seen = self.census.rings_[self.census.rings_[:, 0] < len(sizes)]
        counts[seen[:, 1], seen[:, 0]] += seen[:, 2]
        terms = np.log(counts / counts.max(axis=1, keepdims=True))
        return terms + _CLOSURE_BONUS, best_from_here_on(terms)

    def _size_terms(self) -> np.ndarray:
        counts = np.bincount(
            np.arange(len(self.census.size_counts_)), self.census.size_counts_, MAX_ATOMS + 1
        )
        # A small sample says little about sizes that it happens to lack.
        blurred = gaussian_filter1d(counts, 3.0)
        counts += blurred / blurred.max() * 3
        return np.log(counts[: MAX_ATOMS + 1] / counts.max() + _ODD_SIZE)


_UP_TO_ITSELF = np.tri(MAX_DEGREE, dtype=bool)


def best_from_here_on(terms: np.ndarray) -> np.ndarray:
    """Along the last axis, the largest of each term and those after it."""
    return np.maximum.accumulate(terms[..., ::-1], axis=-1)[..., ::-1].copy()


def _smoothing(expected: np.ndarray) -> np.ndarray:
    """The count granted to a thing beyond what was seen, given how many chance would make."""
    return np.minimum(_UNSEEN_SHARE * expected, _UNSEEN_COUNT)
