"""Nested cross-validation that computes each distance once, since no distance sees a label."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from graphpred.errors import InputError
from graphpred.estimators.classifiers import GraphClassifier, fit_view
from graphpred.estimators.inputs import check_counts, checked_graphs, checked_labels
from graphpred.estimators.machine import Grid, fit_machine, stratified_folds
from graphpred.estimators.views import distinct
from graphpred.graph import Graph
from graphpred.parallel import map_blocks, one_blas_thread

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Validation:
    """Each array is (repeats, folds)."""

    accuracies: np.ndarray
    majority: np.ndarray
    """The accuracy of always answering the training folds' most common class."""
    balanced_accuracy: float
    """The mean over the classes of the share of each that was recognised."""
    chosen: np.ndarray
    """For each view, the share of folds whose kernel it was part of."""

    @property
    def accuracy(self) -> float:
        return float(self.accuracies.mean())

    def summary(self) -> dict[str, Any]:
        return {
            "accuracy": self.accuracy,
            "standard_deviation": float(self.accuracies.std()),
            "balanced_accuracy": self.balanced_accuracy,
            "majority": float(self.majority.mean()),
            "repeats": self.accuracies.shape[0],
            "folds": self.accuracies.shape[1],
        }


class _Fold(NamedTuple):
    right: np.ndarray
    majority: float
    views: list[int]


def cross_validate(
    classifier: GraphClassifier,
    graphs: Iterable[Graph],
    labels: Any,
    *,
    folds: int = 10,
    repeats: int = 10,
    groups: Any = None,
) -> Validation:
    """Stratified cross-validation, with every setting chosen inside each training set.

    As in the paper, the scales and atoms are learned once, from all graphs without their labels.
    scikit-learn's `cross_val_score` learns them anew in each fold, at several times the cost.
    Samples with the same entry in `groups` share a fold. The classifier's `n_jobs` and
    `random_state` apply.
    """
    graphs = checked_graphs(graphs)
    classes, codes = checked_labels(labels, len(graphs))
    seed, n_jobs = classifier.seed(), classifier.n_jobs
    splits = make_splits(classes, codes, folds, repeats, seed, groups)
    unique, rows = distinct(graphs)
    views = classifier.candidates(unique)
    grid = classifier.grid(len(views))
    fitted = list(map_blocks(fit_view, views, unique, seed, n_jobs=n_jobs, description="Embedding"))
    distances = [view.distances(embedded, None, n_jobs) for view, embedded in fitted]
    return validate(distances, rows, codes, splits, grid, seed, n_jobs)


def make_splits(
    classes: np.ndarray, codes: np.ndarray, folds: int, repeats: int, seed: int, groups: Any = None
) -> np.ndarray:
    """(repeats, samples): each sample's fold. There are no more folds than a class has members."""
    check_counts(repeats=repeats, folds=folds)
    if folds < 2:
        raise InputError("cross-validation needs at least 2 folds")
    groups = np.arange(len(codes)) if groups is None else np.asarray(groups)
    if groups.shape != codes.shape:
        raise InputError(f"expected one group for each of {len(codes)} graphs")
    _, first, member = np.unique(groups, return_index=True, return_inverse=True)
    sizes = np.bincount(codes[first], minlength=len(classes))
    if (sizes > 1).sum() < 2:
        raise InputError("cross-validation needs two classes with at least two members each")
    if (sizes < 2).any():
        lone = ", ".join(map(str, classes[sizes < 2]))
        logger.warning("a class of one cannot be recognised, and counts as wrong: %s", lone)
    if (smallest := int(sizes[sizes > 1].min())) < folds:
        logger.info("using %d folds, because a class has only %d members", smallest, smallest)
    randoms = (np.random.default_rng([seed, repeat]) for repeat in range(repeats))
    dealt = [stratified_folds(codes[first], min(folds, smallest), random) for random in randoms]
    return np.array(dealt)[:, member]


def validate(
    distances: Sequence[np.ndarray],
    rows: np.ndarray,
    codes: np.ndarray,
    splits: np.ndarray,
    grid: Grid,
    seed: int = 0,
    n_jobs: int | None = 1,
) -> Validation:
    """Cross-validate on each view's distances between distinct graphs."""
    tests = [split == fold for split in splits for fold in range(splits.max() + 1)]
    shared = distances, rows, codes, grid, seed
    with one_blas_thread():
        done = list(map_blocks(_run_fold, tests, *shared, n_jobs=n_jobs, description="Folds"))
    tested = np.concatenate([codes[test] for test in tests])
    recalls = np.bincount(tested, np.concatenate([f.right for f in done])) / np.bincount(tested)
    return Validation(
        np.reshape([fold.right.mean() for fold in done], (len(splits), -1)),
        np.reshape([fold.majority for fold in done], (len(splits), -1)),
        float(recalls.mean()),
        np.bincount([v for fold in done for v in fold.views], minlength=grid.views) / len(done),
    )


def _run_fold(
    test: np.ndarray,
    distances: Sequence[np.ndarray],
    rows: np.ndarray,
    codes: np.ndarray,
    grid: Grid,
    seed: int,
) -> _Fold:
    def between(view: int, among: np.ndarray) -> np.ndarray:
        return distances[view][among][:, among]

    machine = fit_machine(between, rows[~test], codes[~test], grid, seed)
    views = [kernel.view for kernel in machine.kernels]
    costs = [distances[view][rows[test]][:, machine.references] for view in views]
    answers = machine.classes[machine.probabilities(costs).argmax(axis=1)]
    majority = np.mean(codes[test] == np.bincount(codes[~test]).argmax())
    return _Fold(answers == codes[test], float(majority), views)
