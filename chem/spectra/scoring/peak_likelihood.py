"""How likely a molecule's ions make the peaks, and the gradient step that learns the odds."""

import numpy as np
from numpy.typing import NDArray

from chem.spectra.scoring.cleavage import (
    PAIR_FEATURES,
    SHIFTS,
    UNEXPLAINED,
    Cleavages,
    Floats,
    Targets,
    cleave,
)
from chem.spectra.structures.topology import Int, Ints, Rows
from graphpred.compiled import entry, hot, inner

Table = NDArray[np.float32]

#: A smaller slope is not worth the step.
_NEGLIGIBLE = 1e-4


@inner
def _any_shift(ions: Cleavages) -> Floats:
    """The odds of each loss, whatever hydrogens move."""
    odds = np.zeros(len(ions.odds))
    for loss in range(len(ions.odds)):
        for h in range(SHIFTS):
            odds[loss] += ions.odds[loss, h]
    return odds


@hot
def _pair(
    pairs: Ints, charge_share: Floats, odds: Floats, k: int
) -> tuple[int, int, int, int, float]:
    """Ion k's two losses, its place, its hydrogens, and the odds that it forms with the charge."""
    a, b = pairs[k, 0], pairs[k, 1]
    charged = max(1.0 - charge_share[a] - charge_share[b], 0.0) * odds[k]
    return a, b, pairs[k, 2], pairs[k, 3], charged


@inner
def _match(ions: Cleavages, targets: Targets) -> tuple[Ints, Floats, Ints, float]:
    """Sum the ions' odds by formula.

    Returns each place's row in the other two results; the odds and the fewest losses plus one
    (0 for none), by hydrogen count; and the odds of all ions together.
    """
    row_of = np.zeros(len(targets.codes), np.int64)
    rows = 1
    for k in range(len(ions.pairs)):
        place = ions.pairs[k, 2]
        if place >= 0 and row_of[place] == 0:
            row_of[place] = rows
            rows += 1
    width = ions.pairs[0, 3] + 2 * SHIFTS
    odds, depth = np.zeros((rows, width)), np.zeros((rows, width), np.int64)
    any_shift = _any_shift(ions)
    nothing, total = len(ions.odds) - 1, 0.0
    for k in range(len(ions.pairs)):
        a, b, place, hydrogens, charged = _pair(ions.pairs, ions.charge_share, ions.pair_odds, k)
        total += charged * any_shift[a] * any_shift[b]
        if place < 0:
            continue
        row, level = row_of[place], 1 + (a != nothing) + (b != nothing)
        for g in range(SHIFTS):
            for h in range(SHIFTS):
                odds[row, hydrogens + g + h] += charged * ions.odds[a, g] * ions.odds[b, h]
        for shift in range(-level + 1, level):
            column = hydrogens + SHIFTS - 1 + shift
            if depth[row, column] == 0 or level < depth[row, column]:
                depth[row, column] = level
    return row_of, odds, depth, total


@hot
def _cell(targets: Targets, peak: int, sequel: int, row_of: Ints, width: int) -> tuple[int, int]:
    """A target's row and column in what ``_match`` returns. Row 0 is empty."""
    column = targets.hydrogens[peak, sequel] + SHIFTS - 1
    if 0 <= column < width:
        return row_of[targets.place[peak, sequel]], column
    return 0, 0


@entry
def peak_chances(
    atoms: Rows,
    bonds: Rows,
    atom_start: Ints,
    bond_start: Ints,
    codes: Ints,
    targets: Targets,
    table: Table,
    sequels: Floats,
) -> tuple[Floats, Ints]:
    """For each molecule and peak: its chance, and the fewest losses that give it plus one, or 0."""
    chance = np.zeros((len(atom_start) - 1, len(targets.weight)))
    losses = np.zeros(chance.shape, np.int64)
    for m in range(len(chance)):
        first, last = atom_start[m], atom_start[m + 1]
        own_bonds = bonds[bond_start[m] : bond_start[m + 1]]
        ions = cleave(atoms[first:last], own_bonds, codes[first:last], targets, table)
        row_of, odds, depth, total = _match(ions, targets)
        for peak in range(chance.shape[1]):
            for sequel in range(len(sequels)):
                row, column = _cell(targets, peak, sequel, row_of, odds.shape[1])
                chance[m, peak] += sequels[sequel] * odds[row, column] / total
                if sequel == 0:
                    losses[m, peak] = depth[row, column]
    return chance, losses


@entry
def learn(
    atoms: Rows,
    bonds: Rows,
    codes: Ints,
    targets: Targets,
    table: Table,
    sequels: Floats,
    squares: Table,
    sequel_use: Floats,
    rate: float,
) -> None:
    """One AdaGrad step up the weighted log-likelihood of the peaks.

    Adds to ``sequel_use`` how much of the spectrum each following loss accounts for.
    """
    ions = cleave(atoms, bonds, codes, targets, table)
    row_of, odds, _, total = _match(ions, targets)
    by_cell, by_total = np.zeros(odds.shape), 0.0
    for peak in range(len(targets.weight)):
        explained = 0.0
        for sequel in range(len(sequels)):
            row, column = _cell(targets, peak, sequel, row_of, odds.shape[1])
            explained += sequels[sequel] * odds[row, column]
        slope = targets.weight[peak] / (UNEXPLAINED * total + explained)
        by_total -= slope * explained / total
        for sequel in range(len(sequels)):
            row, column = _cell(targets, peak, sequel, row_of, odds.shape[1])
            if row:
                by_cell[row, column] += slope * sequels[sequel]
                sequel_use[sequel] += slope * sequels[sequel] * odds[row, column]

    count = len(ions.features)
    by_logit, by_share = np.zeros(ions.odds.shape), np.zeros(len(ions.odds))
    # Most ions match no peak, and only their part in the total needs a slope.
    any_shift, by_any = _any_shift(ions), np.zeros(len(ions.odds))
    for k in range(len(ions.pairs)):
        a, b, place, hydrogens, charged = _pair(ions.pairs, ions.charge_share, ions.pair_odds, k)
        by_any[a] += by_total * charged * any_shift[b]
        by_any[b] += by_total * charged * any_shift[a]
        by_charged = by_total * any_shift[a] * any_shift[b]
        for g in range(SHIFTS if place >= 0 else 0):
            for h in range(SHIFTS):
                term = by_cell[row_of[place], hydrogens + g + h] * ions.odds[a, g] * ions.odds[b, h]
                by_logit[a, g] += charged * term
                by_logit[b, h] += charged * term
                by_charged += term
        by_share[a] -= by_charged * ions.pair_odds[k]
        by_share[b] -= by_charged * ions.pair_odds[k]
        if k > count:
            for row in ions.pairs[k, PAIR_FEATURES:]:
                _step(table, squares, row, np.int64(0), charged * by_charged, rate)
    for loss in range(len(ions.odds)):
        for h in range(SHIFTS):
            by_logit[loss, h] += by_any[loss] * ions.odds[loss, h]

    by_site, by_column = np.zeros(len(atoms)), np.zeros(table.shape[1], np.float32)
    for p in range(count):
        by_column[0], largest = 0.0, 0.0
        for h in range(SHIFTS):
            by_column[1 + h] = by_logit[p, h] + by_logit[count + p, h]
            by_column[1 + SHIFTS + h] = by_logit[count + p, h]
            by_column[0] += by_column[1 + h]
            largest = max(largest, abs(by_column[1 + h]))
        for f in range(ions.features[p, 0] if largest > _NEGLIGIBLE else 0):
            for column in range(len(by_column)):
                _step(table, squares, ions.features[p, 1 + f], column, by_column[column], rate)
        for i in range(len(atoms)):
            slope = (by_share[p] + by_share[count + p]) * ions.site_share[i]
            by_site[i] += slope * (ions.inside[p, i] - ions.charge_share[p])
    for i in range(len(atoms)):
        for f in range(ions.site_features[i, 0]):
            _step(table, squares, ions.site_features[i, 1 + f], np.int64(0), by_site[i], 2 * rate)


@hot
def _step(table: Table, squares: Table, row: int, column: Int, slope: float, rate: float) -> None:
    squares[row, column] += slope * slope
    table[row, column] += rate * slope / np.sqrt(squares[row, column])
