"""One score from many columns of evidence, and the chance that a candidate is the answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from graphpred.model_file import Saveable

Columns: TypeAlias = Mapping[str, np.ndarray]

#: The parts of the evidence, their columns, and the weights from which learning starts.
PARTS: dict[str, dict[str, float]] = {
    "regression": {"predicted contrast": 15},
    "fragments": {"fragment likelihood": 1.5, "likely fragments": 1, "double losses": -1},
    "formula": {"annotated weight": 4, "peak error": -3},
    "familiarity": {
        "distinctness": 3,
        "nearest similarity": 5,
        "mean similarity": -35,
        "contained": 7,
        "containing": -4,
    },
    "library": {"best match": 2},
    "fngw": {"fngw": 0},
}
#: FNGW costs the most and adds nothing measurable: see docs/figures/spectra.md.
DEFAULT_PARTS = tuple(part for part in PARTS if part != "fngw")

#: The share of lists that are assumed to lack the answer, before the spectrum is seen.
_ABSENT = 0.05
#: How well the best candidate fits, whatever its rivals do, shows whether the answer is there.
_SIGNS_OF_PRESENCE = {
    "fragment likelihood": 1.0,
    "explained intensity": 2.0,
    "predicted contrast": 0.0,
    "annotated weight": 0.0,
    "best match": 1.0,
}
#: The starting weights count for about as much as this many practice cases.
_PRIOR_CASES = 50
_SHARPNESS_RANGE = np.linspace(0.7, 1.6, 19)
_NEWTON_STEPS = 30


@dataclass(frozen=True, eq=False)
class Fusion(Saveable):
    """A softmax over a list, times the chance that the list holds the answer."""

    weights: dict[str, float]
    #: Multiplies the scores in the softmax, so that the first candidate's chance is calibrated.
    sharpness: float
    #: The intercept, and a weight for each sign of presence.
    presence: np.ndarray

    @classmethod
    def fit(cls, cases: Sequence[Columns], parts: Sequence[str]) -> "Fusion":
        """Learn from lists whose first candidate is the answer; there may be no lists."""
        start = {name: weight for part in parts for name, weight in PARTS[part].items()}
        presence = np.array([-1.0, *_SIGNS_OF_PRESENCE.values()])
        if not cases:
            return cls(start, 1.0, presence)
        lists = [np.column_stack([case[name] for name in start]) for case in cases]
        weights = _softmax_regression(lists, np.ones(len(lists)), [*start.values()], _PRIOR_CASES)
        scores = [rows @ weights for rows in lists]

        accuracy = np.mean([each.argmax() == 0 for each in scores])
        sharpened = (special.softmax(np.outer(_SHARPNESS_RANGE, s), axis=1) for s in scores)
        claimed = np.mean([chances.max(axis=1) for chances in sharpened], axis=0)
        sharpness = float(_SHARPNESS_RANGE[abs(claimed - accuracy).argmin()])

        # Without the answer, a list may be led by its closest rival or by a poor one.
        pairs = []
        for case, each in zip(cases, scores, strict=True):
            rivals = 1 + np.argsort(-each[1:])
            leaders = each.argmax(), rivals[0], rivals[len(rivals) // 2], rivals[-1]
            for sign, leader in zip((1, -1, -1, -1), leaders, strict=True):
                pairs.append(np.outer([sign, 0], _signs_of_presence(case, leader)))
        shares = np.tile([1 - _ABSENT, *[_ABSENT / 3] * 3], len(cases))
        presence = _softmax_regression(pairs, shares, presence, 0.5)
        return cls(dict(zip(start, weights.tolist(), strict=True)), sharpness, presence)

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
        return special.softmax(self.sharpness * scores) * present


def _signs_of_presence(columns: Columns, best: int) -> np.ndarray:
    return np.array([1.0, *(columns[name][best] for name in _SIGNS_OF_PRESENCE)])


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
