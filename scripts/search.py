"""The tables of docs/figures/search.md: how often the search recovers the very molecule.

    python scripts/search.py [TABLE ...] [--queries N] [--quick] [--spectra-model FILE]

The tables are targets, kinds, natural and de-novo. Times are CPU time, in one process.
"""

import argparse
import time
from functools import cache

import numpy as np
import pandas as pd
from common import DATA, print_table
from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula
from threadpoolctl import threadpool_limits

from chem import FingerprintDecoder, MetaboliteIdentifier, read_molecules
from chem.evaluation import evaluate, judge, read_truth, summarise
from chem.molecules.identity import flat_smiles
from chem.spectra.queries import read_queries

MORGAN_KINDS = [
    {"radius": radius, "n_bits": n_bits, "counts": counts}
    for radius in (2, 3)
    for n_bits, counts in ((1024, False), (4096, True))
]
OTHER_KINDS = ("rdkit", "atompair", "torsion", "fcfp", "maccs")
SIZES = (0, 15, 25, 35, 50, 75, 120, 500)
COLUMNS = ["queries", "top-1", "top-1, or listed as exact", "exact fingerprint", "mean confidence"]


@cache
def molecules(path):
    return [record.text for record in read_molecules(DATA / path)]


def truth_of(name, count):
    return list(read_truth(DATA / name / "truth.csv").values())[:count]


def with_noise(bits, share):
    """This share of the set bits is cleared, and as many others are set."""
    rng, noisy = np.random.default_rng(0), bits.copy()
    for row in noisy:
        on, off = np.flatnonzero(row), np.flatnonzero(row == 0)
        count = round(share * len(on))
        row[rng.choice(on, count, replace=False)] = 0
        row[rng.choice(off, count, replace=False)] = 1
    return noisy


def decode(decoder, truth, change=None, formula=False, edit_distances=False):
    """A row for each query: what `judge` says, and what the search itself claims."""
    queries = decoder.transform(truth)
    formulas = [CalcMolFormula(mol) for mol in truth] if formula else None
    decoder.propose(decoder.transform(["C1CCCCCCC1"]))  # loads the compiled code
    start = time.process_time()
    results = decoder.propose(change(queries) if change else queries, formula=formulas)
    milliseconds = 1e3 * (time.process_time() - start) / len(truth)
    judged = judge(results, {str(i): mol for i, mol in enumerate(truth, 1)}, edit_distances)
    exact = results[results["status"] == "exact"]
    listed = set(zip(exact["query_id"], exact["smiles"], strict=True))
    keys = zip(judged["query_id"], map(flat_smiles, truth), strict=True)
    return judged.assign(
        listed=np.array([key in listed for key in keys]) | (judged["rank"] <= 1),
        exact=judged["query_id"].isin(exact["query_id"]),
        milliseconds=milliseconds,
    )


def cells(judged):
    shares = (
        judged["rank"] <= 1,
        judged["listed"],
        judged["exact"],
        judged["confidence"].fillna(0),
    )
    return len(judged), *(f"{share.mean():.1%}" for share in shares)


def targets(options):
    def rows(name, label, count):
        decoder = fit(molecules(f"{name}/train.smi.gz"), options)
        truth = truth_of(name, options.queries)
        few = truth[:count]
        runs = {
            "": lambda: decode(decoder, truth, edit_distances=name == "qm9"),
            ", with the formula": lambda: decode(decoder, few, formula=True),
            ", 10% noise": lambda: decode(decoder, few, lambda bits: with_noise(bits, 0.1)),
            ", 10% noise, as probabilities 0.1 and 0.9": lambda: decode(
                decoder, few[: count // 2], lambda bits: 0.1 + 0.8 * with_noise(bits, 0.1)
            ),
        }
        for suffix, run in runs.items():
            judged = run()
            distance = summarise(judged).get("edit_distance", "")
            yield label + suffix, *cells(judged), distance, judged["milliseconds"][0]

    print("Targets: QM9 99% listed, 0.04 edits, 30 ms; with 10% noise 80%; drug-like 95%, 500 ms")
    print("Peers: the FNGW paper has 1.534 edits on QM9; Neuraldecipher up to 69% on drug-like")
    for name, label, count in ("qm9", "QM9", 300), ("druglike", "drug-like", 60):
        print_table(["data", *COLUMNS, "edit distance", "ms"], rows(name, label, count))


def kinds(options):
    def row(name, count, settings):
        decoder = fit(molecules(f"{name}/train.smi.gz")[::15], options, **settings)
        judged = decode(decoder, truth_of(name, min(count, options.queries)))
        label = decoder.kind_.declaration.replace("RDKit-", "").replace("/1", "")
        return label, name, *cells(judged), judged["milliseconds"][0]

    runs = [("druglike", 100, settings) for settings in MORGAN_KINDS]
    runs += [("qm9", 25, {"fingerprint": family}) for family in OTHER_KINDS]
    runs += [("druglike", 10, {"fingerprint": "atompair"})]
    print_table(["fingerprint", "data", *COLUMNS, "ms"], (row(*run) for run in runs))


def natural(options):
    mols = filter(None, map(Chem.MolFromSmiles, molecules("spectra/natural/database.smi.gz")))
    smiles = list(dict.fromkeys(map(flat_smiles, mols)))
    np.random.default_rng(0).shuffle(smiles)
    truth = [Chem.MolFromSmiles(smiles.pop()) for _ in range(min(options.queries, 200))]
    decoder, sizes = fit(smiles, options), [mol.GetNumAtoms() for mol in truth]
    plain, given = decode(decoder, truth), decode(decoder, truth, formula=True)
    groups = [("all", plain), *plain.groupby(pd.cut(sizes, SIZES), observed=True)]
    print_table(
        ["heavy atoms", *COLUMNS, "top-1 with the formula"],
        ((size, *cells(rows), cells(given.loc[rows.index])[1]) for size, rows in groups),
    )
    print(
        f"\n{plain['milliseconds'][0]:.0f} ms a query; {given['milliseconds'][0]:.0f} with formula"
    )


def de_novo(options):
    if options.spectra_model:
        identifier = MetaboliteIdentifier.load(options.spectra_model)
    else:
        identifier = MetaboliteIdentifier(n_jobs=-1).fit(DATA / "spectra/library.mgf.gz")
    queries = list(read_queries(DATA / "spectra/casmi/queries.mgf"))[: options.queries]
    known = read_truth(DATA / "spectra/casmi/truth.csv")
    truth = {query.id: known[query.id] for query in queries}
    start = time.process_time()
    results = identifier.set_params(n_jobs=1).predict([query.spectrum for query in queries])
    seconds = (time.process_time() - start) / len(queries)
    summary, best = evaluate(results, truth), results[results["rank"] == 1]
    formulas = best["formula"] == best["query_id"].map(lambda name: CalcMolFormula(truth[name]))
    shares = [summary[f"top_{k}"] for k in (1, 5, 20)]
    shares += [formulas.mean(), best["confidence"].fillna(0).mean()]
    header = ["queries", "top-1", "top-5", "top-20", "right formula", "mean confidence"]
    row = len(truth), *(f"{share:.1%}" for share in shares), summary["calibration_error"], seconds
    print_table([*header, "calibration error", "seconds"], [row])


def fit(smiles, options, **settings):
    decoder = FingerprintDecoder(n_jobs=options.jobs, **settings)
    return decoder.fit(smiles[:3000] if options.quick else smiles).set_params(n_jobs=1)


def main():
    tables = {"targets": targets, "kinds": kinds, "natural": natural, "de-novo": de_novo}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", default=["targets"])
    parser.add_argument("--queries", type=int, default=2000, help="the most for any row")
    parser.add_argument("--quick", action="store_true", help="10 queries, 3,000 to fit on")
    parser.add_argument("--jobs", type=int, default=-1, help="cores for fitting")
    parser.add_argument("--spectra-model", help="fitted on spectra/library.mgf.gz, to save a fit")
    options = parser.parse_args()
    if unknown := set(options.tables) - set(tables):
        parser.error(f"no table {unknown.pop()}; use {', '.join(tables)}")
    options.queries = 10 if options.quick else options.queries
    with threadpool_limits(1):
        for name in options.tables:
            tables[name](options)


if __name__ == "__main__":
    main()
