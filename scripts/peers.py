"""Graphs to time the solvers on, and the same solves in POT."""

import gzip

import numpy as np
import ot
from common import DATA, timed

from chem import to_graph
from graphpred import Graph


def plain_graph(smiles):
    """Elements alone as node features, as the reference costs in pairs/ have them."""
    graph = to_graph(smiles)
    return Graph(graph.adjacency, graph.node_features[:, :10], graph.edge_features)


def molecules(name, size, count, seed=1):
    with gzip.open(DATA / name / "train.smi.gz", "rt") as lines:
        smiles = [line.split()[0] for line in lines]
    np.random.default_rng(seed).shuffle(smiles)
    graphs = (graph for graph in map(plain_graph, smiles) if graph.size == size)
    return [next(graphs) for _ in range(count)]


def pot_fgw(g, h, beta=0.5):
    """POT's cost, and its seconds. Copying the arrays is not timed."""
    arrays = [np.array(array) for array in (g.adjacency, h.adjacency, g.weights, h.weights)]
    costs = ot.dist(g.node_features, h.node_features)
    return timed(ot.gromov.fused_gromov_wasserstein2, costs, *arrays, alpha=beta)


def pot_srgw(g, h, beta=0.5, **options):
    """POT's cost and plan."""
    problem, options = (g.adjacency, h.adjacency, g.weights), options | {"symmetric": True}
    if beta == 1:
        plan, log = ot.gromov.semirelaxed_gromov_wasserstein(*problem, log=True, **options)
    else:
        features = ot.dist(g.node_features, h.node_features)
        plan, log = ot.gromov.semirelaxed_fused_gromov_wasserstein(
            features, *problem, alpha=beta, log=True, **options
        )
    return log["loss"][-1], plan


def pot_barycenter(gs, size):
    features, structure = (
        [np.array(getattr(g, part)) for g in gs] for part in ("node_features", "adjacency")
    )
    found = ot.gromov.fgw_barycenters(size, features, structure, alpha=0.5, random_state=0)
    return Graph(found[1], found[0])


def random_graph(rng, n):
    """Dense and directed, with uneven weights."""
    return Graph(rng.random((n, n)), rng.random((n, 3)), weights=rng.random(n) + 0.1)
