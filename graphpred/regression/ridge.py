"""Kernel ridge weights over the training inputs, exact or sketched. The penalty is n·λ."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg

from graphpred.errors import InputError
from graphpred.model_file import Saveable
from graphpred.parallel import map_blocks, slices
from graphpred.regression.sketches import Sketch
from graphpred.regression.training_set import TrainingSet

MAX_EXACT_INPUTS = 30_000
_BLOCK_CELLS = 2**22
_KEPT_CELLS = 2**25
"""K Sᵀ stays in memory between calls up to this size, and is else computed again in blocks."""
_RANK_TOLERANCE = 1e-13
_WELL_CONDITIONED = 1e6


@dataclass(frozen=True, eq=False)
class ExactRidge(Saveable):
    """ξ(x) = (K + nλI)⁻¹ κ_x. K is factorised when weights are first asked for."""

    penalty: float

    def weights(self, training: TrainingSet, queries: Any, n_jobs: int | None) -> np.ndarray:
        if len(training) > MAX_EXACT_INPUTS:
            raise InputError(f"over {MAX_EXACT_INPUTS:,} training inputs need a sketch")
        if "_factors" not in vars(self):
            gram = training.gram(training.inputs)
            gram[np.diag_indices_from(gram)] += self.penalty
            vars(self)["_factors"] = linalg.lu_factor(gram.T, overwrite_a=True, check_finite=False)
        return linalg.lu_solve(vars(self)["_factors"], training.gram(queries).T, trans=1).T


@dataclass(frozen=True, eq=False)
class SketchedRidge(Saveable):
    """ξ(x) = K Sᵀ R Rᵀ S κ_x, where R Rᵀ = (S K² Sᵀ + nλ S K Sᵀ)†."""

    sketch: Sketch
    root: np.ndarray

    @classmethod
    def fit(
        cls, training: TrainingSet, sketch: Sketch, penalty: float, n_jobs: int | None
    ) -> "SketchedRidge":
        touched = training.inputs[sketch.columns]
        blocks = _blocks(len(sketch.columns), sketch)
        sketched = np.concatenate([_sketched(touched[rows], training, sketch) for rows in blocks])
        values, vectors = linalg.eigh(sketch.mixing @ sketched, driver="evd")
        kept = values > _RANK_TOLERANCE * max(values[-1], 0)
        whitening = vectors[:, kept] / np.sqrt(values[kept])
        # Squaring K Sᵀ before whitening is a third of the work, but squares its condition too.
        early = whitening if values[0] * _WELL_CONDITIONED < values[-1] else None
        blocks = _blocks(len(training), sketch)
        normal = sum(
            map_blocks(
                *(_normal_equations, blocks, training, sketch, early),
                n_jobs=n_jobs,
                description="Sketching",
            )
        )
        if early is None:
            normal = whitening.T @ normal @ whitening
        values, vectors = np.linalg.eigh(normal)
        return cls(sketch, whitening @ (vectors / np.sqrt(np.maximum(values, 0) + penalty)))

    def weights(self, training: TrainingSet, queries: Any, n_jobs: int | None) -> np.ndarray:
        blocks = _blocks(queries.shape[0], self.sketch)
        sketched = [_sketched(queries[rows], training, self.sketch) for rows in blocks]
        coefficients = np.concatenate(sketched) @ self.root @ self.root.T
        weights = np.empty((len(coefficients), len(training)))
        blocks = _blocks(len(training), self.sketch)
        parts: Any = self._kept or map_blocks(
            _sketched_rows, blocks, training, self.sketch, n_jobs=n_jobs
        )
        if len(training) * len(self.root) <= _KEPT_CELLS:
            parts = vars(self)["_kept"] = list(parts)
        for rows, part in zip(blocks, parts, strict=True):
            weights[:, rows] = coefficients @ part.T
        return weights

    def embed(self, training: TrainingSet, queries: Any) -> np.ndarray:
        """Vectors whose inner products are the weights."""
        return _sketched(queries, training, self.sketch) @ self.root

    @cached_property
    def _kept(self) -> list[np.ndarray]:
        return []


def leave_one_out_penalty(gram: np.ndarray, outputs: np.ndarray) -> float:
    """The penalty under which each row of `outputs` is best predicted from the others."""
    values, vectors = linalg.eigh(gram, driver="evd")
    scale = np.abs(values).mean() or 1.0
    penalties = scale * np.logspace(-4, 1, 11)
    projected, squares = vectors.T @ outputs, vectors**2
    errors = []
    for penalty in penalties:
        inverse = 1 / (np.maximum(values, 0) + penalty)
        residuals = vectors @ (inverse[:, None] * projected) / (squares @ inverse)[:, None]
        errors.append((residuals**2).sum())
    return float(penalties[np.argmin(errors)])


def _blocks(length: int, sketch: Sketch) -> list[slice]:
    return slices(length, max(64, _BLOCK_CELLS // len(sketch.columns)))


def _sketched(queries: Any, training: TrainingSet, sketch: Sketch) -> np.ndarray:
    return sketch.mix(training.gram(queries, sketch.columns))


def _sketched_rows(rows: slice, training: TrainingSet, sketch: Sketch) -> np.ndarray:
    return _sketched(training.inputs[rows], training, sketch)


def _normal_equations(
    rows: slice, training: TrainingSet, sketch: Sketch, whitening: np.ndarray | None
) -> np.ndarray:
    block = _sketched_rows(rows, training, sketch)
    if whitening is not None:
        block = block @ whitening
    return block.T @ block
