"""The supervised half of a classifier: from distances and labels to an SVM with probabilities.

Samples are given as `rows`, their positions among the distinct graphs, and `codes`, their classes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize_scalar
from scipy.special import log_expit, log_softmax
from sklearn.svm import SVC

from graphpred.model_file import Saveable

Between = Callable[[int, np.ndarray], np.ndarray]
"""Gives a view's square matrix of distances among these distinct graphs."""

SHAPES = ((0.5, 0.5), (1.0, 1.5), (1.0, 4.0))
"""(power, γ) of exp(−γ·d), where d is the cost raised to the power, over its mean."""
PENALTIES = (0.2, 1.0, 5.0, 50.0)
INNER_FOLDS = 5
_RIDGES = (0.03, 0.3, 3.0)
_MOST_KERNELS = 3
_MOST_TO_CHOOSE_ON = 1500


class Grid(NamedTuple):
    views: int
    shapes: Sequence[tuple[float, float]] = SHAPES
    penalties: Sequence[float] = PENALTIES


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


@dataclass(frozen=True, eq=False)
class Machine(Saveable):
    """One-against-one SVMs on the mean of `kernels`."""

    kernels: list[ViewKernel]
    references: np.ndarray
    """The distinct graphs that it was trained on."""
    classes: np.ndarray
    coefficients: np.ndarray
    intercepts: np.ndarray
    penalty: float
    temperature: float

    def probabilities(self, costs: Sequence[np.ndarray]) -> np.ndarray:
        """For each of `classes`, given for each kernel the costs from queries to `references`."""
        margins = _mean_kernel(self.kernels, costs) @ self.coefficients + self.intercepts
        return np.exp(_log_probabilities(margins, self.temperature, len(self.classes)))


def fit_machine(
    between: Between, rows: np.ndarray, codes: np.ndarray, grid: Grid, seed: int
) -> Machine:
    """Choose kernels, C and the temperature on these samples alone, and train on all of them."""
    random = np.random.default_rng(seed)
    classes, codes = np.unique(codes, return_inverse=True)
    order = np.lexsort((codes, rows))  # so that the order of the samples does not matter
    (references, rows), codes = np.unique(rows[order], return_inverse=True), codes[order]
    counts = np.zeros((len(references), len(classes)), np.float32)
    np.add.at(counts, (rows, codes), 1)

    sample = np.sort(random.permutation(len(references))[:_MOST_TO_CHOOSE_ON])
    kernels = _choose_kernels(between, references[sample], counts[sample], grid)
    gram = _mean_kernel(kernels, [between(kernel.view, references) for kernel in kernels])
    # The kernel is indefinite: drop its negative eigenvalues, and those directions of each query.
    values, vectors = np.linalg.eigh(gram)
    negative = vectors[:, values < 0].astype(float)
    gram = gram - (negative * values[values < 0]) @ negative.T

    folds = stratified_folds(codes, INNER_FOLDS, random)
    trials = [_try_penalty(gram, rows, codes, folds, penalty) for penalty in grid.penalties]
    _, temperature, penalty = min(trials)
    coefficients, intercepts = _fit_svm(gram, rows, codes, penalty)
    coefficients -= negative @ (negative.T @ coefficients)
    return Machine(kernels, references, classes, coefficients, intercepts, penalty, temperature)


def stratified_folds(codes: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """A fold for each sample, dealt class by class."""
    order = random.permutation(len(codes))
    folds = np.empty(len(codes), int)
    folds[order[np.argsort(codes[order], kind="stable")]] = np.arange(len(codes)) % count
    return folds


def _mean_kernel(kernels: Sequence[ViewKernel], costs: Sequence[np.ndarray]) -> np.ndarray:
    total = sum(kernel(matrix) for kernel, matrix in zip(kernels, costs, strict=True))
    return np.asarray(total) / len(kernels)


def _choose_kernels(
    between: Between, graphs: np.ndarray, counts: np.ndarray, grid: Grid
) -> list[ViewKernel]:
    """Each view's best kernel; then the best of those, joined by whichever others help."""
    best = []
    for view in range(grid.views):
        costs = between(view, graphs)
        kernels = [ViewKernel.fit(view, *shape, costs) for shape in grid.shapes]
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


def _fit_svm(
    gram: np.ndarray, rows: np.ndarray, codes: np.ndarray, penalty: float
) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients of the kernel's columns, and intercepts, for each pair of classes (a, b).

    A positive margin speaks for a.
    """
    count = codes.max() + 1
    cells, copies = np.unique(rows * count + codes, return_counts=True)
    rows, codes = np.divmod(cells, count)
    svm = SVC(C=penalty, kernel="precomputed").fit(gram[np.ix_(rows, rows)], codes, copies)
    sign = -1 if count == 2 else 1  # scikit-learn turns libsvm's signs round for two classes
    pair = np.zeros((count, count), int)
    pair[np.triu_indices(count, 1)] = np.arange(len(svm.intercept_))
    own, place = codes[svm.support_], np.arange(count - 1)[:, None]
    rival = place + (place >= own)
    coefficients = np.zeros((len(gram), len(svm.intercept_)))
    np.add.at(coefficients, (rows[svm.support_], (pair + pair.T)[own, rival]), svm.dual_coef_)
    return sign * coefficients, sign * svm.intercept_


def _try_penalty(
    gram: np.ndarray, rows: np.ndarray, codes: np.ndarray, folds: np.ndarray, penalty: float
) -> tuple[float, float, float]:
    """The log loss on the inner folds, the temperature that gives it, and `penalty`."""
    sizes = np.bincount(codes)
    tested = sizes[codes] > 1  # a class of one stays in training
    if not tested.any():
        return abs(np.log(penalty)), 1.0, penalty
    margins = np.empty((len(rows), len(sizes) * (len(sizes) - 1) // 2))
    for fold in np.unique(folds[tested]):
        held = tested & (folds == fold)
        coefficients, intercepts = _fit_svm(gram, rows[~held], codes[~held], penalty)
        margins[held] = gram[rows[held]] @ coefficients + intercepts
    # Platt's soft targets keep the temperature finite where the classes separate.
    doubt = 1 / (tested.sum() + 2)
    targets = (1 - doubt) * np.eye(len(sizes))[codes[tested]] + doubt / len(sizes)

    def log_loss(exponent: float) -> float:
        logs = _log_probabilities(margins[tested], np.exp(exponent), len(sizes))
        return -float((targets * logs).sum())

    found = minimize_scalar(log_loss, bounds=(-4, 4), method="bounded", options={"xatol": 0.02})
    return float(found.fun), float(np.exp(found.x)), penalty


def _log_probabilities(margins: np.ndarray, temperature: float, count: int) -> np.ndarray:
    """A class is as likely as its winning all of its duels, each with probability σ(margin / t)."""
    first, second = (np.eye(count)[side] for side in np.triu_indices(count, 1))
    wins = log_expit(margins / temperature)
    return log_softmax(wins @ first + (wins - margins / temperature) @ second, axis=1)
