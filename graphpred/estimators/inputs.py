"""Checks that the estimators on lists of graphs share."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils.multiclass import type_of_target

from graphpred.errors import InputError
from graphpred.graph import Graph, check_graphs
from graphpred.transport.packing import check_widths

MAX_CLASSES = 100


def checked_graphs(graphs: Iterable[Graph], like: tuple[int, int] | None = None) -> list[Graph]:
    """The graphs as a list, all with the same `feature_widths`: those of `like`, if given."""
    listed: list[Graph] = [graphs] if isinstance(graphs, Graph) else list(graphs)
    check_graphs(listed)
    if not listed and like is None:
        raise InputError("there are no graphs to learn from")
    widths = {feature_widths(graph) for graph in listed} | ({like} if like else set())
    check_widths("node features", {nodes for nodes, _ in widths})
    check_widths("edge features", {edges for _, edges in widths})
    return listed


def feature_widths(graph: Graph) -> tuple[int, int]:
    return graph.node_features.shape[1], graph.edge_features.shape[2]


def trade_offs(
    widths: tuple[int, int], alpha: float | None, beta: float | None
) -> tuple[float, float]:
    """Alpha and beta. What is not given is shared equally among the parts with a width."""
    nodes, edges = (width > 0 for width in widths)
    left = 1 - (alpha or 0) - (beta or 0)
    share = left / max(nodes + (edges and alpha is None) + (beta is None), 1)
    return (share * edges if alpha is None else alpha), (share if beta is None else beta)


def check_counts(**counts: Any) -> None:
    for name, value in counts.items():
        if not isinstance(value, Integral) or int(value) < 1:
            raise InputError(f"{name} must be a whole number, 1 or more; got {value!r}")


def checked_labels(labels: Any, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and each label's position among them."""
    given = np.asarray(labels)
    if given.shape != (count,):
        raise InputError(f"expected one label for each of {count} graphs, not shape {given.shape}")
    try:
        given = np.asarray(given.tolist()) if given.dtype == object else given
        kind = type_of_target(given)
    except (TypeError, ValueError) as error:
        raise InputError(f"the labels must name classes: {error}") from error
    if kind not in ("binary", "multiclass"):
        raise InputError(f"the labels must name classes, but they are {kind}")
    classes, codes = np.unique(given, return_inverse=True)
    if len(classes) < 2:
        raise InputError("a classifier needs at least two classes")
    if len(classes) > MAX_CLASSES:
        raise InputError(f"the labels name {len(classes):,} classes; the limit is {MAX_CLASSES}")
    return classes, codes
