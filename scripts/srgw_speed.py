"""srGW against POT on one thread: the solver, a dictionary epoch, and the paper's table 2 and figure 3.

Times are CPU times. POT runs at its own defaults, but for the epoch, where it also runs at our
tolerance.
"""

import argparse
import copy
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, product
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import ot
from common import DATA, print_table
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from chem import read_molecules, to_graph
from graphpred import Graph, SrGWDictionary, pairwise_fngw, pairwise_srgw, read_tu
from graphpred.estimators import dictionary
from graphpred.estimators.views import distinct

SIZES = (10, 20, 30, 40, 50)


def cpu(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def pot_srgw(g: Graph, h: Graph, beta: float, **options: Any) -> tuple[float, np.ndarray]:
    problem, options = (g.adjacency, h.adjacency, g.weights), options | {"symmetric": True}
    if beta == 1:
        plan, log = ot.gromov.semirelaxed_gromov_wasserstein(*problem, log=True, **options)
    else:
        features = ot.dist(g.node_features, h.node_features)
        plan, log = ot.gromov.semirelaxed_fused_gromov_wasserstein(
            features, *problem, alpha=beta, log=True, **options
        )
    return log["loss"][-1], plan


def pot_gw(g: Graph, h: Graph) -> float:
    return ot.gromov.gromov_wasserstein2(
        g.adjacency, h.adjacency, g.weights, h.weights, symmetric=True
    )


def solver_rows(count: int, sampled: int) -> Iterator[list]:
    for name, beta in product(("qm9", "druglike"), (1, 0.5)):
        records = islice(read_molecules(DATA / name / "train.smi.gz"), 30_000, None, 50)
        graphs = [to_graph(record.text) for record in islice(records, 2 * count)]
        gs, hs = graphs[::2], graphs[1::2]
        pairwise_srgw(gs[:2], hs[:2], 0, beta)
        ours, seconds = cpu(pairwise_srgw, gs, hs, 0, beta)
        pairs = np.random.default_rng(0).integers(0, count, (sampled, 2))
        runs = [cpu(pot_srgw, gs[i], hs[j], beta) for i, j in pairs]
        theirs, each = np.median([taken for _, taken in runs]), seconds / ours.size
        costs = float(ours[tuple(pairs.T)].mean()), float(np.mean([c for (c, _), _ in runs]))
        yield [name, beta, 1e6 * each, 1e6 * theirs, theirs / each, *costs]


def epoch_rows(count: int) -> Iterator[list]:
    for name, beta, size in (("IMDB-BINARY", 1, 20), ("MUTAG", 0.5, 20), ("BZR", 0.5, 50)):
        found, _ = read_tu(DATA / f"tu/{name}.zip", edge_labels=False, node_attributes=False)
        graphs = found[:: max(len(found) // count, 1)][:count]
        model = SrGWDictionary(size, 0, beta, epochs=5).fit(graphs)
        ours, seconds = cpu(copy.deepcopy(model).partial_fit, graphs)
        for tolerance in (1e-4, 1e-9):
            solver = partial(pot_batch, graphs, tolerance)
            with mock.patch.object(dictionary, "_match_all", solver):
                theirs, taken = cpu(copy.deepcopy(model).partial_fit, graphs)
            costs = (float(np.mean(m.losses_[len(model.losses_) :])) for m in (ours, theirs))
            yield [name, len(graphs), size, tolerance, seconds, taken, taken / seconds, *costs]


def pot_batch(
    graphs: list[Graph],
    tolerance: float,
    _: Any,
    chosen: np.ndarray,
    atom: Graph,
    loss: Any,
    *rest: Any,
) -> tuple[np.ndarray, tuple]:
    runs = [pot_srgw(graphs[i], atom, loss.beta, tol_rel=tolerance) for i in chosen]
    costs, plans = zip(*runs, strict=True)
    return np.array(costs), plans


def kernel_rows(sets: dict[str, list[Graph]], sampled: int) -> Iterator[list]:
    for name, graphs in sets.items():
        pairwise_fngw(graphs[:2], None, 0, 1)
        # The classifier solves each distinct pair once, and so does this.
        (unique, rows), merging = cpu(distinct, graphs)
        ours, seconds = cpu(pairwise_fngw, unique, None, 0, 1)
        random = np.random.default_rng(0)
        pairs = np.array([random.choice(len(graphs), 2, replace=False) for _ in range(sampled)])
        theirs, taken = cpu(list, (pot_gw(graphs[i], graphs[j]) for i, j in pairs))
        each, theirs_each = seconds / (len(unique) * (len(unique) - 1) / 2), taken / sampled
        costs = float(ours[tuple(rows[pairs].T)].mean()), float(np.mean(theirs))
        nodes = float(np.mean([graph.size for graph in graphs]))
        times = [merging + seconds, 1e3 * each, 1e3 * theirs_each, theirs_each / each]
        yield [name, nodes, len(unique), *times, *costs]


def plot_ratios(ratios: dict[float, list[float]], path: Path) -> None:
    axes = Figure(figsize=(4.5, 3), layout="constrained").subplots()
    for sparsity, values in ratios.items():
        axes.plot(SIZES, values, "o-", label=f"srGW, λ = {sparsity}")
    axes.set(xlabel="nodes in the atom", ylabel="embedded size / input size", xticks=SIZES)
    axes.legend()
    axes.figure.savefig(path)


def paper_figures(options: argparse.Namespace) -> None:
    graphs = read_tu(DATA / "tu/IMDB-BINARY.zip")[0][:: 10 if options.quick else 1]
    embedded = {
        (sparsity, size): SrGWDictionary(size, sparsity=sparsity, epochs=options.epochs)
        .fit(graphs)
        .embed(graphs)
        for sparsity, size in product((0.0, 0.01), SIZES)
    }
    sizes = np.array([graph.size for graph in graphs])
    ratios = {
        sparsity: [float(np.mean([g.size for g in embedded[sparsity, n]] / sizes)) for n in SIZES]
        for sparsity in (0.0, 0.01)
    }
    print_table(["size ratio at λ", *map(str, SIZES)], ([key, *row] for key, row in ratios.items()))
    if options.figure:
        plot_ratios(ratios, options.figure)
    sets = {f"λ = {s}, {n} nodes": gs for (s, n), gs in embedded.items() if n in (10, 50)}
    header = ["IMDB-B kernel", "mean nodes", "distinct", "whole matrix, s", "ms a pair", "POT"]
    rows = kernel_rows(sets | {"raw graphs": graphs}, 100 if options.quick else 1000)
    print_table([*header, "× (target 20)", "cost", "POT's cost"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="any of solver, epoch and paper; all by default")
    parser.add_argument("--epochs", type=int, default=10, help="of table 2's dictionaries")
    parser.add_argument("--figure", type=Path, help="where to draw figure 3")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    parts, quick = options.parts or ("solver", "epoch", "paper"), options.quick
    if "solver" in parts:
        header = ["molecules", "beta", "µs a pair", "POT's median", "× (target 20)"]
        rows = solver_rows(*((30, 40) if quick else (150, 400)))
        print_table([*header, "cost", "POT's cost"], rows)
    if "epoch" in parts:
        header = ["epoch", "graphs", "atom", "POT's tolerance", "s", "POT", "× (target 30)"]
        print_table([*header, "cost", "POT's cost"], epoch_rows(32 if quick else 192))
    if "paper" in parts:
        paper_figures(options)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
