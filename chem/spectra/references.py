"""What a model keeps of its library: the structures, and their spectra for direct matches."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from chem.spectra.annotation import Fragments
from chem.spectra.formula_finder import FormulaFinder
from chem.spectra.library import Compound, Entry
from chem.spectra.structures.skeletons import pack
from chem.spectra.structures.substructures import FAMILIES, WIDTH, substructures
from graphpred.compiled import entry
from graphpred.model_file import Saveable

#: Two instruments may differ by this much, whatever the m/z.
_MATCH_DALTON = 0.006


class Match(NamedTuple):
    """The best of a compound's spectra: its cosine, its position, and the peaks in common."""

    cosine: float = 0.0
    spectrum: int = -1
    peaks: int = 0


@dataclass(frozen=True, eq=False)
class References(Saveable):
    """The first seven fields have an item for each compound, and the next for each spectrum."""

    smiles: list[str]
    names: list[str]
    formulas: np.ndarray
    bits: sparse.csr_array
    identities: np.ndarray
    morgan: sparse.csr_array
    first_spectrum: np.ndarray
    spectrum_ids: list[str]
    adducts: list[str]
    rough: np.ndarray
    first_peak: np.ndarray
    mz: np.ndarray
    intensity: np.ndarray

    @classmethod
    def of(cls, compounds: Sequence[Compound], entries: Sequence[Entry]) -> "References":
        singles = [
            (each.compound, each.merged.adduct.name, single)
            for each in sorted(entries, key=lambda each: each.compound)
            for single in each.singles
        ]
        owners, adducts, spectra = zip(*singles, strict=True)
        bits, identities = substructures(pack([compound.skeleton for compound in compounds]))
        return cls(
            smiles=[compound.smiles for compound in compounds],
            names=[compound.name for compound in compounds],
            formulas=np.array([compound.formula.counts for compound in compounds], np.int16),
            bits=bits,
            identities=identities,
            morgan=sparse.vstack([compound.morgan for compound in compounds], "csr"),
            first_spectrum=np.searchsorted(owners, range(len(compounds) + 1)),
            spectrum_ids=[single.id for single in spectra],
            adducts=list(adducts),
            rough=np.array([single.fragments.tolerance[0] for single in spectra], np.float32),
            first_peak=np.cumsum([0, *(len(single.fragments.mz) for single in spectra)]),
            mz=np.concatenate([single.fragments.mz for single in spectra]),
            intensity=np.concatenate([s.fragments.intensity for s in spectra], dtype=np.float32),
        )

    def __len__(self) -> int:
        return len(self.smiles)

    def find(self, identities: np.ndarray) -> np.ndarray:
        """The position of each structure in the library, or -1."""
        return np.array([self._positions.get(identity, -1) for identity in identities.tolist()])

    def commonness(self, bits: sparse.csr_array) -> np.ndarray:
        """For each row, the mean log count in the library of its paths and atom pairs."""
        logs, counts = (bits @ self._log_counts).T
        return logs / np.maximum(counts, 1)

    def best_match(self, fragments: Fragments, compound: int, adduct: str) -> Match:
        """Among a compound's spectra whose adduct's name ends in `adduct`, such as ``"+"``."""
        best = Match()
        for position in range(*self.first_spectrum[compound : compound + 2]):
            if self.adducts[position].endswith(adduct):
                tolerance = np.maximum(
                    fragments.tolerance, max(self.rough[position], _MATCH_DALTON)
                )
                query = fragments.mz, fragments.intensity, tolerance
                cosine, peaks = _cosine(*query, *self.peaks(position))
                best = max(best, Match(cosine, position, peaks))
        return best

    def peaks(self, spectrum: int) -> tuple[np.ndarray, np.ndarray]:
        run = slice(*self.first_peak[spectrum : spectrum + 2])
        return self.mz[run], self.intensity[run]

    @cached_property
    def formula_finder(self) -> FormulaFinder:
        return FormulaFinder(self.formulas)

    @cached_property
    def _log_counts(self) -> np.ndarray:
        counted = np.isin(FAMILIES, ("paths", "pairs")).repeat(WIDTH)
        logs = np.log(np.bincount(self.bits.indices, minlength=len(counted)) + 0.5)
        return np.column_stack([counted * logs, counted]).astype(np.float32)

    @cached_property
    def _positions(self) -> dict[int, int]:
        return {identity: position for position, identity in enumerate(self.identities.tolist())}


@entry
def _cosine(
    mz: np.ndarray,
    intensity: np.ndarray,
    tolerance: np.ndarray,
    other_mz: np.ndarray,
    other_intensity: np.ndarray,
) -> tuple[float, int]:
    """The cosine of the roots of two sorted peak lists, and how many peaks they share."""
    product, shared, i, j = 0.0, 0, 0, 0
    while i < len(mz) and j < len(other_mz):
        gap = mz[i] - other_mz[j]
        if abs(gap) <= tolerance[i]:
            product += np.sqrt(intensity[i] * other_intensity[j])
            shared += 1
        i, j = i + (gap <= tolerance[i]), j + (gap >= -tolerance[i])
    return (product / np.sqrt(intensity.sum() * other_intensity.sum()) if shared else 0.0), shared
