"""Writing RESULTS, in the format that the file's extension names."""

import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from typing import IO, Any

import pandas as pd
from rdkit import Chem

from chem.molecules.identity import parse_molecule
from chem.results.run import Run
from chem.results.table import RESULT_COLUMNS, Row, Tables, rows_of
from chem.tables.cells import delimited_line
from graphpred.errors import InputError
from graphpred.files import StrPath, extension
from graphpred.output import atomic_write, text_output

_OTHER_FORMATS = (".json", ".xls", ".ods", ".parquet", ".html", ".smi", ".mol", ".zip")
_SHEET_ROWS = 1_048_576
_INFINITE = (math.inf, -math.inf)
_CONTROL = re.compile(r"[\x00-\x1f]+")


def write_results(results: Tables, path: StrPath | None, run: Run | None = None) -> None:
    """Write a table, or a stream of its blocks, to a file or to standard output.

    The formats are .tsv, .xlsx, .sdf, .jsonl and, for spectra, .mztab; other files get CSV.
    `run` fills the metadata of mzTab-M.
    """
    columns = list(results.columns) if isinstance(results, pd.DataFrame) else RESULT_COLUMNS
    write_rows(rows_of(results), path, run, columns)


def write_rows(
    rows: Iterable[Row],
    path: StrPath | None,
    run: Run | None = None,
    columns: Sequence[str] = RESULT_COLUMNS,
) -> None:
    """Like `write_results`. `columns` is the header if there are no rows."""
    form = checked_format(path)
    rows = iter(rows)
    if (first := next(rows, None)) is not None:
        rows, columns = chain([first], rows), list(first)
    if path is not None and form == ".xlsx":
        with atomic_write(path, "wb") as stream:
            _write_sheet(rows, columns, stream)
        return
    with text_output(path) as stream:
        if form == ".mztab":
            from chem.results.mztab import write_mztab

            write_mztab(rows, stream, run or Run())
        else:
            _WRITERS.get(form, _write_delimited)(rows, columns, stream)


def checked_format(path: StrPath | None) -> str:
    """The extension, unless it promises a format that is not written."""
    form = "" if path is None else extension(path)
    if form in _OTHER_FORMATS:
        raise InputError(f"cannot write {path}: use .csv, .tsv, .xlsx, .sdf, .jsonl or .mztab")
    return form


def _write_delimited(
    rows: Iterable[Row], columns: Sequence[str], stream: IO[str], mark: str = ","
) -> None:
    for values in chain([columns], map(dict.values, rows)):
        stream.write(delimited_line(values, mark) + "\n")


def _write_json_lines(rows: Iterable[Row], _: Sequence[str], stream: IO[str]) -> None:
    for row in rows:
        finite = {k: None if v in _INFINITE else v for k, v in row.items()}
        stream.write(json.dumps(finite) + "\n")


def _write_sdf(rows: Iterable[Row], columns: Sequence[str], stream: IO[str]) -> None:
    if "smiles" not in columns:
        raise InputError("a table without a 'smiles' column cannot be written as SDF")
    for row in rows:
        mol = parse_molecule(row["smiles"]) if row["smiles"] else Chem.Mol()
        mol.SetProp("_Name", _sdf_line(row.get("query_id"))[:80])
        fields = "".join(f">  <{name}>\n{_sdf_line(value)}\n\n" for name, value in row.items())
        stream.write(Chem.MolToMolBlock(mol) + fields.replace("\n\n\n", "\n\n") + "$$$$\n")


def _sdf_line(value: Any) -> str:
    """One line, which cannot be taken for the end of a record."""
    text = "" if value is None else _CONTROL.sub(" ", str(value))
    return " " + text if text.startswith(("$$$$", "M  END", ">")) else text


def _write_sheet(rows: Iterable[Row], columns: Sequence[str], stream: IO[bytes]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def as_text(value: str) -> Any:
        cell = WriteOnlyCell(sheet, _CONTROL.sub(" ", value))
        cell.data_type = "s"  # openpyxl would store =1+1 as a formula
        return cell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("results")
    for number, values in enumerate(chain([columns], map(dict.values, rows)), 1):
        if number > _SHEET_ROWS:
            raise InputError(f"a worksheet holds {_SHEET_ROWS:,} rows; write a .csv file")
        sheet.append(
            [as_text(str(v)) if isinstance(v, str) or v in _INFINITE else v for v in values]
        )
    book.save(stream)


_WRITERS: dict[str, Callable[..., None]] = {
    ".tsv": partial(_write_delimited, mark="\t"),
    ".tab": partial(_write_delimited, mark="\t"),
    ".jsonl": _write_json_lines,
    ".sdf": _write_sdf,
}
