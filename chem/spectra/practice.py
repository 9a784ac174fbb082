"""Practice cases from a library, on which the fusion learns what each kind of evidence is worth.

A part of the library is hidden, the models are fitted on the rest, and each hidden spectrum is
ranked against decoys.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from chem.spectra.annotation import Fragments
from chem.spectra.formulas import Formula
from chem.spectra.ions import Ion
from chem.spectra.library import Compound, Entry, Library, Single, merge_singles
from chem.spectra.scoring.evidence import Candidates, Evidence
from chem.spectra.scoring.paper import graph_scores
from chem.spectra.scoring.products import Matrix
from chem.spectra.structures.decoys import DecoyMaker
from chem.spectra.structures.pools import prepare_all
from chem.spectra.structures.skeletons import Skeleton, Skeletons, compositions, pack, to_smiles
from graphpred.parallel import batched, map_blocks

#: A smaller library keeps the starting weights.
_FEWEST_COMPOUNDS = 100
_HIDDEN_SHARE = 0.2
#: The shares of the cases whose compound stays in the library: of those that another instrument
#: has measured too, and of the rest.
_KNOWN_ELSEWHERE, _KNOWN_HERE = 0.5, 0.1
_DECOYS, _NEAR_SHARE = 50, 0.7
_DECOY_SOURCES = 6000
_FEWEST_PEAKS = 3


class _Case(NamedTuple):
    fragments: Fragments
    entry: Entry
    #: The answer, and then real isomers.
    candidates: list[Skeleton]
    seed: int


def practise(
    library: Library,
    fit: Callable[[Sequence[Compound], Sequence[Entry]], Evidence],
    with_fngw: bool,
    rng: np.random.Generator,
    n_jobs: int | None,
    most_cases: int = 1200,
) -> list[dict[str, np.ndarray]]:
    """The evidence for each case's candidates, the answer first."""
    if len(library.compounds) < _FEWEST_COMPOUNDS:
        return []
    cases, entries = _hide(library, most_cases, rng)
    kept, owners = np.unique([entry.compound for entry in entries], return_inverse=True)
    compounds = [library.compounds[i] for i in kept]
    evidence = fit(
        compounds, [e._replace(compound=i) for e, i in zip(entries, owners, strict=True)]
    )
    sources = rng.permutation(len(compounds))[:_DECOY_SOURCES]
    maker = DecoyMaker([compounds[i].skeleton for i in sources])
    blocks = list(batched(cases, 20))
    results = map_blocks(
        _assess_all, blocks, evidence, maker, with_fngw, n_jobs=n_jobs, description="Practising"
    )
    return [case for block in results for case in block if len(case["prior"]) > 1]


def _hide(
    library: Library, most_cases: int, rng: np.random.Generator
) -> tuple[list[_Case], list[Entry]]:
    """The cases, and the entries that are left."""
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
        cases.append(_Case(entry.singles[k].fragments, entry, candidates, int(rng.integers(2**32))))
    return cases, [entry for entries in by_compound.values() for entry in entries]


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
    cases: list[_Case], evidence: Evidence, maker: DecoyMaker, with_fngw: bool
) -> list[dict[str, np.ndarray]]:
    return [_assess(case, evidence, maker, with_fngw) for case in cases]


def _assess(
    case: _Case, evidence: Evidence, maker: DecoyMaker, with_fngw: bool
) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(case.seed)
    decoys = maker.make(case.candidates[0], _DECOYS, _NEAR_SHARE, rng)
    candidates = Candidates.of(pack(case.candidates + decoys))
    formulas, charges = compositions(candidates.skeletons)
    members: dict[Formula, list[int]] = defaultdict(list)
    for row in np.sort(np.unique(candidates.identities, return_index=True)[1]):
        if charges[row] == charges[0]:
            members[formulas[row]].append(row)
    true = case.entry.merged
    ions = [Ion.read(case.fragments, formula, true.adduct, true.own_charge) for formula in members]
    parts = []
    for ion, weights, rows in zip(
        ions, evidence.regression.weights(ions), members.values(), strict=True
    ):
        group = candidates.take(np.array(rows))
        parts.append(evidence.columns(ion, weights, group) | {"prior": np.zeros(len(rows))})
        if with_fngw:
            parts[-1]["fngw"] = _fngw_scores(evidence, weights, group.skeletons)
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
