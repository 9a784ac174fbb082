"""The `distances` command."""

from pathlib import Path
from typing import Annotated

import typer

from chem.cli.options import Jobs, Molecules, Output


def distances(
    molecules: Molecules,
    others: Annotated[Path | None, typer.Argument(help="The columns; else the same.")] = None,
    output: Output = None,
    alpha: Annotated[float, typer.Option(help="The share of bond types.")] = 1 / 3,
    beta: Annotated[float, typer.Option(help="The share of structure.")] = 1 / 3,
    jobs: Jobs = -1,
) -> None:
    """Write the matrix of FNGW costs between molecules."""
    from chem.molecules.distances import molecule_distances, write_matrix
    from chem.molecules.reading import read_molecules

    columns = None if others is None else read_molecules(others)
    write_matrix(molecule_distances(read_molecules(molecules), columns, alpha, beta, jobs), output)
