"""Matrices of FNGW costs between molecules."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from chem.molecules.batches import map_molecules
from chem.molecules.graphs import to_graph_list
from chem.results import unique_ids
from chem.tables.cells import delimited_line
from graphpred.errors import InputError
from graphpred.files import StrPath, extension
from graphpred.graph import Graph
from graphpred.output import text_output
from graphpred.transport.fngw import pairwise_fngw

MAX_CELLS = 10**9


def molecule_distances(
    molecules: Iterable[Any],
    others: Iterable[Any] | None = None,
    alpha: float = 1 / 3,
    beta: float = 1 / 3,
    n_jobs: int | None = 1,
) -> pd.DataFrame:
    """The cost between each valid molecule and each other, labelled by id or else by position."""
    rows, columns = list(molecules), None if others is None else list(others)
    if (cells := len(rows) * len(rows if columns is None else columns)) > MAX_CELLS:
        raise InputError(f"the matrix would have {cells:,} cells; the limit is {MAX_CELLS:,}")
    row_ids, gs = _graphs(rows, n_jobs)
    column_ids, hs = (row_ids, None) if columns is None else _graphs(columns, n_jobs)
    return pd.DataFrame(pairwise_fngw(gs, hs, alpha, beta, n_jobs), row_ids, column_ids, copy=False)


def write_matrix(matrix: pd.DataFrame, path: StrPath | None) -> None:
    """As CSV or TSV. pandas takes several times as long to format the numbers."""
    mark = "\t" if path is not None and extension(path) == ".tsv" else ","
    numbers = (mark + "%.8g") * matrix.shape[1] + "\n"
    with text_output(path) as stream:
        stream.write(delimited_line(["id", *matrix.columns], mark) + "\n")
        for name, row in zip(matrix.index, matrix.to_numpy(), strict=True):
            stream.write(delimited_line([name], mark) + numbers % tuple(row.tolist()))


def _graphs(molecules: list[Any], n_jobs: int | None) -> tuple[list[str], list[Graph]]:
    ids = list(unique_ids(getattr(molecule, "id", None) for molecule in molecules))
    names: list[str] = []
    graphs: list[Graph] = []
    for positions, part in map_molecules(to_graph_list, molecules, n_jobs=n_jobs):
        names += [ids[position] for position in positions]
        graphs += part
    return names, graphs
