"""The quadratic problem behind every solver: f(π) = constant + ⟨linear, π⟩ + ⟨Q(π), π⟩.

With squared losses, Q(π)_ij = −2 Σ_kl ⟨C_ki, C'_lj⟩ π_kl. Where the second marginal is free, the
target's own term Σ_kl |C'_lj|² π_kl joins Q; otherwise it is part of the constant.
"""

from typing import NamedTuple

import numpy as np

from graphpred.compiled import hot, inner
from graphpred.transport.packing import Side
from graphpred.transport.simplex import Vertex

SPARSE, DENSE, GENERAL = 0, 1, 2
"""How Q is applied: edge by edge, by matrix products, or term by term for other exponents."""

_BLAS_ADVANTAGE = 12


class Loss(NamedTuple):
    alpha: float
    beta: float
    p: float = 1.0
    q: float = 2.0
    semi_relaxed: bool = False


class Problem(NamedTuple):
    source: Side
    target: Side
    loss: Loss
    method: int
    channels: int
    """The number of symmetric channels."""
    gain: np.ndarray
    """For each channel that both graphs have, the factor of C_ki·C'_lj in the gradient."""
    constant: float
    scale: float
    """The size of the objective's terms, which tolerances are relative to."""
    linear: np.ndarray
    target_norms: np.ndarray
    """|C'_lj|² for each of the target's edges."""
    source_dense: np.ndarray
    target_dense: np.ndarray
    scratch: np.ndarray


@inner
def new_problem(source: Side, target: Side, channels: int, loss: Loss) -> Problem:
    n, m = len(source.weights), len(target.weights)
    widths = source.values.shape[1], target.values.shape[1]
    factors = np.empty(max(widths))
    for c in range(len(factors)):
        factors[c] = loss.alpha if c % channels else loss.beta
    gain = np.empty(min(widths))
    for c in range(len(gain)):
        gain[c] = -4 * factors[c]

    linear = np.empty((n, m))
    scale = squared_distances(source.features, target.features, feature_share(loss), linear)
    constant = _own_term(source, factors, np.empty(count_edges(source)))
    target_norms = np.empty(count_edges(target))
    target_term = _own_term(target, factors, target_norms)
    scale += constant + target_term
    if not loss.semi_relaxed:
        constant += target_term

    method, width = SPARSE, 0
    pairs_of_edges = count_edges(source) * count_edges(target)
    if loss.p != 1 or loss.q != 2:
        method, width = GENERAL, max(widths)
    elif pairs_of_edges * (n + m) * _BLAS_ADVANTAGE > (n * m) * (n * m) * (n + 30):
        method, width = DENSE, len(gain)
    source_dense, target_dense = np.empty((n, n * width)), np.empty((m, m * width))
    if method != SPARSE:
        _spread(source, source_dense, 1, width)
        _spread(target, target_dense, m, 1)
    if method == GENERAL:
        constant = scale = 0.0
        fill(linear, 0.0)
    scratch = np.empty((n, m * max(width, 1)))
    return Problem(
        *(source, target, loss, method, channels, gain, constant, scale),
        *(linear, target_norms, source_dense, target_dense, scratch),
    )


@hot
def feature_share(loss: Loss) -> float:
    return max(1 - loss.alpha - loss.beta, 0.0)


@hot
def count_edges(side: Side) -> int:
    return side.edge_start[-1] - side.edge_start[0]


@hot
def fill(matrix: np.ndarray, value: float) -> None:
    flat = matrix.flat
    for cell in range(matrix.size):
        flat[cell] = value


@hot
def copy(matrix: np.ndarray, out: np.ndarray) -> None:
    source, target = matrix.flat, out.flat
    for cell in range(matrix.size):
        target[cell] = source[cell]


@inner
def squared_distances(left: np.ndarray, right: np.ndarray, factor: float, out: np.ndarray) -> float:
    """out[i, j] = factor·|left[i] − right[j]|². Returns the largest term that went into it."""
    n, m, width = len(left), len(right), left.shape[1]
    # Measuring from one of the points keeps one-hot rows sparse and large offsets harmless.
    columns, norms = np.empty((width, m)), np.empty(m)
    largest = 0.0
    for j in range(m):
        norm = 0.0
        for s in range(width):
            columns[s, j] = right[j, s] - right[0, s]
            norm += columns[s, j] ** 2
        norms[j] = factor * norm
        largest = max(largest, norms[j])
    for i in range(n):
        row, norm = out[i], 0.0
        for s in range(width):
            norm += (left[i, s] - right[0, s]) ** 2
        largest = max(largest, factor * norm)
        for j in range(m):
            row[j] = factor * norm + norms[j]
        for s in range(width):
            value = -2 * factor * (left[i, s] - right[0, s])
            if value != 0:
                for j in range(m):
                    row[j] += value * columns[s, j]
    return largest


@hot
def _own_term(side: Side, factors: np.ndarray, norms: np.ndarray) -> float:
    total, first = 0.0, side.edge_start[0]
    for i in range(len(side.weights)):
        row = 0.0
        for edge in range(side.edge_start[i], side.edge_start[i + 1]):
            norm = 0.0
            for c in range(side.values.shape[1]):
                norm += factors[c] * side.values[edge, c] ** 2
            norms[edge - first] = norm
            row += norm * side.weights[side.neighbours[edge]]
        total += row * side.weights[i]
    return total


@hot
def _spread(side: Side, out: np.ndarray, channel_step: int, node_step: int) -> None:
    """out[i, c·channel_step + k·node_step] = C[i, k, c]"""
    fill(out, 0.0)
    width = min(out.shape[1] // len(out), side.values.shape[1])
    for i in range(len(out)):
        for edge in range(side.edge_start[i], side.edge_start[i + 1]):
            for c in range(width):
                out[i, c * channel_step + side.neighbours[edge] * node_step] = side.values[edge, c]


@hot
def add_edge_products(problem: Problem, k: int, column: int, mass: float, out: np.ndarray) -> None:
    """Add the gradient of the cross term that one entry of a plan gives rise to."""
    source, target, gain = problem.source, problem.target, problem.gain
    first, stop = np.uint64(target.edge_start[column]), np.uint64(target.edge_start[column + 1])
    for edge in range(np.uint64(source.edge_start[k]), np.uint64(source.edge_start[k + 1])):
        row = out[source.neighbours[edge]]
        for c in range(len(gain)):
            if source.values[edge, c] != 0:
                value = mass * gain[c] * source.values[edge, c]
                for other in range(first, stop):
                    row[target.neighbours[other]] += value * target.values[other, c]


@inner
def gradient_at(problem: Problem, plan: Vertex, count: int, out: np.ndarray) -> None:
    """out = linear + 2·Q(plan)"""
    if problem.method == GENERAL:
        _general_gradient(problem, plan, count, out)
        return
    if problem.method == DENSE:
        _dense_gradient(problem, plan, count, out)
    else:
        copy(problem.linear, out)
        for e in range(count):
            add_edge_products(problem, plan.rows[e], plan.columns[e], plan.masses[e], out)
    if problem.loss.semi_relaxed:
        _add_target_term(problem, plan, count, out)


@inner
def _dense_gradient(problem: Problem, plan: Vertex, count: int, out: np.ndarray) -> None:
    (n, m), width, moved = out.shape, len(problem.gain), problem.scratch
    fill(moved, 0.0)
    for e in range(count):
        into, row, mass = moved[plan.rows[e]], problem.target_dense[plan.columns[e]], plan.masses[e]
        for cell in range(len(row)):
            into[cell] += mass * row[cell]
    by_channel = moved.reshape(n * width, m)
    for k in range(n):
        for c in range(width):
            # The source is stored as C_ik, and C_ki = −C_ik in the antisymmetric channels.
            factor = problem.gain[c] if c < problem.channels else -problem.gain[c]
            for j in range(m):
                by_channel[k * width + c, j] *= factor
    np.dot(problem.source_dense, by_channel, out)
    total, linear = out.flat, problem.linear.flat
    for cell in range(n * m):
        total[cell] += linear[cell]


@hot
def _add_target_term(problem: Problem, plan: Vertex, count: int, out: np.ndarray) -> None:
    target, (n, m) = problem.target, out.shape
    masses = problem.scratch[0]
    for j in range(m):
        masses[j] = 0.0
    for e in range(count):
        masses[plan.columns[e]] += plan.masses[e]
    for j in range(m):
        term = 0.0
        for edge in range(target.edge_start[j], target.edge_start[j + 1]):
            term += (
                problem.target_norms[edge - target.edge_start[0]] * masses[target.neighbours[edge]]
            )
        for i in range(n):
            out[i, j] += 2 * term


@hot
def _general_gradient(problem: Problem, plan: Vertex, count: int, out: np.ndarray) -> None:
    """Σ_kl (L_ijkl + L_klij) π_kl, where L is the bracket of the objective, raised to p."""
    (n, m), loss, channels = out.shape, problem.loss, problem.channels
    width, share, half = problem.source_dense.shape[1] // n, feature_share(loss), loss.q / 2
    features = problem.scratch
    for i in range(n):
        for j in range(m):
            squared = 0.0
            for s in range(problem.source.features.shape[1]):
                squared += (problem.source.features[i, s] - problem.target.features[j, s]) ** 2
            features[i, j] = share * squared**half
            out[i, j] = problem.linear[i, j]
    for e in range(count):
        k, column = plan.rows[e], plan.columns[e]
        for i in range(n):
            source = problem.source_dense[k, i * width :]
            for j in range(m):
                target = problem.target_dense[column, j::m]
                for sign, own in ((1, features[k, column]), (-1, features[i, j])):
                    structure = edges = 0.0
                    for c in range(channels):
                        gap = source[c] - target[c]
                        if width > channels:
                            gap += sign * (source[channels + c] - target[channels + c])
                        if c:
                            edges += gap * gap
                        else:
                            structure = gap * gap
                    bracket = loss.alpha * edges**half + loss.beta * structure**half + own
                    out[i, j] += plan.masses[e] * bracket**loss.p
