"""The RESULTS table: a row per proposal, with the same first columns for every task."""

from chem.results.reading import read_results
from chem.results.table import RESULT_COLUMNS, Results
from chem.results.writing import write_results
from chem.tables.ids import unique_ids

__all__ = ["RESULT_COLUMNS", "Results", "read_results", "unique_ids", "write_results"]
