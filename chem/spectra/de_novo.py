"""Structures for a spectrum that no list or database offers: built to fit its predicted bits."""

from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from rdkit import Chem
from scipy import special

from chem.fingerprints.search.engine import MoleculeSearch
from chem.spectra.queries import Query
from chem.spectra.references import References
from chem.spectra.scoring.fusion import Columns
from graphpred.errors import InputError

if TYPE_CHECKING:
    from chem.spectra.identifier import MetaboliteIdentifier

_FORMULAS, _LEAST_CHANCE, _LEAST_SHARE = 3, 0.05, 0.2
_PROPOSALS, _STEPS = 100, 600_000
_RANK_WEIGHT = 0.75
#: Log-odds that the answer was built: a constant, and the weights of log(m/z / 300) and of the
#: predicted contrast. Fitted on the split of scripts/spectra_validation.py.
_BUILT = (-3.4, -2.6, 9.7)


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


def chance_proposed(query: Query, columns: Columns, best: int) -> float:
    """Of the answer: less for a large molecule, or one unlike any that the library predicts.

    A compound whose own spectrum matches was not built, and is proposed for certain.
    """
    signs = 1, np.log(query.precursor_mz / 300), columns["predicted contrast"][best]
    return float(1 - special.expit(-np.dot(_BUILT, signs)) * (1 - columns["best match"][best]))


@lru_cache(maxsize=1)
def _search_for(library: References) -> MoleculeSearch:
    search = MoleculeSearch()
    every = -(-len(library.smiles) // search.enough_molecules)
    return search.fit(library.smiles[::every])
