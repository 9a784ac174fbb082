"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer


def _check_output(path: Path | None) -> Path | None:
    """Refuse an output that cannot be written before the work, not after it."""
    if path is not None and not path.resolve().parent.is_dir():
        raise typer.BadParameter(f"the folder {path.parent} does not exist")
    return path


def _check_jobs(jobs: int) -> int:
    if jobs == 0:
        raise typer.BadParameter("give a number of cores, or -1 for all")
    return jobs


def output_option(*names: str, help: str) -> typer.models.OptionInfo:
    return typer.Option(*names, help=help, dir_okay=False, callback=_check_output)


Output = Annotated[
    Path | None, output_option("--output", "-o", help="File to write; else standard output.")
]
ModelOutput = Annotated[Path, output_option("--output", "-o", help="Model file to write.")]
Jobs = Annotated[int, typer.Option(help="Cores to use; -1 for all.", callback=_check_jobs)]
Seed = Annotated[int, typer.Option(min=0, help="Seed of the random choices.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Molecules = Annotated[Path, typer.Argument(help="A .smi, .csv, .tsv, .xlsx or .sdf file.")]
