"""A spectral library: its compounds, and their spectra, merged for each adduct."""

from dataclasses import dataclass, field
from typing import NamedTuple

from scipy import sparse

from chem.spectra.adducts import Adduct
from chem.spectra.annotation import NOMINAL_DALTON, Fragments, select_fragments
from chem.spectra.formulas import Formula
from chem.spectra.ions import Ion
from chem.spectra.spectrum import merge_peaks
from chem.spectra.structures.skeletons import Skeleton


class Compound(NamedTuple):
    key: str
    smiles: str
    name: str
    skeleton: Skeleton
    formula: Formula
    charge: int
    morgan: sparse.csr_array


class Single(NamedTuple):
    """One of the library's spectra."""

    fragments: Fragments
    place: str
    id: str
    #: Tells apart, as far as the record does, the laboratories and instruments.
    source: str


class Entry(NamedTuple):
    """One compound as one adduct: its spectra merged, and singly from gentle to harsh."""

    compound: int
    merged: Ion
    singles: list[Single]


class LeftOut(NamedTuple):
    place: str
    id: str
    reason: str
    detail: str = ""


@dataclass
class Library:
    compounds: list[Compound] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    n_read: int = 0


def merge_singles(members: list[Single], compound: Compound, adduct: Adduct) -> Ion:
    """Low-resolution spectra would blur the others, so they are merged only if they are alone."""
    singles = [member.fragments for member in members]
    sharp = [single for single in singles if single.tolerance[0] < NOMINAL_DALTON]
    lists = [(single.mz, single.intensity) for single in sharp or singles]
    peaks = merge_peaks(lists) if sharp else merge_peaks(lists, dalton=NOMINAL_DALTON)
    merged = select_fragments(peaks, adduct.mz(compound.formula.mass), adduct.charge, not sharp)
    return Ion.read(merged, compound.formula, adduct, compound.charge)
