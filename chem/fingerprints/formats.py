"""Fingerprint files: FPS, bit strings, a column for each bit, and .npy."""

import logging
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from tokenize import TokenError
from typing import Any

import numpy as np

from chem.fingerprints.kinds import FingerprintType
from chem.fingerprints.records import BIT_STRING, FingerprintRecord, as_vector
from chem.fingerprints.wide import Entries, wide_rows
from chem.tables import ID_HEADERS, parse_number
from chem.tables.content import split_value, value_rows
from chem.tables.ids import with_unique_ids
from chem.tables.source import Source
from graphpred.errors import InputError
from graphpred.files import StrPath, extension, is_gzipped

logger = logging.getLogger(__name__)

_COLUMNS = {
    "fingerprint": ("fp", "fps", "bits", "bit_string", "morgan", "ecfp", "ecfp4", "ecfp6", "hex"),
    "id": ID_HEADERS,
    "formula": ("molecular_formula", "mf"),
}
_DIGITS = re.compile("[0-9a-fA-F]+")
_SHORTEST = 40
"""In digits: MACCS keys have 42, and an id that is an MD5 hash has 32."""
_TRIAL_RECORDS = 100
"""A file whose first records are all unusable is refused as a whole."""


def read_fingerprints(path: StrPath, kind: FingerprintType) -> Iterator[FingerprintRecord]:
    """Every record of a file, with unique ids. A file of another kind of fingerprint is refused."""
    found = _read_array(path, kind) if extension(path) == ".npy" else _read_text(path, kind)
    first = list(islice(found, _TRIAL_RECORDS))
    if all(record.values is None for _, record in first):
        cause = f"{first[0][0]}: {first[0][1].problem}" if first else f"{path} is empty"
        raise InputError(f"no usable fingerprints; {cause}")
    for name, (place, record) in with_unique_ids(chain(first, found), lambda entry: entry[1].id):
        if record.problem:
            logger.warning("%s: %s", place, record.problem)
        yield record._replace(id=name)


def _read_array(path: StrPath, kind: FingerprintType) -> Iterator[tuple[str, FingerprintRecord]]:
    if is_gzipped(path):
        raise InputError(f"{path}: unpack this file first; a .npy file is read in place")
    try:
        array = np.lib.format.open_memmap(path, "r")
    except (ValueError, EOFError, TokenError) as error:
        raise InputError(f"{path} is not a .npy file of numbers ({error})") from error
    for number, row in enumerate(np.atleast_2d(array), 1):
        yield f"{path}, row {number}", _record("", row, kind)


def _read_text(path: StrPath, kind: FingerprintType) -> Iterator[tuple[str, FingerprintRecord]]:
    source = Source(path)
    comments = [(number, line.strip()) for number, line in source.top_lines if line[0] == "#"]
    for _, line in comments:
        _check_header(line, path, kind)
    start = next((number for number, line in comments if line.upper().startswith("#FPS")), 0)
    is_fps = bool(start) or extension(path) == ".fps"
    entries = _fps_entries(source, start, kind) if start else _table_entries(source, kind)
    for number, row in entries:
        record = _record(row.get("id", ""), row["fingerprint"], kind, is_fps)
        yield f"{path}, line {number}", record._replace(formula=row.get("formula", ""))


def _fps_entries(source: Source, start: int, kind: FingerprintType) -> Entries:
    """What stands above the ``#FPS1`` line is a title, unless it is a fingerprint."""
    for number, line in source.lines():
        if line.startswith("#"):  # files that were joined may be of different kinds
            _check_header(line, source.path, kind)
        elif (cells := split_value(line)) and (number > start or _is_fingerprint(cells[0], kind)):
            yield number, {"fingerprint": cells[0], "id": cells[1]}


def _table_entries(source: Source, kind: FingerprintType) -> Entries:
    is_fingerprint = partial(_is_fingerprint, kind=kind)
    cells = (cell for view in source.views for _, row in view.top for cell in row)
    is_whole = (4 * len(cell) >= kind.n_bits and is_fingerprint(cell) for cell in cells)
    if not any(is_whole) and (entries := wide_rows(source, _COLUMNS, kind.n_bits)):
        return entries
    header, rows = value_rows(source, _COLUMNS, "fingerprint", is_fingerprint)
    names = header or ["fingerprint", "id"]
    return ((number, dict(zip(names, row, strict=True))) for number, row in rows)


def _is_fingerprint(text: str, kind: FingerprintType) -> bool:
    """Whether it looks like one, even if of another length."""
    return len(text) >= min(_SHORTEST, kind.n_bits // 4) and bool(_DIGITS.fullmatch(text))


def _check_header(line: str, path: StrPath, kind: FingerprintType) -> None:
    key, _, value = (part.strip() for part in line[1:].rstrip().rstrip(",;").partition("="))
    if key.lower() == "num_bits" and value != str(kind.n_bits):
        raise InputError(f"{path} has {value} bits, and the model takes {kind.n_bits}")
    if key.lower() == "type" and value and not kind.accepts(value):
        raise InputError(f"{path} is of type '{value}', and the model takes '{kind.declaration}'")


def _record(name: str, item: Any, kind: FingerprintType, is_fps: bool = False) -> FingerprintRecord:
    try:
        return FingerprintRecord(name, as_vector(_decode(item, kind, is_fps), kind))
    except InputError as error:
        return FingerprintRecord(name, None, str(error))


def _decode(item: Any, kind: FingerprintType, is_fps: bool) -> Any:
    if isinstance(item, str) and item.startswith("[") and item.endswith("]"):  # as pandas saves one
        item = item[1:-1].replace(",", " ").split()
    if isinstance(item, list):
        if set(item) <= {"0", "1"}:
            return "".join(item)
        try:
            return [parse_number(cell) for cell in item]
        except ValueError as error:
            raise InputError(f"a fingerprint must hold numbers ({error})") from error
    if not isinstance(item, str):
        return item
    if not item:
        raise InputError("the fingerprint is missing")
    if kind.counts:
        raise InputError("the model takes counts, a column for each bit; this text holds none")
    if BIT_STRING.fullmatch(item) and not is_fps:
        return item
    if len(item) % 2 or not _DIGITS.fullmatch(item):
        raise InputError(
            f"'{item[:20]}' is not a fingerprint in hexadecimal or in bits; "
            "`graphpred fingerprint` makes them from molecules"
        )
    bits = np.unpackbits(np.frombuffer(bytes.fromhex(item), np.uint8), bitorder="little")
    is_padded = 0 < len(bits) - kind.n_bits < 8 and not bits[kind.n_bits :].any()
    return bits[: kind.n_bits] if is_padded else bits
