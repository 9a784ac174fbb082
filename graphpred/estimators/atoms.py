"""A dictionary's atom: where it starts, and what plans carry onto it."""

from collections.abc import Sequence

import numpy as np
from sklearn.cluster import kmeans_plusplus

from graphpred.graph import Graph
from graphpred.runs import starts_of
from graphpred.transport.problem import Loss
from graphpred.transport.projection import project


def arrays_of(graph: Graph) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return graph.adjacency, graph.node_features, graph.edge_features


def transported_onto(
    graphs: Sequence[Graph], plans: Sequence[np.ndarray], directed: bool
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each part of the atom: the mean mass that it receives, and the mean of mass × value.

    For the structure these are h̄h̄ᵀ and TᵀCT.
    """
    size, shares = plans[0].shape[1], np.full(len(graphs), 1 / len(graphs))
    sizes = np.array([len(plan) for plan in plans])
    # Flat.of would check the widths again in each batch, which slows an epoch.
    adjacency = np.concatenate([graph.adjacency for graph in graphs], axis=None)
    features = np.concatenate([graph.node_features for graph in graphs])
    links = np.concatenate([graph.edge_features for graph in graphs], axis=None)
    links = links.reshape(len(adjacency), graphs[0].edge_features.shape[2])
    backward = np.concatenate([plan.T for plan in plans], axis=None)
    structure, nodes, edges = project(
        sizes, adjacency, features, links, shares, backward, np.ones(size), False
    )
    structure, edges = structure.reshape(size, size), edges.reshape(size, size, edges.shape[1])
    weights = np.add.reduceat(np.concatenate(plans), starts_of(sizes))
    pair_mass = weights.T @ weights / len(graphs)
    if not directed:  # exactly symmetric, or the solver would take the atom for a directed graph
        pair_mass, structure, edges = (
            (part + part.swapaxes(0, 1)) / 2 for part in (pair_mass, structure, edges)
        )
    node_mass = weights.mean(axis=0)[:, None]
    return [(pair_mass, structure), (node_mass, nodes), (pair_mass[..., None], edges)]


def first_atom(
    graphs: list[Graph],
    size: int,
    loss: Loss,
    ranges: list[np.ndarray],
    random: np.random.RandomState,
) -> Graph:
    """The mean of the graphs, with their nodes grouped by k-means++; random where none falls."""
    share = max(1 - loss.alpha - loss.beta, 0)
    points = np.vstack(
        [
            np.c_[
                np.sqrt(share) * graph.node_features,
                np.sqrt(loss.beta) * graph.weights @ graph.adjacency,
                np.sqrt(loss.alpha) * graph.weights @ graph.edge_features,
            ]
            for graph in graphs
        ]
    )
    points -= points.mean(axis=0)
    centres, _ = kmeans_plusplus(points, min(size, len(points)), random_state=random)
    nearest = ((centres**2).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
    groups = np.split(nearest, np.cumsum([graph.size for graph in graphs[:-1]], dtype=int))
    plans = [
        (group[:, None] == np.arange(size)) * graph.weights[:, None]
        for graph, group in zip(graphs, groups, strict=True)
    ]
    transported = transported_onto(graphs, plans, directed=False)
    empty = transported[1][0].ravel() == 0
    parts = []
    for position, (mass, total) in enumerate(transported):
        part = np.divide(total, mass, out=np.zeros_like(total), where=mass > 0)
        low, high = ranges[position]
        part[empty] = random.uniform(low, high, part[empty].shape)
        if position != 1:
            part[:, empty] = part[empty].swapaxes(0, 1).copy()
            part = (part + part.swapaxes(0, 1)) / 2
        parts.append(np.clip(part, low, high))
    return Graph(*parts)
