"""Assemble molecules for one query, by beam searches of any width."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from rdkit import Chem

from chem.fingerprints.search.beam import Move, advance
from chem.fingerprints.search.evidence import perfect_likelihood
from chem.fingerprints.search.formula import Formula
from chem.fingerprints.search.growth import Scoring
from chem.fingerprints.search.morgan import BOND_CODES, MAX_RADIUS
from chem.fingerprints.search.outlook import Goal
from chem.fingerprints.search.pool import Pool
from chem.fingerprints.search.prior import MAX_ATOMS, Prior
from chem.fingerprints.search.vocabulary import StarRanking

#: A molecule whose log probability is this far below the best one's is not worth listing.
MARGIN = 12.0
_BONDS = [Chem.BondType.values[code] for code in BOND_CODES]
_KEPT = 200
_ROWS_A_CALL = 256  # Python can only see Ctrl-C between compiled calls
# Where wrong bits are allowed, a beam would grow on for ever. It ends this far below its peak.
_SLUMP = 20.0
_EXACT_STARS, _NOISY_STARS, _STARS_A_ROW = 400, 60, 2


@dataclass(frozen=True)
class Draft:
    """A complete molecule that RDKit has yet to accept."""

    atoms: np.ndarray
    log_prior: float
    log_likelihood: float  # less that of a perfect molecule


class Assembler:
    """Builds the molecules that best agree with some `evidence`, and with a formula if given."""

    def __init__(self, prior: Prior, evidence: np.ndarray, formula: Formula | None) -> None:
        self.steps = 0
        #: Whether the last search kept every molecule that it met, so that no wider one can help.
        self.exhausted = False
        wanted = evidence[evidence["weight"] > 0]
        self._perfect = perfect_likelihood(evidence)
        self._is_strict = bool(np.isinf(evidence["weight"]).any())
        self._ranking = StarRanking(prior, evidence, formula)
        size = formula.size if formula else 12 + 2 * wanted["wanted"].sum()
        self._max_atoms = min(MAX_ATOMS, size)
        self._goal = Goal.of(prior, formula, self._max_atoms)
        uses = np.zeros(len(evidence), np.int64)
        found = np.zeros((MAX_RADIUS + 1) * self._max_atoms, np.int64)
        self._scoring = Scoring(
            evidence, prior.familiar, prior.ring_terms, prior.radius, uses, found
        )
        self._atoms = [kind.to_atom() for kind in self._ranking.atom_types]

    def search(self, width: int, budget: int, best: float, top: int = 0) -> Iterator[Draft]:
        """The molecules found by a beam of this `width`, the best first; `top` or more, if it can.

        The search stops once `steps` reaches `budget`. It does not look for molecules far worse
        than `best`, the score of one that is already known.
        """
        n_stars = (_EXACT_STARS if self._is_strict else _NOISY_STARS) + _STARS_A_ROW * width
        tables = self._ranking.vocabulary(n_stars), self._scoring, self._goal, Move.empty()
        beam, grown = (Pool.empty(width, self._max_atoms) for _ in range(2))
        complete = Pool.empty(_KEPT + min(top, 10 * width), self._max_atoms)
        # A formula, like strict evidence, ends every branch by itself.
        is_bounded = self._is_strict or len(self._goal.elements)
        slump = np.inf if is_bounded else _SLUMP + 2 * np.log(width)
        rows, peak, is_whole = np.zeros(1, np.int64), -np.inf, n_stars >= len(self._ranking)
        while len(rows) and self.steps < budget:
            least = peak - slump, best - MARGIN
            for start in range(0, len(rows), _ROWS_A_CALL):
                block = rows[start : start + _ROWS_A_CALL]
                self.steps += advance(beam, block, grown, complete, *tables, *least)
            beam, grown, rows = grown, beam, grown.best_rows()
            grown.scores[:] = -np.inf
            peak = max(peak, beam.scores.max())
            is_whole &= len(rows) < width
            if self._is_strict:  # with a margin of its own, in case RDKit rejects it
                best = max(best, complete.scores.max() - self._perfect - MARGIN)
        self.exhausted = is_whole and not len(rows)
        for row in complete.best_rows():
            head = complete.heads[row]
            atoms = complete.atoms[row, : head["size"]]
            yield Draft(atoms, head["log_prior"], head["log_likelihood"] - self._perfect)

    def to_mol(self, draft: Draft) -> Chem.Mol | None:
        """The draft as RDKit reads it, or None if it is not valid."""
        mol = Chem.RWMol()
        for number in draft.atoms["type"].tolist():
            mol.AddAtom(self._atoms[number])
        columns = (draft.atoms[name].tolist() for name in ("degree", "neighbour", "bond"))
        for index, (degree, neighbours, bonds) in enumerate(zip(*columns, strict=True)):
            for other, bond in zip(neighbours[:degree], bonds, strict=False):
                if other > index:
                    mol.AddBond(index, other, _BONDS[bond])
        return None if Chem.SanitizeMol(mol, catchErrors=True) else mol
