"""The network simplex for the transport problem, on a basis that is kept between calls.

Rows are the nodes 0..n−1 and columns the nodes n..n+m−1 of a spanning tree. Masses are integers,
perturbed so that no basis is degenerate: the method cannot cycle, and marginals never drift.
"""

from typing import NamedTuple

import numpy as np

from graphpred.compiled import hot, inner

_NONE = -1


class Vertex(NamedTuple):
    """The entries of a sparse plan. The arrays may be longer than their count."""

    rows: np.ndarray
    columns: np.ndarray
    masses: np.ndarray


class Basis(NamedTuple):
    n: int
    grain: int
    """Integer masses are multiples of this, but for the perturbation."""
    unit: float
    """The real mass of one grain."""
    supply: np.ndarray
    flow: np.ndarray
    """On the arc from each node to its parent. While the tree is built: the mass left to place."""
    parent: np.ndarray
    depth: np.ndarray
    child: np.ndarray
    after: np.ndarray
    before: np.ndarray
    queue: np.ndarray
    potential: np.ndarray
    """The reduced cost of an entry is cost[i, j] − potential[i] + potential[n + j]."""


@inner
def new_vertex(capacity: int) -> Vertex:
    return Vertex(np.empty(capacity, np.uint32), np.empty(capacity, np.uint32), np.empty(capacity))


@inner
def new_basis(p: np.ndarray, q: np.ndarray) -> Basis:
    n, m = len(p), len(q)
    grain = 2 * n + 1
    total = min(2**50, 2**62 // grain) // (n * m) * (n * m)  # so that uniform weights are exact
    table = np.empty((8, n + m), np.int64)
    supply = table[0]
    _to_integers(p, supply[:n], total, grain)
    heaviest = _to_integers(q, supply[n:], total, grain)
    for i in range(n):
        supply[i] += 1
    supply[n + heaviest] += n
    flow, parent, depth, child = table[1], table[2], table[3], table[4]
    after, before, queue = table[5], table[6], table[7]
    return Basis(
        n,
        grain,
        1 / total,
        supply,
        flow,
        parent,
        depth,
        child,
        after,
        before,
        queue,
        np.empty(n + m),
    )


@hot
def _to_integers(weights: np.ndarray, out: np.ndarray, total: int, grain: int) -> int:
    heaviest, left = 0, total * grain
    for i in range(len(weights)):
        out[i] = int(weights[i] * total + 0.5) * grain
        left -= out[i]
        if weights[i] > weights[heaviest]:
            heaviest = i
    out[heaviest] += left
    return heaviest


@hot
def clear(basis: Basis) -> None:
    """Start an empty plan. Call `place` until no row is open, to make it a tree."""
    for node in range(len(basis.flow)):
        basis.flow[node] = basis.supply[node]
        basis.parent[node] = basis.child[node] = _NONE
    for node in range(basis.n, len(basis.flow)):
        if basis.supply[node] == 0:
            _attach(basis, node, 0)


@hot
def is_open(basis: Basis, node: int) -> bool:
    return basis.parent[node] == _NONE


@hot
def place(basis: Basis, i: int, j: int) -> float:
    """Move all the mass that fits from an open row to an open column, and close one of the two."""
    closed, other = (
        (i, basis.n + j) if basis.flow[i] <= basis.flow[basis.n + j] else (basis.n + j, i)
    )
    basis.flow[other] -= basis.flow[closed]
    _attach(basis, closed, other)
    return _real_mass(basis, closed)


@hot
def cheapest_open_column(basis: Basis, costs: np.ndarray) -> int:
    parent = basis.parent[basis.n :]
    best, lowest = 0, np.inf
    for j in range(len(costs)):
        value = costs[j] if parent[j] == _NONE else np.inf
        if value < lowest:
            best, lowest = j, value
    return best


@hot
def fill_greedily(basis: Basis, cost: np.ndarray) -> None:
    clear(basis)
    for i in range(basis.n):
        while is_open(basis, i):
            place(basis, i, cheapest_open_column(basis, cost[i]))


@hot
def read_vertex(basis: Basis, vertex: Vertex) -> int:
    """Write the tree's plan to `vertex`, and count its entries."""
    count = 0
    for node in range(len(basis.flow)):
        parent = basis.parent[node]
        vertex.rows[count] = min(node, parent)
        vertex.columns[count] = max(node, parent) - basis.n
        vertex.masses[count] = _real_mass(basis, node)
        count += basis.flow[node] > basis.n  # the root and the perturbation carry no real mass
    return count


@hot
def optimise(basis: Basis, cost: np.ndarray, tolerance: float) -> None:
    """Pivot until no reduced cost is below −`tolerance`."""
    n, m = cost.shape
    root = 0
    while basis.parent[root] != _NONE:
        root = basis.parent[root]
    basis.depth[root], basis.potential[root] = 0, 0.0
    top = basis.child[root]
    while top != _NONE:
        _update_subtree(basis, cost, top)
        top = basis.after[top]
    column_potential = basis.potential[n:]
    i, clean = 0, 0
    while clean < n:
        row = cost[i]
        best, lowest = _NONE, basis.potential[i] - tolerance
        for j in range(m):
            value = row[j] + column_potential[j]
            if value < lowest:
                best, lowest = j, value
        clean += 1
        if best != _NONE:
            _update_subtree(basis, cost, _pivot(basis, i, n + best))
            clean = 0
        i = i + 1 if i + 1 < n else 0


@hot
def _real_mass(basis: Basis, node: int) -> float:
    return int(basis.flow[node] / basis.grain + 0.5) * basis.unit


@hot
def _pivot(basis: Basis, row: int, column: int) -> int:
    """Bring an arc into the tree. Returns the top of the subtree that moved."""
    n, flow, parent, depth = basis.n, basis.flow, basis.parent, basis.depth
    # Around the cycle, flow falls above the rows on the row's side, and the columns on the other.
    u, v = row, column
    amount, leaving = 2**63 - 1, _NONE
    while u != v:
        if depth[u] >= depth[v]:
            if u < n and flow[u] < amount:
                amount, leaving = flow[u], u
            u = parent[u]
        else:
            if v >= n and flow[v] < amount:
                amount, leaving = flow[v], v
            v = parent[v]
    apex = u
    for start, change in ((row, -amount), (column, amount)):
        while start != apex:
            flow[start] += change if start < n else -change
            start = parent[start]
    top, above = (row, column) if leaving < n else (column, row)
    node = top
    while above != leaving or node == top:
        following = parent[node]
        _detach(basis, node)
        _attach(basis, node, above)
        flow[node], amount = amount, flow[node]
        above, node = node, following
    return top


@hot
def _update_subtree(basis: Basis, cost: np.ndarray, top: int) -> None:
    # Potentials come from the costs, not from shifts, so that rounding errors do not build up.
    n, queue, potential = basis.n, basis.queue, basis.potential
    queue[0] = top
    done, queued = 0, 1
    while done < queued:
        node = queue[done]
        done += 1
        parent = basis.parent[node]
        arc = cost[np.uint32(min(node, parent)), np.uint32(max(node, parent) - n)]
        potential[node] = potential[parent] + (arc if node < n else -arc)
        basis.depth[node] = basis.depth[parent] + 1
        child = basis.child[node]
        while child != _NONE:
            queue[queued] = child
            queued += 1
            child = basis.after[child]


@hot
def _attach(basis: Basis, node: int, parent: int) -> None:
    sibling = basis.child[parent]
    basis.parent[node], basis.child[parent] = parent, node
    basis.after[node], basis.before[node] = sibling, _NONE
    if sibling != _NONE:
        basis.before[sibling] = node


@hot
def _detach(basis: Basis, node: int) -> None:
    before, after = basis.before[node], basis.after[node]
    if before == _NONE:
        basis.child[basis.parent[node]] = after
    else:
        basis.after[before] = after
    if after != _NONE:
        basis.before[after] = before
