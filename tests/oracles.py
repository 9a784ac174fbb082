"""Random graphs, and the transport objective written out as its four-index sum."""

import numpy as np
from hypothesis import strategies as st

from graphpred import Graph


def random_graph(rng, n, directed=False, density=0.4, uneven=False, discrete=False):
    links = rng.random((n, n)) < density
    draw = (lambda *shape: rng.integers(1, 3, shape)) if discrete else (lambda *s: rng.random(s))
    adjacency, edges = links * draw(n, n), links[..., None] * draw(n, n, 2)
    if not directed:
        adjacency, edges = adjacency + adjacency.T, edges + edges.transpose(1, 0, 2)
    weights = rng.integers(0, 4, n) + (np.arange(n) == 0) if uneven else None
    return Graph(adjacency, draw(n, 3), edges, weights)


@st.composite
def graphs(draw, largest=8):
    return random_graph(
        np.random.default_rng(draw(st.integers(0, 2**32))),
        draw(st.integers(1, largest)),
        directed=draw(st.booleans()),
        density=draw(st.sampled_from([0, 0.1, 0.3, 1])),
        uneven=draw(st.booleans()),
        discrete=draw(st.booleans()),
    )


trade_offs = st.sampled_from([(1 / 3, 1 / 3), (0, 0.5), (0, 1), (1, 0), (0, 0), (0.7, 0.3)])


def objective(g, h, plan, alpha, beta, p=1, q=2):
    edges = g.edge_features[:, None, :, None] - h.edge_features[None, :, None, :]
    structure = g.adjacency[:, None, :, None] - h.adjacency[None, :, None, :]
    nodes = g.node_features[:, None] - h.node_features[None]
    bracket = (
        alpha * np.linalg.norm(edges, axis=-1) ** q
        + beta * np.abs(structure) ** q
        + max(1 - alpha - beta, 0) * np.linalg.norm(nodes, axis=-1)[:, :, None, None] ** q
    )
    return np.einsum("ijkl,ij,kl", bracket**p, plan, plan) ** (1 / p)


def renumbered(graph, seed=0):
    return graph.subgraph(np.random.default_rng(seed).permutation(graph.size))
