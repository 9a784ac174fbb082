"""The kinds of fingerprint that RDKit computes, and the FPS ``#type`` line that declares them."""

import dataclasses
import re
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator as generators
from rdkit.Chem import rdMolDescriptors
from scipy import sparse

from graphpred.errors import InputError
from graphpred.model_file import Saveable

MAX_BITS = 65_536
_MACCS_BITS = 167
_FPS_NAMES = {
    "morgan": "RDKit-Morgan",
    "fcfp": "RDKit-Morgan",
    "rdkit": "RDKit-Fingerprint",
    "atompair": "RDKit-AtomPair",
    "torsion": "RDKit-Torsion",
    "maccs": "RDKit-MACCS167",
}
FAMILIES = tuple(_FPS_NAMES)


@dataclasses.dataclass(frozen=True)
class FingerprintType(Saveable):
    """How a fingerprint is computed. `radius` applies to ``morgan`` and ``fcfp`` alone.

    >>> FingerprintType().declaration
    'RDKit-Morgan/1 radius=2 fpSize=2048'
    """

    family: str = "morgan"
    radius: int = 2
    n_bits: int = 2048
    counts: bool = False

    def __post_init__(self) -> None:
        if self.family not in FAMILIES:
            raise InputError(f"unknown fingerprint '{self.family}'; use {', '.join(FAMILIES)}")
        if not (8 <= self.n_bits <= MAX_BITS and 0 <= self.radius <= 10):
            raise InputError(f"a fingerprint has 8 to {MAX_BITS:,} bits and a radius of 0 to 10")
        if self.family == "maccs":
            if self.counts:
                raise InputError("MACCS keys have no counts")
            object.__setattr__(self, "n_bits", _MACCS_BITS)

    @property
    def declaration(self) -> str:
        """The value of the ``#type`` line in an FPS file."""
        name, settings = self._declared()
        return " ".join([f"{name}/1", *(f"{key}={value}" for key, value in settings.items())])

    def accepts(self, declaration: str) -> bool:
        """Whether a ``#type`` line can mean this fingerprint. It need not list every setting."""
        name, settings = self._declared()
        given = {
            key.lower(): {"true": "1", "false": "0"}.get(value.lower(), value)
            for key, value in re.findall(r"(\w+)\s*=\s*(\w+)", declaration)
        }
        expected = {key.lower(): str(value) for key, value in (_USUAL | settings).items()}
        given = {key.lower(): str(value) for key, value in _USUAL.items()} | given
        same_name = re.split(r"[/\s]", declaration.strip())[0].lower() == name.lower()
        return same_name and all(expected.get(key, value) == value for key, value in given.items())

    def features(self, mol: Chem.Mol) -> tuple[list[int], list[int]]:
        """The positions that are set, in order, and their counts."""
        if self.family == "maccs":
            bits = list(rdMolDescriptors.GetMACCSKeysFingerprint(mol).GetOnBits())
        elif self.counts:
            found = _generator(self).GetCountFingerprint(mol).GetNonzeroElements()
            return list(found), list(found.values())
        else:
            bits = list(_generator(self).GetFingerprint(mol).GetOnBits())
        return bits, [1] * len(bits)

    def compute(self, mols: Iterable[Chem.Mol]) -> sparse.csr_array:
        """A sparse float32 matrix with a row for each molecule."""
        positions: list[int] = []
        values: list[int] = []
        starts = [0]
        for bits, counts in map(self.features, mols):
            positions += bits
            values += counts
            starts.append(len(positions))
        parts = (
            np.array(values, np.float32),
            np.array(positions, np.int32),
            np.array(starts, np.int32),
        )
        return sparse.csr_array(parts, shape=(len(starts) - 1, self.n_bits))

    def _declared(self) -> tuple[str, dict[str, int]]:
        settings = {"radius": self.radius} if self.family in ("morgan", "fcfp") else {}
        settings["fpSize"] = self.n_bits
        if self.family == "fcfp":
            settings["useFeatures"] = 1
        if self.counts:
            settings["counts"] = 1
        return _FPS_NAMES[self.family], settings


# Settings that a declaration may leave out, and what they are then.
_USUAL = {
    "useFeatures": 0,
    "useChirality": 0,
    "includeChirality": 0,
    "useBondTypes": 1,
    "includeRingMembership": 1,
    "includeRedundantEnvironments": 0,
    "counts": 0,
}


@cache
def _generator(kind: FingerprintType) -> Any:
    match kind.family:
        case "morgan" | "fcfp":
            invariants = generators.GetMorganFeatureAtomInvGen() if kind.family == "fcfp" else None
            return generators.GetMorganGenerator(
                radius=kind.radius, fpSize=kind.n_bits, atomInvariantsGenerator=invariants
            )
        case "rdkit":
            return generators.GetRDKitFPGenerator(fpSize=kind.n_bits)
        case "atompair":
            return generators.GetAtomPairGenerator(fpSize=kind.n_bits)
        case _:
            return generators.GetTopologicalTorsionGenerator(fpSize=kind.n_bits)
