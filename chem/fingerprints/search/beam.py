"""One level of the beam search: each molecule's next open atom gets every star that fits.

Atoms are taken breadth first, so environments are finished, and can be checked, early. A star's
slots are filled with new atoms or, closing a ring, with open atoms of the right type.
"""

from typing import NamedTuple

import numpy as np

from chem.fingerprints.search.growth import (
    Scoring,
    add_atom,
    attach,
    close_ring,
    count_uses,
    score_environments,
)
from chem.fingerprints.search.morgan import MAX_DEGREE
from chem.fingerprints.search.outlook import Goal, formula_outlook, ring_outlook
from chem.fingerprints.search.pool import Pool, copy_molecule, offer
from chem.fingerprints.search.vocabulary import Vocabulary
from graphpred.compiled import entry, hot


class Move(NamedTuple):
    """Room for the slots that a star adds, and the atom that fills each (0 for a new one)."""

    slots: np.ndarray
    partners: np.ndarray
    spare_slots: np.ndarray

    @classmethod
    def empty(cls) -> "Move":
        """Room for any move."""
        return cls(*np.zeros((3, MAX_DEGREE), np.int64))


@entry
def advance(
    beam: Pool,
    rows: np.ndarray,
    grown: Pool,
    complete: Pool,
    vocabulary: Vocabulary,
    scoring: Scoring,
    goal: Goal,
    move: Move,
    least_score: float,
    least_final: float,
) -> int:
    """Offer each way to grow these `rows` to `grown` or `complete`; return the steps taken.

    An empty molecule grows by any star. Molecules are dropped that score less than
    `least_score`, or can no longer end with `least_final`.
    """
    steps = 0
    for row in rows:
        atoms, head = beam.atoms[row], beam.heads[row]
        count_uses(atoms, head.size, scoring.uses, 1)
        first, last = 0, len(vocabulary.stars)
        if head.size:
            first, last = _members(atoms, head.cursor, vocabulary)
        for position in range(first, last):
            star = vocabulary.members[position] if head.size else position
            if star < head.root:
                continue
            n_slots = _free_slots(atoms, head, head.cursor, vocabulary, star, move.slots)
            more = n_slots >= 0
            while more:
                steps += 1
                child = copy_molecule(atoms, head, grown)
                if _apply(
                    grown.atoms[child], grown.heads[child], star, n_slots, move, vocabulary, scoring
                ):
                    _judge(grown, complete, vocabulary, goal, least_score, least_final)
                more = _next_partners(atoms, head, n_slots, move)
        count_uses(atoms, head.size, scoring.uses, -1)
    return steps


@hot
def _members(atoms: np.ndarray, index: int, vocabulary: Vocabulary) -> tuple[int, int]:
    """Where the stars are listed that suit this atom and its latest bond."""
    atom = atoms[index]
    slot = 4 * atoms[atom.neighbour[atom.n_bonds - 1]].type + atom.bond[atom.n_bonds - 1]
    key = atom.type * 4 * len(vocabulary.types) + slot
    return vocabulary.starts[key], vocabulary.starts[key + 1]


@hot
def _free_slots(
    atoms: np.ndarray, head: np.void, index: int, vocabulary: Vocabulary, star: int, out: np.ndarray
) -> int:
    """Write the star's slots that the atom has not filled and count them; -1 if it is a misfit."""
    slots = vocabulary.stars[star].slots
    total = vocabulary.types[vocabulary.stars[star].centre].degree
    for position in range(total):
        out[position] = slots[position]
    atom = atoms[index]
    for bond in range(atom.n_bonds if head["size"] else 0):
        filled, position = 4 * atoms[atom.neighbour[bond]].type + atom.bond[bond], 0
        while position < total and out[position] != filled:
            position += 1
        if position == total:
            return -1
        total -= 1
        for later in range(position, total):
            out[later] = out[later + 1]
    return total


@hot
def _next_partners(atoms: np.ndarray, head: np.void, n_slots: int, move: Move) -> bool:
    """Go on to the next choice of atoms for the slots. After the last, all are new atoms again."""
    index, partners = head["cursor"], move.partners
    atom = atoms[index]
    if head["size"] == 0 or atom.system < 0:
        return False
    for position in range(n_slots):
        for other in range(max(partners[position], index) + 1, head["size"]):
            partner = atoms[other]
            fits = (
                partner.type == move.slots[position] >> 2
                and partner.system == atom.system
                and partner.n_bonds < partner.degree
            )
            for later in range(position + 1, n_slots):
                fits &= partners[later] != other
            if fits:
                partners[position] = other
                return True
        partners[position] = 0
    return False


@hot
def _apply(
    atoms: np.ndarray,
    head: np.void,
    star: int,
    n_slots: int,
    move: Move,
    vocabulary: Vocabulary,
    scoring: Scoring,
) -> bool:
    """Give the atom at the cursor its star. Returns whether the molecule can still be completed."""
    index, old_size = head["cursor"], head["size"]
    if old_size == 0:
        head["root"] = star
        head["gain"] += vocabulary.stars[star].handicap
        add_atom(atoms, head, vocabulary.types, vocabulary.stars[star].centre)
    head["log_prior"] += vocabulary.stars[star].term
    for position in range(n_slots):
        slot, partner = move.slots[position], move.partners[position]
        head["log_prior"] += vocabulary.bond_terms[atoms[index].type, slot]
        if partner:
            close_ring(atoms, head, index, partner, slot & 3, scoring)
        elif head["size"] < len(atoms):
            add_atom(atoms, head, vocabulary.types, slot >> 2)
            attach(atoms, head, index, slot & 3)
        else:
            return False
        joined = partner or head["size"] - 1
        if atoms[joined].degree > 1 and not _has_star(atoms, head, joined, vocabulary, move):
            return False
    score_environments(atoms, head, old_size, scoring)
    head["cursor"] += 1
    while head["cursor"] < head["size"] and atoms[head["cursor"]].degree == 1:
        head["cursor"] += 1
    return True


@hot
def _has_star(
    atoms: np.ndarray, head: np.void, index: int, vocabulary: Vocabulary, move: Move
) -> bool:
    first, last = _members(atoms, index, vocabulary)
    for position in range(first, last):
        star = vocabulary.members[position]
        if (
            star >= head["root"]
            and _free_slots(atoms, head, index, vocabulary, star, move.spare_slots) >= 0
        ):
            return True
    return False


@hot
def _judge(
    grown: Pool,
    complete: Pool,
    vocabulary: Vocabulary,
    goal: Goal,
    least_score: float,
    least_final: float,
) -> None:
    """Offer the molecule in the free row of `grown` to the pool that it belongs in."""
    atoms, head = grown.atoms[grown.heap[-1]], grown.heads[grown.heap[-1]]
    is_complete = head.cursor == head.size
    score = head.log_prior + head.gain
    if score <= (-np.inf if is_complete else max(least_score, grown.scores[grown.heap[0]])):
        return
    outlook = ring_outlook(atoms, head.size, goal) + goal.open_size_terms[head.size]
    if head.log_prior + head.mismatch + outlook <= least_final:
        return
    if len(goal.elements):
        outlook += formula_outlook(atoms, head.size, vocabulary.types, goal)
    if not is_complete:
        if score + outlook > least_score:
            offer(grown, score + outlook)
    elif outlook > -np.inf:
        head.log_prior += goal.size_terms[head.size]
        copy_molecule(atoms, head, complete)
        offer(complete, head.log_prior + head.log_likelihood)
