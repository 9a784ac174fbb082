"""Tables whose columns are found by their headers."""

import logging
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from chem.tables.cells import unescape_cell
from chem.tables.source import SEPARATORS, Rows, Source, View
from graphpred.errors import InputError
from graphpred.files import StrPath

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)

Columns: TypeAlias = Mapping[str, Sequence[str]]

STRUCTURE_HEADERS = (
    *("smiles", "canonical_smiles", "isomeric_smiles", "smiles_string", "smi"),
    *("inchi", "standard_inchi", "structure", "molecule"),
)
ID_HEADERS = (
    *("query_id", "id", "feature_id", "identifier", "compound_id", "molecule_id", "mol_id"),
    *("query", "name", "compound_name", "molecule_name", "title", "compound"),
)
_REST_OF_INCHI = re.compile(r"[\d(]\d*($|[-+HDT(),;/?*]\S*)")


class MissingColumnError(InputError):
    """No row at the top of the file names all the required columns."""

    @classmethod
    def of(cls, source: Source, required: Sequence[str]) -> "MissingColumnError":
        if not any(view.top for view in source.views):
            return cls(f"{source.path} is empty")
        names = " and ".join(f"'{name}'" for name in required)
        return cls(f"{source.path} has no header row that names {names}")


class Header(NamedTuple):
    view: View
    position: int
    """Within the view's top rows."""
    names: list[str]


def read_table(path: StrPath, columns: Columns, required: Sequence[str]) -> "pd.DataFrame":
    """Read a table as text, indexed by line number.

    `columns` maps each name that the caller uses to the headers that may stand for it, best
    first. Case, spaces and punctuation in headers are ignored. Other columns keep their headers.
    """
    import pandas as pd

    header, rows = table_rows(path, columns, required)
    numbered = dict(rows)
    return pd.DataFrame(list(numbered.values()), index=list(numbered), columns=header, dtype=object)


def table_rows(path: StrPath, columns: Columns, required: Sequence[str]) -> tuple[list[str], Rows]:
    """The header that `read_table` would give, and a stream of (line number, cells)."""
    source = Source(path)
    if (header := find_header(source, columns, required)) is None:
        raise MissingColumnError.of(source, required)
    return header.names, rows_below(source, header)


def simplify_header(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()


def find_header(source: Source, columns: Columns, required: Sequence[str]) -> Header | None:
    """The separator and row that name the most columns; in a workbook, the first sheet's."""
    spellings = {name: set(map(simplify_header, (name, *columns[name]))) for name in required}
    best, found = (0, False, 0), None
    for view in source.views:
        for position, (_, cells) in enumerate(view.top):
            if view.mark == " " and any(other in "".join(cells) for other in SEPARATORS[:-1]):
                continue
            simple = set(map(simplify_header, set(cells)))
            if not all(simple & known for known in spellings.values()):
                continue
            names = rename(cells, columns)
            merit = (len(columns.keys() & names), view.mark != " ", len(names))
            if merit > best and set(required) <= set(names):
                best, found = merit, Header(view, position, names)
        if found and source.is_workbook:
            break
    return found


def rename(cells: list[str], columns: Columns) -> list[str]:
    """A header row with the caller's names in it, each name unique."""
    header = list(cells)
    while header and not header[-1]:
        header.pop()
    simple = [simplify_header(cell) for cell in header]
    chosen: dict[int, str] = {}
    for name, aliases in columns.items():
        for alias in map(simplify_header, (name, *aliases)):
            if alias in simple and simple.index(alias) not in chosen:
                chosen[simple.index(alias)] = name
                break
    taken = set(chosen.values())
    for position, cell in enumerate(header):
        unique = cell if cell and cell not in taken else f"{cell}_{position + 1}"
        header[position] = chosen.get(position, unique)
        taken.add(header[position])
    return header


def rows_below(source: Source, header: Header) -> Rows:
    """Each row that holds anything, with as many cells as the header has."""
    line, written = header.view.top[header.position]
    width, mark = len(header.names), header.view.mark
    for number, cells in filled_rows(source, header.view, line + 1):
        if cells == written:  # files that were joined repeat their header
            continue
        if len(cells) > len(written):
            cells = _rejoined(cells, len(written), mark)
        if len(cells) == width:
            yield number, cells
        elif not any(cells[width:]):
            yield number, (cells + [""] * width)[:width]
        else:
            logger.warning(
                "%s, line %d: left out, because it has %d cells and the header %d",
                *(source.path, number, len(cells), width),
            )


def filled_rows(source: Source, view: View, first: int) -> Rows:
    for number, raw in source.rows(view, first):
        cells = list(map(str.strip, raw))
        if text := "".join(cells):
            yield number, list(map(unescape_cell, cells)) if "'" in text else cells


def _rejoined(cells: list[str], width: int, mark: str) -> list[str]:
    """A surplus of cells comes from an unquoted InChI, or from spaces in the last column."""
    if mark == " ":
        return [*cells[: width - 1], " ".join(cells[width - 1 :]).strip()]
    start = next((i for i, cell in enumerate(cells) if cell.startswith("InChI=")), None)
    while start is not None and len(cells) > max(width, start + 1):
        if not _REST_OF_INCHI.fullmatch(cells[start + 1]) and mark != ";":
            break
        cells[start : start + 2] = [mark.join(cells[start : start + 2])]
    return cells
