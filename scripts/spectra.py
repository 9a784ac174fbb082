"""The figures of docs/figures/spectra.md: accuracy, calibration and speed against their targets."""

import argparse
import logging
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from cases.inputs import parse_and_fingerprint
from commands import graphpred
from common import DATA, print_table, timed

from chem import MetaboliteIdentifier
from chem.evaluation import evaluate, read_truth, summarise
from chem.results import read_results
from chem.spectra.structures.database import Database

CASMI, NATURAL = DATA / "spectra/casmi", DATA / "spectra/natural"
_FLOOR_SAMPLE = 10


def rdkit_seconds() -> float:
    """One thread that parses and fingerprints the candidates, from every tenth of them."""
    sample = pd.read_csv(CASMI / "candidates.csv.gz").smiles[::_FLOOR_SAMPLE]
    return _FLOOR_SAMPLE * timed(parse_and_fingerprint, sample)[1]


def error_by_chance(results: pd.DataFrame) -> float:
    """The mean calibration error, were each first row right with just the chance that it states."""
    stated = results[results["rank"] == 1].confidence.dropna().to_numpy()
    draws = np.random.default_rng(0).random((200, len(stated))) < stated
    judged = pd.DataFrame({"answered": True, "confidence": stated})
    errors = [summarise(judged.assign(rank=2 - right))["calibration_error"] for right in draws]
    return float(np.mean(errors))


def rows(model: Path | None, folder: Path, jobs: int, seed: int, quick: bool):
    if model is None:
        model = folder / "model"
        library = DATA / "spectra/library.mgf.gz"
        usage = graphpred("fit", "spectra", library, "-o", model, "--jobs", jobs, "--seed", seed)
        yield "fit, seconds", usage.seconds, 300
        yield "fit, GB", usage.megabytes / 1024, 6

    identifier = MetaboliteIdentifier.load(model).set_params(n_jobs=jobs)
    database = Database(NATURAL / "database.smi.gz", jobs)
    results, seconds = timed(identifier.predict, NATURAL / "queries.mgf", database=database)
    found = evaluate(results, read_truth(NATURAL / "truth.csv"))
    yield "natural, top-1", found["top_1"], 0.66
    yield "natural, calibration error", found["calibration_error"], 0.07
    yield "natural, the same by chance alone", error_by_chance(results), ""
    yield "natural, spectra a second", found["queries"] / seconds, 20
    if quick:
        return

    options = "--candidates", CASMI / "candidates.csv.gz", "--jobs", jobs
    usage = graphpred("predict", model, CASMI / "queries.mgf", *options, "-o", folder / "casmi.csv")
    results = read_results(folder / "casmi.csv")
    found = evaluate(results, read_truth(CASMI / "truth.csv"))
    yield "casmi, top-1", found["top_1"], 0.52
    yield "casmi, top-10", found["top_10"], 0.88
    yield "casmi, calibration error", found["calibration_error"], 0.07
    yield "casmi, the same by chance alone", error_by_chance(results), ""
    yield "casmi, seconds", usage.seconds, 2 * rdkit_seconds()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="one fitted on the library; else fit one")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--seed", type=int, default=0, help="of the fit")
    parser.add_argument("--quick", action="store_true", help="leave out casmi")
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        table = rows(given.model, Path(scratch), given.jobs, given.seed, given.quick)
        print_table(["what", "measured", "target"], table)
