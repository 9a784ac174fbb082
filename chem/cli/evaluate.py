"""The `evaluate` command."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from chem.cli.options import Jobs, Json
from chem.cli.predict import Report, check_distinct


def evaluate(
    results: Annotated[Path, typer.Argument(help="What `predict` wrote.")],
    truth: Annotated[Path, typer.Option(help="The true molecules, with the queries' ids.")],
    edit_distance: Annotated[
        bool | None, typer.Option(help="Measure edit distances; the default for fingerprints.")
    ] = None,
    as_json: Json = False,
    report: Report = None,
    jobs: Jobs = -1,
) -> None:
    """Compare results with the truth."""
    from chem.evaluation import judge, read_truth, summarise
    from chem.results import read_results
    from chem.results.run import Run

    check_distinct([results, truth], [report])
    table, molecules = read_results(results), read_truth(truth)
    judged = judge(table, molecules, edit_distance)
    summary = summarise(judged)
    typer.echo(json.dumps(summary, indent=2) if as_json else describe(summary))
    if report:
        from chem.report.page import write_report

        run = Run.of(results=results, truth=truth)
        write_report(table, report, truth=molecules, judged=judged, run=run, n_jobs=jobs)


def describe(summary: dict[str, Any], ranks: bool = True) -> str:
    from chem.evaluation import TOP_K

    lines = {"Queries": f"{summary['queries']:,}, of which {summary['answered']:,} answered"}
    for k in TOP_K if ranks else (1,):
        low, high = summary[f"top_{k}_interval"]
        lines[f"Top-{k}"] = f"{summary[f'top_{k}']:6.1%}  (95% interval {low:.1%} to {high:.1%})"
    if ranks:
        lines["Curve, k = 1 to 20"] = " ".join(f"{100 * share:.0f}" for share in summary["curve"])
    if "calibration_error" in summary:
        lines["Calibration error"] = f"{summary['calibration_error']:.3f}"
    if "edit_distance" in summary:
        bounds = summary["edit_distance_upper_bounds"]
        form = f"at most {{:.3f}} ({bounds:,} are upper bounds)" if bounds else "{:.3f}"
        lines["Edit distance"] = form.format(summary["edit_distance"])
        lines["  without bond types"] = form.format(summary["edit_distance_without_bond_types"])
    return "\n".join(f"{label:22}{text}" for label, text in lines.items())
