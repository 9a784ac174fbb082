import gzip
from pathlib import Path

import pytest

from chem.fingerprints.search.engine import MoleculeSearch


@pytest.fixture(scope="session")
def qm9():
    with gzip.open(Path(__file__).parents[4] / "data" / "qm9.smi.gz", "rt") as lines:
        smiles = [line.split()[0] for line in lines]
    return smiles[::41], smiles[20::410]


@pytest.fixture(scope="session")
def engine(qm9):
    return MoleculeSearch().fit(qm9[0])
