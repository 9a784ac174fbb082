"""Transport, regression and the losses."""

from itertools import pairwise

import numpy as np
from cases.registry import case
from commands import Usage
from common import timed
from peers import molecules, pot_barycenter, pot_fgw, pot_srgw, random_graph

from graphpred import Graph, SketchedILE, barycenter, fngw, pairwise_fngw, pairwise_srgw, srgw

FGW = 0, 0.5
SETS = {9: "qm9", 22: "druglike"}


def sample(atoms, count):
    return molecules(SETS[atoms], atoms, count, seed=8)


def at_median(solve, pairs, count):
    """A few pairs take POT to its 10,000 iterations, so it is credited with its median time."""
    seconds = count * np.median([timed(solve, *pair)[1] for pair in pairs])
    return Usage(seconds, seconds, 0)


def one_by_one(ours, theirs):
    """Graphs are made anew, so that nothing is remembered of them."""

    def prepare(atoms):
        gs = sample(atoms, 200)
        pairs = list(zip(gs[::2], gs[1::2], strict=True))

        def run():
            for pair in pairs:
                ours(*(Graph(g.adjacency, g.node_features) for g in pair), *FGW)

        return run, lambda: at_median(theirs, pairs, 100)

    return prepare


def all_pairs(ours, theirs):
    def prepare(atoms):
        gs = sample(atoms, 200)
        pairs = list(zip(gs[:100], gs[100:], strict=True))
        return lambda: ours(gs[:100], gs[100:], *FGW), lambda: at_median(theirs, pairs, 10_000)

    return prepare


for single, many, peer in ((fngw, pairwise_fngw, pot_fgw), (srgw, pairwise_srgw, pot_srgw)):
    case(f"Graph + {single.__name__}", "100 calls, {} atoms", SETS, "POT")(one_by_one(single, peer))
    case(many.__name__, "10,000 pairs, {} atoms", SETS, "POT")(all_pairs(many, peer))


@case("fngw", "{} nodes, dense, directed, uneven", (100, 300, 1000), "POT")
def large_graphs(n):
    pair = [random_graph(np.random.default_rng(seed), n) for seed in (n, n + 1)]
    return lambda: fngw(*pair, *FGW), lambda: pot_fgw(*pair)


@case("pairwise_fngw", "two threads, {} atoms", SETS, "one thread")
def two_threads(atoms):
    gs = sample(atoms, 300)
    return lambda: pairwise_fngw(gs, n_jobs=2), lambda: pairwise_fngw(gs)


@case("barycenter", "10 times 10 molecules, {} atoms", SETS, "POT")
def barycenters(atoms):
    gs = sample(atoms, 100)
    groups = [gs[first::10] for first in range(10)]
    return (
        lambda: [barycenter(group, None, atoms, *FGW) for group in groups],
        lambda: at_median(pot_barycenter, [(group, atoms) for group in groups], 10),
    )


@case("fngw_loss", "256 pairs with gradients, {} atoms", SETS, "POT, costs alone")
def loss(atoms):
    from graphpred.neural import GraphBatch, fngw_loss

    gs = sample(atoms, 512)
    outputs, targets = (GraphBatch.from_graphs(half)[:2] for half in (gs[:256], gs[256:]))
    outputs = [part.requires_grad_() for part in outputs]
    return (
        lambda: fngw_loss(outputs, targets, alpha=0, beta=0.5).sum().backward(),
        lambda: at_median(pot_fgw, pairwise(gs[:100]), 256),
    )


def regression_task(n):
    rng, gs = np.random.default_rng(0), sample(9, 100)
    return rng.random((n, 64)), [gs[i % 100] for i in range(n)], rng.random((100, 64))


@case("SketchedILE.fit", "{} inputs, sketch of 1,000", (2000, 50_000), "BLAS: K Sᵀ and its square")
def ile_fit(n):
    X, graphs, _ = regression_task(n)

    def floor():
        gram = np.exp(X @ X[:1000].T)
        return np.linalg.eigh(gram.T @ gram)

    return lambda: SketchedILE().fit(X, graphs), floor


@case("SketchedILE.weights", "100 queries, {} inputs", (2000, 50_000), "BLAS: K Sᵀ and a product")
def ile_weights(n):
    X, graphs, queries = regression_task(n)
    model, coefficients = SketchedILE().fit(X, graphs), np.ones((1000, 100))
    return lambda: model.weights(queries), lambda: np.exp(X @ X[:1000].T) @ coefficients


@case("SketchedILE.predict", "100 queries, {} inputs", (2000, 50_000), "POT")
def ile_predict(n):
    X, graphs, queries = regression_task(n)
    model = SketchedILE().fit(X, graphs)
    groups = [(graphs[first : first + model.keep], 9) for first in (0, 20, 40)]
    return lambda: model.predict(queries), lambda: at_median(pot_barycenter, groups, 100)


@case("SketchedILE.rank", "{} candidates", (10, 1000), "POT")
def ile_rank(count):
    X, graphs, queries = regression_task(2000)
    model = SketchedILE().fit(X, graphs)
    return (
        lambda: model.rank(queries[:1], [graphs[:count]]),
        lambda: at_median(pot_fgw, pairwise(graphs[:100]), count * model.keep),
    )


@case("NeuralBarycenter", "an epoch and 100 predictions, {} graphs", (200, 2000))
def neural(n):
    from graphpred.neural import NeuralBarycenter

    X, graphs, queries = regression_task(n)
    return lambda: NeuralBarycenter(max_epochs=1).fit(X, graphs).predict(queries), None
