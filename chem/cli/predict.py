"""The `predict` command, which hands the work to the task that the model was fitted for."""

import dataclasses
import logging
from collections import deque
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

import typer

from chem.cli.options import Jobs, Output, output_option
from graphpred.errors import InputError

logger = logging.getLogger(__name__)

# For each kind of model: the module whose `predict(request)` yields blocks of RESULTS, in the
# queries' order, and the options that only this task takes.
_TASKS = {
    "FingerprintDecoder": ("chem.cli.fingerprints", {"decoder", "formula", "steps"}),
    "MetaboliteIdentifier": ("chem.cli.spectra", {"candidates", "database", "ppm", "scorer"}),
    "SrGWClassifier": ("chem.cli.classes", set()),
    "FNGWClassifier": ("chem.cli.classes", set()),
    "MoleculeClassifier": ("chem.cli.classes", set()),
}


Report = Annotated[Path | None, output_option("--report", help="Also write an HTML report.")]


@dataclasses.dataclass(frozen=True)
class Request:
    """What the user asked for. An option that was not given is None."""

    model: Path
    queries: Path
    top: int | None = None
    jobs: int = -1
    skip: int = 0
    """The number of queries, from the first on, that an interrupted run has already answered."""
    decoder: str | None = None
    formula: str | None = None
    steps: int | None = None
    candidates: Path | None = None
    database: Path | None = None
    ppm: float | None = None
    scorer: str | None = None


def predict(
    model: Annotated[Path, typer.Argument(help="A model that `fit` wrote.")],
    queries: Annotated[Path, typer.Argument(help="Fingerprints, spectra, molecules or graphs.")],
    output: Output = None,
    report: Report = None,
    features: Annotated[
        Path | None, output_option("--features", help="Also write a table with a row per query.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on where an interrupted run stopped.")
    ] = False,
    top: Annotated[int | None, typer.Option(min=1, help="Proposals for each query.")] = None,
    jobs: Jobs = -1,
    decoder: Annotated[str | None, typer.Option(help="Fingerprints: search or barycenter.")] = None,
    formula: Annotated[
        str | None, typer.Option(help="Fingerprints: the formula of every answer.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Fingerprints: the search's budget for a query.")
    ] = None,
    candidates: Annotated[
        Path | None, typer.Option(help="Spectra: the candidate structures of each query.")
    ] = None,
    database: Annotated[
        Path | None, typer.Option(help="Spectra: structures to search by mass.")
    ] = None,
    ppm: Annotated[
        float | None, typer.Option(min=0, help="Spectra: the precursor's mass tolerance.")
    ] = None,
    scorer: Annotated[str | None, typer.Option(help="Spectra: how candidates are ranked.")] = None,
) -> None:
    """Answer queries with a fitted model.

    The output's extension chooses its format: .csv, .tsv, .xlsx, .sdf, .jsonl or .mztab.
    """
    options: dict[str, Any] = {"decoder": decoder, "formula": formula, "steps": steps}
    options |= {"candidates": candidates, "database": database, "ppm": ppm, "scorer": scorer}
    task = _task_of(model, {name for name, value in options.items() if value is not None})
    request = Request(model, queries, top, jobs, **options)
    check_distinct([model, queries, candidates, database], [output, features, report])
    _check_outputs(request, output, features, report, resume)
    _answer(import_module(task), request, output, features, report, resume)


def check_distinct(inputs: list[Path | None], outputs: list[Path | None]) -> None:
    """Refuse an output that would overwrite an input or another output."""
    from graphpred.files import is_stream

    taken = {path.resolve() for path in inputs if path}
    for path in outputs:
        if path and not is_stream(path):
            if path.resolve() in taken:
                raise InputError(f"{path} is named twice, and would be overwritten")
            taken.add(path.resolve())


def _check_outputs(
    request: Request, output: Path | None, features: Path | None, report: Path | None, resume: bool
) -> None:
    """Refuse now what would otherwise fail after the work."""
    from chem.results.writing import checked_format
    from graphpred.files import is_stream
    from graphpred.model_file import model_kind

    if checked_format(output) == ".mztab" and model_kind(request.model) != "MetaboliteIdentifier":
        raise InputError("mzTab-M holds identifications of spectra; write a .csv or .sdf file")
    if checked_format(features) == ".mztab":
        raise InputError("--features takes a table; give the .mztab file to --output")
    if resume and (output is None or is_stream(output)):
        raise InputError("--resume needs the file that the interrupted run had as its --output")
    inputs = filter(None, [request.queries, request.candidates, request.database])
    if (resume and any(map(is_stream, inputs))) or (report and is_stream(request.queries)):
        raise InputError("--resume and --report read the input again, so it cannot be a pipe")


def _answer(
    task: ModuleType,
    request: Request,
    output: Path | None,
    features: Path | None,
    report: Path | None,
    resume: bool,
) -> None:
    from chem.results.features import feature_rows
    from chem.results.journal import Journal
    from chem.results.run import Run
    from chem.results.writing import write_rows
    from graphpred.files import is_stream
    from graphpred.model_file import Saveable

    run = Run.of(**vars(request) | {"jobs": None, "skip": None})  # neither changes the results
    file = None if output is None or is_stream(output) else output
    with Journal(file, run, resume) as journal:
        rows = journal.record(task.predict(dataclasses.replace(request, skip=journal.queries)))
        if file is None:
            write_rows(rows, output, run)
            logger.info("%s", "; ".join(" ".join(fact) for fact in run.facts().items()))
        else:
            deque(rows, maxlen=0)
            write_rows(journal, file, run)
            run.save_beside(file)
        if features:
            write_rows(feature_rows(journal), features)
        if report:
            from chem.report.page import write_report

            model = Saveable.load(request.model)
            write_report(journal, report, model, request.queries, run=run, n_jobs=request.jobs)


def _task_of(model: Path, given: set[str]) -> str:
    from graphpred.model_file import model_kind

    kind = model_kind(model)
    if kind not in _TASKS:
        raise InputError(f"{model} holds a {kind}, which is used from Python, not by this command")
    module, allowed = _TASKS[kind]
    if foreign := sorted(given - allowed):
        raise InputError(f"--{foreign[0]} does not apply to {model}, which holds a {kind}")
    return module
