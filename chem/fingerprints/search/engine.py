"""The search engine: fitted on molecules, it finds those that have a given fingerprint."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, Self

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

DEFAULT_STEPS = 2_000_000
_SEEDS_FOR_ASSEMBLY = 3


@dataclass(eq=False)
class MoleculeSearch(Saveable):
    """Finds the molecules that have a fingerprint, or that best explain a noisy one.

    Morgan fingerprints of radius 1 to 3 are decoded by assembly, and others by editing seeds.

    Examples
    --------
    >>> search = MoleculeSearch().fit(["CCO", "CC(=O)O", "c1ccccc1N"])
    >>> query = search.kind.compute([Chem.MolFromSmiles("CC(=O)Nc1ccc(O)cc1")]).toarray()[0]
    >>> [(hit.smiles, hit.exact) for hit in search.search(query)[:1]]
    [('CC(=O)Nc1ccc(O)cc1', True)]
    """

    kind: FingerprintType = FingerprintType()  # noqa: RUF009 - it is frozen

    @property
    def enough_molecules(self) -> int:
        """The size of a sample beyond which fitting on more hardly helps."""
        return 20_000 if can_assemble(self.kind) else 5_000

    def fit(self, molecules: Iterable[MoleculeLike]) -> Self:
        """Learn what molecules are made of."""
        self.census_ = EnvironmentCensus().fit(map(parse_molecule, molecules), self.kind)
        vars(self).pop("_prior", None)
        return self

    def search(
        self,
        fingerprint: np.ndarray,
        *,
        formula: str | None = None,
        top: int = 1,
        steps: int = DEFAULT_STEPS,
        known: Iterable[Chem.Mol] = (),
        seeds: Iterable[Chem.Mol] = (),
    ) -> list[Hit]:
        """The molecules found: every exact match, then the likeliest others.

        The same arguments always give the same hits. Raises `InputError` for an empty or
        saturated fingerprint, and for a formula that cannot be read.

        Parameters
        ----------
        fingerprint : ndarray
            Bits, counts, or the probability of each bit.
        formula : str, optional
            Only molecules of this formula are returned.
        top : int
            How many molecules to look for. The list may be longer, or shorter.
        steps : int
            The budget. When it ends, the best so far are returned.
        known : iterable of Mol
            Molecules that are known to exist, and are considered in any case.
        seeds : iterable of Mol
            Molecules near the answer, the nearest first. Only as many are taken as are needed.
        """
        if steps < 1:
            raise InputError(f"steps must be 1 or more; got {steps}")
        prior, wanted = self._prior, Formula.parse(formula) if formula else None
        findings = Findings(Query(fingerprint, self.kind, prior.bit_frequencies, wanted))
        seeds = iter(seeds)
        with rdBase.BlockLogs():
            for mol in known:
                if hit := findings.add(mol, prior.log_probability(mol)):
                    findings.known.add(hit.smiles)
            if can_assemble(self.kind):
                _assemble(findings, prior, steps, top, seeds)
            if not can_assemble(self.kind) or len(findings.ranked()) < top:
                leaders = [Chem.MolFromSmiles(hit.smiles) for hit in findings.ranked()[:3]]
                strategy.edit(findings, prior, steps, top, [*leaders, *seeds])
        return findings.with_confidence()

    def __getstate__(self) -> dict[str, Any]:
        """The prior is quick to derive again, and holds objects that cannot be pickled."""
        return {name: value for name, value in vars(self).items() if name != "_prior"}

    @cached_property
    def _prior(self) -> Prior:
        return Prior(self.census_, environment_radius(self.kind))


def _assemble(
    findings: Findings, prior: Prior, steps: int, top: int, seeds: Iterable[Chem.Mol]
) -> None:
    if not findings.query.is_predicted:
        strategy.assemble_exactly(findings, prior, steps // 2)
        if not findings.exact():
            strategy.assemble_parts(findings, prior, steps)
    if not findings.exact():
        for mol in islice(seeds, _SEEDS_FOR_ASSEMBLY):
            findings.add(mol, prior.log_probability(mol))
    if not findings.exact() or len(findings.ranked()) < top:
        strategy.assemble_likeliest(findings, prior, steps, top)
