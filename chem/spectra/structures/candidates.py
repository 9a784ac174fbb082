"""Candidate lists: a table of query ids and structures, or a MetFrag-style file for each query."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from chem.molecules.identity import MoleculeLike, as_text
from chem.molecules.reading import read_molecules
from chem.spectra.queries import Query
from chem.spectra.structures.pools import Pool, Rejections, prepare_all
from chem.spectra.structures.skeletons import join
from chem.tables import STRUCTURE_HEADERS, MissingColumnError, table_rows
from graphpred.errors import InputError
from graphpred.files import StrPath, extension
from graphpred.parallel import batched, map_blocks

logger = logging.getLogger(__name__)

CandidatesLike: TypeAlias = StrPath | pd.DataFrame | Mapping[str, Sequence[MoleculeLike]]

NAME_HEADERS = ("compound_name", "molecule_name", "common_name", "iupac_name", "title")
_COLUMNS = {
    "query_id": ("feature_id", "query", "spectrum_id", "scans", "scan", "challenge", "row_id"),
    "smiles": STRUCTURE_HEADERS,
    "id": ("candidate_id", "identifier", "compound_id", "database_id", "cid"),
    "name": NAME_HEADERS,
}
_LIST_EXTENSIONS = (".csv", ".tsv", ".psv", ".txt", ".smi", ".sdf", ".xlsx")
_PARSED_AT_ONCE = 2000


class _Candidate(NamedTuple):
    text: str
    id: str
    name: str
    place: str


class CandidateLists:
    """The candidates of each query. A structure that is in several lists is parsed once."""

    def __init__(self, source: CandidatesLike, n_jobs: int | None = 1) -> None:
        self._lists: dict[str, list[tuple[int, str, str]]] = defaultdict(list)
        numbers: dict[str, int] = {}
        places = []
        for query_id, (text, identifier, name, place) in _read(source):
            if text not in numbers:
                numbers[text] = len(numbers)
                places.append(place)
            self._lists[query_id].append((numbers[text], identifier, name))
        if not numbers:
            raise InputError("the candidate lists are empty")
        self._texts, self._unclaimed = list(numbers), set(self._lists)

        blocks = list(batched(self._texts, _PARSED_AT_ONCE))
        results = map_blocks(
            prepare_all, blocks, n_jobs=n_jobs, prefer="processes", description="Reading candidates"
        )
        parts, rejections, self._valid = [], Rejections(), np.ones(len(numbers), bool)
        for start, (skeletons, faults) in zip(count(0, _PARSED_AT_ONCE), results):
            parts.append(skeletons)
            for position, fault in faults.items():
                self._valid[start + position] = False
                rejections.add(places[start + position], fault)
        rejections.summarise()
        self._skeletons, self._rows = join(parts), np.cumsum(self._valid) - 1

    def pool(self, query: Query, ppm: float) -> Pool:
        """A query may be named by its id, or by any other name that its record gives it."""
        given = query.spectrum
        names = query.id, given.id, given.metadata.get("title"), given.name
        name = next((name for name in names if name and name in self._lists), "")
        self._unclaimed.discard(name)
        listed = self._lists.get(name, []) if name else []
        valid = [candidate for candidate in listed if self._valid[candidate[0]]]
        numbers, ids, labels = zip(*valid, strict=True) if valid else ((), (), ())
        absence = "no candidate fits the precursor" if valid else "no candidate is valid"
        return Pool(
            self._skeletons.take(self._rows[list(numbers)]),
            *([self._texts[number] for number in numbers], ids, labels),
            absence if listed else "no candidates were given for this id",
        )

    def report_unclaimed(self) -> None:
        if self._unclaimed:
            logger.warning(
                "%d candidate lists belong to no query, such as that of '%s'",
                *(len(self._unclaimed), min(self._unclaimed)),
            )


def _read(source: CandidatesLike) -> Iterator[tuple[str, _Candidate]]:
    if isinstance(source, str | os.PathLike):
        yield from _read_path(Path(source))
    elif isinstance(source, pd.DataFrame):
        if not {"query_id", "smiles"} <= set(source.columns):
            raise InputError("a table of candidates needs the columns 'query_id' and 'smiles'")
        table = source.reindex(columns=list(_COLUMNS)).astype(object).fillna("").astype(str)
        for row, query_id, text, identifier, name in table.itertuples():
            yield query_id, _Candidate(text, identifier, name, f"candidates, row {row}")
    else:
        for query_id, molecules in source.items():
            for position, molecule in enumerate(molecules, 1):
                place = f"candidate {position} of {query_id}"
                yield str(query_id), _Candidate(as_text(molecule), "", "", place)


def _read_path(path: Path) -> Iterator[tuple[str, _Candidate]]:
    if path.is_dir():
        files = [file for file in sorted(path.iterdir()) if extension(file) in _LIST_EXTENSIONS]
        for file in (file for file in files if not file.name.startswith(".")):
            try:
                yield from _read_path(file)
            except MissingColumnError as error:
                logger.warning("%s", error)
        return
    try:
        header, rows = table_rows(path, _COLUMNS, ["query_id", "smiles"])
    except MissingColumnError:  # one query's list, named after it
        query_id = Path(path.name.removesuffix(".gz")).stem
        for record in read_molecules(path, {"name": NAME_HEADERS}):
            yield (
                query_id,
                _Candidate(record.text, record.id, record.fields.get("name", ""), record.place),
            )
        return
    positions = [header.index(name) if name in header else None for name in _COLUMNS]
    for number, cells in rows:
        query_id, text, identifier, name = ("" if i is None else cells[i] for i in positions)
        yield query_id, _Candidate(text, identifier, name, f"{path}, line {number}")
