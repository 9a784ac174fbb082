"""Structures for a spectrum that no list or database offers: built to fit its predicted bits."""

from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from rdkit import Chem

from chem.fingerprints.search.engine import MoleculeSearch
from chem.spectra.queries import Query
from chem.spectra.references import References
from graphpred.errors import InputError

if TYPE_CHECKING:
    from chem.spectra.identifier import MetaboliteIdentifier

_FORMULAS, _LEAST_CHANCE, _LEAST_SHARE = 3, 0.05, 0.2
_PROPOSALS, _STEPS = 100, 600_000
_RANK_WEIGHT = 0.75


def propose(identifier: "MetaboliteIdentifier", query: Query) -> dict[str, float]:
    """SMILES of the query's likely formulas, each with log-odds from its rank in the search.

    The formulas share the steps and the proposals by their probability. The library's own
    compounds of those formulas are always proposed.
    """
    library, found = identifier.library_, {}
    formulas = identifier.likely_formulas(query, _FORMULAS)
    for formula, adduct, chance in formulas[:1] + [f for f in formulas[1:] if f[2] > _LEAST_CHANCE]:
        share = max(chance, _LEAST_SHARE)
        top = round(share * _PROPOSALS)
        isomers = np.flatnonzero((library.formulas == formula.vector).all(axis=1))
        known = [library.smiles[row] for row in isomers]
        ranked = []
        with suppress(InputError):  # a formula beyond the search's limits gets no new structures
            hits = _search_for(library).search(
                identifier.morgan_probabilities(query, formula, adduct),
                formula=str(formula),
                top=top,
                steps=round(share * _STEPS),
                known=map(Chem.MolFromSmiles, known),
            )
            ranked = [hit.smiles for hit in hits[:top]]
        for rank, smiles in enumerate(dict.fromkeys(ranked + known), 1):
            found[smiles] = -_RANK_WEIGHT * float(np.log(rank))
    return found


@lru_cache(maxsize=1)
def _search_for(library: References) -> MoleculeSearch:
    search = MoleculeSearch()
    every = -(-len(library.smiles) // search.enough_molecules)
    return search.fit(library.smiles[::every])
