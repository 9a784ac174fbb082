"""Why a structure fits a spectrum: its fragments, and the closest spectrum of the library."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rdkit import Chem

from chem.spectra.adducts import Adduct
from chem.spectra.formulas import Formula
from chem.spectra.ions import Ion
from chem.spectra.queries import Query
from chem.spectra.scoring.evidence import Candidates, Evidence
from chem.spectra.structures.skeletons import pack, to_skeleton
from graphpred.regression.local import largest

_COMPARED_COMPOUNDS = 5


class ExplainedPeak(NamedTuple):
    """A peak of the query, the formula of its ion, and the atoms that likeliest make it up."""

    mz: float
    intensity: float
    formula: str
    atoms: tuple[int, ...]


class Reference(NamedTuple):
    """A library spectrum without its precursor, and its cosine with the query."""

    name: str
    smiles: str
    spectrum_id: str
    similarity: float
    mz: np.ndarray
    intensity: np.ndarray


class Explanation(NamedTuple):
    """The atoms of `peaks` are those of `mol`, the desalted and neutralised candidate."""

    mol: Chem.Mol
    adduct: str
    peaks: list[ExplainedPeak]
    reference: Reference | None


def explain(evidence: Evidence, query: Query, mol: Chem.Mol, ion: Ion) -> Explanation:
    skeleton = to_skeleton(mol)
    peaks = []
    for peak, atoms in evidence.fragmentation.fragment_atoms(ion, skeleton).items():
        mz = float(ion.fragments.mz[peak])
        height = float(query.spectrum.intensity[query.spectrum.mz == mz].max())
        formula = f"{Formula(tuple(ion.annotation.counts[peak].tolist()))}{ion.adduct.name[-1]}"
        peaks.append(ExplainedPeak(mz, height, formula, atoms))
    own = evidence.library.find(Candidates.of(pack([skeleton])).identities)
    return Explanation(mol, ion.adduct.name, peaks, _closest(evidence, query, ion, own[own >= 0]))


def _closest(evidence: Evidence, query: Query, ion: Ion, own: np.ndarray) -> Reference | None:
    """The candidate's own spectrum if one shares a peak, else that of a compound of large ξ."""
    library = evidence.library

    def best_of(compounds: np.ndarray) -> Reference | None:
        matches = [
            (library.best_match(ion.fragments, i, ion.adduct.name[-1]), i) for i in compounds
        ]
        if not matches or not max(matches)[0].peaks:
            return None
        (cosine, spectrum, _), i = max(matches)
        about = library.names[i], library.smiles[i], library.spectrum_ids[spectrum]
        return Reference(*about, cosine, *library.peaks(spectrum))

    return best_of(own) or best_of(
        _weightiest(evidence, query, ion.formula, ion.adduct, ion.own_charge)
    )


@lru_cache(maxsize=1)
def _weightiest(
    evidence: Evidence, query: Query, formula: Formula, adduct: Adduct, charge: int
) -> np.ndarray:
    """A query's candidates are mostly isomers, which share their ξ."""
    ion = Ion.read(query.fragments(adduct.charge), formula, adduct, charge)
    return largest(evidence.regression.weights([ion])[0], _COMPARED_COMPOUNDS)
