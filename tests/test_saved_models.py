"""Models that a release saved must open in every later one.

`python tests/test_saved_models.py` writes the samples of the present format. Never rewrite those
of an earlier one.
"""

from pathlib import Path

import numpy as np
import pytest
from synthetic_spectra import MOLECULES, library_text, queries_text

from chem import FingerprintDecoder, MetaboliteIdentifier, MoleculeClassifier, to_graph
from graphpred import SketchedILE, SrGWClassifier
from graphpred.model_file import FORMAT_VERSION

FOLDER = Path(__file__).with_name("saved_models")
CHAINS = ["C" * n + end for end in ("O", "C#N") for n in range(1, 7)]
LIBRARY = MOLECULES[::20]


def samples(name):
    return pytest.mark.parametrize(
        "path", [FOLDER / f"{name}-{number}.model" for number in range(1, FORMAT_VERSION + 1)]
    )


@samples("fingerprints")
def test_a_decoder(path):
    decoder = FingerprintDecoder.load(path)
    assert decoder.predict(decoder.transform(["N#CCCO"])) == ["N#CCCO"]


@samples("spectra")
def test_an_identifier(path, tmp_path):
    (tmp_path / "q.mgf").write_text(queries_text(["CC(=O)NCCC"]))
    candidates = {"1": ["CCCC(=O)NC", "CC(=O)NCCC", "CCCCC(N)=O"]}
    found = MetaboliteIdentifier.load(path).predict(tmp_path / "q.mgf", candidates)
    assert found.smiles[0] == "CCCNC(C)=O"


@samples("classes")
def test_a_classifier(path):
    found = MoleculeClassifier.load(path).predict(["CC(C)O", "CC(C)C#N"])
    assert found.tolist() == ["alcohol", "nitrile"]


@samples("ile")
def test_a_sketched_ile(path):
    assert [graph.size for graph in SketchedILE.load(path).predict([[1], [4]])] == [3, 6]


if __name__ == "__main__":
    from tempfile import TemporaryDirectory
    from zipfile import ZIP_DEFLATED, ZipFile

    with TemporaryDirectory() as scratch:
        Path(scratch, "library.mgf").write_text(library_text(LIBRARY))
        classifier = SrGWClassifier(8, 0.2, 0.3, 0.0, nodes="raw", structure="adjacency")
        models = {
            "fingerprints": FingerprintDecoder().fit(CHAINS),
            "spectra": MetaboliteIdentifier().fit(Path(scratch, "library.mgf")),
            "classes": MoleculeClassifier(classifier).fit(
                CHAINS, ["alcohol"] * 6 + ["nitrile"] * 6
            ),
            "ile": SketchedILE().fit(np.arange(6)[:, None], list(map(to_graph, CHAINS[:6]))),
        }
    FOLDER.mkdir(exist_ok=True)
    for name, model in models.items():
        model.save(path := FOLDER / f"{name}-{FORMAT_VERSION}.model")
        with ZipFile(path) as archive:
            members = {member: archive.read(member) for member in archive.namelist()}
        with ZipFile(path, "w", ZIP_DEFLATED) as archive:  # the arrays are mostly zeros
            for member, content in members.items():
                archive.writestr(member, content)
