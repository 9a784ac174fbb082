"""A structure database, indexed by mass once and then read straight from the user's cache."""

import hashlib
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem

from chem.molecules.identity import parse_molecule
from chem.molecules.reading import MoleculeRecord, read_molecules
from chem.spectra.adducts import for_charged_molecule
from chem.spectra.queries import Query
from chem.spectra.structures.candidates import NAME_HEADERS
from chem.spectra.structures.pools import Pool, Rejections, prepare_all
from chem.spectra.structures.skeletons import Skeletons, compositions
from graphpred.errors import InputError
from graphpred.files import StrPath, cache_dir
from graphpred.output import atomic_write
from graphpred.parallel import batched, map_blocks, slices
from graphpred.runs import bounds_of, join_bounds, take_runs

logger = logging.getLogger(__name__)

#: Raise it when skeletons or the layout change, and every index is built anew.
_INDEX_VERSION = 1
_BLOCK = 5000
_CHARGES = (0, 1, -1, 2, -2)
_FIELD_END = "\0"


class _Index(NamedTuple):
    """Structures in order of mass. ``labels`` holds each one's text, id and name as UTF-8."""

    mass: NDArray[Any]
    charge: NDArray[Any]
    rejected: NDArray[Any]
    atom_start: NDArray[Any]
    bond_start: NDArray[Any]
    label_start: NDArray[Any]
    atoms: NDArray[Any]
    bonds: NDArray[Any]
    labels: NDArray[Any]


class Database:
    """A .smi, CSV or SDF file of structures, to be searched by precursor mass.

    The index is kept in the user's cache, and built again when the file's content changes.
    """

    def __init__(self, path: StrPath, n_jobs: int | None = 1) -> None:
        cached = _index_path(Path(path))
        try:
            self._index = _open(cached)
            if rejected := int(self._index.rejected[0]):
                logger.warning(
                    "%s: %s structures are not valid, and are left out", path, f"{rejected:,}"
                )
        except (OSError, ValueError):
            _build(path, cached, n_jobs)
            self._index = _open(cached)

    def __len__(self) -> int:
        return len(self._index.mass)

    def pool(self, query: Query, ppm: float) -> Pool:
        """The structures that give the query's precursor as any of its possible adducts."""
        index, tolerance = self._index, query.tolerance(ppm)
        hits = [np.empty(0, np.intp)]
        for stated in () if query.fault else query.adducts():
            for charge in _CHARGES:
                if adduct := for_charged_molecule(stated, charge):
                    window = [
                        adduct.mass(query.precursor_mz + side * tolerance) for side in (-1, 1)
                    ]
                    low, high = np.searchsorted(index.mass, window)
                    hits.append(low + np.flatnonzero(index.charge[low:high] == charge))
        rows = np.unique(np.concatenate(hits))
        skeletons = Skeletons(index.atoms, index.bonds, index.atom_start, index.bond_start)
        labels, _ = take_runs(index.labels, index.label_start, rows)
        fields = labels.tobytes().decode().split(_FIELD_END)[:-1]
        absence = "no structure in the database fits the precursor"
        return Pool(skeletons.take(rows), fields[0::3], fields[1::3], fields[2::3], absence)


def _index_path(path: Path) -> Path:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a file; a database is one .smi, CSV or SDF file")
    with open(path, "rb") as stream:
        content = hashlib.file_digest(stream, "sha256").hexdigest()[:24]
    place = hashlib.sha256(bytes(path.resolve())).hexdigest()[:16]
    folder = cache_dir() / "databases"
    folder.mkdir(exist_ok=True)
    return folder / f"{place}-{content}-{_INDEX_VERSION}.index"


def _open(path: Path) -> _Index:
    """Map the arrays that lie one after another, as .npy files, in the index."""
    arrays = []
    with open(path, "rb") as stream:
        for _ in _Index._fields:
            np.lib.format.read_magic(stream)
            shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
            offset, size = stream.tell(), int(np.prod(shape)) * dtype.itemsize
            mapped = np.memmap(path, dtype, "r", offset, shape) if size else np.empty(shape, dtype)
            arrays.append(np.asarray(mapped))
            stream.seek(offset + size)
    return _Index(*arrays)


def _index_block(records: list[MoleculeRecord]) -> tuple[_Index, list[tuple[str, str]]]:
    skeletons, faults = prepare_all([record.text for record in records])
    formulas, charge = compositions(skeletons)
    labels = [_label(record) for i, record in enumerate(records) if i not in faults]
    block = _Index(
        mass=np.array([formula.mass for formula in formulas]),
        charge=charge,
        rejected=np.array([len(faults)]),
        label_start=bounds_of([*map(len, labels)]),
        labels=np.frombuffer(b"".join(labels), np.uint8),
        **skeletons._asdict(),
    )
    return block, [(records[i].place, fault) for i, fault in faults.items()]


def _label(record: MoleculeRecord) -> bytes:
    text = Chem.MolToSmiles(parse_molecule(record.text)) if "\n" in record.text else record.text
    fields = (text, record.id, record.fields.get("name", ""))
    return "".join(field.replace(_FIELD_END, "") + _FIELD_END for field in fields).encode()


def _build(source: StrPath, target: Path, n_jobs: int | None) -> None:
    records = batched(read_molecules(source, {"name": NAME_HEADERS}), _BLOCK)
    rejections, blocks = Rejections(), []
    for block, faults in map_blocks(
        _index_block,
        records,
        n_jobs=n_jobs,
        prefer="processes",
        description="Indexing the database",
    ):
        blocks.append(block._asdict())
        for fault in faults:
            rejections.add(*fault)
    rejections.summarise()
    if not any(len(block["mass"]) for block in blocks):
        raise InputError(f"{source} holds no valid structure")

    def joined(name: str) -> NDArray[Any]:
        return np.concatenate([block.pop(name) for block in blocks])

    def starts(name: str) -> NDArray[np.int64]:
        return join_bounds(block[name] for block in blocks)

    mass = joined("mass")
    order = np.argsort(mass, kind="stable")
    runs = {
        "atoms": starts("atom_start"),
        "bonds": starts("bond_start"),
        "labels": starts("label_start"),
    }
    with atomic_write(target, "wb") as stream:
        for array in (mass[order], joined("charge")[order], np.array([rejections.count])):
            np.save(stream, array)
        for start in runs.values():
            np.save(stream, bounds_of(np.diff(start)[order]))
        for name, start in runs.items():
            rows = joined(name)
            np.lib.format.write_array_header_1_0(
                stream, np.lib.format.header_data_from_array_1_0(rows)
            )
            stream.writelines(_in_order(rows, start, order))
    for stale in set(target.parent.glob(target.name.partition("-")[0] + "-*.index")) - {target}:
        stale.unlink(missing_ok=True)


def _in_order(
    rows: NDArray[Any], start: NDArray[np.int64], order: NDArray[np.intp]
) -> Iterator[bytes]:
    """A part at a time, so that no second copy of the rows is made."""
    for part in slices(len(order), _BLOCK):
        yield take_runs(rows, start, order[part])[0].tobytes()
