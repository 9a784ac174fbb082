"""Plans grown one pair of nodes at a time, each the best fit to the pairs matched so far.

Both functions write the plan to the iterate's vertex and count its entries. A `jitter` other than
0 seeds noise in the first choices.
"""

import numpy as np

from graphpred.compiled import hot, inner
from graphpred.transport.descent import Iterate
from graphpred.transport.ordering import mix
from graphpred.transport.packing import Side
from graphpred.transport.problem import Problem, add_edge_products, count_edges
from graphpred.transport.simplex import cheapest_open_column, clear, is_open, place, read_vertex

_LIKENESS_WEIGHT = 0.04
_SECOND_SHELL_WEIGHT = 0.5
_LOOK_AHEAD_WEIGHT = 0.5
_SPARSE_DEGREE = 6


@hot
def uniform(seed: int, index: int) -> float:
    return (mix(seed, index) & (2**53 - 1)) / 2**53


@inner
def grow_balanced(problem: Problem, state: Iterate, jitter: int) -> int:
    """Also leaves the plan in the iterate's basis."""
    basis, score, source = state.basis, state.vertex_gradient, problem.source
    n = len(score)
    _first_scores(problem, score, jitter)
    clear(basis)
    choice, lowest = np.empty(n, np.int64), np.empty(n)
    for i in range(n):
        choice[i] = cheapest_open_column(basis, score[i])
        lowest[i] = score[i, choice[i]]
    open_rows = n
    while open_rows:
        k = _position_of_lowest(lowest)
        mass = place(basis, k, choice[k]) if is_open(basis, n + choice[k]) else 0.0
        if mass > 0:
            add_edge_products(problem, k, choice[k], mass, score)
            for edge in range(source.edge_start[k], source.edge_start[k + 1]):
                i = source.neighbours[edge]
                if is_open(basis, i):
                    choice[i] = cheapest_open_column(basis, score[i])
                    lowest[i] = score[i, choice[i]]
        if is_open(basis, k):
            choice[k] = cheapest_open_column(basis, score[k])
            lowest[k] = score[k, choice[k]]
        else:
            lowest[k] = np.inf
            open_rows -= 1
    return read_vertex(basis, state.vertex)


@inner
def grow_semi_relaxed(problem: Problem, state: Iterate, jitter: int) -> int:
    source, target, score, vertex = (
        problem.source,
        problem.target,
        state.vertex_gradient,
        state.vertex,
    )
    n, m = score.shape
    _first_scores(problem, score, jitter)
    crowding, lowest = np.empty(m), np.empty(n)
    if source.features.shape[1] and count_edges(target) <= _SPARSE_DEGREE * m:
        _look_ahead(problem, score, crowding)
    for j in range(m):
        crowding[j] = 0.0
    for i in range(n):
        lowest[i] = score[i, _position_of_lowest(score[i])]
    for step in range(n):
        k = _position_of_lowest(lowest)
        for j in range(m):
            score[k, j] += crowding[j]
        column, mass = _position_of_lowest(score[k]), source.weights[k]
        vertex.rows[step], vertex.columns[step], vertex.masses[step] = k, column, mass
        lowest[k] = np.inf
        add_edge_products(problem, k, column, mass, score)
        for edge in range(target.edge_start[column], target.edge_start[column + 1]):
            norm = problem.target_norms[edge - target.edge_start[0]]
            crowding[target.neighbours[edge]] += 2 * mass * norm
        for edge in range(source.edge_start[k], source.edge_start[k + 1]):
            i = source.neighbours[edge]
            if lowest[i] < np.inf:
                lowest[i] = score[i, _position_of_lowest(score[i])]
    return n


@hot
def _look_ahead(problem: Problem, score: np.ndarray, regret: np.ndarray) -> None:
    """Charge a pair for each neighbour whose features are not found around the target's node."""
    source, target, (n, m) = problem.source, problem.target, score.shape
    lost_edge = -problem.gain[0] / n  # the price of going elsewhere for the best features
    for k in range(n):
        features = problem.linear[k]
        best = features[_position_of_lowest(features)]
        for j in range(m):
            nearby = best + lost_edge
            for edge in range(target.edge_start[j], target.edge_start[j + 1]):
                nearby = min(nearby, features[target.neighbours[edge]])
            regret[j] = _LOOK_AHEAD_WEIGHT * (nearby - best)
        for edge in range(source.edge_start[k], source.edge_start[k + 1]):
            for j in range(m):
                score[source.neighbours[edge], j] += regret[j]


@hot
def _position_of_lowest(values: np.ndarray) -> int:
    best, lowest = 0, np.inf
    for i in range(len(values)):
        if values[i] < lowest:
            best, lowest = i, values[i]
    return best


@inner
def _first_scores(problem: Problem, score: np.ndarray, jitter: int) -> None:
    """Before any pair is matched, nodes are alike in their features and their surroundings."""
    n, m = score.shape
    left, right = _surroundings(problem.source, problem), _surroundings(problem.target, problem)
    weight = _LIKENESS_WEIGHT / max(n, m)
    for i in range(n):
        for j in range(m):
            unlike = (left[0, i] - right[0, j]) ** 2 + (left[1, i] - right[1, j]) ** 2
            score[i, j] = problem.linear[i, j] + weight * unlike
    if jitter:
        for i in range(n):
            for j in range(m):
                score[i, j] += problem.scale / max(n, m) * uniform(jitter, i * m + j)


@inner
def _surroundings(side: Side, problem: Problem) -> np.ndarray:
    """Each node's total edge strength, and that of its neighbours."""
    n = len(side.weights)
    shells = np.empty((2, n))
    for i in range(n):
        shells[0, i] = 0.0
        for edge in range(side.edge_start[i], side.edge_start[i + 1]):
            squared = 0.0
            for c in range(problem.channels):
                squared -= problem.gain[c] * side.values[edge, c] ** 2
            shells[0, i] += np.sqrt(squared)
    for i in range(n):
        first, stop = side.edge_start[i], side.edge_start[i + 1]
        shells[1, i] = 0.0
        if 2 * (stop - first) < n:  # a node linked to most others learns nothing from them
            for edge in range(first, stop):
                shells[1, i] += _SECOND_SHELL_WEIGHT * shells[0, side.neighbours[edge]]
    return shells
