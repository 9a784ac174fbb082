"""What each part of the evidence adds, beside the paper's scorers and two controls."""

import argparse
import logging

import numpy as np
from common import DATA, print_table

from chem import MetaboliteIdentifier, read_spectra
from chem.evaluation import read_truth
from chem.molecules.identity import parent_key
from chem.spectra.cleaning import clean_library
from chem.spectra.practice import hide, practise
from chem.spectra.precursors import read_pool
from chem.spectra.queries import read_queries
from chem.spectra.scoring.evidence import Candidates, Evidence
from chem.spectra.scoring.fusion import DEFAULT_PARTS, Fusion
from chem.spectra.scoring.paper import GRAPH_SCORERS, KERNEL_SCORERS
from chem.spectra.shortlist import shortlist
from chem.spectra.structures.candidates import CandidateLists
from chem.spectra.structures.database import Database
from graphpred.parallel import map_blocks

SPECTRA = DATA / "spectra"
DEFAULTS = MetaboliteIdentifier()
#: The graph scorers and the ablations see this many of a query's candidates.
SHORTLIST = 40
PRACTICE_CASES = 400


def hits(scores, is_true):
    """Top-1 and top-10. Ties take the average rank."""
    if not is_true.any():
        return 0, 0
    best, wrong = scores[is_true].max(), scores[~is_true]
    rank = 1 + (wrong > best).sum() + (wrong == best).sum() / 2
    return rank <= 1, rank <= 10


def judge(task, evidence, fusions):
    query, pool, true = task
    readings, keys, found = read_pool(query, pool.skeletons, DEFAULTS.ppm), {}, {}
    if not readings:
        return {}

    def is_true(rows):
        for row in set(rows) - keys.keys():
            keys[row] = parent_key(pool.texts[row])
        return np.array([keys[row] == true for row in rows])

    short = shortlist(evidence, pool, readings, SHORTLIST, 20, list(GRAPH_SCORERS))
    short.columns["fngw"] = short.columns["fngw-type"]
    for name, fusion in fusions.items():
        found[name] = hits(fusion.scores(short.columns), is_true(short.rows))
    for name in GRAPH_SCORERS:
        found[f"--scorer {name}"] = hits(short.columns[name], is_true(short.rows))
    for name in KERNEL_SCORERS:
        short = shortlist(evidence, pool, readings, 12, 20, [name])
        found[f"--scorer {name}"] = hits(short.columns[name], is_true(short.rows))

    # The controls see every structure that fits the precursor, and nothing of the peaks.
    rows = np.concatenate([rows for _, rows in readings])
    candidates = Candidates.of(pool.skeletons.take(rows))
    distinct = np.unique(candidates.identities, return_index=True)[1]
    found["random"] = np.minimum([1, 10], len(distinct)) / len(distinct)
    nearest = evidence.structure_kernel(candidates.bits[distinct]).kernel.max(axis=1)
    best = np.argsort(-nearest)[:12]
    found["spectrum-blind"] = hits(nearest[best], is_true(rows[distinct[best]]))
    return found


def main(model, jobs, every):
    library = clean_library(read_spectra(SPECTRA / "library.mgf.gz"))
    rng = np.random.default_rng(0)
    hidden, rest = hide(library, rng, PRACTICE_CASES)
    (trial,) = Evidence.fit_each([rest], DEFAULTS.sketch_size, DEFAULTS.ridge, rng, jobs)
    cases = practise(hidden, rest, trial, True, rng, jobs)
    evidence = MetaboliteIdentifier.load(model).evidence_
    choices = {"default": DEFAULT_PARTS, "with fngw": (*DEFAULT_PARTS, "fngw")}
    for part in DEFAULT_PARTS:
        choices[f"without {part}"] = [other for other in DEFAULT_PARTS if other != part]
    choices |= {f"{part} alone": [part] for part in ("regression", "fragments")}
    fusions = {name: Fusion.fit(cases, parts) for name, parts in choices.items()}

    table = {}
    for folder, source in (
        (SPECTRA / "casmi", CandidateLists(SPECTRA / "casmi/candidates.csv.gz", jobs)),
        (SPECTRA / "natural", Database(SPECTRA / "natural/database.smi.gz", jobs)),
    ):
        truth = read_truth(folder / "truth.csv")
        queries = list(read_queries(folder / "queries.mgf"))[::every]
        tasks = ((q, source.pool(q, DEFAULTS.ppm), parent_key(truth[q.id])) for q in queries)
        found = list(map_blocks(judge, tasks, evidence, fusions, n_jobs=jobs))
        for name in max(found, key=len):
            shares = np.mean([each.get(name, (0, 0)) for each in found], axis=0)
            table.setdefault(name, []).extend(f"{share:.1%}" for share in shares)
    header = ["ranker", "casmi top-1", "top-10", "natural top-1", "top-10"]
    print_table(header, ([name, *cells] for name, cells in table.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="fitted on spectra/library.mgf.gz")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--quick", action="store_true", help="every second query")
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    main(given.model, given.jobs, 2 if given.quick else 1)
