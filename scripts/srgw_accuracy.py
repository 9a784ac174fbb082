"""Table 1 of the srGW paper, and the three TU sets with edge features.

Every row is nested cross-validation on the same folds. `--resume FOLDER` keeps each distance
matrix and each finished repeat there, and skips those that it finds.
"""

import argparse
import hashlib
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from common import DATA, print_table
from scipy import sparse
from sklearn.model_selection import PredefinedSplit, cross_val_score

from graphpred import FNGWClassifier, Graph, SrGWClassifier, read_tu
from graphpred.estimators.classifiers import fit_view
from graphpred.estimators.cross_validation import make_splits, validate
from graphpred.estimators.descriptions import Union, label_columns
from graphpred.estimators.machine import Grid
from graphpred.estimators.views import View, distinct
from graphpred.output import atomic_write

PAPER_SETS = (
    *("IMDB-BINARY", "IMDB-MULTI", "MUTAG", "PTC_MR"),
    *("BZR", "COX2", "ENZYMES", "PROTEINS_full"),
)
EDGE_SETS = ("BZR_MD", "ER_MD", "Cuneiform")
PUBLISHED = {
    "srGW_g": (73.2, 51.3, 90.3, 64.5, 88.5, 79.8, 73.6, 74.1),
    "srGW": (72.1, 49.2, 89.1, 64.5, 88.0, 77.7, 72.3, 72.9),
    "GDL": (70.1, 49.1, 87.4, 56.4, 85.9, 77.4, 70.7, 71.6),
    "GDL_λ": (71.5, 50.1, 88.1, 59.5, 86.5, 78.1, 71.5, 72.9),
    "FGWK": (70.8, 48.9, 82.6, 56.2, 85.6, 77.0, 72.2, 72.4),
    "SPK": (56.2, 39.1, 83.3, 60.6, None, None, None, None),
    "WLK": (None, None, 86.4, 63.1, None, None, None, None),
    "HOPPERK": (None, None, None, None, 84.5, 79.7, 46.2, 72.1),
    "PROPAK": (None, None, None, None, 80.0, 77.8, 71.8, 61.7),
}
VIEWS: dict[str, Callable[[list[Graph]], list[View]]] = {
    "srgw": SrGWClassifier().candidates,
    "fngw": FNGWClassifier().candidates,
    # The paper's own models: the given features, the adjacency, and small atoms.
    "plain-srgw": lambda _: [
        View("raw", beta=0.5, size=20, sparsity=0.01),
        View("raw", beta=0.1, size=50),
    ],
    "fgwk": lambda _: [View("raw", beta=0.5)],
}
SEED = SrGWClassifier().seed()


def weisfeiler_lehman(graphs: list[Graph], rounds: int) -> np.ndarray:
    """Squared distances under the normalised subtree kernel on the node and edge labels."""
    union, gram = Union.of(graphs), np.zeros((len(graphs), len(graphs)))
    owner = np.repeat(np.arange(len(graphs)), union.sizes)
    labels = label_columns(union.nodes), label_columns(union.edges)
    for colours in islice(union.colours(*labels), rounds + 1):
        columns = np.unique(colours, return_inverse=True)[1]
        counts = sparse.csr_array((np.ones(len(owner)), (owner, columns)))
        gram += (counts @ counts.T).toarray()
    norms = np.sqrt(gram.diagonal())
    return np.maximum(1 - gram / np.outer(norms, norms), 0).astype(np.float32)


def view_distances(view: View, graphs: list[Graph], jobs: int) -> np.ndarray:
    fitted, embedded = fit_view(view, graphs, SEED)
    return fitted.distances(embedded, None, jobs)


def kept(
    folder: Path | None, key: tuple, compute: Callable[[], np.ndarray]
) -> tuple[np.ndarray, float]:
    """The result, and the CPU seconds that it took when it was computed."""
    path = folder and folder / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.npz"
    if path and path.exists():
        with np.load(path) as stored:
            return stored["result"], float(stored["seconds"])
    start = time.process_time()
    result, seconds = compute(), time.process_time() - start
    if path:
        with atomic_write(path, "wb") as stream:
            np.savez(stream, result=result, seconds=seconds)
    return result, seconds


def measure(name: str, method: str, edges: bool, options: argparse.Namespace) -> list:
    path = DATA / f"tu/{name}.zip"
    graphs, labels = read_tu(path, edge_labels=edges, edge_attributes=edges)
    classes, codes = np.unique(labels, return_inverse=True)
    unique, rows = distinct(graphs)
    if method == "wl":
        jobs = {repr(h): partial(weisfeiler_lehman, unique, h) for h in (1, 3, 5)}
    else:
        views = VIEWS[method](unique)
        jobs = {repr(view): partial(view_distances, view, unique, options.jobs) for view in views}
    computed = [kept(options.resume, (name, edges, key), job) for key, job in jobs.items()]
    distances, distance_seconds = zip(*computed, strict=True)

    def one_repeat(split: np.ndarray) -> np.ndarray:
        found = validate(distances, rows, codes, split[None], Grid(len(jobs)), SEED, options.jobs)
        return np.r_[found.chosen, found.majority.mean(), found.accuracies[0]]

    splits = make_splits(classes, codes, 10, options.repeats, SEED)
    repeats = [
        kept(options.resume, (name, edges, *jobs, number), partial(one_repeat, split))
        for number, split in enumerate(splits)
    ]
    table = 100 * np.array([result for result, _ in repeats])
    chosen, majority, accuracies = np.split(table, [len(jobs), len(jobs) + 1], axis=1)
    return [
        round(float(accuracies.mean()), 1),
        round(float(accuracies.std()), 1),
        round(float(majority.mean()), 1),
        " ".join(f"{share:.0f}" for share in chosen.mean(axis=0)),
        round(sum(distance_seconds) + repeats[0][1]),
    ]


def refitted(name: str, options: argparse.Namespace) -> list:
    """The first split again, with atoms that see only each fold's training graphs."""
    graphs, labels = read_tu(DATA / f"tu/{name}.zip")
    (split,) = make_splits(*np.unique(labels, return_inverse=True), 10, 1, SEED)
    classifier, folds = SrGWClassifier(n_jobs=options.jobs), PredefinedSplit(split)
    run = partial(cross_val_score, classifier, graphs, labels, cv=folds)
    scores, seconds = kept(options.resume, (name, "refitted"), run)
    return [name, round(100 * float(scores.mean()), 1), round(seconds)]


def rows_of(options: argparse.Namespace) -> Iterator[list]:
    for method in options.methods:
        for name in options.sets:
            for edges in (True, False) if name in EDGE_SETS else (True,):
                target = dict(zip(PAPER_SETS, PUBLISHED["srGW_g"], strict=True)).get(name, "")
                label = name if edges else f"{name}, no edge features"
                yield [method, label, target, *measure(name, method, edges, options)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", default=[*PAPER_SETS, *EDGE_SETS])
    parser.add_argument("--methods", nargs="+", default=["srgw", "wl"], choices=[*VIEWS, "wl"])
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--resume", type=Path)
    parser.add_argument("--quick", action="store_true", help="MUTAG, once")
    parser.add_argument("--refit", action="store_true", help="learn the atoms in each fold")
    options = parser.parse_args()
    if options.quick:
        options.sets, options.repeats = ["MUTAG"], 1
    if options.resume:
        options.resume.mkdir(parents=True, exist_ok=True)
    if options.refit:
        print_table(["set", "accuracy", "CPU s"], (refitted(n, options) for n in options.sets))
        return
    header = ["method", "set", "paper's srGW_g", "accuracy", "sd over folds", "majority"]
    print_table([*header, "% of folds that chose each view", "CPU s, 1 repeat"], rows_of(options))
    published = ([name, *(value or "" for value in row)] for name, row in PUBLISHED.items())
    print_table(["as published", *PAPER_SETS], published)


if __name__ == "__main__":
    main()
