"""The distinct molecules found for one query, and how far each can be trusted."""

from dataclasses import dataclass, replace

import numpy as np
from rdkit import Chem
from scipy.special import expit, softmax

from chem.fingerprints.search.assembly import MARGIN
from chem.fingerprints.search.query import Query
from chem.molecules.identity import flat_smiles

_TEMPERATURE = 2.0
# The more molecules share a fingerprint, the likelier it is that the search has missed some.
_CROWD = 50
_LEAST_SIMILARITY = 0.25
_WHOLE_ODDS = 2.0


@dataclass(frozen=True)
class Hit:
    """A molecule that the search proposes.

    Attributes
    ----------
    smiles : str
        Canonical, without stereochemistry.
    similarity : float
        The Tanimoto similarity of its fingerprint to the query.
    exact : bool
        Whether RDKit computes exactly the query from `smiles`.
    score : float
        The log posterior probability, up to a constant of the query.
    confidence : float
        An estimate of the probability that this is the molecule behind the query.
    """

    smiles: str
    similarity: float
    exact: bool
    score: float
    confidence: float = 0.0


class Findings:
    """Collects molecules, and checks each with RDKit from its SMILES, as a user would."""

    def __init__(self, query: Query) -> None:
        self.query = query
        self.steps = 0
        #: Whether the search for the best hit ended because more steps no longer changed it.
        self.settled = False
        #: The SMILES of the hits that are training molecules.
        self.known: set[str] = set()
        self._hits: dict[str, Hit] = {}

    def add(self, mol: Chem.Mol, log_prior: float) -> Hit | None:
        """The molecule's hit; None if it is invalid or has the wrong formula."""
        smiles = flat_smiles(mol)
        if smiles not in self._hits:
            mol = Chem.MolFromSmiles(smiles)
            if mol is None or self.query.formula_distance(mol):
                return None
            # Reading can change what was written, as when a ring turns out to be aromatic.
            smiles, found = Chem.MolToSmiles(mol), self.query.compare(mol)
            score = float(log_prior + found.log_likelihood)
            self._hits.setdefault(smiles, Hit(smiles, found.similarity, found.exact, score))
        return self._hits[smiles]

    def ranked(self) -> list[Hit]:
        """Exact matches first, then by score. Far-fetched exact matches are left out."""
        hits = sorted(self._hits.values(), key=lambda hit: (not hit.exact, -hit.score, hit.smiles))
        return [
            hit
            for hit in hits
            if not hit.exact or hit.score >= hits[0].score - MARGIN or hit.smiles in self.known
        ]

    def exact(self) -> list[Hit]:
        """The exact matches, by score."""
        return [hit for hit in self.ranked() if hit.exact]

    def with_confidence(self) -> list[Hit]:
        """The ranked hits. Exact matches, if there are any, share all the confidence."""
        ranked = self.ranked()
        rivals = self.exact() or ranked
        if not rivals:
            return []
        scores = np.array([hit.score for hit in rivals])
        # The prior favours small molecules; one that is known to exist need not pay for its size.
        scores[[hit.exact and hit.smiles in self.known for hit in rivals]] = scores.max()
        shares = softmax(scores / _TEMPERATURE) * self._trust(rivals)
        rated = zip(rivals, shares.tolist(), strict=True)
        return [replace(hit, confidence=share) for hit, share in rated] + ranked[len(rivals) :]

    def _trust(self, rivals: list[Hit]) -> float:
        """The probability that the truth is among the rivals at all."""
        if rivals[0].exact:
            return (1.0 if self.settled else 0.9) / (1 + (len(rivals) - 1) / _CROWD)
        explains_enough = expit((rivals[0].similarity - _LEAST_SIMILARITY) / 0.06)
        is_whole = expit(
            _WHOLE_ODDS - self.query.odds_of_more(Chem.MolFromSmiles(rivals[0].smiles))
        )
        return float(explains_enough * is_whole) * (1.0 if self.settled else 0.3)
