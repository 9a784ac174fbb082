"""The `predict` command, which hands the work to the task that the model was fitted for."""

import dataclasses
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from chem.cli.options import Jobs, Output
from graphpred.errors import InputError

# For each kind of model: the module whose `predict(request)` yields blocks of RESULTS, in the
# queries' order, and the options that only this task takes.
_TASKS = {
    "FingerprintDecoder": ("chem.cli.fingerprints", {"decoder", "formula", "steps"}),
    "MetaboliteIdentifier": ("chem.cli.spectra", {"candidates", "database", "ppm", "scorer"}),
    "SrGWClassifier": ("chem.cli.classes", set()),
    "FNGWClassifier": ("chem.cli.classes", set()),
    "MoleculeClassifier": ("chem.cli.classes", set()),
}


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
    """Answer queries with a fitted model."""
    from chem.results import write_results

    options = {"decoder": decoder, "formula": formula, "steps": steps, "candidates": candidates}
    options |= {"database": database, "ppm": ppm, "scorer": scorer}
    task = _task_of(model, {name for name, value in options.items() if value is not None})
    request = Request(model, queries, top, jobs, **options)  # type: ignore[arg-type]
    write_results(import_module(task).predict(request), output)


def _task_of(model: Path, given: set[str]) -> str:
    from graphpred.model_file import model_kind

    kind = model_kind(model)
    if kind not in _TASKS:
        raise InputError(f"{model} holds a {kind}, which is used from Python, not by this command")
    module, allowed = _TASKS[kind]
    if foreign := sorted(given - allowed):
        raise InputError(f"--{foreign[0]} does not apply to {model}, which holds a {kind}")
    return module
