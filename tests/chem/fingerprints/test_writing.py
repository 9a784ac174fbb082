import numpy as np
import pytest
from rdkit import Chem
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

from chem import FingerprintType, read_fingerprints

GENERATOR = GetMorganGenerator(radius=2, fpSize=2048)
VALID = {"=1+1": "CCO", 'a,"b': "c1ccccc1", "4": "CCN"}


@pytest.fixture
def molecules(tmp_path):
    (tmp_path / "m.smi").write_text('CCO =1+1\nC1 bad\nc1ccccc1 a,"b\nCCN\nC1 last\n')
    return tmp_path / "m.smi"


@pytest.mark.parametrize(
    ("name", "counts"), [("q.fps", False), ("q.fps.gz", False), ("q.csv", False), ("q.tsv", True)]
)
def test_what_is_written_reads_back_as_rdkit_gives_it(command, molecules, name, counts):
    path = molecules.with_name(name)
    done = command("fingerprint", molecules, "-o", path, *["--counts"] * counts)
    assert "line 2" in done.err
    compute = GENERATOR.GetCountFingerprint if counts else GENERATOR.GetFingerprint
    found = read_fingerprints(path, FingerprintType(counts=counts))
    assert {record.id: record.values.tolist() for record in found} == {
        name: compute(Chem.MolFromSmiles(smiles)).ToList() for name, smiles in VALID.items()
    }


def test_rows_of_an_array_stay_in_step_with_the_molecules(command, molecules):
    command("fingerprint", molecules, "-o", molecules.with_name("q.npy"))
    array = np.load(molecules.with_name("q.npy"))
    assert array.any(axis=1).tolist() == [True, False, True, True, False]
    assert array[3].tolist() == GENERATOR.GetFingerprint(Chem.MolFromSmiles("CCN")).ToList()


@pytest.mark.parametrize("options", [["q.xlsx"], ["q.fps", "--counts"]])
def test_a_format_that_cannot_hold_them_is_refused(command, molecules, options):
    done = command("fingerprint", molecules, "-o", molecules.with_name(options[0]), *options[1:])
    assert done.code == 1
    assert ".npy" in done.err
