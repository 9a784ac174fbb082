"""srGW against POT on one thread: the solver, an epoch, and the paper's table 2 and figure 3.

Times are CPU times. POT runs at its default tolerance of 1e-9, and for the epoch and the kernel
also at ours. At its default, one pair of embeddings can take a second, so few are sampled.
"""

import argparse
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
from peers import pot_srgw
from threadpoolctl import threadpool_limits

from chem import read_molecules, to_graph
from graphpred import Graph, SrGWDictionary, pairwise_fngw, pairwise_srgw, read_tu
from graphpred.estimators import dictionary
from graphpred.estimators.views import View, distinct

SIZES = (10, 20, 30, 40, 50)
TIMED = ((0.0, 50), (0.01, 10))
"""Table 2's extremes: the largest atom without sparsity, and the smallest with it."""


def cpu(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def pot_gw(g: Graph, h: Graph, tolerance: float) -> float:
    return ot.gromov.gromov_wasserstein2(
        g.adjacency, h.adjacency, g.weights, h.weights, symmetric=True, tol_rel=tolerance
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


def epoch_rows(count: int, epochs: int) -> Iterator[list]:
    for name, beta, size in (("IMDB-BINARY", 1, 20), ("MUTAG", 0.5, 20), ("BZR", 0.5, 50)):
        found, _ = read_tu(DATA / f"tu/{name}.zip", edge_labels=False, node_attributes=False)
        graphs = found[:: max(len(found) // count, 1)][:count]
        model = SrGWDictionary(size, 0, beta, epochs=epochs)
        model.fit(graphs[:2])
        seconds, cost = timed_epochs(model, graphs, dictionary._match_all)
        for tolerance in (1e-9, dictionary._LEARNING_TOLERANCE):
            taken, theirs = timed_epochs(model, graphs, partial(pot_batch, graphs, tolerance))
            yield [
                name,
                len(graphs),
                size,
                tolerance,
                seconds,
                taken,
                taken / seconds,
                cost,
                theirs,
            ]


def timed_epochs(
    model: SrGWDictionary, graphs: list[Graph], solver: Callable
) -> tuple[float, float]:
    """Seconds an epoch with this solver, from the first batch on, and the last one's mean cost."""
    starts = []

    def solve(*arguments: Any) -> Any:
        starts.append(time.process_time())
        return solver(*arguments)

    with mock.patch.object(dictionary, "_match_all", solve):
        model.fit(graphs)
    last = model.losses_[-len(starts) // model.epochs :]
    return (time.process_time() - starts[0]) / model.epochs, float(np.mean(last))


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


def kernel_rows(sets: dict[str, list[Graph]], samples: tuple[int, int]) -> Iterator[list]:
    """Both solvers at their defaults on 100 graphs, then as the classifier runs, on all."""
    thorough = partial(pairwise_fngw, alpha=0, beta=1)
    quick = partial(View("raw", beta=1.0).distances, others=None, n_jobs=1)
    for name, every in sets.items():
        runs = (thorough, 1e-9, every[:: len(every) // 100]), (quick, 1e-3, every)
        for (solver, tolerance, graphs), count in zip(runs, samples, strict=True):
            solver(graphs[:2])
            (unique, rows), merging = cpu(distinct, graphs)
            ours, seconds = cpu(solver, unique)
            each = seconds / (len(unique) * (len(unique) - 1) / 2)
            random = np.random.default_rng(0)
            pairs = np.array([random.choice(len(graphs), 2, replace=False) for _ in range(count)])
            theirs, taken = cpu(list, (pot_gw(graphs[i], graphs[j], tolerance) for i, j in pairs))
            costs = float(ours[tuple(rows[pairs].T)].mean()), float(np.mean(theirs))
            times = merging + seconds, 1e3 * each, 1e3 * taken / count, taken / count / each
            yield [name, len(graphs), len(unique), tolerance, *times, *costs]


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
    sets = {f"λ = {s}, {n} nodes": gs for (s, n), gs in embedded.items() if (s, n) in TIMED}
    header = ["IMDB-B kernel", "graphs", "distinct", "POT's tolerance", "whole matrix, s"]
    header += ["ms a pair", "POT"]
    rows = kernel_rows(sets | {"raw graphs": graphs}, (3, 50) if options.quick else (60, 500))
    print_table([*header, "× (target 20)", "cost", "POT's cost"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="any of solver, epoch and paper; all by default")
    parser.add_argument("--epochs", type=int, default=5, help="of table 2's dictionaries")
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
        print_table([*header, "cost", "POT's cost"], epoch_rows(*((32, 2) if quick else (160, 5))))
    if "paper" in parts:
        paper_figures(options)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
