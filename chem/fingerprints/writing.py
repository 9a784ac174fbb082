"""Fingerprint files for molecules: FPS, a table or .npy."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext

import numpy as np
from rdkit import rdBase

from chem.fingerprints.kinds import FingerprintType
from chem.molecules.batches import map_molecules
from chem.molecules.reading import MoleculeRecord
from chem.results import unique_ids, write_results
from chem.tables import escape_cell
from graphpred.errors import InputError
from graphpred.files import StrPath, atomic_write, extension


def write_fingerprints(
    molecules: Iterable[MoleculeRecord],
    kind: FingerprintType,
    path: StrPath | None,
    n_jobs: int | None = 1,
) -> None:
    """Write the fingerprint of each valid molecule, in the format that the extension names."""
    form = ".fps" if path is None else extension(path)
    blocks = _blocks(molecules, kind, n_jobs)
    if path is not None and form == ".npy":
        array = np.concatenate([rows for _, rows in blocks])
        with atomic_write(path, "wb") as stream:
            np.save(stream, array)
    elif form in (".csv", ".tsv"):
        import pandas as pd

        names = [f"bit{bit}" for bit in range(kind.n_bits)]
        tables = (pd.DataFrame(rows, pd.Index(ids, name="id"), names) for ids, rows in blocks)
        write_results((table.reset_index() for table in tables), path)
    elif kind.counts:
        raise InputError("FPS cannot hold counts; write to a .csv, .tsv or .npy file")
    else:
        with nullcontext(sys.stdout) if path is None else atomic_write(path) as stream:
            stream.writelines(_fps_lines(blocks, kind))


def _blocks(
    molecules: Iterable[MoleculeRecord], kind: FingerprintType, n_jobs: int | None
) -> Iterator[tuple[list[str], np.ndarray]]:
    records = list(molecules)
    ids = list(unique_ids(re.sub(r"[\t\r\n]+", " ", record.id) for record in records))
    for positions, rows in map_molecules(kind.compute, records, n_jobs=n_jobs):
        dense = rows.astype(np.uint16 if kind.counts else np.uint8).toarray()
        yield [ids[position] for position in positions], dense


def _fps_lines(
    blocks: Iterable[tuple[list[str], np.ndarray]], kind: FingerprintType
) -> Iterator[str]:
    yield f"#FPS1\n#num_bits={kind.n_bits}\n#type={kind.declaration}\n"
    yield f"#software=RDKit/{rdBase.rdkitVersion}\n"
    for ids, rows in blocks:
        for name, octets in zip(ids, np.packbits(rows, axis=1, bitorder="little"), strict=True):
            yield f"{octets.tobytes().hex()}\t{escape_cell(name)}\n"
