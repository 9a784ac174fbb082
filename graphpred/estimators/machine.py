"""The supervised half of a classifier: from distances and labels to an SVM with probabilities.

Samples are given as `rows`, their positions among the distinct graphs, and `codes`, their classes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_expit, log_softmax
from sklearn.svm import SVC

from graphpred.estimators.kernel_choice import (
    SHAPES,
    Between,
    ViewKernel,
    choose_kernels,
    mean_kernel,
)
from graphpred.model_file import Saveable

PENALTIES = (0.2, 1.0, 5.0, 50.0)
INNER_FOLDS = 5
_MOST_TO_CHOOSE_ON = 1500


class Grid(NamedTuple):
    views: int
    shapes: Sequence[tuple[float, float]] = SHAPES
    penalties: Sequence[float] = PENALTIES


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
        margins = mean_kernel(self.kernels, costs) @ self.coefficients + self.intercepts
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
    kernels = choose_kernels(between, references[sample], counts[sample], grid.views, grid.shapes)
    gram = mean_kernel(kernels, [between(kernel.view, references) for kernel in kernels])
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
