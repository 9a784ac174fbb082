"""The barycenter decoder: molecules of low ILE loss, found without a look at any fingerprint."""

from rdkit import Chem

from chem.molecules.graphs import to_graph_list
from chem.molecules.rounding import round_to_molecule
from graphpred.estimators.neighbourhood import Neighbourhood

_DOUBTFUL_SIZE = 0.15
"""A predicted size this far from a whole number has the second-nearest size tried too."""


def barycenter_molecules(near: Neighbourhood, attempts: int = 2) -> list[tuple[str, float]]:
    """Distinct SMILES with their losses, the lowest first.

    Each attempt rounds a barycenter, then averages again in the frame of that molecule.
    """
    size, losses = round(near.expected_size), {}
    excess = near.expected_size - size
    sizes = [size, size + (1 if excess > 0 else -1)] if abs(excess) > _DOUBTFUL_SIZE else [size]
    for attempt in range(attempts):
        start, position = divmod(attempt, len(sizes))
        graph = near.barycenter(sizes[position], start, steps=2)
        for _ in range(2):
            mol = round_to_molecule(graph)
            if (smiles := Chem.MolToSmiles(mol)) in losses:
                break
            losses[smiles], graph = near.pull(to_graph_list([mol])[0])
    return sorted(losses.items(), key=lambda item: item[1])
