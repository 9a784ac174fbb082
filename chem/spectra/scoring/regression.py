"""From a spectrum to weights ξ over the library's structures, by sketched kernel ridge."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import optimize, sparse

from chem.spectra.ions import Ion
from chem.spectra.library import Entry
from chem.spectra.scoring.products import Matrix, SparseProducts
from chem.spectra.scoring.resemblance import StructureKernel
from chem.spectra.scoring.spectrum_features import FAMILIES, WIDTH, spectrum_features
from graphpred.model_file import Saveable
from graphpred.parallel import batched, map_blocks, slices
from graphpred.regression.kernels import Kernel
from graphpred.regression.ridge import SketchedRidge
from graphpred.regression.sketches import Sketch
from graphpred.regression.training_set import TrainingSet

_ALIGNMENT_SAMPLE = 600
_BLOCK = 1000


@dataclass(frozen=True, eq=False)
class Shrinkage(Saveable):
    """Applies I − H, where H = ZZᵀ is the hat matrix of a sketched ridge with penalty λ.

    (I − H) κ / λ is ξ with the sketch in place of K and κ exact, so near neighbours keep their
    weight although the sketch is small.
    """

    basis: Matrix

    @classmethod
    def fit(
        cls,
        kernel: Callable[[Any, Any], Matrix],
        inputs: sparse.csr_array,
        size: int,
        penalty: float,
        rng: np.random.Generator,
        n_jobs: int | None,
    ) -> "Shrinkage":
        training = TrainingSet(Kernel(kernel), inputs)
        sketch = Sketch.draw("nystrom", size, len(training), rng)
        ridge = SketchedRidge.fit(training, sketch, penalty, n_jobs)
        blocks = slices(len(training), _BLOCK)
        return cls(np.concatenate(list(map_blocks(_embed, blocks, ridge, training, n_jobs=n_jobs))))

    def __call__(self, rows: Matrix) -> Matrix:
        return rows - rows @ self.basis @ self.basis.T

    def lengths(self, rows: Matrix) -> Matrix:
        """The length of each row of the result, at half the cost: Z's columns are orthogonal."""
        lost = np.square(rows @ self.basis) @ (2 - self._column_squares)
        return np.sqrt(np.maximum(np.einsum("ij,ij->i", rows, rows) - lost, 1e-6))

    @cached_property
    def _column_squares(self) -> Matrix:
        return np.einsum("ij,ij->j", self.basis, self.basis, dtype=float).astype(np.float32)


@dataclass(frozen=True, eq=False)
class SpectrumRegression(Saveable):
    """`features` and `owners` have a row for each merged spectrum of the library."""

    family_weights: np.ndarray
    features: sparse.csr_array
    owners: np.ndarray
    shrinkage: Shrinkage
    penalty: float

    @classmethod
    def fit(
        cls,
        entries: Sequence[Entry],
        bits: sparse.csr_array,
        sketch_size: int,
        penalty: float,
        rng: np.random.Generator,
        n_jobs: int | None,
    ) -> "SpectrumRegression":
        """`bits` are the substructures of the compounds to which the entries refer."""
        blocks = list(batched((entry.merged for entry in entries), _BLOCK))
        features = sparse.vstack(list(map_blocks(spectrum_features, blocks, n_jobs=n_jobs)), "csr")
        owners = np.array([entry.compound for entry in entries])
        sample = rng.permutation(len(entries))[:_ALIGNMENT_SAMPLE]
        family_weights = _aligned_weights(features[sample], bits[owners[sample]])
        features = _weighted(features, family_weights)
        shrinkage = Shrinkage.fit(_gram, features, sketch_size, penalty, rng, n_jobs)
        return cls(family_weights, features, owners, shrinkage, penalty)

    def weights(self, ions: Sequence[Ion]) -> Matrix:
        """ξ: a row for each ion, and a column for each compound."""
        products = self._products(_weighted(spectrum_features(ions), self.family_weights))
        by_entry = self.shrinkage(_polynomial(products)) / self.penalty
        return np.array([np.bincount(self.owners, row) for row in by_entry], np.float32)

    @cached_property
    def _products(self) -> SparseProducts:
        return SparseProducts(self.features)


def _embed(rows: slice, ridge: SketchedRidge, training: TrainingSet) -> Matrix:
    return ridge.embed(training, training.inputs[rows]).astype(np.float32)


def _polynomial(products: Matrix) -> Matrix:
    return products + products * products


def _gram(left: sparse.csr_array, right: sparse.csr_array) -> Matrix:
    return _polynomial(SparseProducts(right)(left))


def _weighted(features: sparse.csr_array, family_weights: np.ndarray) -> sparse.csr_array:
    features.data *= np.sqrt(family_weights, dtype=np.float32)[features.indices // WIDTH]
    return features


def _aligned_weights(features: sparse.csr_array, bits: sparse.csr_array) -> np.ndarray:
    """The mix of families whose centred kernel is nearest the structures' (Cortes et al., 2012).

    Alone it would drop most families, so it makes up a quarter of the result, and equal shares
    the rest.
    """

    def centred(gram: Matrix) -> np.ndarray:
        gram = gram - gram.mean(axis=0)
        return (gram - gram.mean(axis=1, keepdims=True)).ravel()

    families = (features[:, f * WIDTH : (f + 1) * WIDTH] for f in range(len(FAMILIES)))
    kernels = np.column_stack([centred(SparseProducts(part)(part)) for part in families])
    learned = optimize.nnls(kernels, centred(StructureKernel(bits)(bits).kernel))[0]
    weights = learned / (learned.sum() or 1) + 3 / len(FAMILIES)
    return weights / weights.sum()
