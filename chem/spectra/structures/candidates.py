"""Candidate lists: a table of query ids and structures, or a MetFrag-style file for each query."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import pandas as pd
from rdkit import Chem

from chem.molecules.identity import MoleculeLike, parse_molecule
from chem.molecules.reading import read_molecules
from chem.spectra.queries import Query
from chem.spectra.structures.pools import Pool, Rejections, prepare_all
from chem.spectra.structures.skeletons import Skeleton, pack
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
_REMEMBERED = 400_000


class _Candidate(NamedTuple):
    text: str
    id: str
    name: str
    place: str


class CandidateLists:
    """The candidates of each query. A structure in several lists is parsed once."""

    def __init__(self, source: CandidatesLike) -> None:
        self._lists: dict[str, list[_Candidate]] = defaultdict(list)
        for query_id, candidate in _read(source):
            self._lists[query_id].append(candidate)
        self._unclaimed = set(self._lists)
        self._parsed: dict[str, Skeleton | str] = {}
        self._rejections = Rejections()

    def pools(self, queries: Sequence[Query], ppm: float, n_jobs: int | None) -> list[Pool]:
        lists = [self._list(query) for query in queries]
        if len(self._parsed) > _REMEMBERED:
            self._parsed.clear()
        texts = dict.fromkeys(c.text for each in lists for c in each if c.text not in self._parsed)
        blocks = list(batched(texts, _PARSED_AT_ONCE))
        results = map_blocks(prepare_all, blocks, n_jobs=n_jobs, prefer="processes")
        for block, (skeletons, faults) in zip(blocks, results, strict=True):
            valid = map(skeletons.one, range(skeletons.size))
            self._parsed |= {text: faults.get(i) or next(valid) for i, text in enumerate(block)}
        return [self._pool(each) for each in lists]

    def finish(self) -> None:
        """Report what was not used."""
        self._rejections.summarise()
        if self._unclaimed:
            logger.warning(
                "%d candidate lists belong to no query, such as that of '%s'",
                *(len(self._unclaimed), min(self._unclaimed)),
            )

    def _list(self, query: Query) -> list[_Candidate]:
        """A query may be named by its id, or by any other name that its record gives it."""
        given = query.spectrum
        names = (
            query.id,
            given.id,
            given.metadata.get("title"),
            given.metadata.get("scans"),
            given.name,
        )
        name = next((name for name in names if name and name in self._lists), "")
        self._unclaimed.discard(name)
        return self._lists.get(name, [])

    def _pool(self, candidates: list[_Candidate]) -> Pool:
        skeletons, valid = [], []
        for candidate in candidates:
            parsed = self._parsed[candidate.text]
            if isinstance(parsed, str):
                self._rejections.add(candidate.place, parsed)
            else:
                skeletons.append(parsed)
                valid.append(candidate)
        return Pool(
            pack(skeletons), [c.text for c in valid], [c.id for c in valid], [c.name for c in valid]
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
                text = (
                    molecule
                    if isinstance(molecule, str)
                    else Chem.MolToSmiles(parse_molecule(molecule))
                )
                yield str(query_id), _Candidate(text, "", "", f"candidate {position} of {query_id}")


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
