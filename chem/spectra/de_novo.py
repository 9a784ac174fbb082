"""Structures for a spectrum that no list or database offers: built to fit its predicted bits."""

from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from chem.fingerprints.search.engine import MoleculeSearch
from chem.spectra.queries import Query
from chem.spectra.references import References
from graphpred.errors import InputError

if TYPE_CHECKING:
    from chem.spectra.identifier import MetaboliteIdentifier

_FORMULAS = 3
_LEAST_CHANCE = 0.05
_PROPOSALS = 100
_STEPS = 2_000_000


def propose(identifier: "MetaboliteIdentifier", query: Query) -> list[str]:
    """SMILES of the query's likely formulas: those built anew, and the library's own.

    The formulas share the steps and the proposals by their probability.
    """
    library, found = identifier.library_, []
    for position, (formula, adduct, chance) in enumerate(
        identifier.likely_formulas(query, _FORMULAS)
    ):
        if position and chance < _LEAST_CHANCE:
            break
        isomers = np.flatnonzero((library.formulas == formula.vector).all(axis=1))
        found += [library.smiles[row] for row in isomers]
        share = max(chance, 0.2)
        top = round(share * _PROPOSALS)
        with suppress(InputError):  # a formula beyond the search's limits has no proposals
            hits = _search_for(library).search(
                identifier.morgan_probabilities(query, formula, adduct),
                formula=str(formula),
                top=top,
                steps=round(share * _STEPS),
            )
            found += [hit.smiles for hit in hits[:top]]
    return list(dict.fromkeys(found))


@lru_cache(maxsize=1)
def _search_for(library: References) -> MoleculeSearch:
    search = MoleculeSearch()
    every = -(-len(library.smiles) // search.enough_molecules)
    return search.fit(library.smiles[::every])
