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
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Σ_k λ_k P_k A_k P_kᵀ, Σ_k λ_k P_k F_k and Σ_k λ_k P_k E_k P_kᵀ, where P_k = π_k / p.

    The graphs and the result are arrays of a `Flat`, and the plans lie end to end.
    """
    n, width = len(weights), edges.shape[1]
    structure, links = np.zeros(n * n), np.zeros((n * n, width))
    nodes, moved = np.zeros((n, features.shape[1])), np.empty((1 + width, n))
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
                mass = shares[graph] * columns[j, i]
                if mass != 0:
                    for s in range(features.shape[1]):
                        nodes[i, s] += mass * features[node + j, s]
                    for k in range(n):
                        structure[i * n + k] += mass * moved[0, k]
                        for t in range(width):
                            links[i * n + k, t] += mass * moved[1 + t, k]
            cell += m
        node, offset = node + m, offset + n * m
    return structure, nodes, links
