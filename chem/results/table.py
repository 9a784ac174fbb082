"""RESULTS in memory: as a DataFrame, and as a stream of plain rows."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, TypeAlias

import pandas as pd

RESULT_COLUMNS = ["query_id", "rank", "smiles", "score", "confidence", "status"]

Row: TypeAlias = dict[str, Any]
"""Values are text, Python numbers, or None where they are missing."""
Tables: TypeAlias = pd.DataFrame | Iterable[pd.DataFrame]


class Results(pd.DataFrame):
    """A DataFrame that shows its molecules in a notebook."""

    @property
    def _constructor(self) -> type["Results"]:
        return Results

    def _repr_html_(self) -> str | None:
        from chem.report.notebook import table_with_molecules

        return table_with_molecules(self)


def rows_of(tables: Tables) -> Iterator[Row]:
    for table in [tables] if isinstance(tables, pd.DataFrame) else tables:
        names = [str(name) for name in table.columns]
        for values in table.to_numpy(object, na_value=None).tolist():
            yield dict(zip(names, map(_plain, values), strict=True))


def by_query(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """The rows of each query, which lie together, the best first."""
    return (list(group) for _, group in groupby(rows, itemgetter("query_id")))


def _plain(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else value
