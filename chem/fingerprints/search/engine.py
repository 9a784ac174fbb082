"""The search engine: fitted on molecules, it finds those that have a given fingerprint."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from rdkit import Chem, rdBase

from chem.fingerprints.kinds import FingerprintType
from chem.fingerprints.search import strategy
from chem.fingerprints.search.census import EnvironmentCensus, can_assemble, environment_radius
from chem.fingerprints.search.findings import Findings, Hit
from chem.fingerprints.search.formula import Formula
from chem.fingerprints.search.prior import Prior
from chem.fingerprints.search.query import Query
from chem.molecules.identity import MoleculeLike, parse_molecule
from graphpred.errors import InputError
from graphpred.model_file import Saveable

DEFAULT_BUDGET = 2_000_000


@dataclass(eq=False)
class MoleculeSearch(Saveable):
    """Finds the molecules that have a fingerprint, or that best explain a noisy one.

    Parameters
    ----------
    kind : FingerprintType
        Morgan fingerprints of radius 1 to 3 are decoded by assembly, others by editing seeds.
    sample_size : int
        The most training molecules to learn from. Editing needs, and uses, only a tenth of it.
    random_state : int
        Chooses that sample, and the order of edits.

    Examples
    --------
    >>> search = MoleculeSearch().fit(["CCO", "CC(=O)O", "c1ccccc1N"])
    >>> query = search.kind.compute([Chem.MolFromSmiles("CC(=O)Nc1ccc(O)cc1")]).toarray()[0]
    >>> [(hit.smiles, hit.exact) for hit in search.search(query)[:1]]
    [('CC(=O)Nc1ccc(O)cc1', True)]
    """

    kind: FingerprintType = FingerprintType()  # noqa: RUF009
    sample_size: int = 50_000
    random_state: int = 0

    def fit(self, molecules: Sequence[MoleculeLike]) -> Self:
        """Learn what molecules are made of."""
        if len(molecules) == 0:
            raise InputError("there are no molecules to learn from")
        size = self.sample_size if can_assemble(self.kind) else self.sample_size // 10 + 1
        rows = np.random.default_rng(self.random_state).permutation(len(molecules))[:size]
        mols = (parse_molecule(molecules[row]) for row in rows.tolist())
        self.census_ = EnvironmentCensus().fit(mols, self.kind)
        vars(self).pop("_prior", None)
        return self

    def search(
        self,
        fingerprint: np.ndarray,
        seeds: Callable[[], Iterable[Chem.Mol]] = tuple,
        formula: str | None = None,
        top: int = 1,
        budget: int = DEFAULT_BUDGET,
    ) -> list[Hit]:
        """The molecules found: every exact match, then the likeliest others.

        Parameters
        ----------
        fingerprint : ndarray
            Bits, counts, or the probability of each bit.
        seeds : callable
            Returns molecules near the answer. It is not called if assembly finds enough.
        formula : str, optional
            Only molecules of this formula are returned.
        top : int
            How many molecules to look for. The list may be longer, or shorter.
        budget : int
            The steps to spend. The same arguments always give the same hits.
        """
        prior, wanted = self._prior, Formula.parse(formula) if formula else None
        findings = Findings(Query(fingerprint, self.kind, prior.bit_frequencies, wanted))
        with rdBase.BlockLogs():
            if can_assemble(self.kind):
                _assemble(findings, prior, budget, top)
            if len(findings.ranked()) < top:
                leaders = [Chem.MolFromSmiles(hit.smiles) for hit in findings.ranked()[:3]]
                rng = np.random.default_rng(self.random_state)
                strategy.edit(findings, prior, budget, top, [*leaders, *seeds()], rng)
        return findings.with_confidence()

    @cached_property
    def _prior(self) -> Prior:
        return Prior(self.census_, environment_radius(self.kind))


def _assemble(findings: Findings, prior: Prior, budget: int, top: int) -> None:
    if not findings.query.is_predicted:
        strategy.assemble_exactly(findings, prior, budget // 2)
        if not findings.exact():
            strategy.assemble_parts(findings, prior, budget)
    if not findings.exact() or len(findings.ranked()) < top:
        strategy.assemble_likeliest(findings, prior, budget, top)
