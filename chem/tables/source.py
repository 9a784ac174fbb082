"""A file that may hold a table, opened once and seen in each way that it could be meant."""

import csv
import io
import logging
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple, TypeAlias, TypeVar

from graphpred.errors import InputError
from graphpred.files import UNPACKING_ERRORS, StrPath, extension, open_archive, open_text

logger = logging.getLogger(__name__)

T = TypeVar("T", str, list[str])
Rows: TypeAlias = Iterator[tuple[int, list[str]]]

SEPARATORS = "\t,;| "
MAX_WORKBOOK_BYTES = 2**30
_TOP_ROWS = 50
_TOP_SIZE = 2**21
_DAMAGE = (KeyError, IndexError, SyntaxError, ValueError, TypeError, OSError)


class View(NamedTuple):
    """The first rows that hold anything, of one worksheet or under one separator."""

    top: list[tuple[int, list[str]]]
    mark: str = ""
    sheet: str = ""


class Source:
    """Only one of its streams may be read, and only once, so that a pipe serves as well."""

    def __init__(self, path: StrPath) -> None:
        self.path = path
        self.is_workbook = extension(path) in (".xlsx", ".xlsm")
        self.top_lines: list[tuple[int, str]] = []
        if extension(path) in (".xls", ".ods", ".numbers"):
            raise InputError(f"{path}: save this spreadsheet as .xlsx or CSV")
        if self.is_workbook:
            self._sheets = _open_sheets(path)
            self.views = [View(_top(rows), sheet=name) for name, rows in self._sheets.items()]
            return
        self._lines = _numbered_lines(path)
        self._read: list[tuple[int, str]] = []
        self.top_lines = _top(self._lines, self._read)
        self.views = [
            View([(number, _split(line, mark)) for number, line in self.top_lines], mark)
            for mark in SEPARATORS
        ]

    def lines(self, first: int = 1) -> Iterator[tuple[int, str]]:
        """A text file's lines, from this line number on."""
        return chain(self._read[first - 1 :], self._lines)

    def rows(self, view: View, first: int) -> Rows:
        """The cells of each row, from this line number on."""
        if not self.is_workbook:
            return self._text_rows(view.mark, first)
        if others := [other.sheet for other in self.views if other is not view and other.top]:
            logger.warning("%s: read the sheet '%s', not '%s'", self.path, view.sheet, others[0])
        return chain((row for row in view.top if row[0] >= first), self._sheets[view.sheet])

    def _text_rows(self, mark: str, first: int) -> Rows:
        reader = _reader((line for _, line in self.lines(first)), mark)
        number = first
        try:
            for cells in reader:
                last = first + reader.line_num - 1
                if last > number and any(mark in cell.partition("\n")[2] for cell in cells):
                    logger.warning(
                        "%s, lines %d to %d: read as one row, because a quote opens on the first",
                        *(self.path, number, last),
                    )
                yield number, cells
                number = last + 1
        except csv.Error as error:
            message = f"{self.path}, line {number}: {error}; is a quote left open?"
            raise InputError(message) from error


def _top(rows: Iterator[tuple[int, T]], read: list[Any] | None = None) -> list[tuple[int, T]]:
    """The first rows that are not blank. `read` gets the blank ones among them too."""
    top, size = [], 0
    for number, row in rows:
        size += len(row) + 1
        if read is not None:
            read.append((number, row))
        if "".join(row).strip(SEPARATORS + '\n"'):
            top.append((number, row))
        if len(top) == _TOP_ROWS or size > _TOP_SIZE:
            break
    return top


def _numbered_lines(path: StrPath) -> Iterator[tuple[int, str]]:
    with open_text(path) as lines:
        yield from enumerate(lines, 1)


def _reader(lines: Iterable[str], mark: str) -> Any:
    return csv.reader(lines, delimiter=mark, skipinitialspace=True)


def _split(line: str, mark: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(_reader([line], mark))]
    except csv.Error:
        return [line]


def _open_sheets(path: StrPath) -> dict[str, Rows]:
    import openpyxl

    with open_archive(path, MAX_WORKBOOK_BYTES), open(path, "rb") as stream:
        try:
            with warnings.catch_warnings(action="ignore"):  # about styles, which are not needed
                book = openpyxl.load_workbook(
                    io.BytesIO(stream.read()), read_only=True, data_only=True
                )
        except _DAMAGE as error:
            raise InputError(f"{path} is damaged or not an Excel workbook ({error})") from error
    shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    return {sheet.title: _sheet_rows(path, sheet) for sheet in shown}


def _sheet_rows(path: StrPath, sheet: Any) -> Rows:
    sheet.reset_dimensions()  # some writers declare a smaller range than they fill
    try:
        for number, cells in enumerate(sheet.iter_rows(), 1):
            yield number, list(map(_as_shown, cells))
    except (*_DAMAGE, *UNPACKING_ERRORS) as error:
        raise InputError(f"{path} is damaged ({error})") from error


def _as_shown(cell: Any) -> str:
    """A cell's text. An id such as 007 may be the number 7 in the format 000."""
    if type(cell.value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(cell.value).zfill(len(cell.number_format))
    return "" if cell.value is None else str(cell.value).strip()
