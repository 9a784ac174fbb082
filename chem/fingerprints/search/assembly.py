"""Assemble molecules for one query, by beam searches of any width."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from rdkit import Chem

from chem.fingerprints.search.beam import Move, advance
from chem.fingerprints.search.formula import Formula
from chem.fingerprints.search.growth import Scoring
from chem.fingerprints.search.morgan import BOND_CODES, MAX_RADIUS
from chem.fingerprints.search.outlook import Goal
from chem.fingerprints.search.pool import Pool
from chem.fingerprints.search.prior import MAX_ATOMS, Prior
from chem.fingerprints.search.vocabulary import StarRanking

_BONDS = [Chem.BondType.values[code] for code in BOND_CODES]
_KEPT = 200
MARGIN = 12.0
SLUMP = 35.0
STARS0, STARS1 = 400, 2


@dataclass(frozen=True)
class Draft:
    """A complete molecule that RDKit has yet to accept."""

    atoms: np.ndarray
    log_prior: float
    log_likelihood: float


class Assembler:
    """Builds the molecules that best agree with some ``evidence``, and with a formula if given."""

    def __init__(self, prior: Prior, evidence: np.ndarray, formula: Formula | None) -> None:
        self.steps = 0
        #: Whether the last search kept every molecule that it met, so that no wider one can help.
        self.exhausted = False
        wanted = evidence[evidence["weight"] > 0]
        #: The log likelihood of a molecule with every bit that helps, and no other.
        self.perfect = float(wanted["weight"] @ wanted["wanted"])
        self._ranking = StarRanking(prior, evidence, formula)
        self._max_atoms = min(
            MAX_ATOMS, formula.size if formula else 12 + 2 * wanted["wanted"].sum()
        )
        self._goal = Goal.of(prior, formula, self._max_atoms)
        uses = np.zeros(len(evidence), np.int64)
        found = np.zeros((MAX_RADIUS + 1) * self._max_atoms, np.int64)
        self._scoring = Scoring(
            evidence, prior.familiarity, prior.ring_terms, prior.radius, uses, found
        )

    def search(self, width: int, budget: int, best: float) -> Iterator[Draft]:
        """The molecules found by a beam of this ``width``, the best first.

        The search stops after the level that brings `steps` to ``budget``. It does not look for
        molecules far worse than ``best``, the score of one that is already known.
        """
        vocabulary = self._ranking.vocabulary(STARS0 + STARS1 * width)
        beam, grown = (Pool.empty(width, self._max_atoms) for _ in range(2))
        complete, move = Pool.empty(_KEPT, self._max_atoms), Move.empty()
        rows, peak = np.zeros(1, np.int64), -np.inf
        self.exhausted = len(vocabulary.stars) == len(self._ranking)
        while len(rows) and self.steps < budget:
            least = peak - SLUMP - 2 * np.log(width), best - self.perfect - MARGIN
            pools = beam, rows, grown, complete
            self.steps += advance(*pools, vocabulary, self._scoring, self._goal, move, *least)
            beam, grown, rows = grown, beam, grown.best_rows()
            grown.scores[:] = -np.inf
            peak = max(peak, beam.scores.max())
            self.exhausted &= len(rows) < width
        for row in complete.best_rows():
            head = complete.heads[row]
            atoms = complete.atoms[row, : head["size"]]
            yield Draft(atoms, head["log_prior"], head["log_likelihood"])

    def to_mol(self, draft: Draft) -> Chem.Mol | None:
        """The draft as RDKit reads it, or None if it is not valid."""
        mol = Chem.RWMol()
        for number in draft.atoms["type"].tolist():
            mol.AddAtom(self._ranking.atom_types[number].to_atom())
        columns = (draft.atoms[name].tolist() for name in ("degree", "neighbour", "bond"))
        for index, (degree, neighbours, bonds) in enumerate(zip(*columns, strict=True)):
            for other, bond in zip(neighbours[:degree], bonds, strict=False):
                if other > index:
                    mol.AddBond(index, other, _BONDS[bond])
        return None if Chem.SanitizeMol(mol, catchErrors=True) else mol
