"""The isotope pattern of the precursor, as evidence for a formula."""

import numpy as np
from numpy.typing import NDArray

from chem.spectra.formulas import ELEMENTS, Formula
from chem.spectra.spectrum import Peaks

#: Natural abundance of the isotopes one and two daltons heavier, relative to the lightest.
_HEAVIER = {
    "H": (0.000115, 0.0),
    "C": (0.010816, 0.0),
    "N": (0.003653, 0.0),
    "O": (0.000381, 0.002055),
    "S": (0.007896, 0.044742),
    "Cl": (0.0, 0.319958),
    "Br": (0.0, 0.972775),
    "Si": (0.050800, 0.033527),
    "K": (0.000125, 0.072167),
}
_RATIOS = np.array([_HEAVIER.get(symbol, (0.0, 0.0)) for symbol in (*ELEMENTS, "other")])
#: Where M, M+1 and M+2 are looked for, in daltons above the precursor.
_WINDOWS = ((-0.01, 0.01), (0.99, 1.015), (1.985, 2.02))


def observed_ratios(survey: Peaks, precursor_mz: float, charge: int) -> NDArray[np.float64] | None:
    """The heights of M+1 and M+2 relative to M, or None where the scan shows no pattern."""
    mz, intensity = survey
    offset = (mz - precursor_mz) * (charge or 1)
    heights = np.array(
        [intensity[(offset > low) & (offset < high)].sum() for low, high in _WINDOWS]
    )
    return heights[1:] / heights[0] if heights[0] and heights[1:].any() else None


def expected_ratios(ion: Formula) -> NDArray[np.float64]:
    first, second = ion.vector @ _RATIOS
    return np.array([first, second + (first**2 - ion.vector @ _RATIOS[:, 0] ** 2) / 2])


def isotope_log_odds(observed: NDArray[np.float64], ion: Formula) -> float:
    """At most 0. Tails are heavy, because other ions overlap and weak peaks go unrecorded."""
    expected = expected_ratios(ion)
    # A peak that is missing only shows that it was lower than the one that is there.
    error = np.where(observed > 0, observed - expected, np.maximum(expected - observed.max(), 0))
    return float(-2 * np.log1p((error / (0.015 + 0.15 * expected)) ** 2 / 3).sum())
