"""One score from many columns of evidence, and the chance that a candidate is the answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special

from graphpred.model_file import Saveable

Columns: TypeAlias = Mapping[str, np.ndarray]

#: The parts of the evidence, their columns, and the weights from which learning starts.
PARTS: dict[str, dict[str, float]] = {
    "regression": {"predicted contrast": 15, "predicted contrast by richness": 2},
    "fragments": {
        "fragment likelihood": 1.5,
        "fragment likelihood by richness": 0.4,
        "likely fragments": 1,
        "likely fragments by richness": 0.5,
        "double losses": -1,
    },
    "formula": {"annotated weight": 4, "peak error": -3},
    "familiarity": {
        "distinctness": 3,
        "nearest similarity": 5,
        "mean similarity": -35,
        "commonness": -1.5,
        "contained": 7,
        "containing": -4,
    },
    "library": {"best match": 2},
    "fngw": {"fngw": 0},
}
#: FNGW costs the most and adds nothing measurable: see docs/figures/spectra.md.
DEFAULT_PARTS = tuple(part for part in PARTS if part != "fngw")

#: The share of lists that are assumed to lack the answer, before the spectrum is seen.
_ABSENT = 0.03
#: Beside them, this many lists hold only strangers, which explain this much of what a decoy does.
_STRANGERS, _BY_CHANCE = 0.05, 0.1
_PRESENCE_START = (2.0, 1.5, 0.0, 1.0)
#: The starting weights count for about as much as this many practice cases.
_PRIOR_CASES = 50
#: Scores tell more for some spectra than for others, so softmaxes of these sharpnesses are mixed.
_SHARPNESS = (0.3, 1.0, 3.0)
_NEWTON_STEPS = 30


@dataclass(frozen=True, eq=False)
class Fusion(Saveable):
    """A softmax over a list, times the chance that the list holds the answer."""

    weights: dict[str, float]
    #: The share of each softmax, chosen so that the first candidate's chance is calibrated.
    mixture: np.ndarray
    #: The weights of `_signs_of_presence` in the logistic model of that chance.
    presence: np.ndarray

    @classmethod
    def fit(cls, cases: Sequence[Columns], parts: Sequence[str]) -> "Fusion":
        """Learn from lists whose first candidate is the answer; there may be no lists."""
        start = {name: weight for part in parts for name, weight in PARTS[part].items()}
        if not cases:
            return cls(start, np.array([0.2, 0.6, 0.2]), np.array(_PRESENCE_START))
        lists = [np.column_stack([case[name] for name in start]) for case in cases]
        weights = _softmax_regression(lists, np.ones(len(lists)), [*start.values()], _PRIOR_CASES)
        scores = [rows @ weights for rows in lists]
        learned = dict(zip(start, weights.tolist(), strict=True))
        return cls(learned, _fit_mixture(scores), _fit_presence(cases, scores))

    def scores(self, columns: Columns) -> np.ndarray:
        """Log-odds, up to a constant of the query."""
        total = np.array(columns["prior"], float)
        for name, weight in self.weights.items():
            total += weight * columns[name]
        return total

    def confidences(self, columns: Columns) -> np.ndarray:
        scores = self.scores(columns)
        best = int(scores.argmax())
        present = special.expit(self.presence @ _signs_of_presence(columns, best))
        return self.mixture @ _softmaxes(scores) * present


def _softmaxes(scores: np.ndarray) -> np.ndarray:
    return special.softmax(np.outer(_SHARPNESS, scores), axis=1)


def _fit_mixture(scores: Sequence[np.ndarray]) -> np.ndarray:
    """Least squares between the first candidates' chances and whether they are right."""
    chances = [_softmaxes(each).max(axis=1) for each in scores]
    right = [each.argmax() == 0 for each in scores]
    sums_to_one = np.full(len(_SHARPNESS), 100.0)
    shares = optimize.nnls([*chances, sums_to_one], [*right, 100.0])[0]
    return shares / shares.sum()


def _signs_of_presence(columns: Columns, best: int, scale: float = 1.0) -> np.ndarray:
    """How well the best candidate fits, whatever its rivals do."""
    names = ("fragment likelihood", "predicted contrast", "best match")
    fragments, contrast, match = (scale * columns[name][best] for name in names)
    return np.array([1.0, np.log(0.1 + fragments), contrast, match])


def _fit_presence(cases: Sequence[Columns], scores: Sequence[np.ndarray]) -> np.ndarray:
    """Without the answer, a list may be led by its closest rival, a poor one, or a stranger."""
    pairs = []
    for case, each in zip(cases, scores, strict=True):
        closest, poorest = 1 + each[1:].argmax(), 1 + each[1:].argmin()
        pairs.append(np.outer([1, 0], _signs_of_presence(case, int(each.argmax()))))
        for leader, scale in ((closest, 1.0), (poorest, 1.0), (poorest, _BY_CHANCE)):
            pairs.append(np.outer([0, 1], _signs_of_presence(case, int(leader), scale)))
    shares = np.tile([1 - _ABSENT, _ABSENT / 2, _ABSENT / 2, _STRANGERS], len(cases))
    return _softmax_regression(pairs, shares, _PRESENCE_START, 0.5)


def _softmax_regression(
    lists: Sequence[np.ndarray], shares: np.ndarray, prior: ArrayLike, prior_cases: float
) -> np.ndarray:
    """The weights, near `prior`, under which each list's first row is likeliest. By Newton."""
    start = np.array(prior, float)
    sizes = [len(rows) for rows in lists]
    first, owner = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(lists)), sizes)
    rows = np.concatenate([rows - rows[0] for rows in lists], dtype=float)
    stiffness = prior_cases * np.mean(rows**2, axis=0) + 1e-3

    def loss_and_chances(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = rows @ weights
        totals = np.logaddexp.reduceat(scores, first)
        loss = shares @ totals + stiffness @ (weights - start) ** 2 / 2
        return loss, np.exp(scores - totals[owner])

    weights = start
    loss, chances = loss_and_chances(weights)
    for _ in range(_NEWTON_STEPS):
        means = np.add.reduceat(rows * chances[:, None], first)
        curvature = (rows.T * chances * shares[owner]) @ rows - (means.T * shares) @ means
        slope = shares @ means + stiffness * (weights - start)
        step = np.linalg.solve(curvature + np.diag(stiffness), slope)
        if step @ slope < 1e-6:
            break
        while (trial := loss_and_chances(weights - step))[0] > loss:
            step /= 2
        weights, (loss, chances) = weights - step, trial
    return weights
