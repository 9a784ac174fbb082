"""The evidence for an identified spectrum: its fragments, and the closest library spectrum."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from rdkit import Chem

from chem.molecules.identity import parse_molecule
from chem.report.drawing import draw, lay_out
from chem.spectra.explanation import Reference
from chem.spectra.identifier import MetaboliteIdentifier
from chem.spectra.queries import Query, read_queries

_PEAKS = 150
"""The tallest are drawn, and with them every explained one."""


def queries_of(_: MetaboliteIdentifier, source: Any) -> Iterator[Query]:
    return read_queries(source)


def add_evidence(
    entry: dict[str, Any], mols: list[Chem.Mol], query: Query, model: MetaboliteIdentifier
) -> None:
    spectrum = query.spectrum
    if not spectrum.intensity.any():
        return
    entry["peaks"] = _peaks(spectrum.mz, spectrum.intensity)
    entry["peak_count"] = len(spectrum.mz)
    references: dict[tuple[str, str], int] = {}
    entry["references"] = []
    for card in entry["proposals"]:
        found = model.explain(query, card["row"]["smiles"], card["row"]["adduct"])
        heights = np.array([peak.intensity for peak in found.peaks]) / spectrum.intensity.max()
        card["fragments"] = [
            [round(peak.mz, 4), round(100 * height, 1), peak.formula, list(map(int, peak.atoms))]
            for peak, height in zip(found.peaks, heights.tolist(), strict=True)
        ]
        if (reference := found.reference) is not None:
            key = reference.spectrum_id, reference.smiles
            if key not in references:
                references[key] = len(references)
                entry["references"].append(_reference(reference))
            card["reference"] = references[key]


def _reference(reference: Reference) -> dict[str, Any]:
    return {
        "name": reference.name or reference.smiles,
        "id": reference.spectrum_id,
        "cosine": float(reference.similarity),
        "peaks": _peaks(reference.mz, reference.intensity),
        "drawing": draw(lay_out(parse_molecule(reference.smiles))),
    }


def _peaks(mz: np.ndarray, intensity: np.ndarray) -> list[list[float]]:
    """m/z, and height in percent of the base peak."""
    tallest = np.sort(np.argsort(-intensity, kind="stable")[:_PEAKS])
    heights = 100 * intensity[tallest].astype(float) / intensity.max()
    return np.c_[mz[tallest].astype(float).round(4), heights.round(1)].tolist()
