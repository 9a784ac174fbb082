"""Data sets in the format of the TUDataset collection (Morris et al., 2020)."""

import logging
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from statistics import mode
from typing import IO, NamedTuple

import numpy as np

from graphpred.download import download_archive
from graphpred.errors import InputError
from graphpred.files import StrPath, decode_lines, open_archive, open_binary
from graphpred.graph import MAX_NODES, Graph
from graphpred.model_file import Saveable

logger = logging.getLogger(__name__)

TU_URL = "https://www.chrsmrrs.com/graphkerneldatasets"
MAX_DENSE_BYTES = 4 * 2**30
FEATURE_PARTS = ("node_labels", "node_attributes", "edge_labels", "edge_attributes")
_PARTS = ("A", "graph_indicator", "graph_labels", *FEATURE_PARTS)


@dataclass(frozen=True)
class TULayout(Saveable):
    """What the feature columns stand for, so that another set can be read the same way."""

    widths: dict[str, int]
    """The number of columns in each feature file that is used."""
    categories: dict[str, list[list[float]]]
    """The values that each column of a label file takes."""


class TUSet(NamedTuple):
    graphs: list[Graph]
    labels: np.ndarray | None
    ids: np.ndarray
    """The graphs' numbers in the files."""
    layout: TULayout


def read_tu(
    path: StrPath,
    *,
    node_labels: bool = True,
    node_attributes: bool = True,
    edge_labels: bool = True,
    edge_attributes: bool = True,
) -> tuple[list[Graph], np.ndarray | None]:
    """The graphs and class labels of a TU folder or zip. Without a label file, labels are None.

    Features are the one-hot form of each label column, followed by the attributes as they are.
    The keywords leave files out. An edge that is listed twice counts once.
    """
    wanted = (node_labels, node_attributes, edge_labels, edge_attributes)
    parts = tuple(part for part, used in zip(FEATURE_PARTS, wanted, strict=True) if used)
    return load_tu(path, parts=parts)[:2]


def load_tu(
    path: StrPath, layout: TULayout | None = None, parts: tuple[str, ...] = FEATURE_PARTS
) -> TUSet:
    """Like `read_tu`. Given the `layout` of another set, the features are encoded as in that."""
    tables = _read_tables(path, (*_PARTS[:3], *(parts if layout is None else layout.widths)))
    owner = tables["graph_indicator"][:, 0]
    arcs = tables["A"].reshape(-1, 2) - 1
    _check_tables(path, tables, owner, arcs)
    own = _layout_of(tables)
    if layout is not None:
        _check_layout(path, own, layout)
    layout = layout or own

    ids, owner, sizes = np.unique(owner, return_inverse=True, return_counts=True)
    _check_size(path, ids, sizes, layout)
    nodes = _encode(tables, layout, "node", len(owner))
    edges = _encode(tables, layout, "edge", len(arcs))
    position = np.empty(len(owner), np.int64)
    graphs = []
    for members, links in zip(
        _groups(owner, len(ids)), _groups(owner[arcs[:, 0]], len(ids)), strict=True
    ):
        n = len(members)
        position[members] = np.arange(n)
        ends = tuple(position[arcs[links]].T)
        adjacency, edge_features = np.zeros((n, n)), np.zeros((n, n, edges.shape[1]))
        adjacency[ends], edge_features[ends] = 1, edges[links]
        graphs.append(Graph(adjacency, nodes[members], edge_features))
    return TUSet(graphs, _labels_of(path, tables, ids), ids, layout)


def download_tu(name: str, url: str = TU_URL) -> Path:
    """The cached zip of the TU set `name`, fetched from `url` first if there is none."""
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]*", name, re.ASCII):
        raise InputError(f"'{name}' is not the name of a TU set, such as MUTAG or IMDB-BINARY")
    archive = name.removesuffix(".zip") + ".zip"
    return download_archive(f"{url.rstrip('/')}/{archive}", archive)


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


def _read_tables(path: StrPath, parts: tuple[str, ...]) -> dict[str, np.ndarray]:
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


def _check_tables(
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


def _layout_of(tables: dict[str, np.ndarray]) -> TULayout:
    parts = [part for part in FEATURE_PARTS if part in tables]
    return TULayout(
        {part: tables[part].shape[1] for part in parts},
        {
            part: [np.unique(column).tolist() for column in tables[part].T]
            for part in parts
            if part.endswith("labels")
        },
    )


def _check_layout(path: StrPath, own: TULayout, layout: TULayout) -> None:
    for part, width in layout.widths.items():
        if own.widths.get(part) != width:
            raise InputError(
                f"{path} needs a {part} file with {width} column{'s' * (width > 1)}, "
                "as the training set had"
            )
    for part, columns in layout.categories.items():
        for found, known in zip(own.categories[part], columns, strict=True):
            if unseen := sorted(set(found) - set(known)):
                logger.warning("%s: the %s %s were not seen in training", path, part, unseen[:20])


def _check_size(path: StrPath, ids: np.ndarray, sizes: np.ndarray, layout: TULayout) -> None:
    if sizes.max() > MAX_NODES:
        raise InputError(
            f"{path}: graph {ids[sizes.argmax()]} has {sizes.max():,} nodes; "
            f"the limit is {MAX_NODES:,}"
        )
    needed = 8.0 * (sizes**2).sum()
    for part, width in layout.widths.items():
        columns = sum(map(len, layout.categories[part])) if part in layout.categories else width
        needed += 8.0 * columns * (sizes if part.startswith("node") else sizes**2).sum()
    if needed > MAX_DENSE_BYTES:
        raise InputError(
            f"{path} needs {needed / 2**30:.1f} GiB as dense graphs; "
            f"the limit is {MAX_DENSE_BYTES / 2**30:.0f} GiB"
        )


def _encode(tables: dict[str, np.ndarray], layout: TULayout, kind: str, count: int) -> np.ndarray:
    blocks = [np.empty((count, 0))]
    for position, values in enumerate(layout.categories.get(f"{kind}_labels", [])):
        blocks.append(tables[f"{kind}_labels"][:, position, None] == np.array(values))
    if f"{kind}_attributes" in layout.widths:
        blocks.append(tables[f"{kind}_attributes"])
    return np.hstack(blocks)


def _groups(owner: np.ndarray, count: int) -> list[np.ndarray]:
    ends = np.cumsum(np.bincount(owner, minlength=count))
    return np.split(np.argsort(owner, kind="stable"), ends[:-1])


def _labels_of(path: StrPath, tables: dict[str, np.ndarray], ids: np.ndarray) -> np.ndarray | None:
    if "graph_labels" not in tables:
        return None
    labels = tables["graph_labels"][:, 0]
    if len(labels) < ids[-1]:
        raise InputError(
            f"{path}: the graph_labels file has {len(labels)} rows for {ids[-1]} graphs"
        )
    if empty := np.setdiff1d(np.arange(1, len(labels) + 1), ids).tolist():
        logger.warning("%s: left out %d graphs without nodes: %s", path, len(empty), empty[:20])
    return labels[ids - 1]
