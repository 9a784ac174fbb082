"""Input past a stated limit is refused, by a process that has little memory to spare."""

import gzip
import resource
import sys
import zipfile
from pathlib import Path

import pytest
from scipy import sparse

import chem
import graphpred
from chem.molecules.identity import parse_molecule
from chem.spectra.spectrum import MAX_PEAKS
from graphpred import InputError
from graphpred.model_file import Saveable

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the cap needs Linux")
SPARE_BYTES = 400 * 2**20


@pytest.fixture(autouse=True)
def memory_cap():
    import openpyxl  # noqa: F401 - libraries are loaded before the cap, and are not what it is for

    assert chem.read_spectra and chem.read_fingerprints and graphpred.read_tu
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (used + SPARE_BYTES, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_AS, before)


def swollen(path, piece, megabytes):
    """A small gzip file of many members, which unpacks to `piece` over and over."""
    path.write_bytes(gzip.compress(piece * (2**20 // len(piece))) * megabytes)
    return path


def test_the_cap_holds():
    with pytest.raises(MemoryError):
        bytearray(2 * SPARE_BYTES)


@pytest.mark.parametrize(
    "smiles", ["C" * 501, "C" * 10**7, "C1CC2CC1C2" * 9000], ids=["just", "far", "rings"]
)
def test_atoms_of_a_molecule(smiles):
    with pytest.raises(InputError, match="limit is 500"):
        parse_molecule(smiles)


def test_nodes_of_a_graph():
    with pytest.raises(InputError, match="5,000 nodes"):
        graphpred.Graph(sparse.eye_array(10**5))


def test_peaks_of_a_spectrum(tmp_path):
    peaks = "100.5 1\n" * (MAX_PEAKS + 1)
    (tmp_path / "a.mgf").write_text(f"BEGIN IONS\nPEPMASS=200\n{peaks}END IONS\n")
    (spectrum,) = chem.read_spectra(tmp_path / "a.mgf")
    assert "1,000,000 peaks" in spectrum.problem


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("a.model", Saveable.load),
        ("a.xlsx", lambda path: list(chem.read_molecules(path))),
        ("a.zip", lambda path: graphpred.read_tu(path)),
        ("a.zip", lambda path: list(chem.read_spectra(path))),
    ],
    ids=["model", "workbook", "TU set", "spectra"],
)
def test_unpacked_size_of_an_archive(tmp_path, name, read):
    with zipfile.ZipFile(tmp_path / name, "w") as archive:
        archive.writestr("a.txt", "")
        archive.filelist[0].file_size = 5 * 2**30
    with pytest.raises(InputError, match=r"unpacks to 5\.0 GiB"):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "piece", "cause"),
    [("a.smi.gz", b"C", "a line of over"), ("a.sdf.gz", b"C\n", "is it an SDF file")],
)
def test_a_line_or_a_record_without_end(tmp_path, name, piece, cause):
    with pytest.raises(InputError, match=cause):
        list(chem.read_molecules(swollen(tmp_path / name, piece, 1000)))
