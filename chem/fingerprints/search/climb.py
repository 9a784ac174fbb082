"""The general search: best first over single edits, for any score that RDKit can compute."""

import heapq
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from rdkit import Chem

_PATIENCE_AN_ATOM = 25


def climb(
    starts: Iterable[Chem.Mol],
    score: Callable[[Chem.Mol], float],
    edits: Callable[[Chem.Mol], Iterator[Chem.Mol]],
) -> Iterator[tuple[Chem.Mol, float]]:
    """Yield distinct molecules with their scores, each an edit of the best that has edits left.

    The search moves on as soon as an edit is better, and comes back when that leads nowhere. When
    it has not risen for long, it forgets all but the starts, and climbs another way.
    """
    seen: set[str] = set()
    queue: list[tuple[float, int, bool, Iterator[Chem.Mol]]] = []
    starts, best, deadline = iter(starts), -np.inf, np.inf
    while (start := next(starts, None)) or queue:
        mol = start or next(queue[0][-1], None)
        if mol is None:
            heapq.heappop(queue)
        elif (smiles := Chem.MolToSmiles(mol)) not in seen:
            seen.add(smiles)
            value = score(mol)
            heapq.heappush(queue, (-value, len(seen), bool(start), edits(mol)))
            yield mol, value
            if value > best:
                best, deadline = value, len(seen) + _PATIENCE_AN_ATOM * mol.GetNumAtoms()
            elif len(seen) > deadline and (of_starts := sorted(e for e in queue if e[2])):
                queue, best = of_starts, -np.inf
