"""Kernels on the distances of views, and the choice of those that separate the classes best."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from graphpred.model_file import Saveable

Between = Callable[[int, np.ndarray], np.ndarray]
"""Gives a view's square matrix of distances among these distinct graphs."""

SHAPES = ((0.5, 0.5), (1.0, 1.5), (1.0, 4.0))
"""(power, γ) of exp(−γ·d), where d is the cost raised to the power, over its mean."""
_RIDGES = (0.03, 0.3, 3.0)
_MOST_KERNELS = 3


@dataclass(frozen=True)
class ViewKernel(Saveable):
    """scale·exp(−rate·cost^power) on one view. Its variance in feature space is 1."""

    view: int
    power: float
    gamma: float
    rate: float
    scale: float

    @classmethod
    def fit(cls, view: int, power: float, gamma: float, costs: np.ndarray) -> "ViewKernel":
        rate = gamma / (float((costs**power).mean()) or 1.0)
        variance = 1 - float(cls(view, power, gamma, rate, 1.0)(costs).mean())
        return cls(view, power, gamma, rate, 1 / (variance or 1.0))

    def __call__(self, costs: np.ndarray) -> np.ndarray:
        return self.scale * np.exp(-self.rate * costs**self.power)


def mean_kernel(kernels: Sequence[ViewKernel], costs: Sequence[np.ndarray]) -> np.ndarray:
    total = sum(kernel(matrix) for kernel, matrix in zip(kernels, costs, strict=True))
    return np.asarray(total) / len(kernels)


def choose_kernels(
    between: Between,
    graphs: np.ndarray,
    counts: np.ndarray,
    views: int,
    shapes: Sequence[tuple[float, float]],
) -> list[ViewKernel]:
    """Each view's best kernel; then the best of those, joined by whichever others help."""
    best = []
    for view in range(views):
        costs = between(view, graphs)
        kernels = [ViewKernel.fit(view, *shape, costs) for shape in shapes]
        trials = [(_held_out_error(gram := k(costs), counts), k, gram) for k in kernels]
        best.append(min(trials, key=lambda trial: trial[0]))
    best.sort(key=lambda trial: trial[0])
    lowest, first, total = best[0]
    chosen = [first]
    for _, kernel, gram in best[1:]:
        if len(chosen) == _MOST_KERNELS:
            break
        if (error := _held_out_error((total + gram) / (len(chosen) + 1), counts)) < lowest:
            lowest, total = error, total + gram
            chosen.append(kernel)
    return chosen


def _held_out_error(gram: np.ndarray, counts: np.ndarray) -> float:
    """The squared leave-one-out error of a least-squares SVM, at its best ridge.

    It has a closed form, and is far steadier than accuracy on a few inner folds.
    """
    copies = counts.sum(axis=1, keepdims=True)
    shares = counts / copies
    targets = shares - counts.sum(axis=0) / copies.sum()
    lowest = np.inf
    for ridge in sorted(_RIDGES, reverse=True):
        system = gram.copy()
        system.flat[:: len(gram) + 1] += ridge / copies[:, 0]
        factor, failed = lapack.spotrf(system.T, lower=True, overwrite_a=True)
        if failed:  # the ridge no longer covers the negative eigenvalues
            break
        inverse, _ = lapack.strtri(factor, lower=True, overwrite_c=True)
        fitted = shares - ridge / copies * (inverse.T @ (inverse @ targets))
        diagonal = np.einsum("ij,ij->j", inverse, inverse)[:, None]
        leverage = (1 - ridge / copies * diagonal) / copies
        squares = 1 - 2 * fitted + (fitted**2).sum(axis=1, keepdims=True)
        error = float((counts * squares / (1 - leverage) ** 2).sum())
        if not error < lowest:
            break
        lowest = error
    return lowest
