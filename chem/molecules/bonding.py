"""The cheapest bond orders that keep a molecule connected and within its atoms' valences."""

import numpy as np

from graphpred.compiled import entry, hot, inner
from graphpred.transport.growth import uniform

MAX_VALENCE = 6
_CARBON_VALENCE = 4
_WORTH_TRYING = 1.6
"""Pairs whose cheapest bond costs more than this, beside none, are bonded only to connect."""
_SWEEPS = 300
_FIRST_TEMPERATURE = 0.6


@entry
def choose_bonds(atom_costs: np.ndarray, bond_costs: np.ndarray) -> np.ndarray:
    """Anneal Σ atom_costs[i, total order at i] + Σ bond_costs[i, k, order], from a spanning tree.

    An atom's cost must be finite up to carbon's valence.
    """
    n = len(atom_costs)
    orders, used = _spanning_tree(bond_costs)
    pairs, count = np.empty((n * n // 2, 2), np.int64), 0
    for i in range(n):
        for k in range(i):
            costs = bond_costs[i, k]
            if orders[i, k] or min(costs[1], costs[2], costs[3]) < _WORTH_TRYING:
                pairs[count, 0], pairs[count, 1] = i, k
                count += 1
    best, queue, seen = orders.copy(), np.empty(n, np.int64), np.empty(n, np.bool_)
    cost = lowest = 0.0
    steps = _SWEEPS * min(count, 10 * n)
    for step in range(steps):
        i, k = pairs[step % count, 0], pairs[step % count, 1]
        old = orders[i, k]
        new = (old + 1 + int(3 * uniform(1, step))) % 4
        change = bond_costs[i, k, new] - bond_costs[i, k, old]
        for atom in (i, k):
            total = used[atom] + new - old
            change += np.inf if total > MAX_VALENCE else atom_costs[atom, total]
            change -= atom_costs[atom, used[atom]]
        if change > -_FIRST_TEMPERATURE * (1 - step / steps) * np.log(uniform(2, step)):
            continue
        orders[i, k] = orders[k, i] = new
        if new == 0 and not _is_linked(orders, i, k, queue, seen):
            orders[i, k] = orders[k, i] = old
            continue
        used[i] += new - old
        used[k] += new - old
        cost += change
        if cost < lowest - 1e-9:
            best, lowest = orders.copy(), cost
    return best


@inner
def _spanning_tree(bond_costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Prim's tree of single bonds, and each atom's degree in it."""
    n = len(bond_costs)
    orders, used = np.zeros((n, n), np.int64), np.zeros(n, np.int64)
    for _ in range(n - 1):
        inside, outside, lowest = 0, 0, np.inf
        for i in range(n):
            if (used[i] > 0 or i == 0) and used[i] < _CARBON_VALENCE:
                for k in range(1, n):
                    cost = min(bond_costs[i, k, 1], bond_costs[i, k, 2], bond_costs[i, k, 3])
                    if used[k] == 0 and cost < lowest:
                        inside, outside, lowest = i, k, cost
        orders[inside, outside] = orders[outside, inside] = 1
        used[inside] += 1
        used[outside] += 1
    return orders, used


@hot
def _is_linked(
    orders: np.ndarray, start: int, goal: int, queue: np.ndarray, seen: np.ndarray
) -> bool:
    for atom in range(len(seen)):
        seen[atom] = atom == start
    queue[0], done, queued = start, 0, 1
    while done < queued and not seen[goal]:
        for atom in range(len(seen)):
            if orders[queue[done], atom] and not seen[atom]:
                seen[atom], queue[queued] = True, atom
                queued += 1
        done += 1
    return seen[goal]
