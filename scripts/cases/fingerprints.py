"""Fitting on molecules, decoding fingerprints, and what is done with the results."""

from pathlib import Path

import numpy as np
import pandas as pd
from cases.inputs import made, parse, parse_and_fingerprint, smiles, smiles_file
from cases.registry import case
from commands import graphpred
from common import DATA
from rdkit import DataStructs
from rdkit.Chem.Draw import rdMolDraw2D

from chem import (
    FingerprintDecoder,
    FingerprintType,
    evaluate,
    read_fingerprints,
    read_results,
    write_report,
    write_results,
)
from chem.evaluation import read_truth

QUERIES, TRUTH = DATA / "qm9/queries.fps", DATA / "qm9/truth.csv"


def model():
    return made("qm9.model", "fit", "fingerprints", DATA / "qm9/train.smi.gz")


def queries(count):
    path = Path(f"qm9-{count}.fps")
    path.write_text("".join(QUERIES.read_text().splitlines(keepends=True)[: 3 + count]))
    return path


def results(count):
    return made(f"qm9-{count}.csv", "predict", model(), queries(count))


@case("FingerprintDecoder.fit", "{} molecules", (1000, 30_000), "RDKit: parse, fingerprint")
def fit(count):
    texts = smiles(count)
    return lambda: FingerprintDecoder().fit(texts), lambda: parse_and_fingerprint(texts)


@case("graphpred fit fingerprints", "{} molecules", (1000, 100_000), "RDKit, one thread")
def fit_command(count):
    command, texts = ("fit", "fingerprints", smiles_file(count), "-o", "out.model"), smiles(count)
    return lambda: graphpred(*command), lambda: parse_and_fingerprint(texts)


@case("FingerprintDecoder.load", "all of QM9", [""], "numpy: the same arrays")
def load(_):
    path = model()
    return lambda: FingerprintDecoder.load(path), lambda: dict(np.load(path))


@case("FingerprintDecoder.save", "all of QM9", [""], "numpy: the same arrays")
def save(_):
    decoder, arrays = FingerprintDecoder.load(model()), dict(np.load(model()))
    return lambda: decoder.save("out.model"), lambda: np.savez("out.npz", **arrays)


@case("FingerprintDecoder.predict", "100 queries, {}", ("search", "barycenter"))
def predict(name):
    decoder = FingerprintDecoder.load(model()).set_params(decoder=name, n_jobs=1)
    records = list(read_fingerprints(queries(100), decoder.kind_))
    return lambda: decoder.predict(records), None


@case("graphpred predict", "{} fingerprints", (1, 2000))
def predict_command(count):
    command = "predict", model(), queries(count), "-o", "out.csv"
    results(1)  # compiles
    return lambda: graphpred(*command), None


@case("graphpred demo", "", [""])
def demo(_):
    return lambda: graphpred("demo"), None


@case("read_fingerprints", "2,000 in {}", (".fps", ".npy", ".csv"), "RDKit, numpy or pandas")
def read(form):
    path = made(f"2000{form}", "fingerprint", smiles_file(2000))

    def fps():
        lines = path.read_text().splitlines()[4:]
        return [DataStructs.CreateFromFPSText(line.split()[0]) for line in lines]

    floor = {
        ".fps": fps,
        ".npy": lambda: np.load(path).astype("f4"),
        ".csv": lambda: pd.read_csv(path),
    }
    return lambda: sum(1 for _ in read_fingerprints(path, FingerprintType())), floor[form]


@case("write_results", "{} queries", (100, 2000), "pandas")
def write(count):
    table = read_results(results(count))
    return lambda: write_results(table, "out.csv"), lambda: table.to_csv("out.csv")


@case("read_results", "{} queries", (100, 2000), "pandas")
def read_back(count):
    path = results(count)
    return lambda: read_results(path), lambda: pd.read_csv(path)


@case("evaluate", "{} queries", (100, 2000), "RDKit: parse")
def evaluation(count):
    table, truth = read_results(results(count)), dict(list(read_truth(TRUTH).items())[:count])
    return lambda: evaluate(table, truth), lambda: parse(table["smiles"])


@case("graphpred evaluate", "2,000 queries", [""])
def evaluate_command(_):
    path = results(2000)
    return lambda: graphpred("evaluate", path, "--truth", TRUTH), None


@case("write_report", "{} fingerprints", (100, 2000), "RDKit: draw each proposal")
def report(count):
    table, decoder = read_results(results(count)), FingerprintDecoder.load(model())
    path = queries(count)
    return (
        lambda: write_report(table, "out.html", decoder, path),
        lambda: [rdMolDraw2D.MolToSVG(mol) for mol in parse(table["smiles"])],
    )
