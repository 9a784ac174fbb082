"""Identifications as mzTab-M 2.0.0 (HUPO-PSI).

A query is a small molecule (SML) with one feature (SMF), and each of its proposals is a piece of
evidence (SME). Nothing is quantified, so every abundance is null.
"""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem.rdMolDescriptors import CalcExactMolWt

from chem.molecules.identity import parse_molecule
from chem.results.run import Run
from chem.results.table import Row, by_query
from chem.spectra.adducts import parse_adduct
from chem.spectra.formulas import ELECTRON
from chem.tables import escape_cell
from graphpred.errors import InputError

_HEADERS = {
    "SML": """SMH SML_ID SMF_ID_REFS database_identifier chemical_formula smiles inchi chemical_name
        uri theoretical_neutral_mass adduct_ions reliability best_id_confidence_measure
        best_id_confidence_value abundance_assay[1] abundance_study_variable[1]
        abundance_variation_study_variable[1] opt_global_query_id opt_global_status""",
    "SMF": """SFH SMF_ID SME_ID_REFS SME_ID_REF_ambiguity_code adduct_ion isotopomer
        exp_mass_to_charge charge retention_time_in_seconds retention_time_in_seconds_start
        retention_time_in_seconds_end abundance_assay[1] opt_global_query_id""",
    "SME": """SEH SME_ID evidence_input_id database_identifier chemical_formula smiles inchi
        chemical_name uri derivatized_form adduct_ion exp_mass_to_charge charge
        theoretical_mass_to_charge spectra_ref identification_method ms_level
        id_confidence_measure[1] id_confidence_measure[2] rank opt_global_inchikey
        opt_global_ppm_error opt_global_explained_peaks opt_global_explained_intensity""",
}
_COLUMNS = {section: header.split()[1:] for section, header in _HEADERS.items()}
_OPTIONAL = "opt_global_"
_PREFIX = "candidate"
_SCORE = "[MS, MS:1002890, fragmentation score, graphpred score]"
_CONFIDENCE = "[MS, MS:1002890, fragmentation score, graphpred confidence]"
_UNIT = "[MS, MS:1000131, number of detector counts, ]"
_POLARITIES = {"+": "[MS, MS:1000130, positive scan, ]", "-": "[MS, MS:1000129, negative scan, ]"}


def write_mztab(rows: Iterable[Row], stream: IO[str], run: Run) -> None:
    signs: set[str] = set()
    with ExitStack() as stack:
        sections = {
            name: stack.enter_context(TemporaryFile("w+", encoding="utf-8", newline=""))
            for name in _HEADERS
        }
        for name, entry in _entries(rows):
            signs.add((entry.get("adduct_ion") or "")[-1:])
            cells = (entry.get(column.removeprefix(_OPTIONAL)) for column in _COLUMNS[name])
            sections[name].write(_line(name, *cells))
        stream.writelines(_line("MTD", *pair) for pair in _metadata(run, signs))
        for name, section in sections.items():
            if section.tell() or name == "SML":
                stream.write("\n" + _line(*_HEADERS[name].split()))
                section.seek(0)
                shutil.copyfileobj(section, stream)


def _entries(rows: Iterable[Row]) -> Iterator[tuple[str, Row]]:
    evidence_ids = count(1)
    for number, proposals in enumerate(by_query(rows), 1):
        best = proposals[0]
        if "precursor_mz" not in best:
            raise InputError("mzTab-M holds identifications of spectra; write a .csv or .sdf file")
        found = [row | _evidence(row, proposals) for row in proposals if row["smiles"]]
        for evidence in found:
            evidence["SME_ID"] = next(evidence_ids)
            yield "SME", evidence
        molecule = best | {"SML_ID": number}
        if best["precursor_mz"] is not None:  # a feature must have an m/z
            molecule |= {"SMF_ID_REFS": number, "reliability": "5"}
            yield "SMF", _feature(best, number, [evidence["SME_ID"] for evidence in found])
        if found:
            molecule |= found[0] | {
                "adduct_ions": found[0]["adduct_ion"],
                "reliability": best["annotation_level"],
                "best_id_confidence_measure": _CONFIDENCE,
                "best_id_confidence_value": best["confidence"],
            }
        yield "SML", molecule


def _ion(row: Row) -> Row:
    adduct = parse_adduct(row["adduct"] or "")
    return {
        "adduct_ion": adduct and adduct.name,
        "exp_mass_to_charge": row["precursor_mz"],
        "charge": abs(adduct.charge) if adduct else 1,
    }


def _feature(best: Row, number: int, evidence_ids: list[int]) -> Row:
    return _ion(best) | {
        "SMF_ID": number,
        "SME_ID_REFS": "|".join(map(str, evidence_ids)),
        "SME_ID_REF_ambiguity_code": 1 if len(evidence_ids) > 1 else None,
        "retention_time_in_seconds": best["retention_time"],
        "query_id": best["query_id"],
    }


def _evidence(row: Row, proposals: list[Row]) -> Row:
    mol, adduct = parse_molecule(row["smiles"]), parse_adduct(row["adduct"])
    mass = CalcExactMolWt(mol) + Chem.GetFormalCharge(mol) * ELECTRON
    with rdBase.BlockLogs():
        inchi = Chem.MolToInchi(mol)
    return _ion(row) | {
        "evidence_input_id": row["query_id"],
        "database_identifier": f"{_PREFIX}:{_unlisted(row['candidate_id']) or 'null'}",
        "chemical_formula": re.sub(r"[+-]\d*$", "", row["formula"]),
        "inchi": inchi,
        "chemical_name": _unlisted(row["candidate_name"]),
        "theoretical_neutral_mass": round(mass, 6),
        "theoretical_mass_to_charge": adduct and round(adduct.mz(mass), 6),
        "spectra_ref": "ms_run[1]",
        "identification_method": "[MS, MS:1001083, ms-ms search, graphpred]",
        "ms_level": "[MS, MS:1000511, ms level, 2]",
        "id_confidence_measure[1]": row["score"],
        "id_confidence_measure[2]": row["confidence"],
        "rank": 1 + sum(other["score"] > row["score"] for other in proposals),  # ties share one
    }


def _metadata(run: Run, signs: set[str]) -> Iterator[tuple[str, str | None]]:
    """In the order that the specification demands."""
    paths = {role: Path(str(file["path"])) for role, file in run.files.items()}
    queries, structures = paths.get("queries"), paths.get("database", paths.get("candidates"))
    yield "mzTab-version", "2.0.0-M"
    yield "mzTab-ID", queries.name if queries else "graphpred"
    yield "description", "Structures proposed for MS/MS spectra. Nothing is quantified."
    software = f"graphpred {run.versions['graphpred']}"
    yield "software[1]", f"[MS, MS:1000799, custom unreleased software tool, {software}]"
    for number, (name, value) in enumerate(run.facts().items(), 1):
        yield f"software[1]-setting[{number}]", f"{name} = {value}"
    yield "quantification_method", "[MS, MS:1001834, LC-MS label-free quantitation analysis, ]"
    yield "ms_run[1]-location", queries.as_uri() if queries else None
    seen = [term for sign, term in _POLARITIES.items() if sign in signs]
    for number, term in enumerate(seen or _POLARITIES.values(), 1):
        yield f"ms_run[1]-scan_polarity[{number}]", term
    yield "assay[1]", "queries"
    yield "assay[1]-ms_run_ref", "ms_run[1]"
    yield "study_variable[1]", "undefined"
    yield "study_variable[1]-assay_refs", "assay[1]"
    yield "study_variable[1]-description", "All queries"
    yield "cv[1]-label", "MS"
    yield "cv[1]-full_name", "PSI-MS controlled vocabulary"
    yield "cv[1]-version", "4.1.258"
    yield "cv[1]-uri", "https://raw.githubusercontent.com/HUPO-PSI/psi-ms-CV/master/psi-ms.obo"
    name = re.sub(r'[][,"|]', "_", structures.name) if structures else "unknown"
    yield "database[1]", f"[MS, MS:1001013, database name, {name}]"
    yield "database[1]-prefix", _PREFIX
    yield "database[1]-version", "Unknown"
    yield "database[1]-uri", structures.as_uri() if structures else "urn:graphpred:candidates"
    yield "small_molecule-quantification_unit", _UNIT
    yield "small_molecule_feature-quantification_unit", _UNIT
    yield (
        "small_molecule-identification_reliability",
        "[MS, MS:1002955, hr-ms compound identification confidence level, ]",
    )
    yield "id_confidence_measure[1]", _SCORE
    yield "id_confidence_measure[2]", _CONFIDENCE


def _unlisted(text: str | None) -> str:
    """In these columns a bar would part two alternatives."""
    return (text or "").replace("|", "/")


def _line(*cells: Any) -> str:
    return "\t".join(map(_cell, cells)) + "\n"


def _cell(value: Any) -> str:
    if isinstance(value, float):  # neither exponents nor infinity are allowed
        return np.format_float_positional(value, trim="0") if np.isfinite(value) else "NaN"
    return escape_cell(" ".join(str("" if value is None else value).split())) or "null"
