"""The estimator that ranks structures for MS/MS spectra."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from numbers import Real
from typing import Self

import numpy as np
import pandas as pd
from scipy import special
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from chem.molecules.identity import MoleculeLike, parent, parse_molecule
from chem.results import Results
from chem.spectra.adducts import Adduct, for_charged_molecule, parse_adduct
from chem.spectra.cleaning import clean_library
from chem.spectra.explanation import Explanation, explain
from chem.spectra.formats.reading import SpectraLike, read_quietly
from chem.spectra.formulas import Formula
from chem.spectra.ions import Ion
from chem.spectra.practice import hide, practise
from chem.spectra.precursors import read_pool
from chem.spectra.queries import Query, read_queries
from chem.spectra.references import References
from chem.spectra.rows import Row, ranked_rows, to_table, unanswered
from chem.spectra.scoring.evidence import Evidence
from chem.spectra.scoring.fusion import DEFAULT_PARTS, PARTS, Fusion
from chem.spectra.scoring.paper import GRAPH_SCORERS, KERNEL_SCORERS
from chem.spectra.scoring.products import Matrix
from chem.spectra.shortlist import shortlist
from chem.spectra.spectrum import Spectrum
from chem.spectra.structures.candidates import CandidateLists, CandidatesLike
from chem.spectra.structures.database import Database
from chem.spectra.structures.pools import Pool, pool_of
from chem.spectra.structures.skeletons import compositions, pack, to_skeleton
from graphpred.errors import InputError
from graphpred.estimators.inputs import check_counts
from graphpred.files import StrPath
from graphpred.model_file import Saveable
from graphpred.parallel import batched, map_blocks, one_blas_thread

logger = logging.getLogger(__name__)

SCORERS = ("fusion", *KERNEL_SCORERS, *GRAPH_SCORERS)
MAX_PPM = 1000
DEFAULT_TOP = 20
_QUERIES_PER_BLOCK = 4
#: Threads start at once, but RDKit keeps them from using more than two cores.
_MANY_QUERIES = 500


class MetaboliteIdentifier(Saveable, BaseEstimator):
    """Ranks structures for MS/MS spectra, having learned from a spectral library.

    Parameters
    ----------
    scorer : str
        ``"fusion"`` weighs all the evidence. The rows of the FNGW paper's table are ``"wl"``,
        ``"linear"``, ``"gaussian"``, ``"fgw"``, ``"fngw-stereo"``, ``"fngw-type"`` and
        ``"fngw-mix"``. Like `ppm` and `shortlist`, it may be changed after fitting.
    ppm : float
        How far a precursor may lie from a candidate's. One that is written with few decimals is
        searched more widely.
    shortlist : int
        The candidates of a query that get the costly scores.
    parts : sequence of str
        The evidence that is fused: any of ``"regression"``, ``"fragments"``, ``"formula"``,
        ``"familiarity"``, ``"library"`` and ``"fngw"``.
    sketch_size : int
    ridge : float
        The penalty nλ of the regression from spectra to structures.
    n_jobs, random_state : int

    Attributes
    ----------
    left_out_ : list of (place, id, reason, detail)
        The library's spectra that were not used.
    """

    def __init__(
        self,
        scorer: str = "fusion",
        ppm: float = 10.0,
        *,
        shortlist: int = 200,
        parts: Sequence[str] = DEFAULT_PARTS,
        sketch_size: int = 1500,
        ridge: float = 3.0,
        n_jobs: int | None = 1,
        random_state: int | None = 0,
    ) -> None:
        self.scorer = scorer
        self.ppm = ppm
        self.shortlist = shortlist
        self.parts = parts
        self.sketch_size = sketch_size
        self.ridge = ridge
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: SpectraLike, y: Iterable[MoleculeLike] | None = None) -> Self:
        """Learn from a library: files or spectra, whose structures are their own or `y`."""
        self._check_settings()
        library = clean_library(read_quietly(X), y)
        rng = np.random.default_rng(self.random_state)
        hidden, rest = hide(library, rng)
        self.evidence_, *trial = Evidence.fit_each(
            [library, rest] if hidden else [library], self.sketch_size, self.ridge, rng, self.n_jobs
        )
        with_fngw = "fngw" in self.parts
        cases = practise(hidden, rest, trial[0], with_fngw, rng, self.n_jobs) if hidden else []
        if not cases:
            logger.warning("the library is too small to calibrate on, so `confidence` is rough")
        self.fusion_ = Fusion.fit(cases, self.parts)
        self.left_out_ = [tuple(record) for record in library.left_out]
        return self

    def predict(
        self,
        X: SpectraLike,
        candidates: CandidatesLike | None = None,
        database: StrPath | Database | None = None,
        top: int = DEFAULT_TOP,
    ) -> pd.DataFrame:
        """RESULTS: the `top` best structures of each query, or the reason why it has none.

        Parameters
        ----------
        X
            Whatever `read_spectra` reads.
        candidates
            A file or a DataFrame of ``query_id`` and ``smiles``, a folder with a file for each
            query, or a mapping from query id to structures.
        database
            A .smi, CSV or SDF file to search by mass. With neither, structures are built anew.
        """
        blocks = list(self.predict_blocks(X, candidates, database, top))
        return Results(pd.concat(blocks, ignore_index=True))

    def predict_blocks(
        self,
        X: SpectraLike,
        candidates: CandidatesLike | None = None,
        database: StrPath | Database | None = None,
        top: int = DEFAULT_TOP,
        skip: int = 0,
    ) -> Iterator[pd.DataFrame]:
        """What `predict` gives, a few queries at a time, leaving out the first `skip` of them."""
        check_is_fitted(self)
        self._check_settings()
        check_counts(top=top)
        if candidates is not None and database is not None:
            raise InputError("give candidates or a database, not both")
        queries = read_queries(X)
        source: CandidateLists | Database | None = None
        if candidates is not None:
            source = CandidateLists(candidates, self.n_jobs)
        elif database is not None:
            source = database if isinstance(database, Database) else Database(database, self.n_jobs)
        first = list(islice(queries, skip, skip + _MANY_QUERIES))
        tasks = (
            (query, source.pool(query, self.ppm) if source is not None else None)
            for query in chain(first, queries)
        )
        table = None
        for table in map_blocks(
            *(_answer_all, batched(tasks, _QUERIES_PER_BLOCK), self, top),
            n_jobs=self.n_jobs,
            prefer="processes" if source is None or len(first) == _MANY_QUERIES else "threads",
            description="Identifying",
        ):
            yield table
        if table is None and not skip:
            yield to_table([])
        if isinstance(source, CandidateLists) and not skip:
            source.report_unclaimed()

    def explain(
        self, query: Query | Spectrum, structure: MoleculeLike, adduct: str | None = None
    ) -> Explanation:
        """The peaks that a structure explains, and the closest spectrum of the library.

        Without `adduct`, the query's possible adduct that best fits the structure is taken.
        """
        check_is_fitted(self)
        query = query if isinstance(query, Query) else Query(query.id, query)
        if query.fault:
            raise InputError(f"the query cannot be explained: {query.fault}")
        mol = parent(parse_molecule(structure))
        (formula,), (charge,) = compositions(pack([to_skeleton(mol)]))
        stated = [parse_adduct(adduct, query.spectrum.polarity)] if adduct else query.adducts()
        options = [found for a in stated if a and (found := for_charged_molecule(a, charge))]
        if not options:
            raise InputError(f"the structure cannot form the adduct {adduct or 'of the query'}")
        best = min(options, key=lambda option: abs(option.mz(formula.mass) - query.precursor_mz))
        ion = Ion.read(query.fragments(best.charge), formula, best, int(charge))
        return explain(self.evidence_, query, mol, ion)

    @property
    def library_(self) -> References:
        """The structures and spectra that the model was fitted on."""
        return self.evidence_.library

    def likely_formulas(self, query: Query, count: int = 5) -> list[tuple[Formula, Adduct, float]]:
        """Neutral formulas for a query, each with its adduct and probability, the best first."""
        readings = self.library_.formula_finder.readings(query, self.ppm)
        chances = special.softmax([reading.plausibility for reading in readings] or [0])
        best = zip(readings[:count], chances, strict=False)
        return [(ion.formula, ion.adduct, float(chance)) for (ion, _), chance in best]

    def morgan_probabilities(self, query: Query, formula: Formula, adduct: Adduct) -> np.ndarray:
        """The chance of each bit of the answer's Morgan fingerprint (radius 2, 2,048 bits)."""
        weights = self._weights(query, formula, adduct)
        weights += (1 - weights.sum()) / len(weights)
        return np.clip(weights @ self.library_.morgan, 1e-3, 1 - 1e-3).astype(float)

    def _weights(self, query: Query, formula: Formula, adduct: Adduct) -> Matrix:
        ion = Ion.read(query.fragments(adduct.charge), formula, adduct)
        return self.evidence_.regression.weights([ion])[0]

    def _answer(self, query: Query, pool: Pool | None, top: int) -> list[Row]:
        if query.fault:
            return [unanswered(query, query.fault)]
        proposed: dict[str, float] = {}
        if pool is None:
            from chem.spectra import de_novo

            proposed = de_novo.propose(self, query)
            pool = pool_of(proposed)
        if not (readings := read_pool(query, pool.skeletons, self.ppm)):
            return [unanswered(query, pool.absence)]
        scorers = [self.scorer, *self.fusion_.weights.keys() & {"fngw"}]
        sizes = max(self.shortlist, 2 * top), max(top, DEFAULT_TOP)
        found = shortlist(self.evidence_, pool, readings, *sizes, scorers)
        found.columns["prior"] += [proposed.get(pool.texts[row], 0.0) for row in found.rows]
        scores = found.columns.get(self.scorer, self.fusion_.scores(found.columns))
        confidences = self.fusion_.confidences(found.columns)
        if proposed:
            confidences *= de_novo.chance_proposed(query, found.columns, int(confidences.argmax()))
        rows = ranked_rows(query, pool, found, scores, confidences, self.library_, top)
        return [row | {"status": "de novo"} for row in rows] if proposed else rows

    def _check_settings(self) -> None:
        if self.scorer not in SCORERS:
            raise InputError(f"unknown scorer {self.scorer!r}; use {', '.join(SCORERS)}")
        if not (isinstance(self.ppm, Real) and 0 < float(self.ppm) <= MAX_PPM):
            raise InputError(f"ppm must be above 0 and at most {MAX_PPM:,}; got {self.ppm!r}")
        if not (isinstance(self.ridge, Real) and 0 < float(self.ridge) < np.inf):
            raise InputError(f"ridge must be positive; got {self.ridge!r}")
        if not self.parts or not set(self.parts) <= PARTS.keys():
            raise InputError(f"parts must be some of {', '.join(PARTS)}; got {self.parts!r}")
        check_counts(shortlist=self.shortlist, sketch_size=self.sketch_size)


def _answer_all(
    tasks: list[tuple[Query, Pool | None]], identifier: MetaboliteIdentifier, top: int
) -> pd.DataFrame:
    with one_blas_thread():
        return to_table([row for task in tasks for row in identifier._answer(*task, top)])
