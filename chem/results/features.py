"""RESULTS with one row for each query, to join to a feature list or a molecular network."""

from collections.abc import Iterable, Iterator

from chem.results.table import Row, by_query

_ALTERNATIVES = 4


def feature_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """Each query's best proposal, with the next few in one cell."""
    for best, *others in by_query(rows):
        row = {name: value for name, value in best.items() if name != "rank"}
        if "retention_time" in row:  # MZmine's names, and its minutes
            seconds = row["retention_time"]
            row["mz"], row["rt"] = row["precursor_mz"], seconds and round(seconds / 60, 4)
        row["second_confidence"] = others[0]["confidence"] if others else None
        answer = "label" if "label" in row else "smiles"
        row["alternatives"] = " | ".join(other[answer] for other in others[:_ALTERNATIVES])
        yield row
