"""The QM9 table for the barycenter decoder: edit distances by loss, weights and sketch.

    python scripts/qm9.py [--queries N] [--validation] [--rows PATTERN]

Each row fits on the whole training list, but for those of the Gaussian sketch: it needs the whole
Gram matrix, in blocks, so it is compared with the others on 20,000 molecules.
"""

import argparse
import re

import numpy as np
from common import DATA, print_table, timed
from rdkit import Chem
from sklearn.base import clone

from chem import FingerprintType, molecule_edit_distance, read_fingerprints, read_molecules, to_mol
from chem.evaluation import read_truth
from chem.fingerprints.barycenters import barycenter_molecules
from chem.fingerprints.decoder import usual_ile
from chem.fingerprints.training import read_training_set
from chem.molecules.identity import flat_smiles

PLAIN = {"neighbours": None, "keep": 25}
ROWS = {
    "neighbours alone (the default)": {},
    "the same as FGW": {"alpha": 0, "beta": 0.9},
    "Nyström 1,000, corrected on neighbours": {"sketch": "nystrom"},
    "Nyström 1,000": PLAIN | {"sketch": "nystrom"},
    "Nyström 5,000": PLAIN | {"sketch": "nystrom", "sketch_size": 5000},
    "p-sparsified 500": PLAIN | {"sketch": "p-sparsified", "sketch_size": 500},
    "nearest neighbour": {"keep": 1},
}
SUBSET = 20_000
SUBSET_ROWS = {
    "20,000 molecules: neighbours alone": {},
    **{
        f"20,000 molecules: {kind} 1,000": PLAIN | {"sketch": kind}
        for kind in ("nystrom", "p-sparsified", "gaussian")
    },
}


def row(label, settings, training, queries, truth):
    ile, fit_seconds = timed(
        clone(usual_ile(len(training[1]))).set_params(**settings).fit, *training
    )

    def decode(near):
        if len(near.indices) == 1:
            return Chem.MolToSmiles(to_mol(near.graphs[near.indices[0]]))
        return barycenter_molecules(near)[0][0]

    answers, seconds = timed(lambda: [decode(near) for near in ile.neighbourhoods(queries)])
    pairs = list(zip(answers, truth, strict=True))
    typed, plain = (
        [molecule_edit_distance(*pair, types).distance for pair in pairs] for types in (True, False)
    )
    error = np.std(typed) / np.sqrt(len(typed))
    exact = np.mean([answer == flat_smiles(true) for answer, true in pairs])
    cells = f"{np.mean(typed):.3f} ± {error:.3f}", f"{np.mean(plain):.3f}", f"{exact:.1%}"
    return label, *cells, fit_seconds, 1e3 * seconds / len(truth)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=int, default=2000)
    parser.add_argument("--validation", action="store_true", help="hold out training molecules")
    parser.add_argument("--rows", default="", help="a regular expression for the labels")
    options, kind = parser.parse_args(), FingerprintType()
    smiles = [record.text for record in read_molecules(DATA / "qm9/train.smi.gz")]
    np.random.default_rng(0).shuffle(smiles)
    if options.validation:
        truth = [Chem.MolFromSmiles(smiles.pop()) for _ in range(options.queries)]
        queries = kind.compute(truth)
    else:
        records = list(read_fingerprints(DATA / "qm9/queries.fps", kind))[: options.queries]
        known = read_truth(DATA / "qm9/truth.csv")
        queries, truth = np.array([r.values for r in records]), [known[r.id] for r in records]

    def rows():
        for table, molecules in ((ROWS, smiles), (SUBSET_ROWS, smiles[:SUBSET])):
            if chosen := [item for item in table.items() if re.search(options.rows, item[0])]:
                training = read_training_set(molecules, kind, -1)[1:]
                yield from (row(*item, training, queries, truth) for item in chosen)

    header = ["edit distance", "without bond types", "exact", "ridge fit, s", "ms a query"]
    print_table(["weights", *header], rows())


if __name__ == "__main__":
    main()
