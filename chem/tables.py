"""Tables as people save them: any common separator, any header case, titles, empty rows, .xlsx."""

import csv
import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, TypeAlias

from graphpred.errors import InputError
from graphpred.files import StrPath, extension, open_archive, open_text

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)

Columns: TypeAlias = Mapping[str, Sequence[str]]
Rows: TypeAlias = Iterator[tuple[int, list[str]]]

STRUCTURE_HEADERS = (
    *("smiles", "canonical_smiles", "isomeric_smiles", "smiles_string", "smi"),
    *("inchi", "standard_inchi", "structure", "molecule"),
)
ID_HEADERS = (
    *("query_id", "id", "feature_id", "identifier", "compound_id", "molecule_id", "mol_id"),
    *("query", "name", "compound_name", "molecule_name", "title", "compound"),
)

_SEPARATORS = "\t,;| "
_HEADER_SEARCH_ROWS = 50
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


class MissingColumnError(InputError):
    """No row at the top of the file names all the required columns."""


def escape_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unescape_cell(text: str) -> str:
    return text[1:] if text[:1] == "'" and escape_cell(text[1:]) == text else text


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
    if extension(path) == ".xlsx":
        rows = _sheet_rows(path)
        top = list(islice(rows, _HEADER_SEARCH_ROWS))
        _, position, header = _find_header(path, {"": [row for _, row in top]}, columns, required)
        return header, _clean(path, chain(top[position + 1 :], rows), len(header), ",")
    lines = _lines(path)
    first = list(islice(lines, _HEADER_SEARCH_ROWS))
    readings = {mark: [_split_line(line, mark) for line in first] for mark in _SEPARATORS}
    mark, position, header = _find_header(path, readings, columns, required)
    body = _text_rows(path, chain(first[position + 1 :], lines), mark, position + 1)
    return header, _clean(path, body, len(header), mark)


def parse_number(text: str) -> float:
    """A number written with a decimal point or a decimal comma."""
    return float(text.replace(",", "."))


def simplify_header(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()


def _lines(path: StrPath) -> Iterator[str]:
    with open_text(path) as lines:
        yield from lines


def _reader(lines: Iterable[str], mark: str) -> "csv.Reader":  # type: ignore[name-defined]
    return csv.reader(lines, delimiter=mark, skipinitialspace=True)


def _split_line(line: str, mark: str) -> list[str]:
    return next(_reader([line[: csv.field_size_limit()]], mark))


def _text_rows(path: StrPath, lines: Iterable[str], mark: str, offset: int) -> Rows:
    reader = _reader(lines, mark)
    number = offset + 1
    try:
        for cells in reader:
            if offset + reader.line_num > number and any(
                c.count(mark) > 1 for c in cells if "\n" in c
            ):
                logger.warning(
                    "%s, lines %d to %d: read as one row, because a quote opens on the first",
                    *(path, number, offset + reader.line_num),
                )
            yield number, cells
            number = offset + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {number}: {error}; is a quote left open?") from error


def _sheet_rows(path: StrPath) -> Rows:
    import openpyxl

    with open_archive(path), open(path, "rb") as stream:
        try:
            sheet = openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets[0]
            sheet.reset_dimensions()  # some writers declare a smaller range than they fill
            for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
                yield number, ["" if value is None else str(value) for value in values]
        except (KeyError, IndexError, SyntaxError, ValueError, OSError) as error:
            raise InputError(f"{path} is damaged or not an Excel workbook ({error})") from error


def _find_header(
    path: StrPath, readings: dict[str, list[list[str]]], columns: Columns, required: Sequence[str]
) -> tuple[str, int, list[str]]:
    """The separator and row that name the most columns."""
    best, found = (0, False, 0), None
    for mark, rows in readings.items():
        for position, cells in enumerate(rows):
            if mark == " " and any(other in "".join(cells) for other in _SEPARATORS[:-1]):
                continue
            header = _rename(cells, columns)
            merit = (len(columns.keys() & header), mark != " ", len(header))
            if merit > best and set(required) <= set(header):
                best, found = merit, (mark, position, header)
    if found is None:
        names = " and ".join(f"'{name}'" for name in required)
        raise MissingColumnError(f"{path} has no header row that names {names}")
    return found


def _rename(cells: list[str], columns: Columns) -> list[str]:
    header = [cell.strip() for cell in cells]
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


def _clean(path: StrPath, rows: Rows, width: int, mark: str) -> Rows:
    for number, raw in rows:
        cells = [unescape_cell(cell.strip()) for cell in raw]
        if not any(cells):
            continue
        if len(cells) != width:
            cells = _fit_to_width(cells, width, mark)
        if len(cells) == width:
            yield number, cells
        else:
            logger.warning(
                "%s, line %d: left out, because it has %d cells and the header %d",
                *(path, number, len(cells), width),
            )


def _fit_to_width(cells: list[str], width: int, mark: str) -> list[str]:
    # The surplus comes from an unquoted InChI, or from a name with spaces in the last column.
    inchi = next((i for i, cell in enumerate(cells) if cell.startswith("InChI=")), None)
    start = width - 1 if mark == " " else inchi
    if start is not None and len(cells) > width:
        stop = start + len(cells) - width + 1
        return [*cells[:start], mark.join(cells[start:stop]).rstrip(mark), *cells[stop:]]
    return cells if any(cells[width:]) else (cells + [""] * width)[:width]
