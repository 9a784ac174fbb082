"""Practice cases from a library, on which the fusion learns what each kind of evidence is worth.

A part of the library is hidden, the models are fitted on the rest, and each hidden spectrum is
ranked against decoys.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chem.spectra.annotation import Fragments
from chem.spectra.formulas import Formula
from chem.spectra.ions import Ion
from chem.spectra.library import Compound, Entry, Library, Single, merge_singles
from chem.spectra.scoring.evidence import Candidates, Evidence, join_columns
from chem.spectra.scoring.paper import graph_scores
from chem.spectra.scoring.products import Matrix
from chem.spectra.structures.decoys import DecoyMaker
from chem.spectra.structures.pools import prepare_all
from chem.spectra.structures.skeletons import Skeleton, Skeletons, compositions, pack, to_smiles
from graphpred.parallel import batched, map_blocks, one_blas_thread

#: A smaller library keeps the starting weights.
_FEWEST_COMPOUNDS = 100
_HIDDEN_SHARE = 0.2
#: The shares of the cases whose compound stays in the library: of those that another instrument
#: has measured too, and of the rest.
_KNOWN_ELSEWHERE, _KNOWN_HERE = 0.5, 0.1
_DECOYS, _NEAR_SHARE = 50, 0.7
_DECOY_SOURCES = 6000
_FEWEST_PEAKS = 3


class Case(NamedTuple):
    fragments: Fragments
    entry: Entry
    #: The answer, and then real isomers.
    candidates: list[Skeleton]
    seed: int


def practise(
    cases: Sequence[Case],
    rest: Library,
    evidence: Evidence,
    with_fngw: bool,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> list[dict[str, np.ndarray]]:
    """For each case that `hide` gave, what the `rest` says of its candidates, the answer first."""
    sources = rng.permutation(len(rest.compounds))[:_DECOY_SOURCES]
    maker = DecoyMaker([rest.compounds[i].skeleton for i in sources])
    blocks = list(batched(cases, 20))
    results = map_blocks(
        _assess_all, blocks, evidence, maker, with_fngw, n_jobs=n_jobs, description="Practising"
    )
    with one_blas_thread():
        return [case for block in results for case in block if len(case["prior"]) > 1]


def hide(
    library: Library, rng: np.random.Generator, most_cases: int = 1200
) -> tuple[list[Case], Library]:
    """The cases, and the library that is left."""
    if len(library.compounds) < _FEWEST_COMPOUNDS:
        return [], library
    by_compound: dict[int, list[Entry]] = defaultdict(list)
    for entry in library.entries:
        by_compound[entry.compound].append(entry)
    isomers: dict[Formula, list[Compound]] = defaultdict(list)
    for compound in library.compounds:
        isomers[compound.formula].append(compound)

    cases = []
    count = min(round(_HIDDEN_SHARE * len(library.compounds)), most_cases)
    for position in rng.permutation(len(library.compounds))[:count]:
        compound, entries = library.compounds[position], by_compound[position]
        options = [
            (entry, k)
            for entry in entries
            for k, single in enumerate(entry.singles)
            if len(single.fragments.mz) >= _FEWEST_PEAKS
        ]
        if not options:
            continue
        entry, k = options[rng.integers(len(options))]
        by_compound[position] = []
        if rest := _other_spectra(entry, k, rng):
            merged = merge_singles(rest, compound, entry.merged.adduct)
            by_compound[position] = [other for other in entries if other is not entry]
            by_compound[position].append(entry._replace(merged=merged, singles=rest))
        rivals = [other.skeleton for other in isomers[compound.formula] if other is not compound]
        candidates = [compound.skeleton, *rivals[:_DECOYS]]
        cases.append(Case(entry.singles[k].fragments, entry, candidates, int(rng.integers(2**32))))
    left = Library()
    for position, entries in by_compound.items():
        if entries:
            left.entries += [entry._replace(compound=len(left.compounds)) for entry in entries]
            left.compounds.append(library.compounds[position])
    return cases, left


def _other_spectra(entry: Entry, k: int, rng: np.random.Generator) -> list[Single]:
    """What the library keeps of a case's entry: mostly nothing, else no near copy of spectrum k."""
    elsewhere = [single for single in entry.singles if single.source != entry.singles[k].source]
    if elsewhere:
        return elsewhere if rng.random() < _KNOWN_ELSEWHERE else []
    other_energies = entry.singles[: max(k - 1, 0)] + entry.singles[k + 2 :]
    return other_energies if rng.random() < _KNOWN_HERE else []


def _fngw_scores(evidence: Evidence, weights: Matrix, skeletons: Skeletons) -> np.ndarray:
    """A few skeletons have no Kekulé form, and so no graph; they get the others' mean."""
    texts = [to_smiles(skeletons.one(i)) for i in range(skeletons.size)]
    faults = prepare_all(texts)[1]
    valid = [i for i in range(len(texts)) if i not in faults]
    if not valid:
        return np.zeros(len(texts))
    found = graph_scores("fngw-type", evidence.library, weights, [texts[i] for i in valid])
    scores = np.full(len(texts), found.mean())
    scores[valid] = found
    return scores


def _assess_all(
    cases: list[Case], evidence: Evidence, maker: DecoyMaker, with_fngw: bool
) -> list[dict[str, np.ndarray]]:
    lists = [_with_decoys(case, maker) for case in cases]
    # One product for the block: reading the regression's basis takes longer than using it.
    weights = iter(evidence.regression.weights([ion for groups in lists for ion, _ in groups]))
    assessed = []
    for groups in lists:
        parts = []
        for (ion, group), xi in zip(groups, weights, strict=False):
            parts.append(evidence.columns(ion, xi, group))
            parts[-1]["prior"] = np.zeros(group.skeletons.size)
            if with_fngw:
                parts[-1]["fngw"] = _fngw_scores(evidence, xi, group.skeletons)
        assessed.append(join_columns(parts))
    return assessed


def _with_decoys(case: Case, maker: DecoyMaker) -> list[tuple[Ion, Candidates]]:
    """The distinct candidates of each formula, the answer first."""
    rng = np.random.default_rng(case.seed)
    decoys = maker.make(case.candidates[0], _DECOYS, _NEAR_SHARE, rng)
    candidates = Candidates.of(pack(case.candidates + decoys))
    formulas, charges = compositions(candidates.skeletons)
    members: dict[Formula, list[int]] = defaultdict(list)
    for row in np.sort(np.unique(candidates.identities, return_index=True)[1]):
        if charges[row] == charges[0]:
            members[formulas[row]].append(row)
    adduct, charge = case.entry.merged.adduct, case.entry.merged.own_charge
    return [
        (Ion.read(case.fragments, formula, adduct, charge), candidates.take(np.array(rows)))
        for formula, rows in members.items()
    ]
