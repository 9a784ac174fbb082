"""`fit spectra`, `download massbank`, and what `predict` does with a model of spectra."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chem.cli.options import Jobs, ModelOutput, Seed, output_option
from chem.cli.predict import Request

if TYPE_CHECKING:
    import pandas as pd

MASSBANK_URL = "https://github.com/MassBank/MassBank-data/archive/refs/tags/2025.05.1.zip"


def fit(
    libraries: Annotated[
        list[Path], typer.Argument(help="MGF, MSP or MassBank files, folders or zip archives.")
    ],
    output: ModelOutput,
    left_out: Annotated[
        Path | None, output_option("--left-out", help="Table of the spectra that were not used.")
    ] = None,
    jobs: Jobs = -1,
    seed: Seed = 0,
) -> None:
    """Learn from a library of MS/MS spectra with known structures."""
    import pandas as pd

    from chem.results import write_results
    from chem.spectra.identifier import MetaboliteIdentifier
    from chem.spectra.library import LeftOut

    identifier = MetaboliteIdentifier(n_jobs=jobs, random_state=seed).fit(libraries)
    identifier.set_params(n_jobs=1).save(output)
    if left_out is not None:
        write_results(pd.DataFrame(identifier.left_out_, columns=LeftOut._fields), left_out)


def download(
    url: Annotated[str, typer.Option(help="The release, or a mirror of it.")] = MASSBANK_URL,
) -> None:
    """Fetch MassBank's public release, and print the path to give to `fit spectra`."""
    from graphpred.download import download_archive

    print(download_archive(url, "massbank.zip"))


def predict(request: Request) -> Iterable["pd.DataFrame"]:
    from chem.spectra.identifier import DEFAULT_TOP, MetaboliteIdentifier

    identifier = MetaboliteIdentifier.load(request.model)
    given = {"ppm": request.ppm, "scorer": request.scorer, "n_jobs": request.jobs}
    identifier.set_params(**{name: value for name, value in given.items() if value is not None})
    sources = request.candidates, request.database
    return identifier.predict_blocks(
        request.queries, *sources, request.top or DEFAULT_TOP, request.skip
    )
