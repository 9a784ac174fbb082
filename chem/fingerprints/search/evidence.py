"""What a query says about each bit: exactly, allowing for errors, or by probabilities."""

import numpy as np
from scipy.special import expit, logit

BIT = np.dtype(
    [
        ("wanted", np.int64),  # how many of a molecule's environments are scored by `weight`
        ("weight", np.float64),  # log P(query | the molecule has the bit) / P(query | it has not)
        ("gain", np.float64),  # the same, against a molecule that has the bit by chance
        ("excess", np.float64),  # the score of each environment beyond `wanted`
    ]
)

#: The share of its bits that a noisy query is taken to have lost, and to have gained.
NOISE = 0.08
_CERTAIN = 30.0
# Every bit must be explained in the end, so putting off an improbable one should not pay.
_URGENCY = 3.0
_LEAST_PROBABILITY = 1e-4
_LEAST_WEIGHT = -4.0
_SHARPENINGS = 1.2 ** np.arange(20)


def exact_evidence(
    query: np.ndarray, frequencies: np.ndarray, counts: bool, optional: np.ndarray | None = None
) -> np.ndarray:
    """Evidence that rules out any environment which the query does not have.

    The `optional` bits are allowed, but earn nothing.
    """
    weights = np.where(query > 0, _CERTAIN, -np.inf)
    evidence = _evidence(weights, frequencies, query if counts else None, -np.inf)
    evidence["gain"] += _URGENCY
    if optional is not None:
        evidence[optional] = (1, 0.0, 0.0, 0.0)
    return evidence


def noisy_evidence(query: np.ndarray, frequencies: np.ndarray, counts: bool) -> np.ndarray:
    """Evidence from bits or counts, a few of which may be wrong."""
    n_set = int(np.count_nonzero(query))
    spurious = min(NOISE * n_set / max(len(query) - n_set, 1), 0.5)
    lost = np.log(NOISE / (1 - spurious))
    weights = np.where(query > 0, float(np.log((1 - NOISE) / spurious)), float(lost))
    return _evidence(weights, frequencies, query if counts else None, lost)


def predicted_evidence(probabilities: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """Evidence from a predictor: how far it has moved each bit from its usual frequency.

    A rare bit counts as one of average frequency, as few predictors know just how rare it is.
    """
    usual = logit(np.maximum(frequencies, frequencies.mean()))
    odds = logit(np.clip(probabilities, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))
    return _evidence(np.maximum(odds - usual, _LEAST_WEIGHT), frequencies, None, 0.0)


def without_background(probabilities: np.ndarray, usual_bits: float) -> np.ndarray:
    """Lower the probabilities below ½ until they add up to the bits that may well be missing.

    A predictor that says 0.1 for every absent bit would otherwise ask for 200 more.
    """
    is_low = probabilities < 0.5
    n_high = np.count_nonzero(~is_low)
    missing = max(NOISE * n_high, usual_bits - n_high)
    odds = logit(probabilities)
    for power in _SHARPENINGS:
        lowered = np.where(is_low, expit(power * odds), probabilities)
        if lowered.sum(where=is_low) <= missing:
            break
    return lowered


def perfect_likelihood(evidence: np.ndarray) -> float:
    """The score of a molecule with every bit that helps, and no other."""
    return float(np.maximum(evidence["weight"], 0) @ evidence["wanted"])


def log_likelihood(evidence: np.ndarray, bits: list[int], counts: list[int]) -> float:
    """The score of a molecule with these bits, up to a constant of the query."""
    found = evidence[bits]
    matched = np.minimum(counts, found["wanted"])
    return float(matched @ found["weight"] + (counts - matched) @ found["excess"])


def _evidence(
    weights: np.ndarray, frequencies: np.ndarray, counts: np.ndarray | None, excess: float
) -> np.ndarray:
    evidence = np.zeros(len(weights), BIT)
    evidence["weight"] = weights
    evidence["gain"] = weights - np.log1p(frequencies * np.expm1(weights))
    evidence["wanted"] = 1 if counts is None else np.maximum(counts, 1)
    evidence["excess"] = 0.0 if counts is None else excess
    return evidence
