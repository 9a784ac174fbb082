"""The demonstration: fit on QM9, and decode fingerprints of molecules that were held out."""

from pathlib import Path

import numpy as np

from chem.fingerprints.decoder import FingerprintDecoder
from chem.molecules.reading import read_molecules


def qm9_path() -> Path:
    """The bundled list lies in the package once that is built, and beside it in a checkout."""
    package = Path(__file__).parent
    built = package / "data" / "qm9.smi.gz"
    return built if built.exists() else package.parent / "data" / "qm9.smi.gz"


def fit_on_qm9(
    queries: int, training: int, seed: int, n_jobs: int
) -> tuple[FingerprintDecoder, dict[str, str]]:
    """A decoder, and by id the SMILES of molecules that it has not seen."""
    smiles = [record.text for record in read_molecules(qm9_path())]
    shuffled = [smiles[row] for row in np.random.default_rng(seed).permutation(len(smiles))]
    decoder = FingerprintDecoder(n_jobs=n_jobs).fit(shuffled[queries : queries + training])
    return decoder, {str(number): text for number, text in enumerate(shuffled[:queries], 1)}
