"""The stages of a search. Each adds to the findings, until their steps reach its `limit`."""

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import islice

import numpy as np
from rdkit import Chem

from chem.fingerprints.search.assembly import MARGIN, Assembler
from chem.fingerprints.search.branches import Branches
from chem.fingerprints.search.climb import climb
from chem.fingerprints.search.edits import edited
from chem.fingerprints.search.evidence import exact_evidence, perfect_likelihood
from chem.fingerprints.search.findings import Findings
from chem.fingerprints.search.prior import Prior

#: Checking one edited molecule with RDKit counts as this many steps of assembly.
EDIT_STEPS = 300
_FIRST_WIDTH, _SETTLED_WIDTH, _LAST_WIDTH = 32, 500, 20_000
_GLANCE = 16
_FAIR_SIMILARITY = 0.35
_MAX_CHECKED = 60
_RUNNERS_UP = 4
_MAX_PARTS = 4
_SURE_SIMILARITY = 0.75
_FORMULA_PULL = 0.03
_PRIOR_PULL = 0.01
_COMMON_ELEMENT = 0.002


def assemble_exactly(findings: Findings, prior: Prior, limit: int) -> None:
    """Look for the molecules that have just the query's environments."""
    query, budget = findings.query, limit - findings.steps
    evidence = exact_evidence(query.values, prior.bit_frequencies, query.kind.counts)
    assembler = Assembler(prior, evidence, query.formula)
    best, n_known = -np.inf, 0
    for width in _widths(assembler, budget):
        drafts = islice(assembler.search(width, budget, best), _MAX_CHECKED)
        for position, draft in enumerate(drafts):
            score = draft.log_prior + draft.log_likelihood
            is_short = draft.log_likelihood < -1
            if score < best - MARGIN or (is_short and position >= _RUNNERS_UP):
                break
            mol = assembler.to_mol(draft)
            if mol and (hit := findings.add(mol, draft.log_prior)) and hit.exact:
                best = max(best, score)
        n_before, n_known = n_known, len(findings.exact())
        if n_known == n_before > 0 and width > _SETTLED_WIDTH:
            break
    findings.steps += assembler.steps
    findings.settled = assembler.exhausted and n_known > 0


def assemble_parts(findings: Findings, prior: Prior, limit: int) -> None:
    """Look for a salt or a solvate: separate molecules, each for bits that the others left."""
    query = findings.query
    left = query.values.copy()
    parts: list[Chem.Mol] = []
    while left.any() and len(parts) < _MAX_PARTS:
        shared = None if query.kind.counts else query.values > left
        evidence = exact_evidence(left, prior.bit_frequencies, query.kind.counts, shared)
        assembler = Assembler(prior, evidence, None)
        drafts = assembler.search(_FIRST_WIDTH, limit - findings.steps, -np.inf)
        useless = 1 - perfect_likelihood(evidence)
        useful = (draft for draft in drafts if draft.log_likelihood > useless)
        part = next(filter(None, map(assembler.to_mol, useful)), None)
        findings.steps += assembler.steps
        if part is None:
            return
        parts.append(part)
        bits, counts = query.kind.features(part)
        left[bits] = np.maximum(left[bits] - counts, 0)
    if not left.any():
        # Bits do not show how many counter-ions there are, but the charge does.
        charges = [0 if query.kind.counts else Chem.GetFormalCharge(part) for part in parts]
        total = sum(charges)
        copies = [[p] * (-total // c) for p, c in zip(parts, charges, strict=True) if c * total < 0]
        mixture = reduce(Chem.CombineMols, parts + (copies[0] if copies else []))
        findings.add(mixture, sum(map(prior.log_probability, parts)))


def assemble_likeliest(findings: Findings, prior: Prior, limit: int, top: int) -> None:
    """Look for the `top` most probable molecules, wrong bits allowed."""
    query, budget = findings.query, limit - findings.steps
    assembler = Assembler(prior, query.evidence, query.formula)
    ranked, leaders = findings.ranked(), []
    # Behind an exact match the others only fill the list, and a glance will do.
    fills = bool(findings.exact())
    for width in _widths(assembler, budget, max(top, _GLANCE) if fills else _FIRST_WIDTH):
        known = ranked[top - 1].score if len(ranked) >= top else -np.inf
        accepted = set()
        for draft in islice(assembler.search(width, budget, known, top), _MAX_CHECKED + top):
            if fills and draft.log_likelihood > -1e-6:  # an exact match, listed or far-fetched
                continue
            mol = assembler.to_mol(draft)
            if mol and (hit := findings.add(mol, draft.log_prior)):
                accepted.add(hit)
            if len(accepted) >= (top - 1 if fills else top + _RUNNERS_UP):
                break
        if len(ranked := findings.ranked()) >= top:
            if ranked[0].exact:
                if ranked[top - 1].similarity > _FAIR_SIMILARITY or width > _GLANCE:
                    break
                continue
            leaders.append(ranked[0])
            if leaders.count(ranked[0]) >= (2 if ranked[0].similarity > _SURE_SIMILARITY else 3):
                findings.settled = True
                break
    findings.steps += assembler.steps


def edit(
    findings: Findings,
    prior: Prior,
    limit: int,
    top: int,
    starts: Iterable[Chem.Mol],
) -> None:
    """Improve on `starts` by single edits. The starts are scored even if no steps are left."""
    query, starts = findings.query, list(starts)
    branches, rng = Branches(starts, query), np.random.default_rng(0)
    if query.formula:
        elements = [element for element, _ in query.formula.heavy]
    else:
        per_molecule = np.bincount(prior.types["element"], np.exp(prior.types["log_count"]))
        elements = np.flatnonzero(per_molecule > _COMMON_ELEMENT).tolist()

    def score(mol: Chem.Mol) -> float:
        pull = _FORMULA_PULL * query.formula_distance(mol) + _PRIOR_PULL * prior.novelty(mol)
        closeness = query.closeness(mol)
        return 1.0 if closeness == 1 and not query.formula_distance(mol) else closeness - pull

    def edits(mol: Chem.Mol) -> Iterator[Chem.Mol]:
        yield from edited(mol, elements, branches.suited_to(mol), rng)

    visited: list[tuple[Chem.Mol, float]] = []
    most = len(starts) + max(limit - findings.steps, 0) // EDIT_STEPS
    for mol, value in climb(starts, score, edits):
        visited.append((mol, value))
        if value == 1:  # go on a little, for the molecules that share the fingerprint
            most = min(most, len(visited) + 10 * mol.GetNumAtoms())
        if len(visited) >= most:
            break
    best_first = sorted(visited, key=lambda pair: -pair[1])
    fitting = (mol for mol, _ in best_first if not query.formula_distance(mol))
    for mol in islice(fitting, top + 5 * _RUNNERS_UP):
        findings.add(mol, prior.log_probability(mol))
    findings.steps += len(visited) * EDIT_STEPS


def _widths(assembler: Assembler, budget: int, width: int = _FIRST_WIDTH) -> Iterator[int]:
    """Ever wider beams, each narrow enough to finish within the budget."""
    width = min(width, _LAST_WIDTH)
    while width <= _LAST_WIDTH:
        before = assembler.steps
        yield width
        affordable = max(budget - assembler.steps, 0) / max(assembler.steps - before, 1)
        growth = min(4.0, affordable**0.6)  # a wider beam also tries more stars
        if assembler.exhausted or growth < 1.3:
            return
        width = int(width * growth)
