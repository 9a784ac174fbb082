"""The scorers of the FNGW paper's table: each is minus Σ ξ_i · loss(candidate, structure i)."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from chem.molecules.graphs import to_graph
from chem.molecules.identity import parent, parse_molecule
from chem.spectra.references import References
from chem.spectra.scoring.evidence import Candidates, Evidence
from chem.spectra.scoring.products import Matrix
from chem.spectra.structures.pools import prepare_all
from chem.spectra.structures.substructures import subtree_counts
from graphpred.graph import Graph
from graphpred.parallel import slices
from graphpred.regression.local import largest
from graphpred.transport.fngw import pairwise_fngw

EdgeFeatures = Literal["type", "stereo", "both"]

KERNEL_SCORERS = ("wl", "linear", "gaussian")
#: For each, the edge features and α. The rest are the authors' settings.
GRAPH_SCORERS: dict[str, tuple[EdgeFeatures, float]] = {
    "fgw": ("type", 0.0),
    "fngw-stereo": ("stereo", 0.1),
    "fngw-type": ("type", 0.1),
    "fngw-mix": ("both", 0.1),
}
_TAU, _BETA, _KEPT_WEIGHTS = 0.6, 0.1, 5
_GAMMA = 0.002
_BLOCK = 256
_LIBRARY_SUBTREES: WeakKeyDictionary[References, sparse.csr_array] = WeakKeyDictionary()


def kernel_scores(
    scorer: str, evidence: Evidence, weights: Matrix, candidates: Candidates
) -> np.ndarray:
    """Σ ξ_i·k(candidate, i) under a kernel with k(c, c) = 1, which orders as the loss does."""
    library, bits = evidence.library, candidates.bits
    sizes, library_sizes = np.diff(bits.indptr), np.diff(library.bits.indptr)
    if scorer == "linear":
        return linear_scores(library, weights[None], bits)[:, 0]
    if scorer == "wl":
        if library not in _LIBRARY_SUBTREES:
            _LIBRARY_SUBTREES[library] = subtree_counts(prepare_all(library.smiles)[0])
        return subtree_counts(candidates.skeletons) @ (_LIBRARY_SUBTREES[library].T @ weights)
    scores = np.empty(len(sizes))
    for rows in slices(len(sizes), _BLOCK):
        shared = evidence.structure_kernel(bits[rows]).shared
        differing = np.add.outer(sizes[rows], library_sizes, dtype=np.float32) - 2 * shared
        scores[rows] = np.exp(-_GAMMA * differing) @ weights
    return scores


def linear_scores(library: References, weights: Matrix, bits: sparse.csr_array) -> np.ndarray:
    """Σ ξ_i·cos(candidate, i): a row for each candidate, and a column for each row of ξ."""
    shares = weights / np.sqrt(np.diff(library.bits.indptr), dtype=np.float32)
    sums = [bits @ (library.bits.T @ row) for row in shares]
    return np.column_stack(sums) / np.sqrt(np.diff(bits.indptr))[:, None]


def graph_scores(
    scorer: str, library: References, weights: Matrix, candidates: Sequence[str]
) -> np.ndarray:
    """Minus the mean cost to the structures of largest weight, on diffused atom features."""
    edges, alpha = GRAPH_SCORERS[scorer]
    kept = largest(weights, _KEPT_WEIGHTS)
    shares = np.maximum(weights[kept], 1e-12)
    targets = [_diffused_graph(library.smiles[i], edges) for i in kept]
    graphs = [_diffused_graph(text, edges) for text in candidates]
    return -pairwise_fngw(graphs, targets, alpha, _BETA) @ (shares / shares.sum())


@lru_cache(maxsize=1024)
def _diffused_graph(structure: str, edges: EdgeFeatures) -> Graph:
    return to_graph(parent(parse_molecule(structure)), edges).with_diffused_features(_TAU)
