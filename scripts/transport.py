"""The FNGW solver and its barycenters beside POT, on one thread. `--quick` takes fewer pairs."""

import sys

import numpy as np
import pandas as pd
from common import DATA, print_table, timed
from peers import molecules, plain_graph, pot_barycenter, pot_fgw, random_graph
from threadpoolctl import threadpool_limits

from graphpred import Graph, barycenter, fngw, pairwise_fngw

QUICK = "--quick" in sys.argv
FGW = {"alpha": 0, "beta": 0.5}


def pairwise_row(label, graphs):
    gs, hs = graphs[::2], graphs[1::2]
    ours, plain = min((timed(pairwise_fngw, gs, hs, **FGW) for _ in range(3)), key=lambda r: r[1])
    typed = min(timed(pairwise_fngw, gs, hs)[1] for _ in range(3))
    sample = [(i, (i + shift) % len(hs)) for i in range(len(gs)) for shift in range(5)]
    costs, seconds = zip(*(pot_fgw(gs[i], hs[j]) for i, j in sample), strict=True)
    per_pair, peer = 1e6 * plain / ours.size, 1e6 * np.median(seconds)
    mean = np.mean([ours[pair] for pair in sample])
    return label, per_pair, peer, peer / per_pair, mean, np.mean(costs), typed / plain


def reference_row(name):
    table = pd.read_csv(DATA / "pairs" / f"{name}.csv")
    pairs = list(zip(*(map(plain_graph, table[f"smiles_{side}"]) for side in "ab"), strict=True))
    typed, plain = (np.mean([fngw(*pair, **shares).cost for pair in pairs]) for shares in ({}, FGW))
    return name, typed, table.fngw_authors.mean(), plain, table.fgw_pot.mean()


def barycenter_row(label, graphs):
    """Both results are scored by both solvers, each graph taking the lower of its two costs."""
    measured = []
    for first in range(0, len(graphs), 10):
        gs = graphs[first : first + 10]
        theirs, peer = timed(pot_barycenter, gs, gs[0].size)
        ours, seconds = timed(barycenter, gs, size=gs[0].size, **FGW)
        losses = [
            np.mean([min(fngw(centre, g, **FGW).cost, pot_fgw(centre, g)[0]) for g in gs])
            for centre in (ours, theirs)
        ]
        measured.append((1e3 * seconds, 1e3 * peer, *losses))
    seconds, peer = np.median(measured, axis=0)[:2]
    return label, seconds, peer, peer / seconds, *np.mean(measured, axis=0)[2:]


def single_row(label, pairs):
    ours = [timed(fngw, g, h, **FGW) for g, h in pairs]
    costs, peers = zip(*(pot_fgw(g, h) for g, h in pairs), strict=True)
    seconds, peer = 1e3 * np.median([seconds for _, seconds in ours]), 1e3 * np.median(peers)
    return label, seconds, peer, peer / seconds, np.mean([m.cost for m, _ in ours]), np.mean(costs)


def single_rows(small):
    fresh = [Graph(g.adjacency, g.node_features) for g in small]
    yield single_row("9 atoms, first use", list(zip(fresh[::2], fresh[1::2], strict=True)))
    rng = np.random.default_rng(1)
    for n, count in ((30, 40), (100, 20), (300, 5), (1000, 2))[: 3 if QUICK else None]:
        pairs = [(random_graph(rng, n), random_graph(rng, n)) for _ in range(count)]
        yield single_row(f"{n} nodes, dense, directed, uneven", pairs)


def main():
    count = 60 if QUICK else 200
    sets = {"9 atoms": molecules("qm9", 9, count), "22 atoms": molecules("druglike", 22, count)}
    barycenter(sets["9 atoms"][:2])  # compiles, or loads what was compiled
    print_table(
        ["pairwise_fngw", "µs a pair", "POT", "ratio", "mean cost", "POT", "time with bond types"],
        (pairwise_row(*item) for item in sets.items()),
    )
    print_table(
        ["pairs", "FNGW cost", "authors", "FGW cost", "POT"],
        map(reference_row, ("small", "metabolites")),
    )
    header = ["ms", "POT", "ratio", "mean cost", "POT"]
    print_table(["barycenter of 10", *header], (barycenter_row(*item) for item in sets.items()))
    print_table(["one fngw call", *header], single_rows(sets["9 atoms"]))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
