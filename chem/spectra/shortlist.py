"""From all of a query's candidates to the few that get every kind of evidence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chem.spectra.ions import Ion
from chem.spectra.precursors import Reading
from chem.spectra.scoring.evidence import Candidates, Evidence, join_columns
from chem.spectra.scoring.paper import (
    GRAPH_SCORERS,
    KERNEL_SCORERS,
    graph_scores,
    kernel_scores,
    linear_scores,
)
from chem.spectra.scoring.products import Matrix
from chem.spectra.structures.pools import Pool

#: Formulas are looked at in order of plausibility, until there are this many or they lag this far.
_FORMULAS, _FORMULA_MARGIN = 16, 7.0
#: A standard deviation of a linear score is worth this much in log-odds.
_LINEAR_WEIGHT = 1.5


class Shortlist(NamedTuple):
    """For each candidate: its row in the pool, its ion, that ion's ξ, and its evidence.

    Beside the evidence, `columns` holds the score of each scorer that was asked for.
    """

    rows: np.ndarray
    ions: list[Ion]
    weights: list[Matrix]
    columns: dict[str, np.ndarray]


class _Group(NamedTuple):
    reading: Reading
    rows: np.ndarray
    candidates: Candidates


def shortlist(
    evidence: Evidence,
    pool: Pool,
    readings: Sequence[tuple[Reading, np.ndarray]],
    size: int,
    at_least: int,
    scorers: Sequence[str] = (),
) -> Shortlist:
    """The `size` best distinct structures by a quick score.

    `readings` are what `read_pool` gives. Unlikely formulas are left out once there are
    `at_least` candidates. A kernel scorer among `scorers` is itself the quick score.
    """
    groups = _plausible_groups(pool, readings, at_least)
    weights = evidence.regression.weights([group.reading.ion for group in groups])
    kernel = next((name for name in scorers if name in KERNEL_SCORERS), None)
    if kernel:
        pairs = zip(weights, groups, strict=True)
        quick = [kernel_scores(kernel, evidence, xi, group.candidates) for xi, group in pairs]
    elif sum(len(group.rows) for group in groups) > size:
        quick = _quick_scores(evidence, groups, weights)
    else:
        quick = [np.zeros(len(group.rows)) for group in groups]
    bar = np.sort(np.concatenate(quick))[-size:][0]

    rows, ions, each_weights, parts = [], [], [], []
    for group, xi, scores in zip(groups, weights, quick, strict=True):
        kept = np.flatnonzero(scores >= bar)[:size]
        if not len(kept):
            continue
        columns = evidence.columns(group.reading.ion, xi, group.candidates.take(kept))
        columns["prior"] = np.full(len(kept), group.reading.prior)
        if kernel:
            columns[kernel] = scores[kept]
        texts = [pool.texts[row] for row in group.rows[kept]]
        for name in scorers:
            if name == "fngw" or name in GRAPH_SCORERS:
                scorer = "fngw-type" if name == "fngw" else name
                columns[name] = graph_scores(scorer, evidence.library, xi, texts)
        rows.append(group.rows[kept])
        ions += [group.reading.ion] * len(kept)
        each_weights += [xi] * len(kept)
        parts.append(columns)
    return Shortlist(np.concatenate(rows), ions, each_weights, join_columns(parts))


def _quick_scores(evidence: Evidence, groups: list[_Group], weights: Matrix) -> list[np.ndarray]:
    """The formula's plausibility, and the linear kernel's score under ξ and under its contrast."""
    linear = [
        linear_scores(evidence.library, np.array([xi, contrast]), group.candidates.bits)
        for xi, contrast, group in zip(weights, evidence.contrast(weights), groups, strict=True)
    ]
    scale = _LINEAR_WEIGHT / (np.concatenate(linear).std(axis=0) + 1e-12)
    pairs = zip(linear, groups, strict=True)
    return [scores @ scale + group.reading.plausibility for scores, group in pairs]


def _plausible_groups(
    pool: Pool, readings: Sequence[tuple[Reading, np.ndarray]], at_least: int
) -> list[_Group]:
    groups: list[_Group] = []
    count, bar = 0, readings[0][0].plausibility - _FORMULA_MARGIN
    for reading, rows in readings:
        if count >= at_least and (len(groups) >= _FORMULAS or reading.plausibility < bar):
            break
        # The shortest text stands for a structure, so that the order of a list has no effect.
        rows = np.array(sorted(rows, key=lambda row: (len(pool.texts[row]), pool.texts[row])))
        candidates = Candidates.of(pool.skeletons.take(rows))
        distinct = np.unique(candidates.identities, return_index=True)[1]
        groups.append(_Group(reading, rows[distinct], candidates.take(distinct)))
        count += len(distinct)
    return groups
