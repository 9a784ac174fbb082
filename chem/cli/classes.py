"""The commands that classify graphs and molecules."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from chem.cli.options import Jobs, Json, ModelOutput, Seed
from graphpred.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from chem.cli.predict import Request
    from graphpred.tu import TUSet

logger = logging.getLogger(__name__)

Dataset = Annotated[
    Path, typer.Argument(help="A TU folder or zip, or a table of smiles and label.", exists=True)
]
Method = Annotated[
    str, typer.Option(help="srgw compares embedded graphs, and fngw the graphs themselves.")
]
Label = Annotated[str | None, typer.Option(help="The table's column that holds the class.")]


def fit_classes(
    dataset: Dataset,
    output: ModelOutput,
    method: Method = "srgw",
    label: Label = None,
    jobs: Jobs = -1,
    seed: Seed = 0,
) -> None:
    """Learn to classify molecules or graphs."""
    from chem.classes.classifier import MoleculeClassifier
    from chem.classes.reading import read_labelled
    from chem.classes.results import is_tu_set
    from graphpred.estimators.classifiers import classifier_for

    classifier = classifier_for(method, n_jobs=jobs, random_state=seed)
    if is_tu_set(dataset):
        graphs, labels, _, layout = _labelled_tu(dataset, label)
        model = classifier.fit(graphs, labels)
        model.layout_, count = layout, len(graphs)
    else:
        molecules, names = read_labelled(dataset, label)
        model, count = MoleculeClassifier(classifier).fit(molecules, names), len(molecules)
    model.save(output)
    logger.info("%s: %d classes, learned from %d examples", output, len(model.classes_), count)


def cross_validate(
    dataset: Dataset,
    method: Method = "srgw",
    repeats: Annotated[int, typer.Option(min=1, help="Different splits into folds.")] = 10,
    folds: Annotated[int, typer.Option(min=2, help="Fewer where a class is too small.")] = 10,
    label: Label = None,
    as_json: Json = False,
    jobs: Jobs = -1,
    seed: Seed = 0,
) -> None:
    """Estimate a classifier's accuracy by nested cross-validation.

    Settings are chosen on inner folds. The atoms are learned once, from all graphs without their
    labels. Copies of a molecule share a fold.
    """
    from chem.classes.reading import read_labelled
    from chem.classes.results import is_tu_set
    from chem.molecules.graphs import to_graph
    from chem.molecules.identity import flat_smiles
    from graphpred.estimators import cross_validation
    from graphpred.estimators.classifiers import classifier_for

    data: tuple[list, Any]
    if is_tu_set(dataset):
        found = _labelled_tu(dataset, label)
        data, groups = (found.graphs, found.labels), None
    else:
        molecules, names = read_labelled(dataset, label)
        data, groups = (list(map(to_graph, molecules)), names), list(map(flat_smiles, molecules))
    classifier = classifier_for(method, n_jobs=jobs, random_state=seed)
    figures = cross_validation.cross_validate(
        classifier, *data, folds=folds, repeats=repeats, groups=groups
    ).summary()
    if as_json:
        print(json.dumps(figures | {"method": method, "graphs": len(data[0])}))
        return
    print(
        "accuracy           {accuracy:.1%} ± {standard_deviation:.1%} "
        "({folds} folds × {repeats})\n"
        "balanced accuracy  {balanced_accuracy:.1%}\n"
        "majority class     {majority:.1%}".format(**figures)
    )


def download_tu(
    name: Annotated[str, typer.Argument(help="Such as MUTAG or IMDB-BINARY.")],
    url: Annotated[str | None, typer.Option(help="A mirror's folder of NAME.zip files.")] = None,
) -> None:
    """Fetch a set of the TUDataset collection, and print its path."""
    from graphpred import tu

    print(tu.download_tu(name, url or tu.TU_URL))


def predict(request: "Request") -> Iterator["pd.DataFrame"]:
    from chem.classes.classifier import MoleculeClassifier
    from chem.classes.results import classify_file
    from graphpred.estimators.classifiers import GraphClassifier
    from graphpred.model_file import model_kind

    on_molecules = model_kind(request.model) == "MoleculeClassifier"
    model = (MoleculeClassifier if on_molecules else GraphClassifier).load(request.model)
    (model.classifier_ if on_molecules else model).set_params(n_jobs=request.jobs)
    return classify_file(model, request.queries, request.top or 1, request.skip)


def _labelled_tu(path: Path, label: str | None) -> "TUSet":
    from graphpred.tu import load_tu

    if label is not None:
        raise InputError(f"--label applies to a table, and {path} is a TU set")
    if (found := load_tu(path)).labels is None:
        raise InputError(f"{path} has no NAME_graph_labels.txt, so its graphs have no classes")
    return found
