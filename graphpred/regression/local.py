"""Exact ridge weights on the few training inputs that together explain a query best.

Keeping the largest of many weights would break the cancellations between them. Instead, inputs
are chosen one at a time, each the one that most lowers the query's residual in the kernel's
feature space. That is a pivoted Cholesky factorisation, which needs one kernel row a step.
"""

import numpy as np
from scipy import linalg

from graphpred.compiled import entry
from graphpred.regression.training_set import TrainingSet


def local_weights(
    training: TrainingSet, similarities: np.ndarray, neighbours: int, keep: int, penalty: float
) -> tuple[np.ndarray, np.ndarray]:
    """At most `keep` of the query's `neighbours` nearest training inputs, and their weights."""
    nearest = largest(similarities - training.diagonal / 2, neighbours)
    pool, residuals = training.subset(nearest), similarities[nearest]
    variances = training.diagonal[nearest] + penalty
    factor = np.empty((min(keep, len(pool)), len(pool)))
    chosen: list[int] = []
    coefficients = np.empty(len(factor))
    pivot = 0
    while len(chosen) < len(factor) and pivot >= 0 and variances[pivot] > 0:
        step = len(chosen)
        chosen.append(pivot)
        factor[step] = pool.gram(pool.inputs[pivot : pivot + 1])
        pivot = _eliminate(factor, step, pivot, residuals, variances, coefficients)
    count = len(chosen)
    weights = linalg.solve_triangular(
        factor[:count, chosen], coefficients[:count], check_finite=False
    )
    return nearest[chosen], weights


def largest(values: np.ndarray, count: int) -> np.ndarray:
    """The positions of the largest values, in falling order; of equal ones, the first."""
    # The largest of a sample rule out most of the rest at once.
    sample = values[:: max(1, int(np.sqrt(len(values) / count)))]
    floor = np.partition(sample, -count)[-count] if len(sample) > count else -np.inf
    rows = np.flatnonzero(values >= floor)
    if len(rows) > count:
        rows = rows[values[rows] >= np.partition(values[rows], -count)[-count]]
    return rows[np.argsort(-values[rows], kind="stable")[:count]]


@entry
def _eliminate(
    factor: np.ndarray,
    step: int,
    pivot: int,
    residuals: np.ndarray,
    variances: np.ndarray,
    coefficients: np.ndarray,
) -> int:
    """Turn the pivot's kernel row into a row of the factor. Returns the next pivot, or −1."""
    row, norm = factor[step], np.sqrt(variances[pivot])
    for earlier in range(step):
        above, share = factor[earlier], factor[earlier, pivot]
        for j in range(len(row)):
            row[j] -= share * above[j]
    row[pivot] = variances[pivot]
    coefficient = coefficients[step] = residuals[pivot] / norm
    best, highest = -1, 0.0
    variances[pivot] = 0.0
    for j in range(len(row)):
        row[j] /= norm
        residuals[j] -= coefficient * row[j]
        variances[j] -= row[j] ** 2
        if variances[j] > 0 and residuals[j] ** 2 > highest * variances[j]:
            best, highest = j, residuals[j] ** 2 / variances[j]
    return best
