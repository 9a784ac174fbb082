"""Which formulas and adducts can be a query's precursor, and how likely each is."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from chem.spectra.adducts import Adduct, for_charged_molecule
from chem.spectra.formulas import Formula
from chem.spectra.ions import Ion
from chem.spectra.isotopes import isotope_log_odds
from chem.spectra.queries import Query
from chem.spectra.structures.skeletons import Skeletons, compositions

#: A formula that the file gives outweighs any other, unless no candidate has it.
_GIVEN_FORMULA = 25.0


class Reading(NamedTuple):
    """A query read as one ion. `prior` is the log-odds from all that the library is not asked."""

    ion: Ion
    prior: float

    @property
    def plausibility(self) -> float:
        """A quick score, to choose the formulas that are worth a closer look."""
        return self.prior + 15 * self.ion.annotated_weight - 5 * self.ion.peak_error


def read_as(query: Query, formula: Formula, adduct: Adduct, charge: int, ppm: float) -> Reading:
    ion = Ion.read(query.fragments(adduct.charge), formula, adduct, charge)
    error = (query.precursor_mz - adduct.mz(formula.mass)) / query.spread(ppm)
    prior = -2.5 * np.log1p(error**2 / 4)  # Student's t, for instruments that have drifted
    if query.isotopes is not None:
        prior += isotope_log_odds(query.isotopes, adduct.ion(formula))
    if query.formula in (formula, adduct.ion(formula)):
        prior += _GIVEN_FORMULA
    return Reading(ion, float(prior))


def read_pool(query: Query, skeletons: Skeletons, ppm: float) -> list[tuple[Reading, np.ndarray]]:
    """Each formula that fits the precursor, with the candidates that have it; likeliest first."""
    members = defaultdict(list)
    for row, key in enumerate(zip(*compositions(skeletons), strict=True)):
        members[key].append(row)
    adducts, tolerance, found = query.adducts(), query.tolerance(ppm), []
    for (formula, charge), rows in members.items():
        for stated, odds in adducts.items():  # the commonest comes first
            adduct = for_charged_molecule(stated, charge)
            if adduct and abs(query.precursor_mz - adduct.mz(formula.mass)) <= tolerance:
                ion, prior = read_as(query, formula, adduct, int(charge), ppm)
                found.append((Reading(ion, prior + np.log(odds)), np.array(rows)))
                break
    return sorted(found, key=lambda pair: (-pair[0].plausibility, pair[0].ion.formula.counts))
