"""One score from many columns of evidence, and the chance that a candidate is the answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import special

from graphpred.model_file import Saveable

Columns: TypeAlias = Mapping[str, np.ndarray]

#: The parts of the evidence, their columns, and the weights from which learning starts.
PARTS: dict[str, dict[str, float]] = {
    "regression": {"predicted contrast": 15},
    "fragments": {"fragment likelihood": 1, "likely fragments": 1, "double losses": 0},
    "formula": {"annotated weight": 2, "peak error": -2},
    "familiarity": {
        "distinctness": 1,
        "nearest similarity": 5,
        "mean similarity": -20,
        "contained": 5,
        "containing": -5,
    },
    "library": {"in library": 0, "measured": -4, "match": 8},
    "fngw": {"fngw": 0},
}
#: FNGW costs the most and adds nothing measurable: see docs/figures/spectra.md.
DEFAULT_PARTS = tuple(part for part in PARTS if part != "fngw")

#: The share of lists that are assumed to lack the answer, before the spectrum is seen.
_ABSENT = 0.1
#: The starting weights count for as much as this many practice cases.
_PRIOR_CASES = 20
_NEWTON_STEPS = 30


@dataclass(frozen=True, eq=False)
class Fusion(Saveable):
    """A softmax over a list, times the chance that the list holds the answer."""

    weights: dict[str, float]
    #: Of the logistic model of that chance: see `_signs_of_presence`.
    presence: np.ndarray

    @classmethod
    def fit(cls, cases: Sequence[Columns], parts: Sequence[str]) -> "Fusion":
        """Learn from lists whose first candidate is the answer; there may be none."""
        start = {name: weight for part in parts for name, weight in PARTS[part].items()}
        weights = np.array(list(start.values()), float)
        presence = np.array([special.logit(1 - _ABSENT) - 2, 1.0, 0.0, 1.0, 0.0])
        if not cases:
            return cls(start, presence)
        lists = [np.column_stack([case[name] for name in start]) for case in cases]
        weights = _softmax_regression(lists, np.ones(len(lists)), weights)
        fusion = cls(dict(zip(start, weights.tolist(), strict=True)), presence)

        pairs = []
        for case in cases:
            scores = fusion.scores(case)
            with_answer = _signs_of_presence(case, int(scores.argmax()))
            without = _signs_of_presence(case, 1 + int(scores[1:].argmax()))
            pairs += [np.array([with_answer, 0 * without]), np.array([0 * without, without])]
        shares = np.tile([1 - _ABSENT, _ABSENT], len(cases))
        return cls(fusion.weights, _softmax_regression(pairs, shares, presence))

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
        return special.softmax(scores) * present


def _signs_of_presence(columns: Columns, best: int) -> np.ndarray:
    """How well the best candidate fits, whatever its rivals do."""
    names = ("fragment likelihood", "predicted contrast", "annotated weight", "match")
    return np.array([1.0, *(columns[name][best] for name in names)])


def _softmax_regression(
    lists: Sequence[np.ndarray], shares: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """The weights, near `start`, under which each list's first row is likeliest. By Newton."""
    sizes = [len(rows) for rows in lists]
    first, owner = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(lists)), sizes)
    rows = np.concatenate([rows - rows[0] for rows in lists], dtype=float)
    stiffness = _PRIOR_CASES * 0.1 * np.mean(rows**2, axis=0) + 1e-3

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
