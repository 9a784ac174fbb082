"""The split on which settings for spectra are chosen: structures held out of the library.

Each is ranked among its real isomers, from CASMI's candidate lists or from the database of natural
products. No query of those two sets is read.
"""

import argparse
import logging
from collections import defaultdict
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from common import DATA, print_table

from chem import MetaboliteIdentifier, evaluate, read_molecules, read_spectra
from chem.molecules.identity import parent_key
from chem.spectra.cleaning import clean_library
from chem.spectra.structures.pools import prepare_all
from chem.spectra.structures.skeletons import compositions

SPECTRA = DATA / "spectra"
FEWEST_ISOMERS = {"ChemSpider": 10, "natural products": 3}
MOST_STRUCTURES, SPECTRA_OF_EACH, FEWEST_PEAKS = 450, 3, 4


key_of = cache(parent_key)


def by_formula(texts):
    texts = list(dict.fromkeys(texts))
    skeletons, faults = prepare_all(texts)
    valid = (text for position, text in enumerate(texts) if position not in faults)
    isomers = defaultdict(list)
    for text, formula in zip(valid, compositions(skeletons)[0], strict=True):
        isomers[formula].append(text)
    return isomers


def split(seed):
    """The spectra to fit on, and for each source of isomers its (query, answer, candidates)."""
    rng = np.random.default_rng(seed)
    spectra = {spectrum.place: spectrum for spectrum in read_spectra(SPECTRA / "library.mgf.gz")}
    library = clean_library(spectra.values())
    usable = defaultdict(list)
    for entry in library.entries:
        for single in entry.singles:
            spectrum = spectra[single.place]
            if len(single.fragments.mz) >= FEWEST_PEAKS and not spectrum.nominal:
                exact = entry.merged.adduct.mz(entry.merged.formula.mass)
                about = {"adduct": entry.merged.adduct.name, "precursor_mz": exact}
                usable[entry.compound].append(replace(spectrum, formula="", feature="", **about))
    natural = (record.text for record in read_molecules(SPECTRA / "natural/database.smi.gz"))
    sources = {
        "ChemSpider": by_formula(pd.read_csv(SPECTRA / "casmi/candidates.csv.gz").smiles),
        "natural products": by_formula(natural),
    }
    cases, held = defaultdict(list), set()
    for name, isomers in sources.items():
        most = len(held) + MOST_STRUCTURES
        for position in rng.permutation(list(usable)):
            compound = library.compounds[position]
            rivals = isomers.get(compound.formula, [])
            if compound.key in held or len(held) == most or len(rivals) < FEWEST_ISOMERS[name]:
                continue
            if name == "natural products" and compound.key not in map(key_of, rivals):
                continue
            held.add(compound.key)
            for k in rng.permutation(len(usable[position]))[:SPECTRA_OF_EACH]:
                cases[name].append((usable[position][k], compound.smiles, rivals))
    kept = (entry for entry in library.entries if library.compounds[entry.compound].key not in held)
    return [spectra[single.place] for entry in kept for single in entry.singles], cases


def rows(seed, jobs):
    training, cases = split(seed)
    identifier = MetaboliteIdentifier(n_jobs=jobs).fit(training)
    for name, listed in cases.items():
        truth = {query.id: answer for query, answer, _ in listed}
        candidates = {query.id: [answer, *rivals] for query, answer, rivals in listed}
        found = evaluate(identifier.predict([query for query, *_ in listed], candidates), truth)
        figures = (found[key] for key in ("top_1", "top_10", "calibration_error"))
        yield name, len(set(truth.values())), len(truth), *figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    header = ["isomers from", "structures", "queries", "top-1", "top-10", "calibration error"]
    print_table(header, rows(given.seed, given.jobs))
