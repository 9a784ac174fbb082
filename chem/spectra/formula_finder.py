"""Formulas for a precursor that comes without candidates."""

import numpy as np

from chem.spectra.formulas import ELEMENTS, MASSES, OTHER, UNSATURATION, Formula
from chem.spectra.precursors import Reading, read_as
from chem.spectra.queries import Query

#: The most atoms of each element that a proposed formula has.
_MOST_ATOMS = {"N": 14, "O": 30, "P": 3, "S": 4, "F": 21, "Cl": 6, "Br": 4, "I": 3}
_HETERO_COMBINATIONS, _MOST_RINGS, _ANNOTATED_FORMULAS = 20_000, 36, 150


class FormulaFinder:
    """Proposes formulas for a mass, preferring the element counts that a library has."""

    def __init__(self, known: np.ndarray) -> None:
        counts, odds = np.zeros((1, len(ELEMENTS) + 1), np.int64), np.zeros(1)
        for symbol, most in _MOST_ATOMS.items():
            slot, options = ELEMENTS.index(symbol), np.arange(most + 1)
            seen = np.bincount(known[:, slot], minlength=most + 1)[: most + 1] + 0.5**options
            odds = np.add.outer(odds, np.log(seen / seen.sum())).ravel()
            kept = np.argsort(-odds, kind="stable")[:_HETERO_COMBINATIONS]
            counts, odds = counts[kept // len(options)], odds[kept]
            counts[:, slot] = kept % len(options)
        self._hetero, self._odds = counts, odds

    def readings(self, query: Query, ppm: float) -> list[Reading]:
        """The likeliest first. A formula that the query gives stands alone, if it fits."""
        found = []
        for adduct, odds in query.adducts().items():
            mass = adduct.mass(query.precursor_mz)
            slack = query.tolerance(ppm) * abs(adduct.charge) / adduct.multimer
            if query.formula and abs(query.formula.mass - mass) <= slack:
                return [read_as(query, query.formula, adduct, 0, ppm)]
            found += [(value + np.log(odds), f, adduct) for value, f in self._near(mass, slack)]
        readings = []
        for value, formula, adduct in sorted(found, key=lambda row: -row[0])[:_ANNOTATED_FORMULAS]:
            ion, prior = read_as(query, formula, adduct, 0, ppm)
            readings.append(Reading(ion, prior + value))
        return sorted(readings, key=lambda reading: -reading.plausibility)

    def _near(self, mass: float, slack: float) -> list[tuple[float, Formula]]:
        # With the heteroatoms and the rings fixed, the mass is linear in the carbons.
        rings = np.arange(_MOST_RINGS)
        spare = np.subtract.outer(2 + 2 * self._hetero @ UNSATURATION, 2 * rings)
        rest = mass - (self._hetero[:, :OTHER] @ MASSES)[:, None] - spare * MASSES[0]
        methylene = MASSES[1] + 2 * MASSES[0]
        carbon = np.rint(rest / methylene)
        hydrogen = 2 * carbon + spare
        fits = (abs(rest - carbon * methylene) <= slack) & (hydrogen >= 0) & (rings <= carbon + 2)
        row, column = np.nonzero(fits & (carbon > 0))
        counts = self._hetero[row]
        counts[:, 0], counts[:, 1] = hydrogen[row, column], carbon[row, column]
        crowding = np.maximum(counts[:, 2:6].sum(axis=1) / counts[:, 1] - 0.8, 0)
        flatness = np.maximum(column / counts[:, 1] - 0.75, 0)
        odds = self._odds[row] - 3 * crowding - 15 * flatness
        best = np.argsort(-odds, kind="stable")[:_ANNOTATED_FORMULAS]
        return [(odds[i], Formula(tuple(counts[i].tolist()))) for i in best]
