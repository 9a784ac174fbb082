"""RESULTS as a notebook shows them."""

import base64
from html import escape
from typing import Any

import pandas as pd

from chem.molecules.identity import parse_molecule
from chem.report.drawing import to_svg
from graphpred.errors import InputError

_ROWS = 20


def table_with_molecules(results: pd.DataFrame) -> str:
    """The first rows, each with its molecule drawn above its SMILES."""
    table = pd.DataFrame(results.head(_ROWS))
    columns = {name: _drawn if name == "smiles" else _text for name in table}
    cells = table.style.format(columns).format_index(_text).format_index(_text, axis=1)
    more = f"<p>The first {_ROWS} of {len(results):,} rows</p>" if len(results) > _ROWS else ""
    return cells.to_html() + more


def _text(value: Any) -> str:
    return escape(f"{value:.8g}" if isinstance(value, float) else str(value))


def _drawn(smiles: Any) -> str:
    try:
        picture = base64.b64encode(to_svg(parse_molecule(smiles)).encode()).decode()
    except InputError:
        return _text(smiles)
    return f'<img alt="" src="data:image/svg+xml;base64,{picture}"><br>{_text(smiles)}'
