"""Where the descent starts. Each `start_*` sets an iterate's plan, gradient and basis."""

import numpy as np

from graphpred.compiled import hot, inner
from graphpred.transport.descent import Iterate, cheapest_per_row, move_to_vertex
from graphpred.transport.growth import grow_balanced, grow_semi_relaxed, uniform
from graphpred.transport.packing import Side
from graphpred.transport.problem import DENSE, GENERAL, Problem, copy, fill, gradient_at
from graphpred.transport.simplex import fill_greedily, new_vertex, read_vertex

_GROWN_SHARE = 0.1
"""A start that only leans toward a grown matching ends lower than the matching itself does."""
_LARGEST_DENSE_GROWTH = 64 * 64


@inner
def start(problem: Problem, state: Iterate, attempt: int, seed: int) -> None:
    """Attempt 0 is the default start. Later ones are restarts, each different."""
    n, m = state.plan.shape
    semi_relaxed = problem.loss.semi_relaxed
    jitter = seed + attempt if attempt else 0
    if semi_relaxed and attempt % 2 == 0:
        count = grow_semi_relaxed(problem, state, jitter)
        gradient_at(problem, state.vertex, count, state.gradient)
        fill(state.plan, 0.0)
        for e in range(count):
            state.plan[state.vertex.rows[e], state.vertex.columns[e]] = state.vertex.masses[e]
        return

    _set_product(problem, state.plan)
    if semi_relaxed or problem.method == GENERAL:
        start_at_plan(problem, state)
    else:
        _product_gradient(problem, state.gradient)

    can_grow = problem.method != DENSE or n * m <= _LARGEST_DENSE_GROWTH
    if not semi_relaxed and attempt == int(can_grow):  # the product plan, which has no noise
        fill_greedily(state.basis, state.gradient)
        return
    if not semi_relaxed and can_grow and attempt % 4 != 3:
        count, share = grow_balanced(problem, state, jitter), _GROWN_SHARE
    else:
        count, share = _random_vertex(problem, state, seed + attempt), 0.5
    gradient_at(problem, state.vertex, count, state.vertex_gradient)
    move_to_vertex(state, count, share)


@inner
def start_at_plan(problem: Problem, state: Iterate) -> None:
    """Start from what `state.plan` holds."""
    n, m = state.plan.shape
    entries, count = new_vertex(n * m), 0
    for i in range(n):
        for j in range(m):
            entries.rows[count], entries.columns[count] = i, j
            entries.masses[count] = state.plan[i, j]
            count += state.plan[i, j] != 0
    gradient_at(problem, entries, count, state.gradient)
    if not problem.loss.semi_relaxed:
        fill_greedily(state.basis, state.gradient)


@hot
def set_identity(problem: Problem, plan: np.ndarray) -> None:
    fill(plan, 0.0)
    for i in range(len(plan)):
        plan[i, i] = problem.source.weights[i]


@hot
def _set_product(problem: Problem, plan: np.ndarray) -> None:
    for i in range(plan.shape[0]):
        for j in range(plan.shape[1]):
            plan[i, j] = problem.source.weights[i] * problem.target.weights[j]


@inner
def _product_gradient(problem: Problem, out: np.ndarray) -> None:
    """The gradient at the product plan, which adds one outer product for each channel."""
    width = len(problem.gain)
    left, right = _mean_edges(problem.source, width), _mean_edges(problem.target, width)
    copy(problem.linear, out)
    for c in range(width):
        for i in range(out.shape[0]):
            factor = problem.gain[c] * left[c, i]
            for j in range(out.shape[1]):
                out[i, j] += factor * right[c, j]


@inner
def _mean_edges(side: Side, width: int) -> np.ndarray:
    means = np.empty((width, len(side.weights)))
    for c in range(width):
        for i in range(len(side.weights)):
            total = 0.0
            for edge in range(side.edge_start[i], side.edge_start[i + 1]):
                total += side.values[edge, c] * side.weights[side.neighbours[edge]]
            means[c, i] = total
    return means


@hot
def _random_vertex(problem: Problem, state: Iterate, seed: int) -> int:
    noise = state.vertex_gradient.flat
    for cell in range(state.plan.size):
        noise[cell] = uniform(seed, cell)
    if problem.loss.semi_relaxed:
        return cheapest_per_row(state.vertex_gradient, problem.source.weights, state.vertex)
    fill_greedily(state.basis, state.vertex_gradient)
    return read_vertex(state.basis, state.vertex)
