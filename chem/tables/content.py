"""Files of values with ids, such as molecules, whose header may be unfamiliar or absent."""

import logging
import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from chem.tables.cells import unescape_cell
from chem.tables.headers import (
    Columns,
    Header,
    MissingColumnError,
    filled_rows,
    find_header,
    rename,
    rows_below,
    simplify_header,
)
from chem.tables.source import Rows, Source, View
from graphpred.errors import InputError
from graphpred.files import extension

logger = logging.getLogger(__name__)

_VALUE_AND_NAME = re.compile(
    r"""
    "?(?P<value> InChI=[^\s"]+ | [^\s,;"]* (?:\ \|[^|]*\|)? )"?  # CXSMILES ends in |...|
    (?: \ *(?P<mark>[,;])\ * | \s* )
    (?: "(?P<quoted> (?:[^"]|"")* )"(?![^\s,;]) | (?P<name> [^\t]* ) )
    """,
    re.VERBOSE,
)
_SEARCHED_COLUMNS = 100
_SHORT = 2
"""A column of texts this short, such as N and P, is taken for the values only if it is first."""


class _Place(NamedTuple):
    view: View
    column: int
    first: int
    """The first of the view's top rows that has a value there."""
    rival: int | None


def value_rows(
    source: Source, columns: Columns, key: str, is_value: Callable[[str], bool]
) -> tuple[list[str] | None, Rows]:
    """The header and rows of a file that has a column `key`. Without a header, rows are value, id.

    The column is the one that the header names, unless it holds no value and another does.
    """
    is_value = cache(is_value)
    is_table = source.is_workbook or extension(source.path) in (".csv", ".tsv")
    header = find_header(source, columns, [key])
    if header is None or not _is_credible(header, key, is_value):
        place = _locate(source, is_value)
        if place and place.rival is not None and (place.first or place.column):
            raise InputError(
                f"{source.path}: columns {place.column + 1} and {place.rival + 1} could both be "
                f"meant; name one of them '{key}'"
            )
        if place:
            header = _header_above(source, place, columns, key)
            if header is None:
                return None, _bare_rows(source, place)
        elif header is None or header.position > 0:
            if is_table:
                raise MissingColumnError.of(source, [key])
            return None, _listed_values(source)
    if len(header.names) == 1 and not is_table:  # names may still follow the values
        return None, _listed_values(source, header.view.top[header.position][0] + 1)
    return header.names, rows_below(source, header)


def split_value(line: str) -> list[str] | None:
    """The value that starts a line and the name after it; None for a blank line or a comment."""
    line = line.strip()
    if not line.strip(',;"') or line[0] == "#":
        return None
    value, mark, quoted, name = _VALUE_AND_NAME.match(line).groups()  # type: ignore[union-attr]
    if quoted is not None:
        name = quoted.replace('""', '"')
    else:
        name = name.partition(mark)[0] if mark else name.rstrip(",;")
    return [value, unescape_cell(name.strip())]


def _listed_values(source: Source, first: int = 1) -> Rows:
    return ((number, row) for number, line in source.lines(first) if (row := split_value(line)))


def _is_credible(header: Header, key: str, is_value: Callable[[str], bool]) -> bool:
    """A name can pass for a header, as in the line ``CCO molecule``."""
    column, (top, mark, _) = header.names.index(key), header.view
    if len(header.names) == 1:
        return not any(is_value(cells[0]) for _, cells in top[: header.position])
    if mark != " " and simplify_header(top[header.position][1][column]) == key:
        return True
    return any(is_value(row[column]) for _, row in top[header.position + 1 :] if column < len(row))


def _locate(source: Source, is_value: Callable[[str], bool]) -> _Place | None:
    """The column that has the most values among the first rows, if a third of those have one."""
    best, found = (0, 0), None
    for view in source.views:
        rows = [(i, row) for i, (_, row) in enumerate(view.top) if not row[0].startswith("#")]
        hits = [
            (column, position, len(cell))
            for position, row in rows
            for column, cell in enumerate(row[:_SEARCHED_COLUMNS])
            if is_value(cell)
        ]
        counts = Counter(column for column, *_ in hits)
        long = Counter(column for column, _, length in hits if length > _SHORT)
        for column, count in counts.items():
            is_plausible = 3 * count >= len(rows) and (long[column] or column == 0)
            if is_plausible and (long[column], count) > best:
                first = min(position for other, position, _ in hits if other == column)
                rival = next((c for c in long if c != column and 2 * long[c] > count), None)
                best, found = (long[column], count), _Place(view, column, first, rival)
        if found and source.is_workbook:
            break
    return found


def _header_above(source: Source, place: _Place, columns: Columns, key: str) -> Header | None:
    """The row above the first value, if it names a known column or hints at `key`."""
    view, column, first, _ = place
    cells = view.top[first - 1][1]
    if first == 0 or view.mark == " " or column >= len(cells):
        return None
    heading, aliases = simplify_header(cells[column]), map(simplify_header, (key, *columns[key]))
    names = rename([*cells[:column], key, *cells[column + 1 :]], columns)
    is_hint = len(heading) > _SHORT and any(a in heading or a.startswith(heading) for a in aliases)
    is_wide = len(names) >= sum(map(bool, view.top[first][1]))
    if not (len(columns.keys() & names) > 1 or (is_hint and is_wide)):
        return None
    line = view.top[first - 1][0]
    logger.info("%s, line %d: taking '%s' to mean '%s'", source.path, line, cells[column], key)
    return Header(view, first - 1, names)


def _bare_rows(source: Source, place: _Place) -> Rows:
    """The id is in the first column, or else in the one after the value."""
    view, column = place.view, place.column
    first = next(number for number, row in view.top if not _is_title(row, place))
    if column == 0 and not source.is_workbook:
        yield from _listed_values(source, first)
        return
    for number, cells in filled_rows(source, view, first):
        if not cells[0].startswith("#"):
            cells += [""] * (column + 2)
            yield number, [cells[column], cells[0 if column else 1]]


def _is_title(row: list[str], place: _Place) -> bool:
    """In a table of several columns, a title fills one cell, with words or Excel's ``sep=``."""
    width = sum(map(bool, place.view.top[place.first][1]))
    return width > 1 == sum(map(bool, row)) and bool(re.search(r"^sep=|\w \w", "".join(row)))
