"""What a decoder keeps of its training molecules: their fingerprints and their graphs."""

from collections.abc import Iterable
from typing import Any

from rdkit import Chem
from scipy import sparse

from chem.fingerprints.kinds import FingerprintType
from chem.molecules.batches import map_molecules
from chem.molecules.graphs import to_graph_list
from graphpred.graph_list import GraphList
from graphpred.regression.kernels import Bits


def read_training_set(
    molecules: Iterable[Any], kind: FingerprintType, n_jobs: int | None
) -> tuple[list[int], Any, GraphList]:
    """The positions of the valid molecules, their fingerprints and their graphs."""
    positions, fingerprints, graphs = [], [], []
    for valid, (rows, part) in map_molecules(_describe, molecules, kind, n_jobs=n_jobs):
        positions += valid
        fingerprints.append(rows)
        graphs.append(part)
    joined = sparse.vstack(fingerprints) if kind.counts else Bits.join(fingerprints)
    return positions, joined, GraphList.join(graphs)


def _describe(mols: list[Chem.Mol], kind: FingerprintType) -> tuple[Any, GraphList]:
    rows = kind.compute(mols)
    return rows if kind.counts else Bits.of(rows), to_graph_list(mols)
