"""Tables that have a column for each bit."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from chem.tables.headers import Columns, Header, filled_rows, rename, rows_below
from chem.tables.source import Source, View

Entries = Iterator[tuple[int, dict[str, Any]]]

_NUMBER = re.compile(r"-?(\d*[.,])?\d+([eE][+-]?\d+)?")
_NUMBERED = re.compile(r"(.*\D|)(\d{1,9})")
_LEAST_COLUMNS = 32


def wide_rows(source: Source, columns: Columns, n_bits: int) -> Entries | None:
    """Each row's cells as `fingerprint`, with its other `columns`; None for other files."""
    least = min(n_bits, _LEAST_COLUMNS)
    for view in source.views:
        for position, (_, cells) in enumerate(view.top):
            if len(cells) < least:
                continue
            if len(bits := _bit_headers(cells)) >= least:
                return _below_header(source, Header(view, position, rename(cells, columns)), bits)
            if sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) >= least:
                return _without_header(source, view, position, n_bits)
    return None


def _bit_headers(cells: list[str]) -> list[int]:
    """The columns of the longest series such as ``bit0, bit1, …``, in their numbers' order."""
    series: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for column, cell in enumerate(cells):
        if match := _NUMBERED.fullmatch(cell):
            series[match[1]].append((int(match[2]), column))
    longest = sorted(max([[], *series.values()], key=lambda found: len(found)))
    return [column for _, column in longest] if len(dict(longest)) == len(longest) else []


def _below_header(source: Source, header: Header, bits: list[int]) -> Entries:
    names = header.names
    others = {names[column]: column for column in sorted(set(range(len(names))) - set(bits))}
    if "id" not in others and 0 in others.values() and names[0] != "formula":
        others["id"] = 0
    for number, cells in rows_below(source, header):
        row: dict[str, Any] = {name: cells[column] for name, column in others.items()}
        yield number, row | {"fingerprint": [cells[column] for column in bits]}


def _without_header(source: Source, view: View, position: int, n_bits: int) -> Entries:
    """A cell more than the bits is the id: the first, unless only the last can be one."""
    top = [_trimmed(cells) for _, cells in view.top[position:]]
    full = [cells for cells in top if len(cells) > 1]

    def is_text(column: int) -> bool:
        return sum(not _NUMBER.fullmatch(cells[column]) for cells in full) * 2 >= len(full)

    def is_bits(column: int) -> bool:
        return all(cells[column] in ("0", "1") for cells in full)

    column = None
    if is_text(0) or is_text(-1):
        column = 0 if is_text(0) else -1
    elif len(top[0]) == n_bits + 1:
        column = -1 if is_bits(0) and not is_bits(-1) else 0
    for number, raw in filled_rows(source, view, view.top[position][0]):
        cells = _trimmed(raw)
        name = "" if column is None else cells.pop(column)
        yield number, {"id": name, "fingerprint": cells}


def _trimmed(cells: list[str]) -> list[str]:
    end = len(cells)
    while end > 1 and not cells[end - 1]:
        end -= 1
    return cells[:end]
