"""The figures of docs/figures/spectra.md: accuracy, calibration and speed against their targets."""

import argparse
import logging
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from common import DATA, print_table, timed
from rdkit import Chem, rdBase
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

from chem import MetaboliteIdentifier
from chem.evaluation import evaluate, read_truth
from chem.results import read_results
from chem.spectra.structures.database import Database

CASMI, NATURAL = DATA / "spectra/casmi", DATA / "spectra/natural"
_FLOOR_SAMPLE = 10


def run(*arguments: object) -> float:
    """The seconds that a command takes from a cold start."""
    command = [sys.executable, "-c", "from chem.cli.app import main; main()", *map(str, arguments)]
    return timed(subprocess.run, command, check=True, stderr=subprocess.DEVNULL)[1]


def rdkit_seconds() -> float:
    """One thread that parses and fingerprints the candidates, from every tenth of them."""
    sample = pd.read_csv(CASMI / "candidates.csv.gz").smiles[::_FLOOR_SAMPLE]
    generator, mols = GetMorganGenerator(radius=2, fpSize=2048), map(Chem.MolFromSmiles, sample)
    with rdBase.BlockLogs():
        return _FLOOR_SAMPLE * timed(list, map(generator.GetFingerprint, filter(None, mols)))[1]


def rows(model: Path | None, folder: Path, jobs: int, quick: bool):
    if model is None:
        model = folder / "model"
        seconds = run(
            "fit", "spectra", DATA / "spectra/library.mgf.gz", "-o", model, "--jobs", jobs
        )
        yield "fit, seconds", seconds, 300
        yield "fit, GB", resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20, 6

    identifier = MetaboliteIdentifier.load(model).set_params(n_jobs=jobs)
    database = Database(NATURAL / "database.smi.gz", jobs)
    results, seconds = timed(identifier.predict, NATURAL / "queries.mgf", database=database)
    found = evaluate(results, read_truth(NATURAL / "truth.csv"))
    yield "natural, top-1", found["top_1"], 0.66
    yield "natural, calibration error", found["calibration_error"], 0.07
    yield "natural, spectra a second", found["queries"] / seconds, 20
    if quick:
        return

    options = "--candidates", CASMI / "candidates.csv.gz", "--jobs", jobs
    seconds = run("predict", model, CASMI / "queries.mgf", *options, "-o", folder / "casmi.csv")
    found = evaluate(read_results(folder / "casmi.csv"), read_truth(CASMI / "truth.csv"))
    yield "casmi, top-1", found["top_1"], 0.52
    yield "casmi, top-10", found["top_10"], 0.88
    yield "casmi, calibration error", found["calibration_error"], 0.07
    yield "casmi, seconds", seconds, 2 * rdkit_seconds()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="one fitted on the library; else fit one")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--quick", action="store_true", help="leave out casmi")
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        table = rows(given.model, Path(scratch), given.jobs, given.quick)
        print_table(["what", "measured", "target"], table)
