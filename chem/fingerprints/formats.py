"""Fingerprints as users hold them: FPS, bit strings, a column for each bit, .npy, RDKit vectors."""

import csv
import logging
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from rdkit import Chem
from scipy import sparse

from chem.fingerprints.kinds import FingerprintType
from chem.molecules.identity import parse_molecule
from chem.results import unique_ids
from chem.tables import ID_HEADERS, MissingColumnError, parse_number, table_rows, unescape_cell
from graphpred.errors import InputError
from graphpred.files import StrPath, extension, open_binary, open_text

logger = logging.getLogger(__name__)

_COLUMNS = {
    "fingerprint": ("fp", "fps", "bits", "bit_string", "morgan", "ecfp", "ecfp4", "ecfp6", "hex"),
    "id": ID_HEADERS,
    "formula": ("molecular_formula", "mf"),
}
_BITS, _HEX = re.compile("[01]+"), re.compile("([0-9a-fA-F]{2})+")
_TRIAL_RECORDS = 100
"""A file whose first records are all unusable is refused as a whole."""
_MAX_COUNT = 10_000


class FingerprintRecord(NamedTuple):
    id: str
    values: np.ndarray | None
    """Bits, counts or the probability of each bit. None if the record is unusable."""
    problem: str = ""
    formula: str = ""


def as_vector(item: Any, kind: FingerprintType) -> np.ndarray:
    """A checked fingerprint, from an array, a bit string, an RDKit vector or a molecule."""
    if isinstance(item, str) and _BITS.fullmatch(item := item.strip()):
        item = np.frombuffer(item.encode(), np.uint8) - ord("0")
    elif isinstance(item, str | Chem.Mol):
        item = kind.compute([parse_molecule(item)])
    elif hasattr(item, "ToList"):
        _check_length(item.GetLength() if hasattr(item, "GetLength") else len(item), kind)
        item = item.ToList()
    try:
        values = np.asarray(item.toarray().ravel() if sparse.issparse(item) else item, np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"a fingerprint must hold numbers ({error})") from error
    if values.ndim != 1:
        raise InputError("give a list of fingerprints, or a matrix with one in each row")
    _check_length(len(values), kind)
    if not (values.min() >= 0 and values.max() <= _MAX_COUNT):
        raise InputError(f"the fingerprint holds NaN, or a value outside 0 to {_MAX_COUNT:,}")
    if values.max() > 1 and not kind.counts:
        raise InputError("the fingerprint holds counts, and the model takes bits")
    return values


def as_records(fingerprints: Any, kind: FingerprintType) -> Iterator[FingerprintRecord]:
    """Records for what a program passes. A wrong fingerprint raises `InputError`."""
    if isinstance(fingerprints, str) or hasattr(fingerprints, "ToList"):
        fingerprints = [fingerprints]
    elif sparse.issparse(fingerprints):
        fingerprints = sparse.csr_array(fingerprints)
    elif hasattr(fingerprints, "__array__"):
        fingerprints = np.asarray(fingerprints)
    for position, item in enumerate(fingerprints, 1):
        is_record = isinstance(item, FingerprintRecord)
        yield item if is_record else FingerprintRecord(str(position), as_vector(item, kind))


def read_fingerprints(path: StrPath, kind: FingerprintType) -> Iterator[FingerprintRecord]:
    """Every record of a file, with unique ids. A file of another kind of fingerprint is refused."""
    found = _read_array(path, kind) if extension(path) == ".npy" else _read_text(path, kind)
    first = list(islice(found, _TRIAL_RECORDS))
    if all(record.values is None for _, record in first):
        cause = f"{first[0][0]}: {first[0][1].problem}" if first else f"{path} is empty"
        raise InputError(f"no usable fingerprints; {cause}")
    latest: list[tuple[str, FingerprintRecord]] = []

    def given_ids() -> Iterator[str]:
        for entry in chain(first, found):
            latest[:] = [entry]
            yield entry[1].id

    for name in unique_ids(given_ids()):
        place, record = latest[0]
        if record.problem:
            logger.warning("%s: %s", place, record.problem)
        yield record._replace(id=name)


def _check_length(length: int, kind: FingerprintType) -> None:
    if length != kind.n_bits:
        raise InputError(
            f"the fingerprint has {length:,} bits, and the model takes {kind.n_bits:,}"
        )


def _read_array(path: StrPath, kind: FingerprintType) -> Iterator[tuple[str, FingerprintRecord]]:
    try:
        if str(path).lower().endswith(".npy"):
            array = np.lib.format.open_memmap(path, "r")
        else:
            with open_binary(path) as stream:
                array = np.lib.format.read_array(stream)
    except (ValueError, EOFError) as error:
        raise InputError(f"{path} is not a .npy file of numbers ({error})") from error
    for number, row in enumerate(np.atleast_2d(array), 1):
        yield f"{path}, row {number}", _record("", row, kind)


def _read_text(path: StrPath, kind: FingerprintType) -> Iterator[tuple[str, FingerprintRecord]]:
    try:
        header, rows = table_rows(path, _COLUMNS, ["fingerprint"])
    except MissingColumnError:
        if extension(path) == ".xlsx":
            raise
        yield from _read_lines(path, kind)
        return
    for number, cells in rows:
        row = dict(zip(header, cells, strict=True))
        record = _record(row.get("id", ""), row["fingerprint"], kind, extension(path) == ".fps")
        yield f"{path}, line {number}", record._replace(formula=row.get("formula", ""))


def _read_lines(path: StrPath, kind: FingerprintType) -> Iterator[tuple[str, FingerprintRecord]]:
    is_fps, started = extension(path) == ".fps", False
    with open_text(path) as lines:
        for number, line in _below_title(enumerate(map(str.strip, lines), 1)):
            if line.startswith("#"):
                is_fps |= line.upper().startswith("#FPS")
                _check_header(line, path, kind)
            elif line.strip(",;"):
                name, item = _split(line)
                if started or not _names_the_bits(item):
                    yield f"{path}, line {number}", _record(name, item, kind, is_fps)
                started = True


def _below_title(lines: Iterator[tuple[int, str]]) -> Iterable[tuple[int, str]]:
    """Short lines above the first ``#`` line of an FPS file are a title."""
    top = list(islice(lines, 10))
    start = next((i for i, (_, line) in enumerate(top) if line.upper().startswith("#FPS")), 0)
    is_title = not any(re.search("[0-9a-fA-F]{16}", line) for _, line in top[:start])
    return chain(top[start * is_title :], lines)


def _check_header(line: str, path: StrPath, kind: FingerprintType) -> None:
    key, _, value = (part.strip() for part in line[1:].partition("="))
    if key.lower() == "num_bits" and value != str(kind.n_bits):
        raise InputError(f"{path} has {value} bits, and the model takes {kind.n_bits}")
    if key.lower() == "type" and value and not kind.accepts(value):
        raise InputError(f"{path} is of type '{value}', and the model takes '{kind.declaration}'")


def _split(line: str) -> tuple[str, str | list[str]]:
    """A line's id, and its fingerprint: one cell, or a cell for each bit."""
    if leading := re.fullmatch(r"([0-9a-fA-F]{32,})(?:\t| +)([^\t]*).*", line):
        return unescape_cell(leading[2].strip()), leading[1]
    mark = next((mark for mark in "\t;," if mark in line), " ")
    try:
        cells = [cell.strip() for cell in next(csv.reader([line], delimiter=mark))]
    except csv.Error:
        return "", line
    cells = [cell for cell in cells if cell] or [""]
    if len(cells) >= 32:
        # Fingerprints have a multiple of 8 bits, but for MACCS's 167; a cell more is the id.
        if len(cells) % 8 in (0, 7) and len(cells) != 168:
            return "", cells
        if re.search("[^0-9.,eE+-]", cells[-1]) and not re.search("[^0-9.,eE+-]", cells[-2]):
            return unescape_cell(cells[-1]), cells[:-1]
        return unescape_cell(cells[0]), cells[1:]
    longest = cells.pop(cells.index(max(cells, key=len)))
    return unescape_cell(cells[0] if cells else ""), longest


def _names_the_bits(item: str | list[str]) -> bool:
    """Whether the cells are a header, such as ``bit0, bit1, …``: no fingerprint's all differ."""
    return isinstance(item, list) and len(set(item)) == len(item) and "." not in item[-1]


def _record(name: str, item: Any, kind: FingerprintType, is_fps: bool = False) -> FingerprintRecord:
    try:
        return FingerprintRecord(name, as_vector(_decode(item, kind, is_fps), kind))
    except InputError as error:
        return FingerprintRecord(name, None, str(error))


def _decode(item: Any, kind: FingerprintType, is_fps: bool) -> Any:
    if isinstance(item, list):
        try:
            return [parse_number(cell) for cell in item]
        except ValueError as error:
            raise InputError(f"a fingerprint must hold numbers ({error})") from error
    if not isinstance(item, str):
        return item
    if kind.counts:
        raise InputError("the model takes counts, a column for each bit; this text holds none")
    if _BITS.fullmatch(item) and not is_fps:
        return item
    if not _HEX.fullmatch(item):
        raise InputError(
            f"'{item[:20]}' is not a fingerprint in hexadecimal or in bits; "
            "`graphpred fingerprint` makes them from molecules"
        )
    bits = np.unpackbits(np.frombuffer(bytes.fromhex(item), np.uint8), bitorder="little")
    is_padded = 0 < len(bits) - kind.n_bits < 8 and not bits[kind.n_bits :].any()
    return bits[: kind.n_bits] if is_padded else bits
