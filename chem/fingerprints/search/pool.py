"""A pool that keeps the best-scoring molecules offered to it, each once."""

from typing import NamedTuple

import numpy as np

from chem.fingerprints.search.morgan import ATOM
from graphpred.compiled import hot

HEAD = np.dtype(
    [
        ("log_prior", np.float64),
        ("gain", np.float64),  # how much likelier its bits make the query than chance does
        ("log_likelihood", np.float64),  # of the query, were the molecule complete
        ("mismatch", np.float64),  # the part of that which only gets worse: bits not wanted
        ("size", np.int64),
        ("n_bonds", np.int64),
        ("cursor", np.int64),  # the next atom to be given its neighbours
        ("root", np.int64),  # the first atom's star
    ]
)


class Pool(NamedTuple):
    """Molecules in rows. `heap` orders the rows by score, the worst first.

    Its last entry is a row that holds nothing, in which the next offer is prepared. Rows that
    have never been filled score minus infinity.
    """

    atoms: np.ndarray
    heads: np.ndarray
    scores: np.ndarray
    heap: np.ndarray
    seen: np.ndarray

    @classmethod
    def empty(cls, capacity: int, max_atoms: int) -> "Pool":
        """A pool for `capacity` molecules."""
        rows = capacity + 1
        return cls(
            np.empty((rows, max_atoms), ATOM),
            np.zeros(rows, HEAD),
            np.full(rows, -np.inf),
            np.arange(rows),
            np.zeros(16 << capacity.bit_length(), np.int64),
        )

    def best_rows(self) -> np.ndarray:
        """The rows that hold a molecule, the best first."""
        order = np.argsort(-self.scores, kind="stable")
        return order[: np.count_nonzero(self.scores > -np.inf)]


@hot
def copy_molecule(atoms: np.ndarray, head: np.void, pool: Pool) -> int:
    """Copy a molecule to the pool's free row, and return that row."""
    row = pool.heap[-1]
    pool.heads[row] = head
    for index in range(head["size"]):
        pool.atoms[row, index] = atoms[index]
    return row


@hot
def offer(pool: Pool, score: float) -> None:
    """Keep the molecule in the free row if it is new and beats the worst, which then goes."""
    heap, scores = pool.heap, pool.scores
    row, capacity = heap[-1], len(heap) - 1
    if score <= scores[heap[0]]:
        return
    key = _molecule_key(pool.atoms[row], pool.heads[row].size) + pool.heads[row].cursor
    cell = (key >> 20) & (len(pool.seen) - 1)
    if pool.seen[cell] == key:
        return
    pool.seen[cell] = key
    heap[-1] = heap[0]
    scores[heap[0]], scores[row] = -np.inf, score
    position = 0
    while 2 * position + 1 < capacity:
        child = 2 * position + 1
        if child + 1 < capacity and scores[heap[child + 1]] < scores[heap[child]]:
            child += 1
        if scores[heap[child]] >= score:
            break
        heap[position] = heap[child]
        position = child
    heap[position] = row


@hot
def _molecule_key(atoms: np.ndarray, size: int) -> int:
    """A hash that does not depend on how equal branches are numbered.

    Labels are swept towards the first atom and back, so that each covers the whole molecule.
    Sweeps alone cannot tell how the branches of a cage are joined; the rings in the labels can.
    """
    for index in range(size):
        atoms[index].label[0] = atoms[index].type + 256 * np.int64(atoms[index].rings)
    key = 0
    for sweep in range(2):
        for step in range(size):
            atom = atoms[step if sweep else size - 1 - step]
            label = atom.label[sweep]
            for slot in range(atom.n_bonds):
                other = atoms[atom.neighbour[slot]]
                is_swept = other.depth < atom.depth if sweep else other.depth > atom.depth
                label += _scramble(other.label[sweep + is_swept] * 8 + 2 * atom.bond[slot] + 1)
            atom.label[sweep + 1] = _scramble(label)
            key += atom.label[sweep + 1]
    return key


@hot
def _scramble(value: int) -> int:
    value *= 0x3C79AC492BA7B653
    return value ^ (value >> 29)
