"""Split a library so that no structure is on both sides."""

from contextlib import suppress
from functools import cache

import numpy as np

from chem.molecules.identity import parent_key
from chem.spectra.formats.reading import SpectraLike, read_spectra
from chem.spectra.spectrum import Spectrum
from graphpred.errors import InputError


def split_by_structure(
    spectra: SpectraLike, test_size: float = 0.2, random_state: int = 0
) -> tuple[list[Spectrum], list[Spectrum]]:
    """The training and the test spectra, the latter of the share `test_size` of the structures.

    Salts, stereoisomers and tautomers of one structure stay together. Spectra without a valid
    structure go to the training side, where fitting reports them.
    """
    if not 0 < test_size < 1:
        raise InputError(f"test_size must lie between 0 and 1, not {test_size}")

    @cache
    def key_of(structure: str) -> str:
        with suppress(InputError):
            return parent_key(structure)
        return ""

    keyed = [(key_of(spectrum.structure), spectrum) for spectrum in read_spectra(spectra)]
    keys = sorted({key for key, _ in keyed if key})
    if len(keys) < 2:
        raise InputError("a split needs spectra of at least two structures")
    order = np.random.default_rng(random_state).permutation(len(keys))
    count = min(max(round(test_size * len(keys)), 1), len(keys) - 1)
    tested = {keys[i] for i in order[:count]}
    return [s for key, s in keyed if key not in tested], [s for key, s in keyed if key in tested]
