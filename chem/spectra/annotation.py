"""Give each peak a sub-formula of the precursor ion."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chem.spectra.formulas import ELECTRON, SLOTS, UNSATURATION, Formula
from chem.spectra.spectrum import Peaks, is_rounded
from graphpred.compiled import entry

#: Only the tallest peaks of a spectrum are used.
KEPT_PEAKS = 60
#: Peaks may lie this far from their formula: the larger of the two.
PEAK_PPM, PEAK_DALTON = 15.0, 0.003
NOMINAL_DALTON = 0.35
_MAX_COMBINATIONS = 200_000

Floats = NDArray[np.float64]


class Fragments(NamedTuple):
    """The peaks below the precursor. ``weight`` tempers their heights and sums to 1."""

    mz: Floats
    intensity: Floats
    weight: Floats
    tolerance: Floats

    @property
    def shares(self) -> Floats:
        """Each peak's share of the summed intensity."""
        return self.intensity / (self.intensity.sum() or 1)


class Annotation(NamedTuple):
    """For each peak: whether it has a sub-formula, its counts, and its error in tolerances."""

    found: NDArray[np.bool_]
    counts: NDArray[np.int64]
    error: Floats


def select_fragments(peaks: Peaks, precursor_mz: float, charge: int, nominal: bool) -> Fragments:
    """Drop the precursor, what lies above it and the weakest peaks."""
    mz, intensity = peaks
    keep = (
        (intensity > 0) & (mz < precursor_mz * abs(charge) - 0.6) & (abs(mz - precursor_mz) > 0.6)
    )
    mz, intensity = mz[keep], intensity[keep]
    tallest = np.sort(np.argsort(-intensity, kind="stable")[:KEPT_PEAKS])
    mz, intensity = mz[tallest], intensity[tallest] / intensity.max(initial=0)
    weight = intensity**0.4
    dalton = NOMINAL_DALTON if nominal else 0.011 if is_rounded(mz, 2) else PEAK_DALTON
    tolerance = np.maximum(dalton, PEAK_PPM * 1e-6 * mz)
    return Fragments(mz, intensity, weight / (weight.sum() or 1), tolerance)


def annotate(fragments: Fragments, ion: Formula, charge: int) -> Annotation:
    """The likeliest singly charged sub-formula of ``ion`` for each peak."""
    mass = fragments.mz + np.sign(charge) * ELECTRON
    found, counts, error = _closest(mass, fragments.tolerance, ion.vector, ion.slot_masses)
    # Instruments drift: the tall peaks show by how much, and a second pass allows for it.
    if found.sum() >= 3:
        ppm = (error * fragments.tolerance / mass)[found]
        order = np.argsort(ppm)
        share = np.cumsum(fragments.weight[found][order])
        drift = ppm[order[np.searchsorted(share, share[-1] / 2)]]
        if abs(drift) > 2e-6 and fragments.tolerance[0] < NOMINAL_DALTON:
            shifted = mass * (1 - 0.7 * drift)
            found, counts, error = _closest(
                shifted, fragments.tolerance, ion.vector, ion.slot_masses
            )
    return Annotation(found, counts, error)


@entry
def _closest(
    mass: Floats, tolerance: Floats, limit: NDArray[np.int64], slot_mass: Floats
) -> tuple[NDArray[np.bool_], NDArray[np.int64], Floats]:
    """Count through the heteroatoms, and solve for carbon and hydrogen."""
    found = np.zeros(len(mass), np.bool_)
    counts = np.zeros((len(mass), SLOTS), np.int64)
    error = np.zeros(len(mass))
    best = np.full(len(mass), np.inf)
    hetero = np.zeros(SLOTS, np.int64)
    most_hydrogen = (limit[0] + 0.5) * slot_mass[0]
    for _ in range(_MAX_COMBINATIONS):
        base, rings, atoms = 0.0, 1.0, 0
        for s in range(2, SLOTS):
            base += hetero[s] * slot_mass[s]
            rings += hetero[s] * UNSATURATION[s]
            atoms += hetero[s]
        for p in range(len(mass) - 1, -1, -1):
            rest = mass[p] - base
            if rest < -tolerance[p]:
                break
            fewest = max(0, int((rest - most_hydrogen) / 12) + (rest > most_hydrogen))
            for carbon in range(fewest, min(limit[1], int((rest + tolerance[p]) / 12)) + 1):
                hydrogen = int((rest - 12 * carbon) / slot_mass[0] + 0.5)
                off = (rest - 12 * carbon - hydrogen * slot_mass[0]) / tolerance[p]
                unsaturation = rings + carbon - hydrogen / 2
                if abs(off) > 1 or hydrogen > limit[0] or unsaturation < -1.5:
                    continue
                cost = 4 * off * off + 0.5 * (unsaturation == int(unsaturation))
                cost += 1.0 * (atoms > carbon + 1) + 1.0 * (unsaturation > 0.8 * carbon + 2.5)
                if cost < best[p]:
                    best[p], found[p], error[p] = cost, True, off
                    counts[p, 0], counts[p, 1] = hydrogen, carbon
                    for s in range(2, SLOTS):
                        counts[p, s] = hetero[s]
        s = 2
        while s < SLOTS and hetero[s] >= limit[s]:
            hetero[s] = 0
            s += 1
        if s == SLOTS:
            break
        hetero[s] += 1
    return found, counts, error
