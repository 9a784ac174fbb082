"""How good a RESULTS table is, against the truth."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from rdkit import Chem

from chem.molecules.identity import MoleculeLike, flat_smiles, parent_key, parse_molecule
from chem.molecules.reading import read_molecules
from chem.tables.ids import with_unique_ids
from graphpred.errors import InputError
from graphpred.files import StrPath
from graphpred.progress import track

logger = logging.getLogger(__name__)

TOP_K = (1, 3, 5, 10, 20)
_RESAMPLES = 2000
_CALIBRATION_BINS = 10


def read_truth(path: StrPath) -> dict[str, Chem.Mol]:
    """The true molecule of each query, from any molecule file. Ids are made as for queries."""
    truth = {}
    for name, record in with_unique_ids(read_molecules(path)):
        try:
            truth[name] = parse_molecule(record.text)
        except InputError as error:
            logger.warning("%s: %s; the query is not counted", record.place, error)
    return truth


def judge(
    results: pd.DataFrame, truth: Mapping[str, MoleculeLike], edit_distances: bool | None = None
) -> pd.DataFrame:
    """A row for each query of the truth, answered or not.

    `rank` is that of the true structure: the average among equal scores, or infinity. Structures
    from fingerprints must be the same but for stereochemistry; others must share the first block
    of their parents' InChIKey. Edit distances are by default measured for fingerprints alone.
    """
    from_fingerprints = "tanimoto" in results and "adduct" not in results
    identity = flat_smiles if from_fingerprints else parent_key
    lists = _proposals(results)
    if not lists.keys() & truth.keys():
        raise InputError("the results and the truth have no query_id in common")
    if unknown := lists.keys() - truth.keys():
        logger.warning("%d queries have no truth, such as '%s'", len(unknown), min(unknown))
    rows, known = [], {}
    for name, molecule in track(truth.items(), "Evaluating"):
        true, proposals = parse_molecule(molecule), lists.get(name, [])
        key = identity(true)
        scores: dict[str, float] = {}
        for smiles, score, _ in proposals:
            if scores.get(key, score) != score:  # the rest cannot change the truth's rank
                break
            if smiles not in known:
                known[smiles] = _identify(smiles, identity, name)
            scores.setdefault(known[smiles] or smiles, score)
        row = {"query_id": name, "rank": _rank(scores, key), "answered": bool(proposals)}
        row["confidence"] = proposals[0][2] if proposals else np.nan
        if from_fingerprints if edit_distances is None else edit_distances:
            best = proposals[0][0] if proposals and known[proposals[0][0]] else None
            row |= _edit_distances(best, true)
        rows.append(row)
    return pd.DataFrame(rows)


def summarise(judged: pd.DataFrame) -> dict[str, Any]:
    """Top-k shares with 95% bootstrap intervals, their curve, calibration and edit distances."""
    ranks, n = judged["rank"].to_numpy(), len(judged)
    summary: dict[str, Any] = {"queries": n, "answered": int(judged["answered"].sum())}
    summary["exact_match"] = float(np.mean(ranks <= 1))
    for k in TOP_K:
        share = summary[f"top_{k}"] = float(np.mean(ranks <= k))
        summary[f"top_{k}_interval"] = _interval(share, n)
    summary["curve"] = [float(np.mean(ranks <= k)) for k in range(1, TOP_K[-1] + 1)]
    rated = judged.dropna(subset="confidence")
    if len(rated):
        bins = calibration(rated["confidence"].to_numpy(), rated["rank"].to_numpy() <= 1)
        gaps = (bins["confidence"] - bins["accuracy"]).abs()
        summary["calibration_error"] = float(np.average(gaps, weights=bins["queries"]))
        summary["calibration"] = bins.to_dict("records")
    if "edit_distance" in judged:
        for name in ("edit_distance", "edit_distance_without_bond_types"):
            summary[name] = float(judged[name].mean())
        summary["edit_distance_upper_bounds"] = int((~judged["edit_distance_is_exact"]).sum())
    return summary


def evaluate(
    results: pd.DataFrame, truth: Mapping[str, MoleculeLike], edit_distances: bool | None = None
) -> dict[str, Any]:
    """`summarise` what `judge` finds. A query without an answer is a miss.

    >>> results = pd.DataFrame({"query_id": ["a", "a"], "smiles": ["CCN", "OCC"], "score": [2, 1]})
    >>> summary = evaluate(results, {"a": "CCO", "b": "CC"})
    >>> summary["top_1"], summary["top_3"]
    (0.0, 0.5)
    """
    return summarise(judge(results, truth, edit_distances))


def calibration(confidence: np.ndarray, correct: np.ndarray) -> pd.DataFrame:
    """The mean confidence, the accuracy and the number of queries in each tenth that has any."""
    tenth = np.clip(confidence * _CALIBRATION_BINS, 0, _CALIBRATION_BINS - 1).astype(int)
    groups = pd.DataFrame({"confidence": confidence, "accuracy": correct}).groupby(tenth)
    return groups.mean().assign(queries=groups.size())


def _interval(share: float, n: int) -> list[float]:
    if share in (0, 1):  # every resample would be the same, so the exact binomial bound serves
        bound = 0.025 ** (1 / n)
        return [bound, 1.0] if share else [0.0, 1 - bound]
    # Resampling n hits and misses is drawing from this binomial.
    resampled = np.random.default_rng(0).binomial(n, share, _RESAMPLES) / n
    return np.quantile(resampled, [0.025, 0.975]).tolist()


def _proposals(results: pd.DataFrame) -> dict[str, list[tuple[str, float, float]]]:
    """Each query's SMILES, score and confidence, the best first."""
    table = results.reindex(columns=["query_id", "smiles", "score", "confidence", "rank"])
    table = table.reset_index(drop=True).fillna({"smiles": ""})
    table["rank"] = table["rank"].fillna(-table["score"]).fillna(table.index.to_series())
    table["score"] = table["score"].fillna(-table["rank"])
    lists: dict[str, list[tuple[str, float, float]]] = {str(name): [] for name in table["query_id"]}
    for name, smiles, score, confidence, _ in table.sort_values("rank", kind="stable").to_numpy():
        if smiles:
            lists[str(name)].append((smiles, score, confidence))
    return lists


def _identify(smiles: str, identity: Any, query: str) -> str:
    try:
        return identity(parse_molecule(smiles))
    except InputError as error:
        logger.warning("query %s: %s; counted as wrong", query, error)
        return ""


def _rank(scores: dict[str, float], truth: str) -> float:
    if truth not in scores:
        return np.inf
    ahead = list(scores).index(truth)
    tied = [position for position, score in enumerate(scores.values()) if score == scores[truth]]
    return 1 + float(np.mean(tied or [ahead]))


def _edit_distances(answer: str | None, true: Chem.Mol) -> dict[str, Any]:
    from chem.molecules.edit_distance import molecule_edit_distance

    if answer is None:  # every atom and bond must be inserted
        typed = plain = (true.GetNumAtoms() + true.GetNumBonds(), True)
    elif answer == flat_smiles(true):
        typed = plain = (0, True)
    else:
        typed = molecule_edit_distance(answer, true)
        plain = molecule_edit_distance(answer, true, bond_types=False) if typed[0] else typed
    return {
        "edit_distance": typed[0],
        "edit_distance_without_bond_types": plain[0],
        "edit_distance_is_exact": typed[1] and plain[1],
    }
