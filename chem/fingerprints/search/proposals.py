"""The search decoder: the engine, with seeds and an order among exact matches from the ILE."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from rdkit import Chem
from scipy.special import softmax

from chem.fingerprints.barycenters import barycenter_molecules
from chem.fingerprints.search.engine import MoleculeSearch
from chem.fingerprints.search.findings import Hit
from chem.molecules.graphs import to_graph
from chem.molecules.rounding import to_mol
from graphpred.estimators.ile import SketchedILE
from graphpred.estimators.neighbourhood import Neighbourhood

_MOST_TWINS = 100
_MOST_RANKED = 20
_NEIGHBOUR_SEEDS = 25
_ILE_TEMPERATURE = 0.01


class Proposal(NamedTuple):
    """A row of RESULTS, less the query and the rank."""

    smiles: str
    score: float
    confidence: float
    status: str
    tanimoto: float
    exact_matches: int
    ile_score: float


def search_molecules(
    values: np.ndarray, formula: str, top: int, steps: int, engine: MoleculeSearch, ile: SketchedILE
) -> list[Proposal]:
    """Up to `top` molecules. Exact matches come first, and their score is their confidence.

    The score of the others is their log posterior, which is negative.
    """
    near = _Surroundings(values, ile)
    hits = engine.search(
        values, formula=formula, top=top, steps=steps, known=near.twins(), seeds=near.seeds()
    )
    exact = [hit for hit in hits if hit.exact]
    proposals = _in_ile_order(exact, near, top) + [
        Proposal(
            *(hit.smiles, min(hit.score, 0.0), hit.confidence, "approximate", hit.similarity),
            *(len(exact), np.nan),
        )
        for hit in hits[len(exact) :]
    ]
    return proposals[:top]


class _Surroundings:
    """The training molecules around a query. Most queries need few, so each is found on demand."""

    def __init__(self, values: np.ndarray, ile: SketchedILE) -> None:
        self._query, self._ile = np.floor(values[None] + 0.5), ile

    @cached_property
    def neighbourhood(self) -> Neighbourhood:
        return next(self._ile.neighbourhoods(self._query))

    def twins(self) -> Iterator[Chem.Mol]:
        """The training molecules that have the very same fingerprint."""
        training = self._ile.training_
        query = training.encode(self._query)
        distances = (
            training.kernel.diagonal(query) + training.diagonal - 2 * training.gram(query)[0]
        )
        for row in np.flatnonzero(distances < 1e-9)[:_MOST_TWINS]:
            yield to_mol(self._ile.graphs_[row])

    def seeds(self) -> Iterator[Chem.Mol]:
        """The weightiest training molecules, then the barycenter."""
        for row in self.neighbourhood.indices[:_NEIGHBOUR_SEEDS]:
            yield to_mol(self._ile.graphs_[row])
        for smiles, _ in barycenter_molecules(self.neighbourhood):
            yield Chem.MolFromSmiles(smiles)


def _in_ile_order(exact: list[Hit], near: _Surroundings, top: int) -> list[Proposal]:
    """The likeliest of the exact matches, which share their confidence anew by ILE score."""
    hits = exact[: max(top, _MOST_RANKED)]
    if len(hits) < 2:
        return [
            Proposal(h.smiles, h.confidence, h.confidence, "exact", 1.0, 1, np.nan) for h in hits
        ]
    scores = np.array([-near.neighbourhood.loss_of(to_graph(hit.smiles)) for hit in hits])
    shares = softmax(scores / _ILE_TEMPERATURE) * sum(hit.confidence for hit in hits)
    return [
        Proposal(hits[i].smiles, shares[i], shares[i], "exact", 1.0, len(exact), scores[i])
        for i in np.argsort(-scores, kind="stable")
    ]
