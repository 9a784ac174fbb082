"""The compiled entry point: it solves a list of pairs taken from two packed batches."""

from typing import NamedTuple

import numpy as np

from graphpred.compiled import entry, hot, inner
from graphpred.transport.descent import Iterate, descend, new_iterate
from graphpred.transport.packing import Packed, side_of
from graphpred.transport.problem import DENSE, Loss, Problem, copy, new_problem
from graphpred.transport.starts import set_identity, start, start_at_plan

_LARGE_PAIR = 64 * 64
_MAJORISATIONS = 30
_EMPTY_NODE_MASS = 1e-12
"""Keeps the slope of the square root finite at a node without mass."""


class Effort(NamedTuple):
    restarts: int = 0
    max_iter: int = 1000
    tol: float = 1e-5
    seed: int = 0
    sparsity: float = 0.0
    small: int = 121
    """Pairs of up to this n·m get a restart anyway: it is cheap there, and gains about 2%."""


class Outcomes(NamedTuple):
    costs: np.ndarray
    n_iter: np.ndarray
    converged: np.ndarray


@entry
def solve_pairs(
    sources: Packed,
    targets: Packed,
    pairs: np.ndarray,
    loss: Loss,
    effort: Effort,
    plans: np.ndarray,
    warm: bool,
) -> Outcomes:
    """Solve each (source, target) in `pairs`.

    Unless `plans` is empty, it receives the plans end to end, in the graphs' own numbering. If
    `warm`, it holds the starts on entry.
    """
    outcomes = Outcomes(
        np.empty(len(pairs)), np.empty(len(pairs), np.int64), np.empty(len(pairs), np.bool_)
    )
    offset = 0
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        rows = sources.order[sources.node_start[a] : sources.node_start[a + 1]]
        columns = targets.order[targets.node_start[b] : targets.node_start[b + 1]]
        n, m = len(rows), len(columns)
        source, target, row_step, column_step = side_of(sources, a), side_of(targets, b), m, 1
        # A pair is always solved the same way round, so the argument order cannot matter.
        if not loss.semi_relaxed and (n > m or (n == m and sources.keys[a] > targets.keys[b])):
            source, target, rows, columns = target, source, columns, rows
            row_step, column_step = 1, m
        problem = new_problem(source, target, sources.channels, loss)
        state = new_iterate(problem)
        best = np.empty(state.plan.shape)
        if warm:
            for i in range(len(rows)):
                for j in range(len(columns)):
                    state.plan[i, j] = plans[offset + rows[i] * row_step + columns[j] * column_step]
        isomorphic = n == m and sources.keys[a] == targets.keys[b] and effort.sparsity == 0
        if isomorphic and not warm:
            set_identity(problem, state.plan)

        lowest = np.inf
        is_small = n * m <= effort.small and not (warm or loss.semi_relaxed)
        for attempt in range(max(effort.restarts, is_small) + 1):
            if attempt == 0 and (warm or isomorphic):
                start_at_plan(problem, state)
            else:
                start(problem, state, attempt - warm, effort.seed)
            penalised, cost, n_iter, converged = _minimise(problem, state, effort)
            if attempt == 0 or penalised < lowest:
                lowest, outcomes.costs[pair] = penalised, cost ** (1 / loss.p)
                outcomes.n_iter[pair], outcomes.converged[pair] = n_iter, converged
                copy(state.plan, best)
            if lowest == 0:
                break
        if len(plans):
            for i in range(len(rows)):
                for j in range(len(columns)):
                    plans[offset + rows[i] * row_step + columns[j] * column_step] = best[i, j]
        offset += n * m
    return outcomes


@inner
def _minimise(problem: Problem, state: Iterate, effort: Effort) -> tuple[float, float, int, bool]:
    """Descend, and then, under a sparsity penalty, again on each of its tangents in turn.

    Returns the cost with and without the penalty, the iterations, and whether they converged.
    """
    n, m = state.plan.shape
    tol = effort.tol
    if problem.method == DENSE and not problem.loss.semi_relaxed:
        tol *= min(_LARGE_PAIR / (n * m), 1.0) ** 2  # large pairs creep on in many tiny steps
    slopes = np.empty(m)
    for j in range(m):
        slopes[j] = 0.0
    n_iter, previous = 0, np.inf
    for _ in range(_MAJORISATIONS):
        cost, steps, converged = descend(problem, state, effort.max_iter, tol)
        n_iter += steps
        if effort.sparsity == 0:
            return cost, cost, n_iter, converged
        tangent, penalty = _replace_tangent(problem, state, slopes, effort.sparsity)
        cost = max(cost - tangent, 0.0)
        settled = previous - (cost + penalty) <= effort.tol * (cost + penalty)
        previous = cost + penalty
        if settled:
            break
    _replace_tangent(problem, state, slopes, 0.0)
    return previous, cost, n_iter, converged and settled


@hot
def _replace_tangent(
    problem: Problem, state: Iterate, slopes: np.ndarray, sparsity: float
) -> tuple[float, float]:
    """Put the tangent of sparsity·Σ√h at the current plan into the linear term.

    Returns the old tangent's part of the cost, and the penalty.
    """
    tangent = penalty = 0.0
    for j in range(len(slopes)):
        mass = 0.0
        for i in range(len(state.plan)):
            mass += state.plan[i, j]
        tangent += slopes[j] * mass
        penalty += sparsity * np.sqrt(mass)
        slope = sparsity / (2 * np.sqrt(mass + _EMPTY_NODE_MASS))
        for i in range(len(state.plan)):
            problem.linear[i, j] += slope - slopes[j]
            state.gradient[i, j] += slope - slopes[j]
        slopes[j] = slope
    return tangent, penalty
