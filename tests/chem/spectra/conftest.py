import pytest
from synthetic_spectra import MOLECULES, library_text, queries_text

from chem import MetaboliteIdentifier

UNSEEN = MOLECULES[3::7]


@pytest.fixture(scope="session")
def unseen():
    """The structures of the queries, by id. None is in the library."""
    return {str(i): smiles for i, smiles in enumerate(UNSEEN, 1)}


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spectra")
    (folder / "library.mgf").write_text(library_text([s for s in MOLECULES if s not in UNSEEN]))
    (folder / "queries.mgf").write_text(queries_text(UNSEEN))
    (folder / "database.smi").write_text("".join(f"{s} DB{i}\n" for i, s in enumerate(MOLECULES)))
    return folder


@pytest.fixture(scope="session")
def identifier(files):
    fitted = MetaboliteIdentifier().fit(files / "library.mgf")
    fitted.save(files / "model")
    return fitted
