"""The file in the user's cache that holds a database's structures in order of mass."""

import hashlib
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem

from chem.molecules.identity import parse_molecule
from chem.molecules.reading import MoleculeRecord, read_molecules
from chem.spectra.structures.candidates import NAME_HEADERS
from chem.spectra.structures.pools import Rejections, prepare_all
from chem.spectra.structures.skeletons import compositions
from graphpred.errors import InputError
from graphpred.files import StrPath, cache_dir
from graphpred.output import atomic_write
from graphpred.parallel import batched, map_blocks, slices
from graphpred.runs import bounds_of, join_bounds, take_runs

#: Raise it when skeletons or the layout change, and every index is built anew.
_INDEX_VERSION = 1
_BLOCK = 2000
_BOUNDS = {"atoms": "atom_start", "bonds": "bond_start", "labels": "label_start"}
FIELD_END = "\0"


class Index(NamedTuple):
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


def index_path(path: Path) -> Path:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a file; a database is one .smi, CSV or SDF file")
    with open(path, "rb") as stream:
        content = hashlib.file_digest(stream, "sha256").hexdigest()[:24]
    place = hashlib.sha256(bytes(path.resolve())).hexdigest()[:16]
    folder = cache_dir() / "databases"
    folder.mkdir(exist_ok=True)
    return folder / f"{place}-{content}-{_INDEX_VERSION}.index"


def open_index(path: Path) -> Index:
    """Map the arrays that lie one after another, as .npy files, in the index."""
    arrays = []
    with open(path, "rb") as stream:
        for _ in Index._fields:
            np.lib.format.read_magic(stream)
            shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
            offset = stream.tell()
            arrays.append(_mapped(stream, dtype, offset, shape))
            stream.seek(offset + arrays[-1].nbytes)
    return Index(*arrays)


def _index_block(records: list[MoleculeRecord]) -> tuple[Index, list[tuple[str, str]]]:
    skeletons, faults = prepare_all([record.text for record in records])
    formulas, charge = compositions(skeletons)
    labels = [_label(record) for i, record in enumerate(records) if i not in faults]
    block = Index(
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
    return "".join(field.replace(FIELD_END, "") + FIELD_END for field in fields).encode()


def build_index(source: StrPath, target: Path, n_jobs: int | None) -> None:
    """Atoms, bonds and labels wait on disk until their order is known."""
    records = batched(read_molecules(source, {"name": NAME_HEADERS}), _BLOCK)
    rejections, blocks = Rejections(), []
    with ExitStack() as stack:
        spools = {name: stack.enter_context(TemporaryFile(dir=target.parent)) for name in _BOUNDS}
        for block, faults in map_blocks(
            _index_block, records, n_jobs=n_jobs, prefer="processes", description="Indexing"
        ):
            for name, spool in spools.items():
                spool.write(getattr(block, name).tobytes())
            emptied = {name: getattr(block, name)[:0].copy() for name in spools}
            blocks.append(block._replace(**emptied))
            for fault in faults:
                rejections.add(*fault)
        rejections.summarise()
        if not any(len(block.mass) for block in blocks):
            raise InputError(f"{source} holds no valid structure")
        with atomic_write(target, "wb") as stream:
            _write_sorted(blocks, spools, stream)
    for stale in set(target.parent.glob(target.name.partition("-")[0] + "-*.index")) - {target}:
        stale.unlink(missing_ok=True)


def _write_sorted(blocks: list[Index], spools: Mapping[str, IO[bytes]], stream: IO[bytes]) -> None:
    fields = dict(zip(Index._fields, zip(*blocks, strict=True), strict=True))
    mass = np.concatenate(fields["mass"])
    order = np.argsort(mass, kind="stable")
    for array in (mass[order], np.concatenate(fields["charge"])[order], sum(fields["rejected"])):
        np.save(stream, array)
    bounds = {name: join_bounds(fields[field]) for name, field in _BOUNDS.items()}
    for each in bounds.values():
        np.save(stream, bounds_of(np.diff(each)[order]))
    for name, spool in spools.items():
        spool.flush()
        like = fields[name][0]
        rows = _mapped(spool, like.dtype, 0, (int(bounds[name][-1]), *like.shape[1:]))
        np.lib.format.write_array_header_1_0(stream, np.lib.format.header_data_from_array_1_0(rows))
        for part in slices(len(order), _BLOCK):
            stream.write(take_runs(rows, bounds[name], order[part])[0].tobytes())


def _mapped(
    stream: IO[bytes], dtype: np.dtype, offset: int, shape: tuple[int, ...]
) -> NDArray[Any]:
    """An empty array cannot be mapped."""
    return (
        np.asarray(np.memmap(stream, dtype, "r", offset, shape))
        if shape[0]
        else np.empty(shape, dtype)
    )
