"""The `demo` command."""

from typing import Annotated

import typer

from chem.cli.evaluate import describe
from chem.cli.options import Jobs, Seed

_SHOWN = 20


def demo(
    queries: Annotated[int, typer.Option(min=1, max=10_000, help="Molecules to hold out.")] = 100,
    training: Annotated[int, typer.Option(min=1, help="Molecules to fit on.")] = 30_000,
    seed: Seed = 0,
    jobs: Jobs = -1,
) -> None:
    """Fit on QM9, and decode the fingerprints of molecules that the model has not seen."""
    from chem.demo import fit_on_qm9
    from chem.evaluation import judge, summarise

    typer.echo("Fitting on QM9. The first run also compiles the solvers, for a minute.", err=True)
    decoder, truth = fit_on_qm9(queries, training, seed, jobs)
    results = decoder.propose(decoder.transform(truth.values()), top=1)
    judged = judge(results, truth)
    typer.echo(f"{'True':32}{'Predicted':32}{'Edits':7}Fingerprint")
    rows = zip(
        truth.values(), results["smiles"], judged["edit_distance"], results["status"], strict=True
    )
    for true, found, edits, status in list(rows)[:_SHOWN]:
        typer.echo(f"{true:32}{found:32}{edits:<7}{status}")
    typer.echo(f"\n{'Training molecules':22}{len(decoder.ile_.graphs_):,}")
    typer.echo(describe(summarise(judged), ranks=False))
