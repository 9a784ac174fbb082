"""A fingerprint to be decoded, and how well a molecule agrees with it."""

from dataclasses import dataclass

import numpy as np
from rdkit import Chem

from chem.fingerprints.kinds import FingerprintType
from chem.fingerprints.search import evidence
from chem.fingerprints.search.census import can_assemble
from chem.fingerprints.search.formula import Formula
from chem.fingerprints.search.prior import MAX_ATOMS
from graphpred.errors import InputError

_SATURATED = 0.95
_LARGEST_COUNT = 1e6


class UnanswerableError(InputError):
    """A well-formed fingerprint that says nothing about a molecule."""


@dataclass(frozen=True)
class Agreement:
    """A molecule's fingerprint, as RDKit computes it, against the query."""

    similarity: float
    log_likelihood: float  # less that of a perfect molecule
    exact: bool


class Query:
    """Bits, counts or bit probabilities, with the formula if one is known.

    `frequencies` says how often each bit is set in molecules at large. Raises `InputError` for a
    query that no molecule can answer.
    """

    def __init__(
        self,
        values: np.ndarray,
        kind: FingerprintType,
        frequencies: np.ndarray,
        formula: Formula | None,
    ) -> None:
        self.values = np.asarray(values, np.float64)
        self.kind, self.formula, self._frequencies = kind, formula, frequencies
        self.is_predicted = bool((self.values != np.rint(self.values)).any())
        self._check_values()
        if self.is_predicted:
            probabilities = evidence.without_background(self.values, frequencies.sum())
            self._check_size(round(probabilities.sum()))
            self.evidence = evidence.predicted_evidence(probabilities, frequencies)
            self.values = (self.values >= 0.5).astype(np.float64)
        else:
            self._check_size(int(np.count_nonzero(self.values)))
            self.evidence = evidence.noisy_evidence(self.values, frequencies, kind.counts)
        self._total = self.values.sum()
        self._perfect = evidence.perfect_likelihood(self.evidence)

    def compare(self, mol: Chem.Mol) -> Agreement:
        """Tanimoto similarity is Σ min / Σ max, which covers counts. Probabilities are rounded."""
        bits, counts = self.kind.features(mol)
        own = np.minimum(counts, 1) if self.is_predicted else np.array(counts)
        shared = np.minimum(self.values[bits], own).sum()
        similarity = float(shared / max(self._total + own.sum() - shared, 1))
        exact = similarity == 1 and not self.is_predicted
        shortfall = evidence.log_likelihood(self.evidence, bits, counts) - self._perfect
        return Agreement(similarity, shortfall, exact)

    def closeness(self, mol: Chem.Mol) -> float:
        """A guide for editing, which is 1 for a perfect molecule and near 0 for a foreign one."""
        found = self.compare(mol)
        if self.is_predicted:
            return 1 + found.log_likelihood / max(self._perfect, 1)
        return found.similarity

    def odds_of_more(self, mol: Chem.Mol) -> float:
        """The log odds that the bits which the molecule lacks are real, and not random errors."""
        lacking = self.values > 0
        lacking[self.kind.features(mol)[0]] = False
        return float(np.log(self._frequencies[lacking] / self._frequencies.mean()).sum())

    def formula_distance(self, mol: Chem.Mol) -> int:
        """By how many atoms the molecule misses the formula; 0 if there is none."""
        return self.formula.distance(Formula.of(mol)) if self.formula else 0

    def _check_values(self) -> None:
        if self.values.shape != (self.kind.n_bits,):
            raise InputError(f"the fingerprint has {self.values.size} bits, not {self.kind.n_bits}")
        largest = _LARGEST_COUNT if self.kind.counts and not self.is_predicted else 1
        if not ((self.values >= 0) & (self.values <= largest)).all():
            allowed = "counts" if self.kind.counts else "bits"
            raise InputError(f"a fingerprint holds {allowed}, or probabilities from 0 to 1")

    def _check_size(self, n_set: int) -> None:
        n_bits = self.kind.n_bits
        # An atom sets at most one bit for each radius.
        most = (self.kind.radius + 1) * MAX_ATOMS if can_assemble(self.kind) else n_bits
        if n_set == 0:
            raise UnanswerableError("empty fingerprint")
        if n_set > min(most, _SATURATED * n_bits):
            raise UnanswerableError("saturated fingerprint")
        if self.formula and self.formula.size > MAX_ATOMS:
            raise InputError(f"the formula has over {MAX_ATOMS} heavy atoms, the search's limit")
