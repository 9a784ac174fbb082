"""A classifier's answers as RESULTS: a row for each query and class, the likeliest first."""

import logging
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from rdkit import Chem

from chem.classes.classifier import MoleculeClassifier
from chem.molecules.graphs import to_graph
from chem.molecules.identity import parse_molecule
from chem.molecules.reading import read_molecules
from chem.results import RESULT_COLUMNS
from chem.tables.ids import with_unique_ids
from graphpred.errors import InputError
from graphpred.estimators.classifiers import GraphClassifier
from graphpred.files import StrPath, extension
from graphpred.graph import Graph
from graphpred.parallel import batched
from graphpred.tu import load_tu

logger = logging.getLogger(__name__)

_BLOCK = 256


class Query(NamedTuple):
    id: str
    graph: Graph | None
    smiles: str = ""
    status: str = "ok"


def is_tu_set(path: StrPath) -> bool:
    return Path(path).is_dir() or extension(path) == ".zip"


def classify_file(
    model: GraphClassifier | MoleculeClassifier, path: StrPath, top: int = 1, skip: int = 0
) -> Iterator[pd.DataFrame]:
    """Blocks of RESULTS for a file of molecules or a TU set, but for the first `skip` queries."""
    classifier = model.classifier_ if isinstance(model, MoleculeClassifier) else model
    layout = getattr(classifier, "layout_", None)
    queries: Iterable[Query]
    if is_tu_set(path):
        if isinstance(model, MoleculeClassifier):
            raise InputError(f"the model was fitted on molecules, and {path} is a folder or a zip")
        found = load_tu(path, layout)
        queries = map(Query, map(str, found.ids), found.graphs)
    elif layout is not None:
        raise InputError(f"the model was fitted on a TU set, and {path} is not a folder or a zip")
    else:
        queries = _molecule_queries(path)
    answered = False
    for block in batched(islice(queries, skip, None), _BLOCK):
        answered = True
        yield _answer(classifier, block, top)
    if not (answered or skip):
        raise InputError(f"{path} holds no molecules")


def _molecule_queries(path: StrPath) -> Iterator[Query]:
    for name, record in with_unique_ids(read_molecules(path)):
        try:
            mol = parse_molecule(record.text)
        except InputError as error:
            logger.warning("%s: %s", record.place, error)
            yield Query(name, None, status=str(error))
        else:
            yield Query(name, to_graph(mol), Chem.MolToSmiles(mol))


def _answer(classifier: GraphClassifier, queries: list[Query], top: int) -> pd.DataFrame:
    answers = iter(classifier.predict_proba([q.graph for q in queries if q.graph is not None]))
    rows = []
    for query in queries:
        if query.graph is None:
            rows.append((query.id, 1, "", np.nan, np.nan, query.status, ""))
            continue
        chances = next(answers)
        for rank, best in enumerate(np.argsort(-chances, kind="stable")[:top], 1):
            chance, label = round(chances[best], 6), str(classifier.classes_[best])
            rows.append((query.id, rank, query.smiles, chance, chance, query.status, label))
    return pd.DataFrame(rows, columns=[*RESULT_COLUMNS, "label"])
