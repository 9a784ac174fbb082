"""Reading spectra, fitting on a library, and identifying."""

import gzip
from itertools import islice
from pathlib import Path

import pandas as pd
from cases.inputs import made, parse_and_fingerprint, smiles, smiles_file
from cases.registry import case
from commands import graphpred
from common import DATA
from pyteomics import mgf

from chem import MetaboliteIdentifier, read_spectra, split_by_structure
from chem.spectra.structures.database import Database

LIBRARY, CASMI, NATURAL = (
    DATA / "spectra" / name for name in ("library.mgf.gz", "casmi", "natural")
)


def model():
    return made("spectra.model", "fit", "spectra", LIBRARY)


def first_spectra(source, count):
    path = Path(f"first-{count}.mgf")
    with (gzip.open if source.suffix == ".gz" else open)(source, "rt") as stream:
        path.write_text(
            "".join(block + "END IONS\n" for block in stream.read().split("END IONS")[:count])
        )
    return path


@case("read_spectra", "{} in MGF", (100, 50_000), "pyteomics")
def read(count):
    path = first_spectra(LIBRARY, count)
    return (
        lambda: sum(1 for _ in read_spectra(path)),
        lambda: sum(1 for _ in mgf.MGF(str(path), read_charges=False)),
    )


@case("read_spectra", "{}", ("minimona.msp", "testdata.mzml", "MSBNK-Eawag-EA000405.txt"))
def read_others(name):
    return lambda: list(read_spectra(DATA / "formats" / name)), None


@case("split_by_structure", "{} spectra", (1000, 50_000))
def split(count):
    spectra = list(islice(read_spectra(LIBRARY), count))
    return lambda: split_by_structure(spectra), None


@case("MetaboliteIdentifier.fit", "{} spectra", (1000,))
def fit(count):
    path = first_spectra(LIBRARY, count)
    return lambda: MetaboliteIdentifier().fit(path), None


@case("graphpred fit spectra", "the whole library", [""])
def fit_command(_):
    return lambda: graphpred("fit", "spectra", LIBRARY, "-o", "spectra.model"), None


@case("Database", "index {} molecules", (1000, 30_000), "RDKit: parse, fingerprint")
def index(count):
    path, texts = smiles_file(count), smiles(count)

    def build():
        with path.open("a") as stream:  # a changed file is indexed anew
            stream.write("\n")
        return Database(path)

    return build, lambda: parse_and_fingerprint(texts)


@case("MetaboliteIdentifier.predict", "{} spectra against a database", (10, 200))
def search(count):
    identifier, database = (
        MetaboliteIdentifier.load(model()),
        Database(NATURAL / "database.smi.gz"),
    )
    path = first_spectra(NATURAL / "queries.mgf", count)
    return lambda: identifier.predict(path, database=database), None


@case("graphpred predict", "{} spectra against a database", (1, 200))
def search_command(count):
    database = NATURAL / "database.smi.gz"
    Database(database)
    command = (
        "predict",
        model(),
        first_spectra(NATURAL / "queries.mgf", count),
        "--database",
        database,
    )
    return lambda: graphpred(*command, "-o", "out.csv"), None


@case("graphpred predict", "CASMI", [""], "RDKit, one thread, from 1 in 10", lambda _: 10)
def casmi(_):
    candidates = CASMI / "candidates.csv.gz"
    command = "predict", model(), CASMI / "queries.mgf", "--candidates", candidates, "-o", "out.csv"
    texts = pd.read_csv(candidates)["smiles"][::10].tolist()
    return lambda: graphpred(*command), lambda: parse_and_fingerprint(texts)
