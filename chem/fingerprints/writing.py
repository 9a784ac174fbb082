"""Fingerprint files for molecules: FPS, a table or .npy."""

import re
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np
from rdkit import rdBase

from chem.fingerprints.kinds import FingerprintType
from chem.molecules.batches import map_molecules
from chem.molecules.reading import MoleculeRecord
from chem.tables import escape_cell
from chem.tables.cells import delimited_line
from chem.tables.ids import unique_ids
from graphpred.errors import InputError
from graphpred.files import StrPath, extension, is_gzipped
from graphpred.output import atomic_write, text_output

Entries = Iterator[tuple[str, np.ndarray | None]]
_MARKS = {".csv": ",", ".tsv": "\t"}


def write_fingerprints(
    molecules: Iterable[MoleculeRecord],
    kind: FingerprintType,
    path: StrPath | None,
    n_jobs: int | None = 1,
) -> None:
    """Write the fingerprint of each valid molecule, in the format that the extension names.

    A .npy file has no ids, so an invalid molecule keeps its place there, as a row of zeros.
    """
    form = "" if path is None else extension(path)
    entries = _entries(molecules, kind, n_jobs)
    if path is not None and form == ".npy" and not is_gzipped(path):
        with atomic_write(path, "wb") as binary:
            _write_array(entries, kind, binary)
        return
    if form in (".xlsx", ".sdf", ".jsonl", ".json", ".npy", ".npz"):
        raise InputError(f"cannot write {path}: use .fps, .csv, .tsv or .npy")
    if kind.counts and form not in _MARKS:
        raise InputError("FPS cannot hold counts; write to a .csv, .tsv or .npy file")
    valid = ((name, values) for name, values in entries if values is not None)
    lines = _table_lines(valid, kind, _MARKS[form]) if form in _MARKS else _fps_lines(valid, kind)
    with text_output(path) as stream:
        stream.writelines(lines)


def _entries(
    molecules: Iterable[MoleculeRecord], kind: FingerprintType, n_jobs: int | None
) -> Entries:
    """Each record's id and its fingerprint, or None."""
    given: list[str] = []

    def remembered() -> Iterator[MoleculeRecord]:
        for record in molecules:
            given.append(re.sub(r"[\t\r\n]+", " ", record.id))
            yield record

    ids = enumerate(unique_ids(given))  # reads the list as it grows
    for positions, rows in map_molecules(kind.compute, remembered(), n_jobs=n_jobs):
        for position, values in zip(positions, rows.astype(_dtype(kind)).toarray(), strict=True):
            while (entry := next(ids))[0] < position:
                yield entry[1], None
            yield entry[1], values
    yield from ((name, None) for _, name in ids)


def _dtype(kind: FingerprintType) -> np.dtype:
    return np.dtype(np.uint16 if kind.counts else np.uint8)


def _write_array(entries: Entries, kind: FingerprintType, stream: IO[bytes]) -> None:
    def write_header(rows: int) -> None:  # numpy pads it, so that the row count can grow
        header = {"descr": _dtype(kind).str, "fortran_order": False, "shape": (rows, kind.n_bits)}
        np.lib.format.write_array_header_1_0(stream, header)

    write_header(rows := 0)
    for _, values in entries:
        stream.write((np.zeros(kind.n_bits, _dtype(kind)) if values is None else values).tobytes())
        rows += 1
    stream.seek(0)
    write_header(rows)


def _table_lines(
    entries: Iterable[tuple[str, np.ndarray]], kind: FingerprintType, mark: str
) -> Iterator[str]:
    yield mark.join(["id", *(f"bit{bit}" for bit in range(kind.n_bits))]) + "\n"
    for name, values in entries:
        cells = ["0"] * kind.n_bits
        for bit in values.nonzero()[0].tolist():
            cells[bit] = str(values[bit])
        yield delimited_line([name], mark) + mark + mark.join(cells) + "\n"


def _fps_lines(entries: Iterable[tuple[str, np.ndarray]], kind: FingerprintType) -> Iterator[str]:
    yield f"#FPS1\n#num_bits={kind.n_bits}\n#type={kind.declaration}\n"
    yield f"#software=RDKit/{rdBase.rdkitVersion}\n"
    for name, values in entries:
        yield f"{np.packbits(values, bitorder='little').tobytes().hex()}\t{escape_cell(name)}\n"
