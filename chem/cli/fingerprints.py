"""The commands that make fingerprints and decode them."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from chem.cli.options import Jobs, ModelOutput, Molecules, Output
from chem.cli.predict import Request

if TYPE_CHECKING:
    import pandas as pd

Family = Annotated[
    str, typer.Option("--type", help="morgan, fcfp, rdkit, atompair, torsion or maccs.")
]
Radius = Annotated[int, typer.Option(help="Of morgan and fcfp.")]
Bits = Annotated[int, typer.Option(help="The fingerprint's length.")]
Counts = Annotated[bool, typer.Option("--counts", help="Counts in place of bits.")]


def fingerprint(
    molecules: Molecules,
    output: Output = None,
    family: Family = "morgan",
    radius: Radius = 2,
    bits: Bits = 2048,
    counts: Counts = False,
    jobs: Jobs = -1,
) -> None:
    """Write the fingerprints of molecules, as .fps, .csv or .npy."""
    from chem.fingerprints.kinds import FingerprintType
    from chem.fingerprints.writing import write_fingerprints
    from chem.molecules.reading import read_molecules

    kind = FingerprintType(family.lower(), radius, bits, counts)
    write_fingerprints(read_molecules(molecules), kind, output, jobs)


def fit(
    molecules: Molecules,
    output: ModelOutput,
    family: Family = "morgan",
    radius: Radius = 2,
    bits: Bits = 2048,
    counts: Counts = False,
    jobs: Jobs = -1,
) -> None:
    """Learn to decode fingerprints, from molecules."""
    from chem.fingerprints.decoder import FingerprintDecoder
    from chem.molecules.reading import read_molecules

    model = FingerprintDecoder(family.lower(), radius, bits, counts, n_jobs=jobs)
    model.fit(read_molecules(molecules)).save(output)
    typer.echo(f"Fitted on {len(model.ile_.graphs_):,} molecules; wrote {output}", err=True)


def predict(request: Request) -> Iterator["pd.DataFrame"]:
    from chem.fingerprints.decoder import FingerprintDecoder
    from chem.fingerprints.formats import read_fingerprints

    model = FingerprintDecoder.load(request.model).set_params(n_jobs=request.jobs)
    if request.decoder is not None:
        model.set_params(decoder=request.decoder.lower())
    if request.steps is not None:
        model.set_params(steps=request.steps)
    records = islice(read_fingerprints(request.queries, model.kind_), request.skip, None)
    return model.stream(records, request.top or 5, request.formula)
