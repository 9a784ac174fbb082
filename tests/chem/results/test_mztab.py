"""Against the rules of the mzTab-M 2.0.0 specification."""

import re

import pandas as pd
import pytest
from pyteomics.mztab import MzTab

from chem.results import write_results
from chem.results.run import Run

COMMON = "database_identifier chemical_formula smiles inchi chemical_name uri"
# The mandatory columns, in order. A star marks those that are never null.
COLUMNS = {
    "SMH": f"""SML_ID* SMF_ID_REFS {COMMON} theoretical_neutral_mass adduct_ions reliability
        best_id_confidence_measure best_id_confidence_value abundance_assay[1]
        abundance_study_variable[1] abundance_variation_study_variable[1]""",
    "SFH": """SMF_ID* SME_ID_REFS SME_ID_REF_ambiguity_code adduct_ion isotopomer
        exp_mass_to_charge* charge* retention_time_in_seconds retention_time_in_seconds_start
        retention_time_in_seconds_end abundance_assay[1]""",
    "SEH": f"""SME_ID* evidence_input_id* {COMMON} derivatized_form adduct_ion exp_mass_to_charge*
        charge* theoretical_mass_to_charge* spectra_ref* identification_method* ms_level*
        id_confidence_measure[1] id_confidence_measure[2] rank*""",
}
METADATA = """mzTab-version mzTab-ID software[1] quantification_method ms_run[1]-location
    ms_run[1]-scan_polarity[1] assay[1] assay[1]-ms_run_ref study_variable[1]
    study_variable[1]-assay_refs study_variable[1]-description cv[1]-label cv[1]-full_name
    cv[1]-version cv[1]-uri database[1] database[1]-prefix database[1]-version database[1]-uri
    small_molecule-quantification_unit small_molecule_feature-quantification_unit
    id_confidence_measure[1]"""
NAMES = "query_id rank smiles score confidence status formula adduct precursor_mz candidate_name"
ROWS = [
    ("a\tb", 1, "CC(=O)O", 2.0, 0.5, "ok", "C2H4O2", "[M-H]-", 59.0139, "acid|vinegar"),
    ("a\tb", 2, "O=CCO", 2.0, 1e-9, "ok", "C2H4O2", "[M-H]-", 59.0139, ""),
    ("=1+1", 1, "C[N+](C)(C)C", 1.0, 0.9, "ok", "C4H12N+", "[M]+", 74.0964, ""),
    ("c", 1, "", None, None, "no candidates", "", "[M+?]+", 100.0, ""),
    ("d", 1, "", None, None, "no precursor m/z", "", "", None, ""),
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mztab")
    (folder / "my run.mgf").touch()
    table = pd.DataFrame(ROWS, columns=NAMES.split())
    table = table.assign(retention_time=30.0, annotation_level="3", candidate_id="")
    write_results(table, folder / "r.mzTab", Run.of(queries=folder / "my run.mgf", ppm=5.0))
    return folder / "r.mzTab"


def section(path, header):
    lines = [line.split("\t") for line in path.read_text().splitlines()]
    start = [line[0] for line in lines].index(header)
    prefix = {"SMH": "SML", "SFH": "SMF", "SEH": "SME"}[header]
    rows = [line[1:] for line in lines if line[0] == prefix]
    assert {len(row) for row in rows} == {len(lines[start]) - 1}
    return pd.DataFrame(rows, columns=lines[start][1:])


def test_sections_and_metadata_are_in_order(path):
    lines = [line.split("\t") for line in path.read_text().splitlines() if line]
    assert " ".join(dict.fromkeys(line[0] for line in lines)) == "MTD SMH SML SFH SMF SEH SME"
    metadata = {line[1]: line[2] for line in lines if line[0] == "MTD"}
    assert [key for key in metadata if key in METADATA.split()] == METADATA.split()
    assert metadata["ms_run[1]-location"].endswith("/my%20run.mgf")
    assert "negative scan" in metadata["ms_run[1]-scan_polarity[2]"]
    assert "ppm = 5.0" in metadata.values()


@pytest.mark.parametrize(("header", "columns"), COLUMNS.items(), ids=list(COLUMNS))
def test_columns_and_cells(path, header, columns):
    table, names = section(path, header), columns.replace("*", "").split()
    assert list(table)[: len(names)] == names
    assert all(re.fullmatch(r"opt_global_\w+", name) for name in list(table)[len(names) :])
    assert "null" not in table[re.findall(r"(\w+)\*", columns)].values
    assert not any(re.fullmatch(r"|[\d.]+e-?\d+|=.*", cell) for cell in table.values.flat)
    for adduct in table.filter(like="adduct").values.flat:
        assert re.fullmatch(r"null|\[\d*M([+-]\w+)*\]\d*[+-]", adduct)


def test_references_and_values(path):
    molecules, features, evidence = (section(path, header) for header in COLUMNS)
    assert molecules["SMF_ID_REFS"].tolist() == [*features["SMF_ID"], "null"]
    assert molecules["reliability"].tolist() == ["3", "3", "5", "null"]
    assert molecules["chemical_name"][0] == "acid/vinegar"
    assert features["SME_ID_REFS"].tolist() == ["1|2", "3", "null"]
    assert features["SME_ID_REF_ambiguity_code"].tolist() == ["1", "null", "null"]
    assert evidence["rank"].tolist() == ["1", "1", "1"]
    assert set(evidence["charge"]) == {"1"}
    masses = evidence["theoretical_mass_to_charge"].astype(float)
    assert masses.tolist() == pytest.approx([59.01385, 59.01385, 74.09643], abs=1e-5)


def test_pyteomics_reads_it(path):
    with open(path) as stream:
        parsed = MzTab(stream)
    assert parsed.variant == "M"
    assert len(parsed.small_molecule_table) == 4
    assert parsed.small_molecule_evidence_table["smiles"].tolist() == [row[2] for row in ROWS[:3]]
