"""Data sets in the format of the TUDataset collection (Morris et al., 2020)."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graphpred.download import download_archive
from graphpred.errors import InputError
from graphpred.files import StrPath
from graphpred.graph import MAX_NODES, Graph
from graphpred.model_file import Saveable
from graphpred.tu_tables import FEATURE_PARTS, check_tables, read_tables

logger = logging.getLogger(__name__)

TU_URL = "https://www.chrsmrrs.com/graphkerneldatasets"
MAX_DENSE_BYTES = 4 * 2**30
_GRAPH_PARTS = ("A", "graph_indicator", "graph_labels")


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
    tables = read_tables(path, (*_GRAPH_PARTS, *(parts if layout is None else layout.widths)))
    owner = tables["graph_indicator"][:, 0]
    arcs = tables["A"].reshape(-1, 2) - 1
    check_tables(path, tables, owner, arcs)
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
