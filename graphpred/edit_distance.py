"""Edit distance between undirected labelled graphs, by branch and bound.

Inserting, deleting or relabelling a node or an edge costs 1. The smaller graph is padded with
blank nodes, so that an edit path is a permutation.
"""

from typing import NamedTuple

import numpy as np

from graphpred.compiled import entry, hot
from graphpred.graph import Graph

_WORK = 1e8
"""Steps after which the search ends with a bound: about a tenth of a second."""


class EditDistance(NamedTuple):
    distance: int
    exact: bool
    """If false, the search was cut short, and `distance` is an upper bound."""


def edit_distance(first: np.ndarray, second: np.ndarray) -> EditDistance:
    """Each graph is a symmetric matrix of whole numbers.

    Its diagonal holds the nodes' labels, from 1 up, and the rest the edges' labels, 0 for none.

    >>> edit_distance(np.array([[6, 1], [1, 8]]), np.array([[8]]))
    EditDistance(distance=2, exact=True)
    """
    n = max(len(first), len(second))
    a, b = _renumbered(np.stack([np.pad(m, (0, n - len(m))) for m in (first, second)]))
    order = _connected_order(a)
    a = np.ascontiguousarray(a[np.ix_(order, order)])
    steps = int(_WORK / (n * n + 50))
    distance, exact = _search(a, b, n * n + 1, steps // 10)
    if not exact:
        distance, exact = _search(a, b, min(distance, _transport_bound(a, b)), steps)
    return EditDistance(distance, exact)


def _renumbered(matrices: np.ndarray) -> np.ndarray:
    """Labels from 0 up without gaps, counted apart for nodes and for edges."""
    result = np.empty(matrices.shape, np.int64)
    diagonal = np.eye(matrices.shape[1], dtype=bool)
    for part in (diagonal, ~diagonal):
        result[:, part] = np.searchsorted(np.union1d(matrices[:, part], 0), matrices[:, part])
    return result


def _connected_order(labels: np.ndarray) -> list[int]:
    """Nodes that are bonded to those before them come first, because they prune most."""
    links = (labels > 0).astype(float)
    pull = links.sum(axis=1) / (len(labels) + 1)
    order = []
    for _ in range(len(labels)):
        order.append(int(pull.argmax()))
        pull += links[order[-1]]
        pull[order[-1]] = -np.inf
    return order


def _transport_bound(a: np.ndarray, b: np.ndarray) -> int:
    from scipy.optimize import linear_sum_assignment

    from graphpred.transport.fngw import fngw

    n, kinds = len(a), np.arange(max(a.max(), b.max()) + 1)
    graphs = []
    for labels in (a, b):
        edges = labels - np.diag(labels.diagonal())
        nodes = labels.diagonal()[:, None] == kinds
        graphs.append(Graph(edges > 0, nodes / np.sqrt(n), edges[..., None] == kinds[1:]))
    plan = fngw(graphs[0], graphs[1], 0.2, 0.2, restarts=20 if n < 100 else 0).plan
    match = linear_sum_assignment(plan, maximize=True)[1]
    return int(np.count_nonzero(np.triu(a != b[np.ix_(match, match)])))


@entry
def _search(a: np.ndarray, b: np.ndarray, best: int, steps: int) -> tuple[int, bool]:
    """The least cost below `best`, and whether the search ended within its steps."""
    n = len(a)
    match, bounds = np.arange(n), np.empty((n, n), np.int64)
    tally = np.zeros(max(a.max(), b.max()) + 1, np.int64)
    chosen = np.empty(n, np.int64)
    depth, fresh = 0, True
    while depth >= 0:
        if fresh:
            steps -= n - depth
            if steps < 0:
                return best, False
            for option in range(depth, n):
                match[depth], match[option] = match[option], match[depth]
                bounds[depth, option] = _lower_bound(a, b, match, depth + 1, tally)
                match[depth], match[option] = match[option], match[depth]
        else:
            match[depth], match[chosen[depth]] = match[chosen[depth]], match[depth]
        option = depth + int(bounds[depth, depth:].argmin())
        if depth == n - 1:
            best = min(best, bounds[depth, option])
        fresh = bounds[depth, option] < best
        if fresh:
            bounds[depth, option], chosen[depth] = best, option
            match[depth], match[option] = match[option], match[depth]
        depth += 1 if fresh else -1
    return best, True


@hot
def _lower_bound(
    a: np.ndarray, b: np.ndarray, match: np.ndarray, done: int, tally: np.ndarray
) -> int:
    """The cost among the first `done` nodes, and the labels that cannot pair up in the rest."""
    n, cost = len(a), 0
    for i in range(done):
        row = b[match[i]]
        for k in range(i + 1):
            cost += a[i, k] != row[match[k]]
        for k in range(done, n):
            tally[a[i, k]] += 1
            tally[row[match[k]]] -= 1
        cost += _unpaired(tally)
    for i in range(done, n):
        for k in range(done, i):
            tally[a[i, k]] += 1
            tally[b[match[i], match[k]]] -= 1
    cost += _unpaired(tally)
    for i in range(done, n):
        tally[a[i, i]] += 1
        tally[b[match[i], match[i]]] -= 1
    return cost + _unpaired(tally)


@hot
def _unpaired(tally: np.ndarray) -> int:
    total = 0
    for label in range(len(tally)):
        total += max(tally[label], 0)
        tally[label] = 0
    return total
