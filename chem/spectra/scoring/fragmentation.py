"""Evidence from a candidate's own fragments, with the odds of each break learned from a library."""

from bisect import bisect_left
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from chem.spectra.formulas import ELEMENTS, SLOTS, Formula
from chem.spectra.ions import Ion
from chem.spectra.library import Library
from chem.spectra.scoring.bond_features import TABLE_ROWS
from chem.spectra.scoring.cleavage import (
    SHIFTS,
    TABLE_COLUMNS,
    UNEXPLAINED,
    Floats,
    Targets,
    cleave,
    locate,
)
from chem.spectra.scoring.peak_likelihood import learn, peak_chances
from chem.spectra.scoring.spectrum_features import CODES
from chem.spectra.structures.skeletons import Skeleton, Skeletons, atom_slots
from chem.spectra.structures.topology import Ints
from graphpred.compiled import entry
from graphpred.model_file import Saveable

_LOSSES = "H2O CO NH3 HCN C2H2 CH3 C2H4 CO2 H2 CH2O2 C2O2 HF HCl H4O2 C3H6 SO2 C2H2O CH4"
#: Small neutrals that an ion may lose afterwards, or (negative) pick up in the collision cell.
_SEQUELS = np.array(
    [Formula().counts]
    + [Formula.parse(text).counts for text in _LOSSES.split()]
    + [(Formula.parse(text) * -1).counts for text in ("H2O", "N2")]
)
_SEQUEL_CODES = _SEQUELS[:, 1:] @ CODES[1:]
_ALKALI = (ELEMENTS.index("Na"), ELEMENTS.index("K"))
_RATE, _START_SQUARES = 0.04, 0.002
#: The passes over the library: merged spectra, or one spectrum of each at random.
_PASSES = ("merged", "single", "single", "merged")
#: Against this second, higher floor only the peaks that a structure makes likely count.
_LIKELY = 0.01
_ENERGY_STEPS = (0.4, 0.55, 0.7)


class FragmentEvidence(NamedTuple):
    """Per candidate: the weighted log-odds of the peaks against noise, and which it explains."""

    log_odds: Floats
    likely_log_odds: Floats
    #: The fewest lost pieces that give each peak, or -1.
    losses: Ints


class FragmentationModel(Saveable):
    """Which pieces a molecule loses, learned by maximum likelihood from annotated spectra."""

    table_: NDArray[np.float32]
    sequels_: Floats

    def fit(self, library: Library, rng: np.random.Generator) -> Self:
        self.table_ = np.zeros((TABLE_ROWS, TABLE_COLUMNS), np.float32)
        squares = np.full_like(self.table_, _START_SQUARES)
        prior = np.where(np.arange(len(_SEQUELS)) == 0, 20.0, 0.25)
        self.sequels_ = prior / prior.sum()
        for kind in _PASSES:
            use = prior.copy()
            for i in rng.permutation(len(library.entries)):
                compound, ion, singles = library.entries[i]
                if kind == "single":
                    fragments = singles[rng.integers(len(singles))].fragments
                    if len(singles) == 1 or len(fragments.mz) < 3:
                        continue
                    ion = Ion.read(fragments, ion.formula, ion.adduct, ion.own_charge)
                atoms, bonds = library.compounds[compound].skeleton
                molecule, targets = (atoms, bonds, _codes(atoms)), _targets(ion)
                learn(*molecule, targets, self.table_, self.sequels_, squares, use, _RATE)
            self.sequels_ = use / use.sum()
        return self

    def evidence(self, ion: Ion, skeletons: Skeletons) -> FragmentEvidence:
        targets = _targets(ion)
        chance, depth = peak_chances(
            *skeletons, _codes(skeletons.atoms), targets, self.table_, self.sequels_
        )
        losses = np.full((skeletons.size, len(ion.fragments.mz)), -1)
        losses[:, ion.annotation.found] = depth - 1
        log_odds = (np.log1p(chance / floor) @ targets.weight for floor in (UNEXPLAINED, _LIKELY))
        return FragmentEvidence(next(log_odds), next(log_odds), losses)

    def fragment_atoms(self, ion: Ion, skeleton: Skeleton) -> dict[int, tuple[int, ...]]:
        """For each explained peak, by its position in ``ion.fragments``, its likeliest atoms."""
        targets = _targets(ion)
        ions = cleave(*skeleton, _codes(skeleton[0]), targets, self.table_)
        first, second, place, hydrogens = ions.pairs[:, :4].T
        lost = np.vstack([ions.inside, ions.inside, np.zeros(len(skeleton[0]), bool)])
        allowed_shift = (first < len(lost) - 1).astype(int) + (second < len(lost) - 1)
        charged = (1 - ions.charge_share[first] - ions.charge_share[second]) * ions.pair_odds
        atoms = {}
        for row, peak in enumerate(np.flatnonzero(ion.annotation.found)):
            shift = targets.hydrogens[row, 0] - hydrogens
            matching = np.flatnonzero(
                (place == targets.place[row, 0]) & (abs(shift) <= allowed_shift)
            )
            if len(matching):
                best = max(
                    matching,
                    key=lambda k: (
                        charged[k]
                        * np.convolve(ions.odds[first[k]], ions.odds[second[k]])[
                            SHIFTS - 1 + shift[k]
                        ]
                    ),
                )
                kept = np.flatnonzero(~(lost[first[best]] | lost[second[best]]))
                atoms[int(peak)] = tuple(kept.tolist())
        return atoms


def _codes(atoms: NDArray[np.int16]) -> Ints:
    return CODES[atom_slots(atoms)]


def _targets(ion: Ion) -> Targets:
    """The annotated peaks as pieces of the molecule: without the proton or the metal they carry."""
    fragments, found = ion.fragments, ion.annotation.found
    charges = ion.polarity - ion.own_charge
    located = _locate_peaks(ion.annotation.counts[found], ion.formula.vector, charges)
    mode = 2 if any(ion.adduct.gain.counts[slot] for slot in _ALKALI) else int(ion.polarity < 0)
    # The smaller the fragments, the harder the collision.
    mass = ion.adduct.multimer * ion.formula.mass + ion.adduct.gain.mass
    setting = 4 * mode + bisect_left(_ENERGY_STEPS, fragments.mz @ fragments.weight / mass)
    return Targets(*located, fragments.weight[found], mode, setting)


@entry
def _locate_peaks(counts: Ints, molecule: Ints, protons: int) -> tuple[Ints, Ints, Ints]:
    """The `codes`, `place` and `hydrogens` of `Targets`."""
    size = 4
    while size < 2 * len(counts) * len(_SEQUELS):
        size *= 2
    table = np.full(size, -1, np.int64)
    place = np.zeros((len(counts), len(_SEQUELS)), np.int64)
    hydrogens = np.zeros(place.shape, np.int64)
    for peak in range(len(counts)):
        code, hydrogen = 0, counts[peak, 0] - protons
        for slot in range(1, SLOTS):
            metal = max(counts[peak, slot] - molecule[slot], 0) if slot in _ALKALI else 0
            code += (counts[peak, slot] - metal) * CODES[slot]
            hydrogen += metal
        for sequel in range(len(_SEQUELS)):
            place[peak, sequel] = locate(table, code + _SEQUEL_CODES[sequel])
            table[place[peak, sequel]] = code + _SEQUEL_CODES[sequel]
            hydrogens[peak, sequel] = hydrogen + _SEQUELS[sequel, 0]
    return table, place, hydrogens
