"""Many graphs in a few flat arrays: the form in which a model keeps its training graphs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphpred.graph import Graph, check_graphs
from graphpred.model_file import Saveable
from graphpred.runs import run_members, starts_of
from graphpred.transport.packing import Flat, check_widths


class Labelled(NamedTuple):
    """Rows of features, each stored once, and for each node or arc the number of its row."""

    table: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray) -> "Labelled":
        """Rows must have at least one column."""
        whole = np.ascontiguousarray(rows).view(f"V{rows.itemsize * rows.shape[1]}").ravel()
        _, first, labels = np.unique(whole, return_index=True, return_inverse=True)
        return cls(rows[first], labels.astype(np.min_scalar_type(len(first))))

    @classmethod
    def join(cls, parts: Sequence["Labelled"]) -> "Labelled":
        merged = cls.of(np.concatenate([part.table for part in parts]))
        renumbered = np.split(merged.labels, np.cumsum([len(part.table) for part in parts]))
        labels = [new[part.labels] for new, part in zip(renumbered, parts, strict=False)]
        return cls(merged.table, np.concatenate(labels))


@dataclass(frozen=True, eq=False)
class GraphList(Saveable):
    """A list of graphs whose memory grows with their edges, not with their squared sizes."""

    sizes: np.ndarray
    node_table: np.ndarray
    """Rows of a node's relative weight and its features."""
    node_labels: np.ndarray
    arc_counts: np.ndarray
    arc_ends: np.ndarray
    arc_table: np.ndarray
    """Rows of an arc's adjacency and its features."""
    arc_labels: np.ndarray

    @classmethod
    def of(cls, graphs: "Iterable[Graph] | GraphList") -> "GraphList":
        if isinstance(graphs, GraphList):
            return graphs
        graphs = list(graphs)
        check_graphs(graphs)
        check_widths("node features", {graph.node_features.shape[1] for graph in graphs})
        check_widths("edge features", {graph.edge_features.shape[2] for graph in graphs})
        nodes, ends, arcs = [], [], []
        for graph in graphs:
            nodes.append(
                np.column_stack([graph.weights / graph.weights.max(), graph.node_features])
            )
            channels = np.dstack([graph.adjacency, graph.edge_features])
            present = channels.any(axis=2)
            ends.append(np.argwhere(present).astype(np.uint16))
            arcs.append(channels[present])
        return cls(
            np.array([graph.size for graph in graphs]),
            *Labelled.of(np.concatenate(nodes)),
            np.array([len(pairs) for pairs in ends]),
            np.concatenate(ends),
            *Labelled.of(np.concatenate(arcs)),
        )

    @classmethod
    def join(cls, lists: Sequence["GraphList"]) -> "GraphList":
        return cls(
            np.concatenate([part.sizes for part in lists]),
            *Labelled.join([Labelled(part.node_table, part.node_labels) for part in lists]),
            np.concatenate([part.arc_counts for part in lists]),
            np.concatenate([part.arc_ends for part in lists]),
            *Labelled.join([Labelled(part.arc_table, part.arc_labels) for part in lists]),
        )

    def __len__(self) -> int:
        return len(self.sizes)

    def __iter__(self) -> Iterator[Graph]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> Graph:
        return self.flat(np.array([range(len(self))[index]])).graph()

    def flat(self, indices: np.ndarray) -> Flat:
        """These graphs, densely."""
        sizes = self.sizes[indices].astype(np.int64)
        first_node, first_arc = self._starts
        owner, node = run_members(sizes)
        nodes = self.node_table[self.node_labels[first_node[indices][owner] + node]]
        weights = nodes[:, 0] / np.add.reduceat(nodes[:, 0], starts_of(sizes))[owner]

        owner, arc = run_members(self.arc_counts[indices])
        arc += first_arc[indices][owner]
        cells = starts_of(sizes**2)[owner] + self.arc_ends[arc, 0] * sizes[owner]
        cells += self.arc_ends[arc, 1]
        values = self.arc_table[self.arc_labels[arc]]
        adjacency = np.zeros(sizes @ sizes)
        edges = np.zeros((len(adjacency), values.shape[1] - 1))
        adjacency[cells], edges[cells] = values[:, 0], values[:, 1:]
        return Flat(sizes, adjacency, np.array(nodes[:, 1:], order="C"), edges, weights)

    @cached_property
    def node_range(self) -> np.ndarray:
        """The least and the greatest value in each column of `node_table`."""
        return np.array([self.node_table.min(axis=0), self.node_table.max(axis=0)])

    @cached_property
    def arc_range(self) -> np.ndarray:
        """The same for `arc_table`, and for the zeros where there is no arc."""
        return np.array([self.arc_table.min(0, initial=0), self.arc_table.max(0, initial=0)])

    @cached_property
    def _starts(self) -> tuple[np.ndarray, np.ndarray]:
        return starts_of(self.sizes), starts_of(self.arc_counts)
