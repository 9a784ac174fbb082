"""Whole branches of the seeds, which editing can graft where single edits would take too long."""

from collections.abc import Iterable, Iterator

import numpy as np
from rdkit import Chem
from scipy import sparse

from chem.fingerprints.search.edits import cuts, kekule_form
from chem.fingerprints.search.query import Query

_SIZES = range(2, 16)
_OFFERED = 6


class Branches:
    """The distinct branches of some molecules. A branch's atom 0 is the one that was cut off."""

    def __init__(self, mols: Iterable[Chem.Mol], query: Query) -> None:
        self._query = query
        distinct = {Chem.MolToSmiles(b, rootedAtAtom=0): b for m in mols for b in _branches(m)}
        self._branches = list(distinct.values())
        self._bits = sparse.csr_array(query.kind.compute(map(_capped, self._branches)) > 0)

    def suited_to(self, mol: Chem.Mol) -> list[Chem.Mol]:
        """The branches that bring the most bits that the molecule lacks, and fewest wrong ones."""
        worth = np.where(self._query.values > 0, 1.0, -0.5)
        own = self._query.kind.features(mol)[0]
        worth[own] = np.minimum(worth[own], 0)
        best = np.argsort(-(self._bits @ worth), kind="stable")[:_OFFERED]
        return [self._branches[row] for row in best]


def _branches(mol: Chem.Mol) -> Iterator[Chem.Mol]:
    kekule = kekule_form(mol)
    for _, side in cuts(kekule):
        if len(side) in _SIZES:
            others = sorted(set(range(mol.GetNumAtoms())) - set(side))
            branch = Chem.RWMol(Chem.RenumberAtoms(kekule, side + others))
            for index in reversed(range(len(side), mol.GetNumAtoms())):
                branch.RemoveAtom(index)
            yield branch


def _capped(branch: Chem.Mol) -> Chem.Mol:
    mol = Chem.RWMol(branch)
    mol.AddBond(0, mol.AddAtom(Chem.Atom(6)), Chem.BondType.SINGLE)
    Chem.SanitizeMol(mol, catchErrors=True)
    return mol
