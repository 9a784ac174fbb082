"""The `demo` command."""

from pathlib import Path
from typing import Annotated

import typer

from chem.cli.evaluate import describe
from chem.cli.options import Jobs, Seed, output_option

_SHOWN = 20
_REPORT = Path("graphpred-demo.html")


def demo(
    queries: Annotated[int, typer.Option(min=1, max=10_000, help="Molecules to hold out.")] = 100,
    training: Annotated[int, typer.Option(min=1, help="Molecules to fit on.")] = 30_000,
    report: Annotated[Path, output_option("--report", help="HTML report to write.")] = _REPORT,
    seed: Seed = 0,
    jobs: Jobs = -1,
) -> None:
    """Fit on QM9, and decode the fingerprints of molecules that the model has not seen."""
    from chem.demo import fit_on_qm9
    from chem.evaluation import judge, summarise
    from chem.report.page import write_report
    from chem.results.run import Run

    typer.echo("Fitting on QM9. The first run also compiles the solvers, for a minute.", err=True)
    decoder, truth = fit_on_qm9(queries, training, seed, jobs)
    fingerprints = decoder.transform(truth.values())
    results = decoder.propose(fingerprints)
    judged = judge(results, truth)
    typer.echo(f"{'True':32}{'Predicted':32}{'Edits':7}Fingerprint")
    best = results.drop_duplicates("query_id")
    rows = zip(truth.values(), best["smiles"], judged["edit_distance"], best["status"], strict=True)
    for true, found, edits, status in list(rows)[:_SHOWN]:
        typer.echo(f"{true:32}{found:32}{edits:<7}{status}")
    typer.echo(f"\n{'Training molecules':22}{len(decoder.ile_.graphs_):,}")
    typer.echo(describe(summarise(judged), ranks=False))
    run = Run.of(model="fitted on QM9", queries=queries, training=training, seed=seed)
    write_report(
        results, report, decoder, fingerprints, truth=truth, judged=judged, run=run, n_jobs=jobs
    )
    typer.echo(f"\nThe evidence for each answer is in {report}", err=True)
