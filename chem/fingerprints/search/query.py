"""A fingerprint to be decoded, and how well a molecule agrees with it."""

from dataclasses import dataclass

import numpy as np
from rdkit import Chem

from chem.fingerprints.kinds import FingerprintType
from chem.fingerprints.search.evidence import log_likelihood, noisy_evidence, predicted_evidence
from chem.fingerprints.search.formula import Formula
from graphpred.errors import InputError


@dataclass(frozen=True)
class Agreement:
    """A molecule's fingerprint, as RDKit computes it, against the query."""

    similarity: float
    log_likelihood: float
    exact: bool


class Query:
    """Bits, counts or bit probabilities, with the formula if one is known.

    ``frequencies`` says how often each bit is set in molecules at large.
    """

    def __init__(
        self,
        values: np.ndarray,
        kind: FingerprintType,
        frequencies: np.ndarray,
        formula: Formula | None,
    ) -> None:
        self.values = np.asarray(values, np.float64)
        self.kind, self.formula = kind, formula
        if self.values.shape != (kind.n_bits,):
            raise InputError(f"the fingerprint has {self.values.size} bits, not {kind.n_bits}")
        self.is_predicted = bool((self.values != np.rint(self.values)).any())
        largest = 1 if self.is_predicted or not kind.counts else 1e6
        if not ((self.values >= 0) & (self.values <= largest)).all():
            allowed = "counts" if kind.counts else "bits"
            raise InputError(f"a fingerprint holds {allowed}, or probabilities from 0 to 1")
        self.evidence = (
            predicted_evidence(self.values, frequencies)
            if self.is_predicted
            else noisy_evidence(self.values, frequencies, kind.counts)
        )
        self._total = self.values.sum()

    def compare(self, mol: Chem.Mol) -> Agreement:
        """Tanimoto similarity is Σ min / Σ max, which covers counts and probabilities too."""
        bits, counts = self.kind.features(mol)
        own = np.minimum(counts, 1) if self.is_predicted else np.array(counts)
        shared = np.minimum(self.values[bits], own).sum()
        similarity = float(shared / (self._total + own.sum() - shared))
        return Agreement(similarity, log_likelihood(self.evidence, bits, counts), similarity == 1)

    def formula_distance(self, mol: Chem.Mol) -> int:
        """By how many atoms the molecule misses the formula; 0 if there is none."""
        return self.formula.distance(Formula.of(mol)) if self.formula else 0
