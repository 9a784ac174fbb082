"""The text files of a TU set, read as checked tables of numbers."""

import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from statistics import mode
from typing import IO

import numpy as np

from graphpred.errors import InputError
from graphpred.files import StrPath, decode_lines, open_archive, open_binary

FEATURE_PARTS = ("node_labels", "node_attributes", "edge_labels", "edge_attributes")


@contextmanager
def _members(path: StrPath) -> Iterator[dict[str, Callable[[], AbstractContextManager[IO[bytes]]]]]:
    """A way to open each file in the archive, or in the folder and the folders right below it."""
    if Path(path).is_dir():
        files = [*Path(path).glob("*"), *Path(path).glob("*/*")]
        yield {file.relative_to(path).as_posix(): partial(open_binary, file) for file in files}
        return
    with open_archive(path) as archive:
        if any(member.flag_bits & 1 for member in archive.infolist()):
            raise zipfile.BadZipFile("it is encrypted")
        yield {name: partial(archive.open, name) for name in archive.namelist()}


def read_tables(path: StrPath, parts: tuple[str, ...]) -> dict[str, np.ndarray]:
    with _members(path) as members:
        names = {n.lower(): n for n in members if not PurePosixPath(n).name.startswith(".")}
        stems = [name.removesuffix("_a.txt") for name in names if name.endswith("_a.txt")]
        stems = [stem for stem in stems if f"{stem}_graph_indicator.txt" in names]
        if not stems:
            raise InputError(f"{path} is not a TU set: no NAME_A.txt with NAME_graph_indicator.txt")
        if len(stems) > 1:
            raise InputError(f"{path} holds {len(stems)} TU sets; put each in a folder of its own")
        tables = {}
        for part in parts:
            if name := names.get(f"{stems[0]}_{part.lower()}.txt"):
                with members[name]() as stream:
                    tables[part] = _read_numbers(stream, f"{path}: {name}", part)
        return tables


def _read_numbers(stream: IO[bytes], name: str, part: str) -> np.ndarray:
    text = "".join(decode_lines(stream, name))
    if ";" in text or "\t" in text.strip():  # then a comma can only be a decimal one
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    lines = text.translate(str.maketrans(',;"', "   ")).split("\n")
    if not any(map(str.strip, lines)):
        return np.empty((0, 1), np.int64)
    try:
        table = np.loadtxt(lines, ndmin=2, comments=None)
    except ValueError:
        table = None
    whole = not part.endswith("attributes")
    width = 2 if part == "A" else 1 if part.startswith("graph") else None
    if table is None or not _are_valid(table, whole) or width not in (None, table.shape[1]):
        raise InputError(f"{name}, {_first_fault(lines, whole, width)}")
    return table.astype(np.int64) if whole else table


def _are_valid(numbers: np.ndarray, whole: bool) -> bool:
    return bool((np.abs(numbers) < 2**53).all() and not (whole and (numbers % 1).any()))


def _first_fault(lines: list[str], whole: bool, width: int | None) -> str:
    width = width or mode(filter(None, (len(line.split()) for line in lines)))
    for number, line in enumerate(lines, 1):
        if not (cells := line.split()):
            continue
        try:
            valid = len(cells) == width and _are_valid(np.array(cells, float), whole)
        except ValueError:
            valid = False
        if not valid:
            expected = f"{width} {'whole' if whole else 'finite'} number{'s' * (width > 1)}"
            return f"line {number}: expected {expected}, not '{' '.join(cells)[:60]}'"
    return "cannot be read as rows of numbers"


def check_tables(
    path: StrPath, tables: dict[str, np.ndarray], owner: np.ndarray, arcs: np.ndarray
) -> None:
    if not len(owner) or owner.min() < 1:
        raise InputError(f"{path}: the graph_indicator file must list graphs, numbered from 1")
    if (outside := ((arcs < 0) | (arcs >= len(owner))).any(axis=1)).any():
        raise InputError(
            f"{path}: edge {outside.argmax() + 1} names a node outside 1 to {len(owner)}"
        )
    if (crossing := owner[arcs[:, 0]] != owner[arcs[:, 1]]).any():
        raise InputError(f"{path}: edge {crossing.argmax() + 1} joins two different graphs")
    for part in tables.keys() & FEATURE_PARTS:
        expected = len(owner) if part.startswith("node") else len(arcs)
        if len(tables[part]) != expected:
            raise InputError(
                f"{path}: the {part} file has {len(tables[part])} rows for {expected} {part[:4]}s"
            )
