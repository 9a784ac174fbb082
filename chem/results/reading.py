"""Reading RESULTS back."""

import json
import math

import pandas as pd

from chem.molecules.reading import read_molecules
from chem.results.table import RESULT_COLUMNS, Results
from chem.tables import ID_HEADERS, STRUCTURE_HEADERS, parse_number, read_table
from graphpred.errors import InputError
from graphpred.files import StrPath, extension, open_text

_MISSING = {"", "na", "n/a", "#n/a", "null", "none"}


def read_results(path: StrPath) -> Results:
    """Read a RESULTS table. `rank`, `score` and `confidence` are numbers, the rest is text."""
    read = {".jsonl": _read_json_lines, ".sdf": _read_sdf}.get(extension(path), _read_table)
    table = read(path)
    if not {"query_id", "smiles"} <= set(table):
        raise InputError(f"{path} does not name 'query_id' and 'smiles'")
    for name in table.columns.intersection(["rank", "score", "confidence"]):
        table[name] = _numbers(table[name], path)
    return Results(table)


def _numbers(texts: pd.Series, path: StrPath) -> pd.Series:
    try:
        return texts.replace("", "nan").astype(float)
    except ValueError:  # cell by cell is ten times slower
        numbers = [_number(text, f"{path}, line {n}: {texts.name}") for n, text in texts.items()]
        return pd.Series(numbers, texts.index, float)


def _number(text: str, place: str) -> float:
    try:
        if text.endswith("%"):
            return parse_number(text[:-1]) / 100
        return math.nan if text.lower() in _MISSING else parse_number(text)
    except ValueError:
        raise InputError(f"{place} '{text}' is not a number") from None


def _read_table(path: StrPath) -> pd.DataFrame:
    if extension(path) == ".mztab":
        raise InputError(f"{path}: mzTab-M is written for other tools; give a CSV of the results")
    # `tanimoto` and `adduct` tell which task the results are of.
    columns = dict.fromkeys([*RESULT_COLUMNS, "tanimoto", "adduct"], ())
    aliases = {"query_id": ID_HEADERS, "smiles": STRUCTURE_HEADERS}
    return read_table(path, columns | aliases, ["query_id", "smiles"])


def _read_json_lines(path: StrPath) -> pd.DataFrame:
    rows = {}
    with open_text(path) as lines:
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    entries = json.loads(line).items()
                    rows[number] = {k: "" if v is None else str(v) for k, v in entries}
            except (ValueError, AttributeError, RecursionError):
                raise InputError(f"{path}, line {number} is not a JSON object") from None
    return pd.DataFrame(list(rows.values()), list(rows), dtype=object).fillna("")


def _read_sdf(path: StrPath) -> pd.DataFrame:
    records = list(read_molecules(path))
    rows = [{k: v for k, v in record.fields.items() if k != "id"} for record in records]
    lines = [record.place.rpartition(" ")[2] for record in records]
    return pd.DataFrame(rows, lines, dtype=object).fillna("")
