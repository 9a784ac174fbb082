"""The three stages of a search, which draw on one budget of steps."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
from rdkit import Chem

from chem.fingerprints.search.assembly import MARGIN, Assembler
from chem.fingerprints.search.climb import climb
from chem.fingerprints.search.evidence import exact_evidence
from chem.fingerprints.search.findings import Findings
from chem.fingerprints.search.prior import Prior

#: Checking one edited molecule with RDKit counts as this many steps of assembly.
EDIT_STEPS = 300
_FIRST_WIDTH, _SETTLED_WIDTH, _LAST_WIDTH = 32, 500, 20_000
_MAX_CHECKED = 60
_RUNNERS_UP = 4
_FORMULA_PULL = 0.03
_COMMON_ELEMENT = 0.002


def assemble_exactly(findings: Findings, prior: Prior, budget: int) -> None:
    """Look for the molecules that have just the query's environments."""
    query = findings.query
    evidence = exact_evidence(query.values, prior.bit_frequencies, query.kind.counts)
    assembler = Assembler(prior, evidence, query.formula)
    best, n_known = -np.inf, 0
    for width in _widths(assembler, budget):
        for position, draft in enumerate(
            islice(assembler.search(width, budget, best), _MAX_CHECKED)
        ):
            score = draft.log_prior + draft.log_likelihood
            is_short = draft.log_likelihood < assembler.perfect - 1
            if score < best - MARGIN or (is_short and position >= _RUNNERS_UP):
                break
            mol = assembler.to_mol(draft)
            if mol and (hit := findings.add(mol, draft.log_prior)) and hit.exact:
                best = max(best, score)
        n_before, n_known = n_known, len(findings.exact())
        if n_known == n_before > 0 and width > _SETTLED_WIDTH:
            break
    findings.steps += assembler.steps
    findings.searched_out = assembler.exhausted


def assemble_likeliest(findings: Findings, prior: Prior, budget: int, top: int) -> None:
    """Look for the ``top`` most probable molecules, wrong bits allowed."""
    query = findings.query
    assembler = Assembler(prior, query.evidence, query.formula)
    ranked, leaders = findings.ranked(), []
    for width in _widths(assembler, budget):
        known = ranked[top - 1].score if len(ranked) >= top else -np.inf
        accepted = set()
        for draft in islice(assembler.search(width, budget, known), _MAX_CHECKED + top):
            mol = assembler.to_mol(draft)
            if mol and (hit := findings.add(mol, draft.log_prior)):
                accepted.add(hit)
            if len(accepted) >= top + _RUNNERS_UP:
                break
        if ranked := findings.ranked():
            leaders.append(ranked[0])
            if leaders.count(ranked[0]) == 3 or (ranked[0].exact and len(ranked) >= top):
                break
    findings.steps += assembler.steps


def edit(
    findings: Findings,
    prior: Prior,
    budget: int,
    top: int,
    starts: Iterable[Chem.Mol],
    rng: np.random.Generator,
) -> None:
    """Improve on ``starts`` by single edits. The starts are scored even on an empty budget."""
    query, starts = findings.query, list(starts)
    if query.formula:
        elements = [element for element, _ in query.formula.heavy]
    else:
        per_molecule = np.bincount(prior.types["element"], np.exp(prior.types["log_count"]))
        elements = np.flatnonzero(per_molecule > _COMMON_ELEMENT).tolist()

    def score(mol: Chem.Mol) -> float:
        return query.compare(mol).similarity - _FORMULA_PULL * query.formula_distance(mol)

    visited: list[tuple[Chem.Mol, float]] = []
    limit = len(starts) + budget // EDIT_STEPS
    for mol, value in climb(starts, score, elements, rng):
        visited.append((mol, value))
        if value == 1:  # go on a little, for the molecules that share the fingerprint
            limit = min(limit, len(visited) + 10 * mol.GetNumAtoms())
        if len(visited) >= limit:
            break
    best_first = sorted(visited, key=lambda pair: -pair[1])
    fitting = (mol for mol, _ in best_first if not query.formula_distance(mol))
    for mol in islice(fitting, top + 5 * _RUNNERS_UP):
        findings.add(mol, prior.log_probability(mol))
    findings.steps += len(visited) * EDIT_STEPS


def _widths(assembler: Assembler, budget: int) -> Iterator[int]:
    """Ever wider beams, each narrow enough to finish within the budget."""
    width = _FIRST_WIDTH
    while width <= _LAST_WIDTH:
        before = assembler.steps
        yield width
        affordable = max(budget - assembler.steps, 0) / max(assembler.steps - before, 1)
        growth = min(4.0, affordable**0.75)  # a wider beam also tries more stars
        if assembler.exhausted or growth < 1.3:
            return
        width = int(width * growth)
