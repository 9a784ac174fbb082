"""From a fingerprint to the molecule that has it."""

import logging
from collections.abc import Iterable, Iterator
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from chem.fingerprints.barycenters import barycenter_molecules
from chem.fingerprints.kinds import FingerprintType
from chem.fingerprints.records import FingerprintRecord, as_records, as_vector
from chem.fingerprints.search.engine import DEFAULT_STEPS, MoleculeSearch
from chem.fingerprints.search.formula import Formula
from chem.fingerprints.search.proposals import STATUS, Proposal, search_molecules
from chem.fingerprints.search.query import UnanswerableError
from chem.fingerprints.search.sampling import Reservoir
from chem.fingerprints.training import read_training_set
from chem.molecules.identity import flat_smiles, parse_molecule
from chem.results import RESULT_COLUMNS, Results
from graphpred.errors import InputError
from graphpred.estimators.ile import SketchedILE
from graphpred.estimators.inputs import check_counts
from graphpred.model_file import Saveable
from graphpred.parallel import batched, map_blocks

logger = logging.getLogger(__name__)

COLUMNS = [*RESULT_COLUMNS, "tanimoto", "exact_matches"]
DECODERS = ("search", "barycenter")
_PENALTY = 0.01
"""n·λ. A fingerprint all but fixes its molecule, so the ridge nearly interpolates."""
_QUERIES_PER_BLOCK = 32

Formulas: TypeAlias = str | Iterable[str | None] | None


class FingerprintDecoder(Saveable, BaseEstimator):
    """Predicts the molecule that gave a fingerprint.

    Parameters
    ----------
    fingerprint : {"morgan", "fcfp", "rdkit", "atompair", "torsion", "maccs"}
    radius, n_bits : int
    counts : bool
    decoder : {"search", "barycenter"}
        The search builds molecules until their fingerprint matches. The barycenter decoder
        averages training molecules, and is the method of the FNGW paper.
    steps : int
        The search's budget for one query. Results repeat exactly, whatever `n_jobs` is.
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
        decoder: str = "search",
        steps: int = DEFAULT_STEPS,
        ile: SketchedILE | None = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.fingerprint = fingerprint
        self.radius = radius
        self.n_bits = n_bits
        self.counts = counts
        self.decoder = decoder
        self.steps = steps
        self.ile = ile
        self.n_jobs = n_jobs

    def fit(self, X: Iterable[Any], y: Iterable[Any] | None = None) -> Self:
        """Learn from molecules: SMILES, InChI, RDKit molecules or what `read_molecules` gives.

        Where `y` is given, it holds the molecules, and `X` their fingerprints, which are checked.
        """
        kind = FingerprintType(self.fingerprint, self.radius, self.n_bits, self.counts)
        molecules, search = X if y is None else y, MoleculeSearch(kind)
        sample: Reservoir[Any] = Reservoir(search.enough_molecules)
        # A text is passed on as it is, to be refused.
        watched = molecules if isinstance(molecules, str) else sample.watch(molecules)
        valid, fingerprints, graphs = read_training_set(watched, kind, self.n_jobs)
        if y is not None:
            _check_same_fingerprints(X, valid, fingerprints, kind)
        ile = usual_ile(len(graphs)) if self.ile is None else clone(self.ile)
        self.ile_ = ile.set_params(n_jobs=self.n_jobs).fit(fingerprints, graphs)
        self.search_ = search.fit(getattr(item, "text", item) for item in sample.among(valid))
        self.kind_ = kind
        return self

    def transform(self, molecules: Iterable[Any]) -> np.ndarray:
        """The fingerprints of molecules, of the kind that this decoder takes."""
        kind = FingerprintType(self.fingerprint, self.radius, self.n_bits, self.counts)
        return kind.compute(map(parse_molecule, molecules)).toarray()

    def predict(self, X: Any, formula: Formulas = None) -> list[str]:
        """The best SMILES for each fingerprint, or an empty text where there is none.

        `X` is a matrix, or a list of arrays, bit strings or RDKit vectors. Values between 0 and
        1 are the probabilities of bits. `formula` is that of every answer, or a list with one
        (or None) for each fingerprint.
        """
        return self.propose(X, 1, formula)["smiles"].tolist()

    def propose(self, X: Any, top: int = 5, formula: Formulas = None) -> pd.DataFrame:
        """The RESULTS table: up to `top` distinct molecules for each fingerprint."""
        blocks = list(self.stream(X, top, formula))
        return Results(pd.concat(blocks, ignore_index=True) if blocks else None, columns=COLUMNS)

    def stream(self, X: Any, top: int = 5, formula: Formulas = None) -> Iterator[pd.DataFrame]:
        """`propose` in blocks, in constant memory. `X` may be what `read_fingerprints` gives."""
        check_is_fitted(self)
        if self.decoder not in DECODERS:
            raise InputError(f"unknown decoder '{self.decoder}'; use {' or '.join(DECODERS)}")
        check_counts(top=top, steps=self.steps)
        records = as_records(X, self.kind_)
        if self.decoder == "search":
            records = _with_formulas(records, formula)
        elif formula is None:
            records = _noting_formulas(records)
        else:
            raise InputError("a formula narrows the search decoder, not the barycenter")
        blocks = batched(records, _QUERIES_PER_BLOCK)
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
    given: list[Any] = list(as_records(X, kind))
    for row, position in enumerate(valid):
        expected = ours[row : row + 1].toarray()[0]
        if position >= len(given) or not np.array_equal(given[position].values, expected):
            raise InputError(f"row {position + 1} of X is not '{kind.declaration}' of its molecule")


def _with_formulas(
    records: Iterator[FingerprintRecord], formula: Formulas
) -> Iterator[FingerprintRecord]:
    if formula is None:
        return records
    if isinstance(formula, str):
        Formula.parse(formula)
        return (record._replace(formula=formula) for record in records)
    given, texts = list(records), [text if isinstance(text, str) else "" for text in formula]
    if len(given) != len(texts):
        raise InputError(f"there are {len(given)} fingerprints and {len(texts)} formulas")
    return (record._replace(formula=text) for record, text in zip(given, texts, strict=True))


def _noting_formulas(records: Iterator[FingerprintRecord]) -> Iterator[FingerprintRecord]:
    noted = False
    for record in records:
        if record.formula and not noted:
            logger.warning("the barycenter decoder does not use the formulas of the queries")
            noted = True
        yield record


def _decode(records: list[FingerprintRecord], model: FingerprintDecoder, top: int) -> pd.DataFrame:
    usable = [record for record in records if not _obstacle(record)]
    answers = (_by_search if model.decoder == "search" else _by_barycenter)(usable, model, top)
    rows: list[tuple[Any, ...]] = []
    for record in records:
        proposals = [_no_answer(why)] if (why := _obstacle(record)) else next(answers)
        rows += [(record.id, rank, *found) for rank, found in enumerate(proposals[:top], 1)]
    return pd.DataFrame(rows, columns=COLUMNS)


def _no_answer(status: str) -> Proposal:
    return Proposal("", np.nan, 0.0, status, np.nan, 0)


def _obstacle(record: FingerprintRecord) -> str:
    if record.values is None:
        return f"invalid: {record.problem}"
    if not record.values.any():
        return "empty fingerprint"
    return "saturated fingerprint" if record.values.min() >= 1 else ""


def _by_search(records: list[Any], model: FingerprintDecoder, top: int) -> Iterator[list[Proposal]]:
    for record in records:
        try:
            found = search_molecules(
                record.values, record.formula, top, model.steps, model.search_, model.ile_
            )
        except UnanswerableError as error:
            found = [_no_answer(str(error))]
        except InputError as error:
            found = [_no_answer(f"invalid: {error}")]
        yield found or [_no_answer("no molecule found")]


def _by_barycenter(
    records: list[Any], model: FingerprintDecoder, top: int
) -> Iterator[list[Proposal]]:
    """The fingerprints say how good each proposal is, but have no part in their order."""
    queries = np.array([record.values for record in records])
    for query, near in zip(queries, model.ile_.neighbourhoods(queries), strict=True):
        found = barycenter_molecules(near)
        vectors = np.array([as_vector(smiles, model.kind_) for smiles, _ in found])
        similarity = np.minimum(vectors, query).sum(axis=1) / np.maximum(vectors, query).sum(axis=1)
        exact = (vectors == query).all(axis=1).tolist()
        n_exact = sum(exact)
        yield [
            Proposal(smiles, -loss, same / max(n_exact, 1), STATUS[same], tanimoto, n_exact)
            for (smiles, loss), same, tanimoto in zip(found[:top], exact, similarity, strict=False)
        ]
