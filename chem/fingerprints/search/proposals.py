"""The search decoder: the engine, with seeds and an order among exact matches from the ILE."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from rdkit import Chem
from scipy.optimize import isotonic_regression

from chem.fingerprints.barycenters import barycenter_molecules
from chem.fingerprints.search.engine import MoleculeSearch
from chem.fingerprints.search.findings import Hit
from chem.molecules.graphs import to_graph
from chem.molecules.rounding import to_mol
from graphpred.estimators.ile import SketchedILE
from graphpred.estimators.neighbourhood import Neighbourhood

STATUS = {True: "exact", False: "approximate"}
_MOST_TWINS = 100
_MOST_RANKED = 20
_NEIGHBOUR_SEEDS = 25


class Proposal(NamedTuple):
    """A row of RESULTS, less the query and the rank."""

    smiles: str
    score: float
    confidence: float
    status: str
    tanimoto: float
    exact_matches: int


def search_molecules(
    values: np.ndarray, formula: str, top: int, steps: int, engine: MoleculeSearch, ile: SketchedILE
) -> list[Proposal]:
    """Up to `top` molecules, the exact matches first.

    An exact match scores exp(its ILE score − the best one's), which is positive. Any other
    molecule scores its log posterior, which is not.
    """
    near = _Surroundings(values, ile)
    hits = engine.search(
        values, formula=formula, top=top, steps=steps, known=near.twins(), seeds=near.seeds()
    )
    n_exact = sum(hit.exact for hit in hits)
    scored = _in_ile_order(hits[: min(n_exact, max(top, _MOST_RANKED))], near)
    scored += [(hit, min(hit.score, 0.0)) for hit in hits[n_exact:]]
    return [
        Proposal(hit.smiles, score, hit.confidence, STATUS[hit.exact], hit.similarity, n_exact)
        for hit, score in scored[:top]
    ]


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


def _in_ile_order(hits: list[Hit], near: _Surroundings) -> list[tuple[Hit, float]]:
    if len(hits) < 2:
        return [(hit, 1.0) for hit in hits]
    losses = np.array([near.neighbourhood.loss_of(to_graph(hit.smiles)) for hit in hits])
    order, scores = np.argsort(losses, kind="stable"), np.exp(losses.min() - losses).tolist()
    # Where the prior would order them otherwise, neither is sure: they share their confidence.
    shares = isotonic_regression([hits[i].confidence for i in order], increasing=False).x.tolist()
    return [
        (replace(hits[i], confidence=share), scores[i])
        for i, share in zip(order, shares, strict=True)
    ]
