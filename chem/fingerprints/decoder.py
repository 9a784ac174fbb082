"""From a fingerprint to the molecule that has it."""

from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from chem.fingerprints.barycenters import barycenter_molecules
from chem.fingerprints.formats import FingerprintRecord, as_records, as_vector
from chem.fingerprints.kinds import FingerprintType
from chem.fingerprints.training import read_training_set
from chem.molecules.identity import flat_smiles, parse_molecule
from chem.results import RESULT_COLUMNS
from graphpred.errors import InputError
from graphpred.estimators.ile import SketchedILE
from graphpred.estimators.neighbourhood import Neighbourhood
from graphpred.model_file import Saveable
from graphpred.parallel import batched, map_blocks

COLUMNS = [*RESULT_COLUMNS, "tanimoto"]
DECODERS = ("barycenter",)
_PENALTY = 0.01
"""n·λ. A fingerprint all but fixes its molecule, so the ridge nearly interpolates."""
_QUERIES_PER_BLOCK = 32


class FingerprintDecoder(Saveable, BaseEstimator):
    """Predicts the molecule that gave a fingerprint.

    Parameters
    ----------
    fingerprint : {"morgan", "fcfp", "rdkit", "atompair", "torsion", "maccs"}
    radius, n_bits : int
    counts : bool
    decoder : {"barycenter"}
    ile : SketchedILE, optional
        Weighs the training molecules. The default is `usual_ile`.
    n_jobs : int

    Examples
    --------
    >>> decoder = FingerprintDecoder().fit(["CCO", "CCN", "CCCO", "c1ccccc1"])
    >>> decoder.predict(decoder.transform(["OCC"]))
    ['CCO']
    """

    def __init__(
        self,
        fingerprint: str = "morgan",
        radius: int = 2,
        n_bits: int = 2048,
        counts: bool = False,
        *,
        decoder: str = "barycenter",
        ile: SketchedILE | None = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.fingerprint = fingerprint
        self.radius = radius
        self.n_bits = n_bits
        self.counts = counts
        self.decoder = decoder
        self.ile = ile
        self.n_jobs = n_jobs

    def fit(self, X: Iterable[Any], y: Iterable[Any] | None = None) -> Self:
        """Learn from molecules: SMILES, InChI, RDKit molecules or what `read_molecules` gives.

        Where `y` is given, it holds the molecules, and `X` their fingerprints, which are checked.
        """
        kind = FingerprintType(self.fingerprint, self.radius, self.n_bits, self.counts)
        valid, fingerprints, graphs = read_training_set(X if y is None else y, kind, self.n_jobs)
        if y is not None:
            _check_same_fingerprints(X, valid, fingerprints, kind)
        ile = usual_ile(len(graphs)) if self.ile is None else clone(self.ile)
        self.ile_ = ile.set_params(n_jobs=self.n_jobs).fit(fingerprints, graphs)
        self.kind_ = kind
        return self

    def transform(self, molecules: Iterable[Any]) -> np.ndarray:
        """The fingerprints of molecules, of the kind that this decoder takes."""
        kind = FingerprintType(self.fingerprint, self.radius, self.n_bits, self.counts)
        return kind.compute(map(parse_molecule, molecules)).toarray()

    def predict(self, X: Any) -> list[str]:
        """The best SMILES for each fingerprint, or an empty text where there is none.

        `X` is a matrix, or a list of arrays, bit strings or RDKit vectors.
        """
        return self.propose(X, top=1)["smiles"].tolist()

    def propose(self, X: Any, top: int = 5) -> pd.DataFrame:
        """The RESULTS table: up to `top` distinct molecules for each fingerprint."""
        blocks = list(self.stream(X, top))
        return pd.concat(blocks, ignore_index=True) if blocks else pd.DataFrame(columns=COLUMNS)

    def stream(self, X: Any, top: int = 5) -> Iterator[pd.DataFrame]:
        """`propose` in blocks, in constant memory. `X` may be what `read_fingerprints` gives."""
        check_is_fitted(self)
        if self.decoder not in DECODERS:
            raise InputError(f"unknown decoder '{self.decoder}'; use {' or '.join(DECODERS)}")
        if top < 1:
            raise InputError(f"top must be 1 or more; got {top}")
        blocks = batched(as_records(X, self.kind_), _QUERIES_PER_BLOCK)
        return map_blocks(
            _decode,
            blocks,
            self,
            top,
            n_jobs=self.n_jobs,
            prefer="processes",
            description="Decoding",
        )

    def score(self, X: Any, y: Iterable[Any] | None = None) -> float:
        """The share of molecules that are recovered. Without `y`, `X` holds the molecules."""
        truth = [flat_smiles(parse_molecule(molecule)) for molecule in (X if y is None else y)]
        return float(np.mean([a == b for a, b in zip(self.predict(X), truth, strict=True)]))


def usual_ile(n_molecules: int) -> SketchedILE:
    """The settings that did best on a validation split of QM9."""
    ridge = _PENALTY / n_molecules
    return SketchedILE("minmax", None, ridge=ridge, keep=60, alpha=0.55, beta=0.35)


def _check_same_fingerprints(X: Any, valid: list[int], ours: Any, kind: FingerprintType) -> None:
    given = list(as_records(X, kind))
    for row, position in enumerate(valid):
        expected = ours[row : row + 1].toarray()[0]
        if position >= len(given) or not np.array_equal(given[position].values, expected):
            raise InputError(f"row {position + 1} of X is not '{kind.declaration}' of its molecule")


def _decode(records: list[FingerprintRecord], model: FingerprintDecoder, top: int) -> pd.DataFrame:
    usable = [record.values for record in records if not _obstacle(record)]
    neighbourhoods = model.ile_.neighbourhoods(np.array(usable))
    rows: list[tuple[Any, ...]] = []
    for record in records:
        if obstacle := _obstacle(record):
            rows.append((record.id, 1, "", np.nan, 0.0, obstacle, np.nan))
            continue
        proposals = _by_barycenter(record.values, next(neighbourhoods), model.kind_)
        rows += [(record.id, rank, *found) for rank, found in enumerate(proposals[:top], 1)]
    return pd.DataFrame(rows, columns=COLUMNS)


def _obstacle(record: FingerprintRecord) -> str:
    if record.values is None:
        return f"invalid: {record.problem}"
    if not record.values.any():
        return "empty fingerprint"
    return "saturated fingerprint" if record.values.min() >= 1 else ""


def _by_barycenter(query: Any, near: Neighbourhood, kind: FingerprintType) -> list[tuple[Any, ...]]:
    """The fingerprints say how good each proposal is, but have no part in their order."""
    found = barycenter_molecules(near)
    vectors = np.array([as_vector(smiles, kind) for smiles, _ in found])
    similarity = np.minimum(vectors, query).sum(axis=1) / np.maximum(vectors, query).sum(axis=1)
    exact = (vectors == query).all(axis=1)
    return [
        (smiles, -loss, same / max(exact.sum(), 1), "exact" if same else "approximate", tanimoto)
        for (smiles, loss), same, tanimoto in zip(found, exact, similarity.tolist(), strict=True)
    ]
