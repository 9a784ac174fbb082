import base64
import gzip
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chem import read_spectra
from chem.spectra.formats import text
from chem.spectra.queries import read_queries
from graphpred.errors import InputError

MGF = """BEGIN IONS
FEATURE_ID=007
PEPMASS=181.0707
CHARGE=1+
RTINSECONDS=90
85.0284 10.5
163.0601 100
END IONS
"""
MSP = """Name: 007
PrecursorMZ: 181.0707
Ion_mode: P
RetentionTime: 1.5
Num Peaks: 2
85.0284 10.5
163.0601 100

"""
MASSBANK = """ACCESSION: 007
CH$NAME: Glucose
CH$SMILES: OCC1OC(O)C(O)C(O)C1O
AC$MASS_SPECTROMETRY: MS_TYPE MS2
AC$MASS_SPECTROMETRY: ION_MODE POSITIVE
AC$CHROMATOGRAPHY: RETENTION_TIME 1.5 min
MS$FOCUSED_ION: PRECURSOR_M/Z 181.0707
PK$ANNOTATION: m/z tentative_formula
  85.0284 C4H5O2+
PK$NUM_PEAK: 2
PK$PEAK: m/z int. rel.int.
  85.0284 10.5 105
  163.0601 100 999
//
"""
VARIANTS = {
    "MGF": MGF,
    "MSP": MSP,
    "MassBank": MASSBANK,
    "byte-order mark": "\ufeff" + MGF,
    "Windows line ends": MGF.replace("\n", "\r\n"),
    "lower case": MGF.lower(),
    "decimal commas": MGF.replace(".", ","),
    "empty charge": MGF.replace("CHARGE=1+", "CHARGE=\nIONMODE=positive"),
    "charge in the precursor": MGF.replace("\nCHARGE=1+", " 1+"),
    "intensity in the precursor": MGF.replace("181.0707", "181.0707 5000.5"),
    "annotated peaks": MSP.replace("10.5", '10.5 "C4H5O2+; 1.2 ppm"').replace("100", "100 b2"),
    "charges of peaks": MGF.replace("10.5", "10.5 1").replace(" 100", " 100 1+"),
    "no END IONS": MGF.replace("END IONS\n", ""),
    "wrong count": MSP.replace("Peaks: 2", "Peaks: 7"),
    "no count": MSP.replace("Num Peaks: 2\n", ""),
    "no gap": MSP.rstrip() + "\n",
    "peaks on one line": MSP.replace("10.5\n", "10.5; "),
    "peaks in brackets": MSP.replace("85.0284 10.5\n163.0601 100", "(85.0284 10.5) (163.0601 100)"),
    "unsorted": MGF.replace("85.0284 10.5\n163.0601 100", "163.0601\t100\n85.0284\t10.5"),
}


def saved(folder, content, name="run.mgf"):
    (folder / name).write_bytes(content.encode())
    return folder / name


def assert_is_the_example(spectrum):
    assert (spectrum.precursor_mz, spectrum.polarity, spectrum.ms_level) == (181.0707, 1, 2)
    assert spectrum.retention_time == pytest.approx(90)
    np.testing.assert_allclose(spectrum.peaks, [[85.0284, 163.0601], [10.5, 100]], rtol=1e-6)


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_spelling_gives_the_same_spectra(variant, tmp_path):
    content = VARIANTS[variant] + VARIANTS[variant].lstrip("\ufeff")
    first, second = read_spectra(saved(tmp_path, content))
    for spectrum in (first, second):
        assert_is_the_example(spectrum)
        assert spectrum.id == "007"


@given(st.lists(st.tuples(st.floats(1, 5000), st.floats(0, 1e12)), max_size=8))
def test_peaks_survive_being_written(peaks):
    lines = ["BEGIN IONS", *(f"{mz!r} {height!r}" for mz, height in peaks), "END IONS"]
    (spectrum,) = text.read_records(lines, "text")
    assert sorted(zip(*spectrum.peaks, strict=True)) == sorted(peaks)


def test_a_damaged_record_is_named_and_the_rest_is_read(tmp_path, caplog):
    path = saved(tmp_path, MGF.replace("10.5", "high") + MGF)
    damaged, whole = read_spectra(path)
    assert "line 6" in damaged.problem and "line 6" in caplog.text
    assert_is_the_example(whole)


def test_too_many_peaks_spoil_only_their_record(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MAX_PEAKS", 3)
    monkeypatch.setattr("chem.spectra.spectrum.MAX_PEAKS", 3)
    large, small = read_spectra(saved(tmp_path, MGF.replace("END", "1 1\n" * 9 + "END") + MGF))
    assert "more than 3 peaks" in large.problem
    assert_is_the_example(small)


def test_folders_archives_and_gzip(tmp_path):
    (tmp_path / "lab").mkdir()
    saved(tmp_path / "lab", MASSBANK, "MSBNK-1.txt")
    saved(tmp_path / "lab", "Note: not a record\n1 2\n", "notes.txt")
    with zipfile.ZipFile(tmp_path / "release.zip", "w") as archive:
        archive.writestr("data/lab/MSBNK-1.txt", MASSBANK)
        archive.writestr("data/README.md", "# Data")
    (tmp_path / "run.MGF.gz").write_bytes(gzip.compress(MGF.encode()))
    for name in ("lab", "release.zip", "run.MGF.gz"):
        (spectrum,) = read_spectra(tmp_path / name)
        assert_is_the_example(spectrum)


def test_mzxml(tmp_path):
    peaks = base64.b64encode(np.array([85.0284, 10.5, 163.0601, 100], ">f4").tobytes()).decode()
    content = f"""<?xml version="1.0"?>
    <mzXML xmlns="http://sashimi.sourceforge.net/schema_revision/mzXML_3.2"><msRun>
    <scan num="7" msLevel="2" peaksCount="2" polarity="+" retentionTime="PT90S" centroided="1">
    <precursorMz precursorCharge="1">181.0707</precursorMz>
    <peaks precision="32" byteOrder="network" compressionType="none">{peaks}</peaks>
    </scan></msRun></mzXML>"""
    (spectrum,) = read_spectra(saved(tmp_path, content, "run.mzXML"))
    assert_is_the_example(spectrum)
    with pytest.raises(InputError, match="cut off"):
        list(read_spectra(saved(tmp_path, content[:-60], "cut.mzXML")))


def test_matchms_spectra():
    import matchms

    metadata = {"precursor_mz": 181.0707, "ionmode": "positive", "retention_time": 90.0}
    given = matchms.Spectrum(np.array([85.0284, 163.0601]), np.array([10.5, 100]), metadata)
    assert_is_the_example(next(read_spectra([given])))


def test_a_file_of_another_kind_is_refused(tmp_path):
    with pytest.raises(InputError, match="no spectra"):
        list(read_spectra(saved(tmp_path, "query_id,smiles\n1,CCO\n")))


def test_blocks_of_one_feature_merge_and_ms1_lends_its_isotopes(tmp_path):
    survey = "BEGIN IONS\nFEATURE_ID=007\nPEPMASS=181.0707\nCHARGE=1+\nMSLEVEL=1\n"
    survey += "181.0707 100\n182.074 7\nEND IONS\n"
    other_precursor = MGF.replace("181.0707", "203.0526")
    content = survey + MGF + other_precursor + MGF.replace("85.0284", "127.039")
    first, second = read_queries(saved(tmp_path, content))
    assert (first.id, second.id) == ("007", "007#2")
    np.testing.assert_allclose(first.spectrum.mz, [85.0284, 127.039, 163.0601])
    np.testing.assert_allclose(first.isotopes, [0.07, 0])


@pytest.mark.parametrize(
    ("name", "records", "queries"),
    [
        ("gnps_cleaned.mgf", 5, 5),
        ("mzmine.mgf", 3, 3),
        ("pesticides.mgf", 76, 76),
        ("sirius.mgf", 42, 7),
        ("testdata.mgf", 30, 30),
        ("testdata.mzml", 12, 10),
        ("MoNA-export-GC-MS-first10.msp", 10, 10),
        ("massbank_five_spectra.msp", 5, 5),
        ("minimona.msp", 30, 30),
        ("msdial_pos.msp", 6, 6),
        ("multiline_semicolon.msp", 2, 2),
        ("mzmine.msp", 4, 4),
        ("riken_style_five_spectra.msp", 5, 5),
        ("MSBNK-Eawag-EA000405.txt", 1, 1),
    ],
)
def test_files_of_other_tools(shared_data, name, records, queries):
    path = shared_data / "formats" / name
    assert len(list(read_spectra(path))) == records
    assert len({query.id for query in read_queries(path)}) == queries
