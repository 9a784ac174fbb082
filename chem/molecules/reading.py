"""Molecule files: SMILES lists, tables and SDF, gzipped or not."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from chem.molecules.identity import parse_molecule
from chem.tables import (
    ID_HEADERS,
    STRUCTURE_HEADERS,
    Columns,
    MissingColumnError,
    simplify_header,
    table_rows,
    unescape_cell,
)
from graphpred.errors import InputError
from graphpred.files import StrPath, extension, open_text

_SMILES_LINE = re.compile(
    r"""
    "?(?P<structure> InChI=[^\s"]+ | [^\s,;"]* (?:\ \|[^|]*\|)? )"?  # CXSMILES ends in |...|
    [\s,;]* "?(?P<name> [^\t]*? )"? [,;]* (?:\t.*)?
    """,
    re.VERBOSE,
)
_SDF_FIELD = re.compile(r"^>[^<\n]*<([^>\n]*)>.*\n(.*)", re.MULTILINE)
_NO_FIELDS: Mapping[str, str] = {}


class MoleculeRecord(NamedTuple):
    """One entry of a molecule file, not yet parsed, so that parsing can run in parallel."""

    id: str
    """As the file gives it; empty where it gives none."""
    text: str
    """A SMILES, an InChI or a mol block, for `parse_molecule`."""
    place: str
    """The file and line, for messages."""
    fields: Mapping[str, str] = _NO_FIELDS
    """The columns of a table, or the data fields of an SDF record."""


def read_molecules(path: StrPath, columns: Columns | None = None) -> Iterator[MoleculeRecord]:
    """Every record of a .smi, .csv, .tsv, .xlsx or .sdf file, valid or not.

    `columns` names further fields to look for, as in `chem.tables.read_table`.
    """
    wanted = {"smiles": STRUCTURE_HEADERS, **(columns or {}), "id": ID_HEADERS}
    if extension(path) in (".sdf", ".sd", ".mol"):
        yield from _read_sdf(path, wanted)
        return
    try:
        header, rows = table_rows(path, wanted, ["smiles"])
    except MissingColumnError:
        records = _read_smiles_lines(path)
        if extension(path) in (".csv", ".tsv", ".xlsx"):
            first = None if extension(path) == ".xlsx" else next(records, None)
            if first is None or not _is_structure(first.text):
                raise
            records = chain([first], records)
        yield from records
        return
    for number, cells in rows:
        fields = dict(zip(header, cells, strict=True))
        name = fields.get("id") or fields.get("name", "")
        yield MoleculeRecord(name, fields["smiles"], f"{path}, line {number}", fields)


def _is_structure(text: str) -> bool:
    try:
        parse_molecule(text)
    except InputError:
        return False
    return True


def _read_smiles_lines(path: StrPath) -> Iterator[MoleculeRecord]:
    with open_text(path) as lines:
        for number, padded in enumerate(lines, 1):
            line = padded.strip()
            if line.strip(",;") and not line.startswith("#"):
                parts = _SMILES_LINE.fullmatch(line)
                text, name = parts.group("structure", "name") if parts else (line, "")
                yield MoleculeRecord(unescape_cell(name.strip()), text, f"{path}, line {number}")


def _read_sdf(path: StrPath, columns: Columns) -> Iterator[MoleculeRecord]:
    with open_text(path) as lines:
        record: list[str] = []
        for number, line in enumerate(chain(lines, ["$$$$"]), 1):
            if not line.startswith("$$$$"):
                record.append(line)
                continue
            if any(map(str.strip, record)):
                yield _sdf_record(record, f"{path}, line {number - len(record)}", columns)
            record = []


def _sdf_record(lines: list[str], place: str, columns: Columns) -> MoleculeRecord:
    # The counts line is a block's fourth, however many empty lines were added or lost above it.
    counts = next((i for i, line in enumerate(lines) if re.search(r"V[23]000\s*$", line)), 3)
    lines = ["\n"] * (3 - counts) + lines[max(counts - 3, 0) :]
    block, _, data = "".join(lines).partition("M  END")
    fields = {name: value.strip() for name, value in _SDF_FIELD.findall(data)}
    simple = {simplify_header(name): value for name, value in fields.items()}
    for name, aliases in columns.items():
        values = (simple.get(simplify_header(alias)) for alias in (name, *aliases))
        if value := next(filter(None, values), None):
            fields[name] = value
    return MoleculeRecord(fields.get("id") or lines[0].strip(), block + "M  END\n", place, fields)
