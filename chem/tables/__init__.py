"""Tables as people save them: any common separator, any header case, titles, empty rows, .xlsx."""

from chem.tables.cells import escape_cell, parse_number, unescape_cell
from chem.tables.headers import (
    ID_HEADERS,
    STRUCTURE_HEADERS,
    Columns,
    MissingColumnError,
    read_table,
    simplify_header,
    table_rows,
)

__all__ = [
    "ID_HEADERS",
    "STRUCTURE_HEADERS",
    "Columns",
    "MissingColumnError",
    "escape_cell",
    "parse_number",
    "read_table",
    "simplify_header",
    "table_rows",
    "unescape_cell",
]
