"""Ten times the usual size: a database of 1.58 million structures, and a larger library."""

import argparse
import gzip
import logging
import resource
import tempfile
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
from common import DATA, print_table, timed

from chem import MetaboliteIdentifier, read_spectra
from chem.spectra.queries import read_queries
from chem.spectra.structures.database import Database


def peak_gb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def database_rows(jobs, every):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "structures.smi"
        with (
            gzip.open(DATA / "druglike/train.smi.gz", "rt") as first,
            gzip.open(DATA / "druglike/more.smi.gz", "rt") as second,
        ):
            path.write_text("".join(islice(chain(first, second), 0, None, every)))
        database, seconds = timed(Database, path, jobs)
    yield f"index {len(database):,} structures, seconds", seconds, ""
    queries = list(read_queries(DATA / "spectra/casmi/queries.mgf"))
    times = [timed(database.pool, query, 10)[1] * 1000 for query in queries]
    yield "search, mean ms", float(np.mean(times)), 50
    yield "search, slowest ms", max(times), 50
    yield "memory of the main process, GB", peak_gb(), 2


def enlarged(spectra, times):
    """Copies with other intensities, and longer structures: more C at the start of the SMILES."""
    rng = np.random.default_rng(0)
    for copy in range(times):
        for spectrum in spectra:
            yield replace(
                spectrum,
                intensity=spectrum.intensity * rng.lognormal(0, 0.3, len(spectrum.mz)),
                structure="C" * copy + spectrum.structure,
                precursor_mz=None,
            )


def fit_rows(jobs, every):
    spectra = list(read_spectra(DATA / "spectra/library.mgf.gz"))
    spectra = spectra[: len(spectra) // every]
    times = []
    for count in (1, 10):
        fitted, seconds = timed(MetaboliteIdentifier(n_jobs=jobs).fit, enlarged(spectra, count))
        times.append(seconds)
        yield f"fit on {len(fitted.library_):,} structures, seconds", seconds, ""
    yield "ratio of the two times", times[1] / times[0], 10
    yield "memory, GB", peak_gb(), ""


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["database", "fit"])
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--quick", action="store_true", help="a tenth of the size")
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    rows = database_rows if given.what == "database" else fit_rows
    print_table(["what", "measured", "target"], rows(given.jobs, 10 if given.quick else 1))
