"""What finishing a partly built molecule will cost at least: its open rings, size and formula."""

import math
from typing import NamedTuple

import numpy as np

from chem.fingerprints.search.formula import Formula
from chem.fingerprints.search.morgan import AROMATIC
from chem.fingerprints.search.prior import MAX_ATOMS, Prior, best_from_here_on
from graphpred.compiled import hot

ELEMENT = np.dtype(
    [
        ("number", np.int64),
        ("count", np.int64),
        ("left", np.int64),  # room for the count that a molecule still lacks
        ("log_share", np.float64),  # among the training atoms
        ("hydrogens", np.float64),  # on an atom, on average
        ("capacity", np.int64),  # the most hydrogens that an atom in a chain can have
    ]
)
_LOG_FACTORIALS = np.array([math.lgamma(n + 1) for n in range(MAX_ATOMS + 1)])


class Goal(NamedTuple):
    """What a complete molecule should be like. Without a formula, `elements` is empty."""

    open_ring_terms: np.ndarray
    size_terms: np.ndarray
    open_size_terms: np.ndarray
    elements: np.ndarray
    hydrogens: int
    charge: int
    open_depths: np.ndarray  # room for the depths of two free bonds of each ring system

    @classmethod
    def of(cls, prior: Prior, formula: Formula | None, max_atoms: int) -> "Goal":
        """The goal for molecules of this formula, or of any with at most `max_atoms`."""
        sizes = prior.size_terms[: max_atoms + 1] * (formula is None)
        formula = formula or Formula((), 0)
        elements = np.zeros(len(formula.heavy), ELEMENT)
        counts = np.exp(prior.types["log_count"])
        for element, (number, count) in zip(elements, formula.heavy, strict=True):
            own = prior.types["element"] == number
            types, total = prior.types[own], counts[own].sum() + 1e-12
            element["number"], element["count"] = number, count
            element["log_share"] = np.log(total / counts.sum())
            element["hydrogens"] = counts[own] @ types["hydrogens"] / total
            element["capacity"] = (types["hydrogens"] + types["degree"]).max(initial=0) - 2
        if usual := elements["count"] @ elements["hydrogens"]:
            elements["hydrogens"] *= formula.hydrogens / usual
        return cls(
            prior.open_ring_terms,
            sizes,
            best_from_here_on(sizes),
            elements,
            formula.hydrogens,
            formula.charge,
            np.empty((max_atoms, 2), np.int64),
        )


@hot
def ring_outlook(atoms: np.ndarray, size: int, goal: Goal) -> float:
    """The term of the least probable ring that some ring atom is still waiting for.

    That ring must pass through two free bonds of the atom's ring system, which bounds its size.
    """
    depths, worst = goal.open_depths, 0.0
    for index in range(size):
        atom = atoms[index]
        if atom.system == index:
            depths[index, 0] = depths[index, 1] = -1
        if atom.system >= 0:
            for _ in range(atom.degree - atom.n_bonds):
                if depths[atom.system, 1] < 0:
                    depths[atom.system, int(depths[atom.system, 0] >= 0)] = atom.depth
    for index in range(size):
        atom = atoms[index]
        if atom.awaits_ring:
            if depths[atom.system, 1] < 0:
                return -np.inf
            length = depths[atom.system, 0] + depths[atom.system, 1] - 2 * atom.depth + 1
            aromatic = atom.bond[0] == AROMATIC or atom.bond[atom.n_bonds - 1] == AROMATIC
            worst = min(worst, goal.open_ring_terms[int(aromatic), max(length, 0)])
    return worst


@hot
def formula_outlook(atoms: np.ndarray, size: int, types: np.ndarray, goal: Goal) -> float:
    """The log probability that the atoms yet to come are those that the formula has left."""
    elements, hydrogens, charge = goal.elements, goal.hydrogens, goal.charge
    for element in elements:
        element.left = element.count
    free = free_outside_rings = 0
    for index in range(size):
        atom = atoms[index]
        kind = types[atom.type]
        hydrogens -= kind.hydrogens
        charge -= kind.charge
        free += atom.degree - atom.n_bonds
        free_outside_rings += (atom.degree - atom.n_bonds) * (atom.system < 0)
        for element in elements:
            element.left -= element.number == kind.element
    left, capacity, expected, score = 0, free, 0.0, 0.0
    for element in elements:
        if element.left < 0:
            return -np.inf
        left += element.left
        capacity += element.left * element.capacity
        expected += element.left * element.hydrogens
        score += element.left * element.log_share - _LOG_FACTORIALS[element.left]
    if left == 0:
        return 0.0 if hydrogens == charge == free_outside_rings == 0 else -np.inf
    if free == 0 or free_outside_rings > left or not 0 <= hydrogens <= capacity:
        return -np.inf
    return score + _LOG_FACTORIALS[left] - (hydrogens - expected) ** 2 / (2 * left)
