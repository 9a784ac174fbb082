"""Conditional gradient with exact line search: the one loop behind FNGW, FGW, GW and srGW."""

from typing import NamedTuple

import numpy as np

from graphpred.compiled import hot, inner
from graphpred.transport.problem import Problem, gradient_at
from graphpred.transport.simplex import Basis, Vertex, new_basis, new_vertex, optimise, read_vertex

ROUNDING = 1e-14
"""Relative to a problem's scale, differences below this are rounding errors."""


class Iterate(NamedTuple):
    """A plan, its gradient, and the room to improve it."""

    plan: np.ndarray
    gradient: np.ndarray
    basis: Basis
    vertex: Vertex
    vertex_gradient: np.ndarray


@inner
def new_iterate(problem: Problem) -> Iterate:
    shape = problem.linear.shape
    basis = new_basis(problem.source.weights, problem.target.weights)
    vertex = new_vertex(shape[0] + shape[1])
    return Iterate(np.empty(shape), np.empty(shape), basis, vertex, np.empty(shape))


@hot
def inner_product(left: np.ndarray, right: np.ndarray) -> float:
    total, a, b = 0.0, left.flat, right.flat
    for cell in range(left.size):
        total += a[cell] * b[cell]
    return total


@hot
def at_vertex(matrix: np.ndarray, vertex: Vertex, count: int) -> float:
    total = 0.0
    for e in range(count):
        total += matrix[vertex.rows[e], vertex.columns[e]] * vertex.masses[e]
    return total


@inner
def descend(problem: Problem, state: Iterate, max_iter: int, tol: float) -> tuple[float, int, bool]:
    """Improve `state.plan`, whose gradient and a basis must be set.

    Returns its cost, the number of iterations, and whether the last gained under `tol` of the cost.
    """
    plan, gradient, vertex = state.plan, state.gradient, state.vertex
    linear_term = inner_product(problem.linear, plan)
    cost = problem.constant + (linear_term + inner_product(gradient, plan)) / 2
    noise = ROUNDING * max(problem.scale, cost)
    n_iter, converged = 0, cost <= noise
    while n_iter < max_iter and not converged:
        n_iter += 1
        if problem.loss.semi_relaxed:
            count = cheapest_per_row(gradient, problem.source.weights, vertex)
        else:
            optimise(state.basis, gradient, _pivot_tolerance(gradient))
            count = read_vertex(state.basis, vertex)
        slope = at_vertex(gradient, vertex, count) - (2 * (cost - problem.constant) - linear_term)
        gradient_at(problem, vertex, count, state.vertex_gradient)
        vertex_linear = at_vertex(problem.linear, vertex, count)
        vertex_cost = (vertex_linear + at_vertex(state.vertex_gradient, vertex, count)) / 2
        curvature = problem.constant + vertex_cost - cost - slope
        step = min(max(-slope / (2 * curvature), 0.0), 1.0) if curvature > 0 else 1.0
        gain = -step * (slope + step * curvature)
        if gain > noise:
            move_to_vertex(state, count, step)
            cost -= gain
            linear_term += step * (vertex_linear - linear_term)
        converged = gain <= max(noise, tol * cost) or cost <= noise
    return (cost if cost > noise else 0.0), n_iter, converged


@hot
def cheapest_per_row(cost: np.ndarray, weights: np.ndarray, vertex: Vertex) -> int:
    """The linear step where the second marginal is free."""
    for i in range(len(weights)):
        best, lowest = 0, np.inf
        for j in range(cost.shape[1]):
            if cost[i, j] < lowest:
                best, lowest = j, cost[i, j]
        vertex.rows[i], vertex.columns[i], vertex.masses[i] = i, best, weights[i]
    return len(weights)


@hot
def _pivot_tolerance(cost: np.ndarray) -> float:
    """Above the error of a potential, which sums the costs along a path of the tree."""
    # Non-negative doubles order as their bits do, and a maximum of integers is vectorised.
    largest, flat = 0, cost.flat
    for cell in range(cost.size):
        largest = max(largest, int(np.float64(abs(flat[cell])).view(np.int64)))
    return 10 * ROUNDING * (cost.shape[0] + cost.shape[1]) * np.int64(largest).view(np.float64)


@hot
def move_to_vertex(state: Iterate, count: int, step: float) -> None:
    """Move the plan and its gradient the share `step` of the way to the iterate's vertex."""
    plan, gradient, goal = state.plan.flat, state.gradient.flat, state.vertex_gradient.flat
    for cell in range(state.plan.size):
        plan[cell] *= 1 - step
        gradient[cell] = (1 - step) * gradient[cell] + step * goal[cell]
    vertex = state.vertex
    for e in range(count):
        state.plan[vertex.rows[e], vertex.columns[e]] += step * vertex.masses[e]
