"""Molecule files: SMILES lists, tables and SDF, gzipped or not."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from chem.molecules.identity import parse_molecule
from chem.tables import ID_HEADERS, STRUCTURE_HEADERS, Columns, simplify_header
from chem.tables.content import value_rows
from chem.tables.source import Source
from graphpred.errors import InputError
from graphpred.files import StrPath, extension, open_text

_BARE_STRUCTURE = re.compile(r"InChI=\S+|[^\s,;|]+( \|.*\|)?")
_MAX_RECORD_LINES = 100_000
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
    header, rows = value_rows(Source(path), wanted, "smiles", _is_structure)
    for number, cells in rows:
        if header is None:
            yield MoleculeRecord(cells[1], cells[0], f"{path}, line {number}")
        else:
            fields = dict(zip(header, cells, strict=True))
            name = fields.get("id") or fields.get("name", "")
            yield MoleculeRecord(name, fields["smiles"], f"{path}, line {number}", fields)


def _is_structure(text: str) -> bool:
    """Whether a cell is a structure and nothing more. RDKit would accept a name after it."""
    try:
        return bool(_BARE_STRUCTURE.fullmatch(text) and parse_molecule(text))
    except InputError:
        return False


def _read_sdf(path: StrPath, columns: Columns) -> Iterator[MoleculeRecord]:
    with open_text(path) as lines:
        record: list[str] = []
        for number, line in enumerate(chain(lines, ["$$$$"]), 1):
            if not line.startswith("$$$$"):
                record.append(line)
                if len(record) > _MAX_RECORD_LINES:
                    raise InputError(
                        f"{path}, line {number}: no $$$$ in {_MAX_RECORD_LINES:,} lines; "
                        "is it an SDF file?"
                    )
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
