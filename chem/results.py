"""The RESULTS table: a row per proposal, with the same first columns for every task."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from typing import IO

import numpy as np
import pandas as pd

from chem.tables import (
    ID_HEADERS,
    STRUCTURE_HEADERS,
    escape_cell,
    parse_number,
    read_table,
)
from graphpred.errors import InputError
from graphpred.files import StrPath, atomic_write, extension

RESULT_COLUMNS = ["query_id", "rank", "smiles", "score", "confidence", "status"]


def unique_ids(ids: Iterable[str | None]) -> Iterator[str]:
    """The ids as they are; a missing one becomes its position, and a repeated one gains it.

    >>> list(unique_ids(["a", None, "a"]))
    ['a', '2', 'a#3']
    """
    seen: set[str] = set()
    for position, given in enumerate(ids, 1):
        name = given or str(position)
        while name in seen:
            name += f"#{position}"
        seen.add(name)
        yield name


def write_results(blocks: pd.DataFrame | Iterable[pd.DataFrame], path: StrPath | None) -> None:
    """Write a table, or a stream of its blocks, to a file or to standard output."""
    separator = "\t" if path is not None and extension(path) in (".tsv", ".tab") else ","
    with atomic_write(path) if path is not None else nullcontext(sys.stdout) as stream:
        _write_delimited(
            [blocks] if isinstance(blocks, pd.DataFrame) else blocks, stream, separator
        )


def read_results(path: StrPath) -> pd.DataFrame:
    """Read a RESULTS table. `rank`, `score` and `confidence` are numbers, the rest is text."""
    columns = dict.fromkeys(RESULT_COLUMNS, ()) | {"query_id": ID_HEADERS}
    table = read_table(path, columns | {"smiles": STRUCTURE_HEADERS}, ["query_id", "smiles"])
    for name in table.columns.intersection(["rank", "score", "confidence"]):
        numbers = []
        for line, text in table[name].items():
            try:
                numbers.append(parse_number(text) if text else np.nan)
            except ValueError:
                raise InputError(f"{path}, line {line}: {name} '{text}' is not a number") from None
        table[name] = np.array(numbers, float)
    return table


def _write_delimited(blocks: Iterable[pd.DataFrame], stream: IO[str], separator: str) -> None:
    for position, block in enumerate(blocks):
        safe = block.copy()
        for name in block.select_dtypes(exclude=["number", "bool"]):
            safe[name] = [escape_cell(v) if isinstance(v, str) else v for v in block[name]]
        header = position == 0 and [escape_cell(str(name)) for name in block.columns]
        safe.to_csv(stream, sep=separator, index=False, header=header, lineterminator="\n")
