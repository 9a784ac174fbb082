"""The evidence for a decoded fingerprint: the weightiest training molecules, matched by FNGW."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from rdkit import Chem

from chem.fingerprints.decoder import FingerprintDecoder
from chem.fingerprints.formats import read_fingerprints
from chem.fingerprints.records import FingerprintRecord, as_records
from chem.molecules.graphs import to_graph, to_graph_list
from chem.molecules.rounding import to_mol
from chem.report.drawing import draw, lay_out
from graphpred.transport.fngw import fngw

_NEIGHBOURS = 4
_LEAST_SHARE = 0.25
"""Of an atom's mass. Molecules of unlike size spread a little of it everywhere."""


def queries_of(model: FingerprintDecoder, source: Any) -> Iterator[FingerprintRecord]:
    is_file = isinstance(source, os.PathLike) or (isinstance(source, str) and source.strip("01"))
    return (read_fingerprints if is_file else as_records)(source, model.kind_)


def add_evidence(
    entry: dict[str, Any], mols: list[Chem.Mol], query: FingerprintRecord, model: FingerprintDecoder
) -> None:
    if not mols or mols[0] is None or query.values is None:
        return
    ile, answer = model.ile_, to_graph_list(mols[:1])[0]
    near = next(ile.neighbourhoods(query.values[None]))
    entry["neighbours"] = []
    for index, weight in zip(near.indices[:_NEIGHBOURS], near.weights, strict=False):
        mol = to_mol(ile.graphs_[index])
        matching = fngw(answer, to_graph(mol), ile.alpha, ile.beta, restarts=3)
        shares = matching.plan * answer.size
        entry["neighbours"].append(
            {
                "row": {"smiles": Chem.MolToSmiles(mol), "weight": weight, "cost": matching.cost},
                "drawing": draw(lay_out(mol, (mols[0], matching.plan))),
                "plan": [
                    [i, j, round(shares[i, j], 2)]
                    for i, j in np.argwhere(shares >= min(_LEAST_SHARE, shares.max())).tolist()
                ],
            }
        )
