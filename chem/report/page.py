"""One self-contained page: a table of all queries, and the evidence for each."""

import base64
import hashlib
import json
import logging
import math
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from chem.evaluation import judge, summarise
from chem.molecules.identity import MoleculeLike
from chem.report.proposals import Case, describe
from chem.results.run import Run
from chem.results.table import Row, rows_of
from graphpred.errors import InputError
from graphpred.files import StrPath
from graphpred.output import atomic_write
from graphpred.parallel import map_blocks, slices

logger = logging.getLogger(__name__)

MAX_DETAILED_QUERIES = 5_000
_PROPOSALS = 5
_QUERIES_PER_BLOCK = 25
_EVIDENCE = {
    "FingerprintDecoder": "chem.report.fingerprints",
    "MetaboliteIdentifier": "chem.report.spectra",
}
_LISTED = (
    *("query_id", "confidence", "true_rank", "edit_distance", "label", "precursor_mz"),
    *("retention_time", "formula", "candidate_name", "smiles", "tanimoto", "status"),
)
_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = ("elements.js", "molecules.js", "charts.js", "details.js", "table.js")


def write_report(
    results: pd.DataFrame | Iterable[Row],
    path: StrPath,
    model: Any = None,
    queries: Any = None,
    *,
    truth: Mapping[str, MoleculeLike] | None = None,
    judged: pd.DataFrame | None = None,
    run: Run | None = None,
    n_jobs: int | None = 1,
) -> None:
    """Write RESULTS as an HTML page that works offline.

    Parameters
    ----------
    model, queries
        The decoder or identifier that gave the results, and what it was given: a file, or
        fingerprints or spectra. With both, the page shows the evidence for each answer.
    truth : mapping from query id to molecule
        Adds the top-k and calibration curves, and each true molecule.
    judged : DataFrame
        What `chem.evaluation.judge` gives for these results and `truth`, if it is at hand.
    """
    if (model is None) != (queries is None):
        raise InputError("to show the evidence, give both the model and its queries")
    if truth is not None and judged is None:
        results = results if isinstance(results, pd.DataFrame) else pd.DataFrame(list(results))
        judged = judge(results, truth)
    cases = _cases(rows_of(results) if isinstance(results, pd.DataFrame) else results)
    if truth is not None and judged is not None:
        _add_truth(cases, truth, judged)
    best = [case.rows[0] for case in cases.values()]
    columns = [key for key in _LISTED if any(row.get(key) not in (None, "") for row in best)]
    data = {
        "columns": columns,
        "rows": [[row.get(key) for key in columns] for row in best],
        "details": _details(cases, model, queries, n_jobs),
        "evaluation": None if judged is None else summarise(judged),
    }
    answered = sum(bool(row["smiles"] or row.get("label")) for row in best)
    with atomic_write(path) as stream:
        stream.writelines(_render(data, answered, run or Run()))


def _cases(rows: Iterable[Row]) -> dict[str, Case]:
    cases: dict[str, Case] = {}
    detailed: set[str] = set()
    for row in rows:
        name = row["query_id"] = str(row["query_id"])
        kept = cases.setdefault(name, Case([])).rows
        kept.append(row)
        kept.sort(key=lambda row: row.get("rank") or -(row.get("score") or 0))
        if len(cases) <= MAX_DETAILED_QUERIES:
            detailed.add(name)
        del kept[_PROPOSALS if name in detailed else 1 :]
    return cases


def _add_truth(
    cases: dict[str, Case], truth: Mapping[str, MoleculeLike], judged: pd.DataFrame
) -> None:
    for verdict in rows_of(judged):
        name = verdict["query_id"]
        absent = {"query_id": name, "smiles": "", "status": "not in the results"}
        case = cases.setdefault(name, Case([absent]))
        case.truth = truth[name]
        rank = verdict["rank"] if math.isfinite(verdict["rank"]) else "missed"
        case.rows[0] |= {"true_rank": rank, "edit_distance": verdict.get("edit_distance")}


def _details(cases: dict[str, Case], model: Any, queries: Any, n_jobs: int | None) -> list[str]:
    detailed = dict(list(cases.items())[:MAX_DETAILED_QUERIES])
    if len(cases) > len(detailed):
        logger.warning("the report lists all queries, and draws the first %d", len(detailed))
    module = next(filter(None, (_EVIDENCE.get(c.__name__) for c in type(model).__mro__)), None)
    if module is not None:
        _add_queries(detailed, import_module(module).queries_of, model, queries)
    listed = list(detailed.values())
    blocks = [listed[rows] for rows in slices(len(listed), _QUERIES_PER_BLOCK)]
    packed = map_blocks(
        *(_pack, blocks, module, model if module else None),
        n_jobs=n_jobs,
        prefer="processes",
        description="Drawing the report",
    )
    return [entry for block in packed for entry in block]


def _add_queries(cases: dict[str, Case], read: Any, model: Any, source: Any) -> None:
    waiting = dict(cases)
    with _without_warnings():
        for query in read(model, source) if waiting else ():
            if query.id in waiting:
                waiting.pop(query.id).query = query
            if not waiting:
                return
    if missing := [name for name, case in waiting.items() if case.rows[0]["smiles"]]:
        raise InputError(f"the results have the query '{missing[0]}', and the queries do not")


@contextmanager
def _without_warnings() -> Iterator[None]:
    """The faults of the queries' file were reported when they were answered."""
    package = logging.getLogger("chem")
    level = package.level
    package.setLevel(logging.ERROR)
    try:
        yield
    finally:
        package.setLevel(level)


def _pack(cases: list[Case], module: str | None, model: Any) -> list[str]:
    """Each query's entry is compressed alone, and the page opens only the one that it shows."""
    packed = []
    for case in cases:
        entry, mols = describe(case)
        if module is not None and case.query is not None:
            import_module(module).add_evidence(entry, mols, case.query, model)
        packed.append(base64.b64encode(zlib.compress(_to_json(entry).encode())).decode())
    return packed


def _to_json(value: Any) -> str:
    """Safe within a script element, and with null for what JSON has no number for."""
    text = json.dumps(value, separators=(",", ":"))
    if "Infinity" in text or "NaN" in text:
        text = json.dumps(json.loads(text, parse_constant=lambda _: None), separators=(",", ":"))
    return text.replace("<", "\\u003c")


def _render(data: dict[str, Any], answered: int, run: Run) -> Iterator[str]:
    script = "".join((_ASSETS / name).read_text("utf-8") for name in _SCRIPTS)
    pages = jinja2.Environment(loader=jinja2.FileSystemLoader(_ASSETS), autoescape=True)
    named = run.files.get("queries") or run.files.get("results")
    return pages.get_template("page.html").generate(
        source=named and Path(str(named["path"])).name,
        queries=len(data["rows"]),
        answered=answered,
        evaluation=data["evaluation"],
        facts=run.facts(),
        data=_to_json(data),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
