"""The general search: best first over single edits, for any score that RDKit can compute."""

import heapq
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from rdkit import Chem


def climb(
    starts: Iterable[Chem.Mol],
    score: Callable[[Chem.Mol], float],
    edits: Callable[[Chem.Mol], Iterator[Chem.Mol]],
) -> Iterator[tuple[Chem.Mol, float]]:
    """Yield distinct molecules with their scores, each an edit of the best that has edits left.

    The search moves on as soon as an edit is better, and comes back when that leads nowhere.
    """
    seen: set[str] = set()
    queue: list[tuple[float, int, Iterator[Chem.Mol]]] = [(-np.inf, 0, iter(starts))]
    while queue:
        mol = next(queue[0][2], None)
        if mol is None:
            heapq.heappop(queue)
        elif (smiles := Chem.MolToSmiles(mol)) not in seen:
            seen.add(smiles)
            value = score(mol)
            heapq.heappush(queue, (-value, len(seen), edits(mol)))
            yield mol, value
