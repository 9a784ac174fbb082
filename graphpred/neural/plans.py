"""What gradients need from fixed plans. Graphs and plans are laid end to end, pair by pair."""

from typing import NamedTuple

import numpy as np

from graphpred.compiled import entry, inner
from graphpred.transport.problem import squared_distances
from graphpred.transport.simplex import fill_greedily, new_basis, optimise

_PIVOT_TOLERANCE = 1e-12


class Plans(NamedTuple):
    rows: np.ndarray
    """The size of each pair's first graph."""
    columns: np.ndarray
    masses: np.ndarray
    """(Σ rows·columns,)"""


@entry
def carry(plans: Plans, values: np.ndarray, axes: int, backward: bool) -> np.ndarray:
    """Move the second graphs' values onto the first graphs: π·F if `axes` is 1, else π·C·πᵀ.

    `backward` moves them the other way, by πᵀ, and so is the adjoint.
    """
    into, out_of = (plans.columns, plans.rows) if backward else (plans.rows, plans.columns)
    width, total = values.shape[1], 0
    for n in into:
        total += n**axes
    out = np.zeros((total, width))
    given, result = values.ravel(), out.ravel()
    read = written = first = 0
    for pair in range(len(into)):
        n, m = into[pair], out_of[pair]
        row_step, column_step = (1, n) if backward else (m, 1)
        plan, source, target = plans.masses[first:], given[read:], result[written:]
        length = m * width if axes == 2 else width
        half = np.zeros(n * length) if axes == 2 else target
        for i in range(n):
            for j in range(m):
                mass = plan[i * row_step + j * column_step]
                if mass != 0:
                    row, added = half[i * length :], source[j * length :]
                    for c in range(length):
                        row[c] += mass * added[c]
        for k in range(n if axes == 2 else 0):
            for j in range(m):
                mass = plan[k * row_step + j * column_step]
                if mass != 0:
                    for i in range(n):
                        to, of = np.uint64((i * n + k) * width), np.uint64((i * m + j) * width)
                        for c in range(np.uint64(width)):
                            target[to + c] += mass * half[of + c]
        first, read, written = first + n * m, read + m**axes * width, written + n**axes * width
    return out


@entry
def subtract_own(
    gradient: np.ndarray, values: np.ndarray, masses: np.ndarray, sizes: np.ndarray, axes: int
) -> None:
    """Take p_i·F_i, or p_i·p_k·C_ik, from each row of `gradient`."""
    first = row = 0
    for n in sizes:
        for i in range(first, first + n):
            for k in range(n if axes == 2 else 1):
                mass = masses[i] * masses[first + k] if axes == 2 else masses[i]
                for c in range(values.shape[1]):
                    gradient[row, c] -= mass * values[row, c]
                row += 1
        first += n


@entry
def potentials(
    plans: Plans,
    nodes: tuple[np.ndarray, np.ndarray],
    cells: tuple[np.ndarray, np.ndarray],
    semi_relaxed: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """The multipliers of both marginals, each up to a constant for each graph.

    A stationary plan solves the linear problem whose cost is the objective's gradient, and these
    are that problem's dual solution. `nodes` and `cells` are scaled by the roots of their shares.
    """
    left, right = np.zeros(len(nodes[0])), np.zeros(len(nodes[1]))
    a = b = first = cell_a = cell_b = 0
    for pair in range(len(plans.rows)):
        n, m = plans.rows[pair], plans.columns[pair]
        plan, slope = plans.masses[first : first + n * m].reshape(n, m), np.empty((n, m))
        squared_distances(nodes[0][a : a + n], nodes[1][b : b + m], 1.0, slope)
        p, q = np.zeros(n), np.zeros(m)
        for i in range(n):
            for j in range(m):
                p[i] += plan[i, j]
                q[j] += plan[i, j]
        for c in range(cells[0].shape[1]):
            own, other = _channel(cells[0], cell_a, n, c), _channel(cells[1], cell_b, m, c)
            _add_edge_slope(own, other, plan, p, q, slope)
        if semi_relaxed:
            for i in range(n):
                left[a + i] = slope[i].min()
        else:
            basis = new_basis(p, q)
            fill_greedily(basis, slope)
            optimise(basis, slope, _PIVOT_TOLERANCE * (n + m) * max(slope.max(), -slope.min()))
            for i in range(n):
                left[a + i] = basis.potential[i]
            for j in range(m):
                right[b + j] = -basis.potential[n + j]
        a, b, first, cell_a, cell_b = a + n, b + m, first + n * m, cell_a + n * n, cell_b + m * m
    return left, right


@inner
def _channel(cells: np.ndarray, first: int, n: int, channel: int) -> np.ndarray:
    matrix = np.empty((n, n))
    for i in range(n):
        for k in range(n):
            matrix[i, k] = cells[first + i * n + k, channel]
    return matrix


@inner
def _add_edge_slope(
    own: np.ndarray,
    other: np.ndarray,
    plan: np.ndarray,
    p: np.ndarray,
    q: np.ndarray,
    slope: np.ndarray,
) -> None:
    """Add Σ_kl [(C_ik − C'_jl)² + (C_ki − C'_lj)²] π_kl."""
    out, back = own @ plan @ other.T, own.T @ plan @ other
    left, right = _mean_squares(own, p), _mean_squares(other, q)
    for i in range(len(p)):
        for j in range(len(q)):
            slope[i, j] += left[i] + right[j] - 2 * (out[i, j] + back[i, j])


@inner
def _mean_squares(matrix: np.ndarray, masses: np.ndarray) -> np.ndarray:
    totals = np.zeros(len(masses))
    for i in range(len(masses)):
        for k in range(len(masses)):
            totals[i] += (matrix[i, k] ** 2 + matrix[k, i] ** 2) * masses[k]
    return totals
