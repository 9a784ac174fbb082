"""Everything that a library says about candidates for one ion, as columns of numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from chem.spectra.ions import Ion
from chem.spectra.library import Library
from chem.spectra.references import References
from chem.spectra.scoring.fragmentation import FragmentationModel
from chem.spectra.scoring.products import Matrix
from chem.spectra.scoring.regression import Shrinkage, SpectrumRegression
from chem.spectra.scoring.resemblance import StructureKernel
from chem.spectra.structures.skeletons import Skeletons
from chem.spectra.structures.substructures import substructures
from graphpred.model_file import Saveable
from graphpred.parallel import map_blocks

_NEIGHBOURS = 5
_ISOMER_CAP = 0.65
#: A match of fewer peaks counts for less.
_TELLING_PEAKS = 6
_USUAL_PEAKS = 8
_MEANS = ("predicted contrast", "fragment likelihood", "likely fragments")
_STRUCTURE_SKETCH, _STRUCTURE_PENALTY = 1500, 4.0


class Candidates(NamedTuple):
    """Skeletons, with what `substructures` gives for them."""

    skeletons: Skeletons
    bits: sparse.csr_array
    identities: np.ndarray

    @classmethod
    def of(cls, skeletons: Skeletons) -> "Candidates":
        return cls(skeletons, *substructures(skeletons))

    def take(self, rows: np.ndarray) -> "Candidates":
        return Candidates(self.skeletons.take(rows), self.bits[rows], self.identities[rows])


@dataclass(frozen=True, eq=False)
class Evidence(Saveable):
    """The models that are fitted on a library."""

    library: References
    regression: SpectrumRegression
    #: Takes from a row of structure similarities what is common to whole classes of compounds.
    contrast: Shrinkage
    fragmentation: FragmentationModel

    @classmethod
    def fit_each(
        cls,
        libraries: Sequence[Library],
        sketch_size: int,
        penalty: float,
        rng: np.random.Generator,
        n_jobs: int | None,
    ) -> list["Evidence"]:
        """A fragmentation model learns one step at a time, so several learn side by side."""
        tasks = list(zip(libraries, rng.spawn(len(libraries)), strict=True))
        learned = map_blocks(
            _learn_breaks, tasks, n_jobs=n_jobs, description="Learning how bonds break"
        )
        fitted = []
        for library, fragmentation in zip(libraries, list(learned), strict=True):
            references = References.of(library.compounds, library.entries)
            bits, entries = references.bits, library.entries
            regression = SpectrumRegression.fit(entries, bits, sketch_size, penalty, rng, n_jobs)
            contrast = Shrinkage.fit(
                _gram, bits, _STRUCTURE_SKETCH, _STRUCTURE_PENALTY, rng, n_jobs
            )
            fitted.append(cls(references, regression, contrast, fragmentation))
        return fitted

    def columns(self, ion: Ion, weights: Matrix, candidates: Candidates) -> dict[str, np.ndarray]:
        """A value for each candidate, under the names in `fusion.PARTS`. `weights` is ξ."""
        known = self.library.find(candidates.identities)
        fragments = self.fragmentation.evidence(ion, candidates.skeletons)
        explained = fragments.losses >= 0
        columns = {
            **self._resemblance(ion, weights, candidates.bits),
            **self._matches(ion, known),
            "fragment likelihood": fragments.log_odds,
            "likely fragments": fragments.likely_log_odds,
            "double losses": (fragments.losses == 2) @ ion.fragments.weight,
            "explained peaks": explained.sum(axis=1),
            "explained intensity": explained @ ion.fragments.shares,
            "annotated weight": np.full(len(known), ion.annotated_weight),
            "peak error": np.full(len(known), ion.peak_error),
        }
        # These are means over the peaks, and a mean of many tells more than a mean of few.
        richness = np.log(max(ion.effective_peaks, 1) / _USUAL_PEAKS)
        return columns | {f"{name} by richness": richness * columns[name] for name in _MEANS}

    def _resemblance(
        self, ion: Ion, weights: Matrix, bits: sparse.csr_array
    ) -> dict[str, np.ndarray]:
        kernel, shared = self.structure_kernel(bits)
        sizes, library_sizes = np.diff(bits.indptr), np.diff(self.library.bits.indptr)
        # The library's own isomers speak for their class here, and for themselves in `_matches`.
        isomers = np.flatnonzero((self.library.formulas == ion.formula.vector).all(axis=1))
        most_shared = np.minimum.outer(sizes, library_sizes[isomers]) * 2 / (1 + 1 / _ISOMER_CAP)
        kernel[:, isomers] = np.minimum(kernel[:, isomers], _ISOMER_CAP)
        shared[:, isomers] = np.minimum(shared[:, isomers], most_shared)
        lengths = self.contrast.lengths(kernel)
        count = min(_NEIGHBOURS, kernel.shape[1])
        nearest = np.partition(kernel, -count, axis=1)[:, -count:]
        comparable = library_sizes > 0.4 * np.median(sizes)
        direction = self.contrast(weights) / (np.linalg.norm(weights) or 1)
        return {
            "predicted contrast": kernel @ direction / lengths,
            "distinctness": np.log(lengths),
            "nearest similarity": nearest.mean(axis=1),
            "mean similarity": kernel.mean(axis=1),
            "commonness": self.library.commonness(bits),
            "contained": shared.max(axis=1) / sizes,
            "containing": (shared * (comparable / library_sizes).astype(np.float32)).max(axis=1),
        }

    def _matches(self, ion: Ion, known: np.ndarray) -> dict[str, np.ndarray]:
        cosine, peaks = np.zeros((2, len(known)))
        for row in np.flatnonzero(known >= 0):
            cosine[row], _, peaks[row] = self.library.best_match(
                ion.fragments, known[row], ion.adduct.name
            )
        best = (cosine == cosine.max()) * cosine**2 * np.minimum(peaks / _TELLING_PEAKS, 1)
        return {"best match": best, "cosine": cosine, "matched peaks": peaks}

    @cached_property
    def structure_kernel(self) -> StructureKernel:
        return StructureKernel(self.library.bits)


def join_columns(parts: Sequence[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _learn_breaks(task: tuple[Library, np.random.Generator]) -> FragmentationModel:
    return FragmentationModel().fit(*task)


def _gram(left: sparse.csr_array, right: sparse.csr_array) -> Matrix:
    return StructureKernel(right)(left).kernel
