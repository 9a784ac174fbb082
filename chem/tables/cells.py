"""The text of one cell."""

import re
from collections.abc import Iterable
from typing import Any

_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
# A spreadsheet that expects another separator would start a formula after an unquoted one.
_NEEDS_QUOTES = re.compile(r'["\r\n]|[;,\t]\s*[=+@-]')


def delimited_line(values: Iterable[Any], mark: str) -> str:
    """One row of a CSV or TSV file, without its line end, in which text stays text."""
    cells = []
    for value in values:
        if isinstance(value, str):
            value = escape_cell(value)
            if mark in value or _NEEDS_QUOTES.search(value):
                value = '"' + value.replace('"', '""') + '"'
        cells.append("" if value is None else str(value))
    return mark.join(cells)


def escape_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unescape_cell(text: str) -> str:
    return text[1:] if text[:1] == "'" and escape_cell(text[1:]) == text else text


def parse_number(text: str) -> float:
    """A number written with a decimal point or a decimal comma."""
    return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
