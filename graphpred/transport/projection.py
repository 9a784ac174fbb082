"""The barycenter's closed-form step: graphs carried over by their plans, and summed."""

import numpy as np

from graphpred.compiled import entry


@entry
def project(
    sizes: np.ndarray,
    adjacency: np.ndarray,
    features: np.ndarray,
    edges: np.ndarray,
    shares: np.ndarray,
    plans: np.ndarray,
    weights: np.ndarray,
    apart: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Σ_k λ_k P_k A_k P_kᵀ, Σ_k λ_k P_k F_k and Σ_k λ_k P_k E_k P_kᵀ, where P_k = π_k / p.

    The graphs and the result are arrays of a `Flat`, and the plans lie end to end. If `apart`,
    the result holds a graph for each term in place of their sum.
    """
    n, width, count = len(weights), edges.shape[1], len(sizes) if apart else 1
    structure, links = np.zeros(count * n * n), np.zeros((count * n * n, width))
    nodes, moved = np.zeros((count * n, features.shape[1])), np.empty((1 + width, n))
    node = cell = offset = 0
    for graph, m in enumerate(sizes):
        columns = np.empty((m, n))
        for i in range(n):
            for j in range(m):
                columns[j, i] = plans[offset + i * m + j] / weights[i]
        for j in range(m):
            moved.fill(0.0)
            for other in range(m):
                for c in range(1 + width):
                    value = edges[cell + other, c - 1] if c else adjacency[cell + other]
                    if value != 0:
                        for k in range(n):
                            moved[c, k] += value * columns[other, k]
            for i in range(n):
                mass, row = shares[graph] * columns[j, i], apart * graph * n + i
                if mass != 0:
                    for s in range(features.shape[1]):
                        nodes[row, s] += mass * features[node + j, s]
                    for k in range(n):
                        structure[row * n + k] += mass * moved[0, k]
                        for t in range(width):
                            links[row * n + k, t] += mass * moved[1 + t, k]
            cell += m
        node, offset = node + m, offset + n * m
    return structure, nodes, links
