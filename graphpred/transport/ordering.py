"""A canonical order of a graph's nodes, by colour refinement.

Nodes that refinement cannot tell apart are singled out one at a time. Each choice is tried, and
the one with the lowest resulting hash is kept, so the order depends on the numbering only where
two choices look alike and yet are not symmetric, as in some strongly regular graphs.
"""

import numpy as np

from graphpred.compiled import hot, inner

_TRIAL_BUDGET = 50_000_000
"""Edge visits after which the first choice is taken untried: huge symmetric graphs stay quick."""


@hot
def mix(state: int, value: int) -> int:
    """Hash two 64-bit integers into one (the SplitMix64 finaliser)."""
    x = np.uint64(state) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(value) + np.uint64(1)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(x ^ (x >> np.uint64(31)))  # type: ignore[return-value]


@inner
def canonical_order(
    colours: np.ndarray, edge_start: np.ndarray, neighbours: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """The nodes in canonical order, given a hash for each node and for each edge."""
    n = len(colours)
    order, trial_order = np.empty(n, np.int64), np.empty(n, np.int64)
    trial, scratch = np.empty(n, np.int64), np.empty(n, np.int64)
    for i in range(n):
        order[i] = i
    classes, work = _refine(colours, order, scratch, edge_start, neighbours, labels)
    while classes < n:
        first = 0
        while colours[order[first]] != colours[order[first + 1]]:
            first += 1
        shared = colours[order[first]]
        stop = first
        while stop < n and colours[order[stop]] == shared:
            stop += 1
        chosen, lowest, twins = -1, 0, False
        for position in range(first, stop):
            for i in range(n):
                trial[i], trial_order[i] = colours[i], order[i]
            trial[order[position]] = mix(shared, -1)
            found, visits = _refine(trial, trial_order, scratch, edge_start, neighbours, labels)
            work += visits
            total = 0
            for i in range(n):
                total = mix(total, trial[trial_order[i]])
            if chosen < 0 or total < lowest:
                chosen, lowest = position, total
            twins = found == classes + 1  # nothing else split, so the class is interchangeable
            if twins or work > _TRIAL_BUDGET:
                break
        for position in range(first, stop):
            if twins or position == chosen:
                colours[order[position]] = mix(shared, position - chosen)
        classes, visits = _refine(colours, order, scratch, edge_start, neighbours, labels)
        work += visits
    return order


@hot
def _refine(
    colours: np.ndarray,
    order: np.ndarray,
    scratch: np.ndarray,
    edge_start: np.ndarray,
    neighbours: np.ndarray,
    labels: np.ndarray,
) -> tuple[int, int]:
    """Mix each colour with its neighbours' until no class splits. Sorts `order` by colour."""
    n = len(colours)
    classes, visits = 0, 0
    while True:
        for i in range(n):
            around = 0
            for edge in range(edge_start[i], edge_start[i + 1]):
                around += mix(labels[edge], colours[neighbours[edge]])
            scratch[i] = mix(colours[i], around)
        for i in range(n):
            colours[i] = scratch[i]
        _sort_by(order, colours)
        found = 1
        for i in range(1, n):
            found += colours[order[i]] != colours[order[i - 1]]
        visits += edge_start[n] + 20 * n
        if found <= classes or found == n:
            return found, visits
        classes = found


@hot
def _sort_by(order: np.ndarray, keys: np.ndarray) -> None:
    """Shell sort: numba's argsort allocates, and takes seconds to compile."""
    gap = 1
    while gap < len(order) // 6:
        gap = 3 * gap + 1
    while gap > 0:
        for i in range(gap, len(order)):
            item, j = order[i], i
            while j >= gap and keys[order[j - gap]] > keys[item]:
                order[j] = order[j - gap]
                j -= gap
            order[j] = item
        gap //= 3
