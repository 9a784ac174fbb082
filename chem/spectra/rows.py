"""The rows of RESULTS for one query."""

from typing import Any

import numpy as np
import pandas as pd
from rdkit import Chem, rdBase
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from chem.molecules.identity import flat_smiles, parent, parse_molecule
from chem.results import Results
from chem.spectra.queries import Query
from chem.spectra.references import References
from chem.spectra.shortlist import Shortlist
from chem.spectra.structures.pools import Pool
from graphpred.regression.local import largest

Row = dict[str, Any]

_TYPES = {
    "query_id": str,
    "rank": int,
    "smiles": str,
    "score": float,
    "confidence": float,
    "status": str,
    "formula": str,
    "inchikey": str,
    "adduct": str,
    "precursor_mz": float,
    "retention_time": float,
    "annotation_level": str,
    "ppm_error": float,
    "explained_peaks": "Int64",
    "explained_intensity": float,
    "similar_compounds": str,
    "candidate_id": str,
    "candidate_name": str,
    "n_candidates": "Int64",
}
_SIMILAR_COMPOUNDS = 3
#: Tautomers pool their confidence within this many of the best, whatever `top` is.
_POOLED = 5
#: What a match with the library's own spectrum needs for level 2a (Schymanski et al., 2014).
_MATCH_COSINE, _MATCH_PEAKS = 0.7, 3


def to_table(rows: list[Row]) -> pd.DataFrame:
    def column(name: str, kind: Any) -> Any:
        blank = "" if kind is str else np.nan
        return pd.array([row.get(name, blank) for row in rows], pd.api.types.pandas_dtype(kind))

    return Results({name: column(name, kind) for name, kind in _TYPES.items()})


def unanswered(query: Query, reason: str) -> Row:
    return _about(query) | {"rank": 1, "status": reason, "adduct": query.spectrum.adduct}


def ranked_rows(
    query: Query,
    pool: Pool,
    found: Shortlist,
    scores: np.ndarray,
    confidences: np.ndarray,
    library: References,
    top: int,
) -> list[Row]:
    """The `top` best. Tautomers, which only their InChIKey shows to be one, share a row."""
    scores = scores.round(4)
    rows: dict[str, Row] = {}
    similar: dict[int, str] = {}
    for position, i in enumerate(np.argsort(-scores, kind="stable")):
        if len(rows) >= top and position >= _POOLED:
            break
        source, ion = found.rows[i], found.ions[i]
        mol = parent(parse_molecule(pool.texts[source]))
        with rdBase.BlockLogs():
            inchikey = Chem.MolToInchiKey(mol)
        key = inchikey[:14] or flat_smiles(mol)
        if key in rows:
            rows[key]["confidence"] += confidences[i] * (position < _POOLED)
            continue
        if id(ion) not in similar:
            nearest = largest(found.weights[i], _SIMILAR_COMPOUNDS)
            similar[id(ion)] = " | ".join(library.names[j] or library.smiles[j] for j in nearest)
        expected = ion.adduct.mz(ion.formula.mass)
        matched = found.columns["cosine"][i] >= _MATCH_COSINE
        matched &= found.columns["matched peaks"][i] >= _MATCH_PEAKS
        rows[key] = _about(query) | {
            "rank": len(rows) + 1,
            "smiles": Chem.MolToSmiles(mol),
            "score": scores[i],
            "confidence": confidences[i],
            "status": "ok",
            "formula": CalcMolFormula(mol),
            "inchikey": inchikey,
            "adduct": ion.adduct.name,
            "annotation_level": "2a" if matched else "3",
            "ppm_error": round((query.precursor_mz / expected - 1) * 1e6, 2),
            "explained_peaks": found.columns["explained peaks"][i],
            "explained_intensity": round(found.columns["explained intensity"][i], 3),
            "similar_compounds": similar[id(ion)],
            "candidate_id": pool.ids[source],
            "candidate_name": pool.names[source],
            "n_candidates": pool.skeletons.size,
        }
    return [row | {"confidence": round(row["confidence"], 4)} for row in rows.values()][:top]


def _about(query: Query) -> Row:
    spectrum = query.spectrum
    return {
        "query_id": query.id,
        "precursor_mz": spectrum.precursor_mz,
        "retention_time": spectrum.retention_time,
    }
