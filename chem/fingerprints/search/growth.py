"""The steps that grow a molecule, each adding its terms to the molecule's scores."""

from typing import NamedTuple

import numpy as np

from chem.fingerprints.search.morgan import AROMATIC, MAX_RADIUS, add_bond, finish_environments
from chem.fingerprints.search.prior import UNFAMILIAR
from graphpred.compiled import hot


class Scoring(NamedTuple):
    """What environments and rings are worth. `uses` counts the bits of the molecule at hand."""

    evidence: np.ndarray
    familiar: np.ndarray
    ring_terms: np.ndarray
    radius: int
    uses: np.ndarray
    found: np.ndarray  # room for the environments that a step finishes


@hot
def add_atom(atoms: np.ndarray, head: np.void, types: np.ndarray, number: int) -> None:
    """Append an atom of the type with this `number`, as the first of a molecule would be."""
    index = head["size"]
    atom, kind = atoms[index], types[number]
    atom.type, atom.degree = number, kind.degree
    atom.n_bonds = atom.finished = atom.counted = atom.depth = atom.parent = atom.rings = 0
    atom.bond[0] = 0
    for word in range(2 * MAX_RADIUS):
        atom.reach[word] = 0
    atom.identifier[0] = kind.identifier
    atom.system = index if kind.in_ring else -1
    atom.awaits_ring = kind.in_ring > 0
    head["size"] += 1
    head["log_prior"] += kind.log_count


@hot
def attach(atoms: np.ndarray, head: np.void, index: int, bond: int) -> None:
    """Bond the last atom to the atom at `index`."""
    atom, parent = atoms[head["size"] - 1], atoms[index]
    atom.parent, atom.depth = index, parent.depth + 1
    if atom.system >= 0 and parent.system >= 0:
        atom.system = parent.system
    add_bond(atoms, index, head["size"] - 1, bond, head["n_bonds"])
    head["n_bonds"] += 1


@hot
def close_ring(
    atoms: np.ndarray, head: np.void, first: int, second: int, bond: int, scoring: Scoring
) -> None:
    """Bond two atoms that are there already."""
    size = _distance(atoms, head["size"], first, second, scoring.found) + 1
    head["log_prior"] += scoring.ring_terms[int(bond == AROMATIC), size]
    add_bond(atoms, first, second, bond, head["n_bonds"])
    head["n_bonds"] += 1
    while first != second:  # up the tree of parents, to where the two paths meet
        first, second = max(first, second), min(first, second)
        atoms[first].awaits_ring = False
        atoms[first].rings += size * size
        first = int(atoms[first].parent)
    atoms[first].awaits_ring = False
    atoms[first].rings += size * size


@hot
def score_environments(atoms: np.ndarray, head: np.void, old_size: int, scoring: Scoring) -> None:
    """Score the atoms from `old_size` on, and every environment that has become finished."""
    found, uses = scoring.found, scoring.uses
    total = finish_environments(atoms, head["size"], scoring.radius, found)
    for index in range(old_size, head["size"]):
        found[total] = 4 * index
        total += 1
    for position in range(total):
        atom, radius = atoms[found[position] >> 2], found[position] & 3
        identifier = np.int64(atom.identifier[radius])
        bit = found[position] = atom.identifier[radius] % np.uint32(len(uses))
        uses[bit] += 1
        said = scoring.evidence[bit]
        weight = said.weight if uses[bit] <= said.wanted else said.excess
        head["gain"] += said.gain if uses[bit] <= said.wanted else said.excess
        head["log_likelihood"] += weight
        head["mismatch"] += min(weight, 0.0)
        if radius > 1 and not scoring.familiar[identifier & (len(scoring.familiar) - 1)]:
            head["log_prior"] += UNFAMILIAR
    for position in range(total):
        uses[found[position]] -= 1


@hot
def count_uses(atoms: np.ndarray, size: int, uses: np.ndarray, change: int) -> None:
    """Add `change` to the count of each environment's bit."""
    for index in range(size):
        atom = atoms[index]
        for radius in range(atom.counted + 1):
            uses[atom.identifier[radius] % np.uint32(len(uses))] += change


@hot
def _distance(atoms: np.ndarray, size: int, first: int, second: int, room: np.ndarray) -> int:
    distances, queue = room[:size], room[size:]
    for index in range(size):
        distances[index] = -1
    distances[first], queue[0] = 0, first
    taken, length = 0, 1
    while distances[second] < 0:
        atom = atoms[queue[taken]]
        for slot in range(atom.n_bonds):
            other = atom.neighbour[slot]
            if distances[other] < 0:
                distances[other], queue[length] = distances[queue[taken]] + 1, other
                length += 1
        taken += 1
    return distances[second]
