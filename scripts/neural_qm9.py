"""The two neural rows of the QM9 table. `--quick` trains on 5,000 molecules for one epoch."""

import sys
import time

import numpy as np
import pandas as pd
from common import DATA, print_table
from scipy import sparse

from chem import FingerprintType, molecule_edit_distance, read_fingerprints, read_molecules
from chem.molecules.graphs import to_graph_list
from chem.molecules.identity import parse_molecule
from chem.molecules.rounding import round_to_molecule
from graphpred.graph_list import GraphList
from graphpred.neural import NeuralBarycenter
from graphpred.parallel import batched

QUICK = "--quick" in sys.argv
# At 9 atoms, a node share of 0.1 makes a wrong bond cost about as much as a wrong atom.
METHODS = {
    "NNBary-FNGW": ({"alpha": 0.3, "beta": 0.6}, "5.311", "5.756"),
    "NNBary-FGW": ({"alpha": 0, "beta": 0.9}, "5.000", "-"),
}


def training_data():
    texts = [record.text for record in read_molecules(DATA / "qm9/train.smi.gz")]
    texts = np.random.default_rng(0).choice(texts, 5000, replace=False) if QUICK else texts
    blocks = batched(map(parse_molecule, texts), 5000)
    parts = [(FingerprintType().compute(mols), to_graph_list(mols)) for mols in blocks]
    return sparse.vstack([rows for rows, _ in parts]), GraphList.join(
        [graphs for _, graphs in parts]
    )


def rows():
    fingerprints, graphs = training_data()
    records = list(read_fingerprints(DATA / "qm9/queries.fps", FingerprintType()))
    records = records[:200] if QUICK else records
    truth = pd.read_csv(DATA / "qm9/truth.csv", index_col="query_id").smiles
    queries, truth = [record.values for record in records], truth[[r.id for r in records]]
    for name, (shares, paper_plain, paper_typed) in METHODS.items():
        start = time.process_time()
        model = NeuralBarycenter(**shares, max_epochs=1 if QUICK else None, verbose=True)
        model.fit(fingerprints, graphs)
        fitted = time.process_time()
        predicted = [round_to_molecule(graph) for graph in model.predict(queries)]
        costs = (fitted - start) / 60, 1000 * (time.process_time() - fitted) / len(queries)
        plain, typed = (
            np.mean(
                [
                    molecule_edit_distance(*pair, types).distance
                    for pair in zip(predicted, truth, strict=True)
                ]
            )
            for types in (False, True)
        )
        history = " ".join(f"{loss:.4f}" for loss in model.validation_losses_)
        yield name, plain, paper_plain, typed, paper_typed, *costs, history


if __name__ == "__main__":
    distances = ["edits, no bond types", "paper", "edits with bond types (target 4.0)", "paper"]
    costs = ["fit, CPU minutes (target 20)", "CPU ms a query", "validation loss by epoch"]
    print_table(["method", *distances, *costs], rows())
