from itertools import islice

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import graphs, random_graph

from graphpred import Graph
from graphpred.estimators.descriptions import NODE_KINDS, Describer, Union


def test_colours_split_nodes_as_networkx_does():
    graph = nx.gnp_random_graph(40, 0.05, seed=1)
    nx.set_node_attributes(graph, "x", "label")
    hashes = nx.weisfeiler_lehman_subgraph_hashes(graph, node_attr="label", iterations=3)
    none = np.zeros(0, bool)
    rounds = islice(Union.of([Graph.from_networkx(graph)]).colours(none, none), 1, 4)
    for position, ours in enumerate(rounds):
        theirs = np.array([hashes[node][position] for node in graph])
        np.testing.assert_array_equal(ours[:, None] == ours, theirs[:, None] == theirs)


def test_return_chances_are_the_diagonals_of_the_walks_powers():
    graph = nx.disjoint_union(nx.lollipop_graph(4, 3), nx.empty_graph(1))
    steps = nx.to_numpy_array(graph) + np.eye(8)
    steps /= steps.sum(axis=1, keepdims=True)
    expected = [np.linalg.matrix_power(steps, k).diagonal() for k in range(1, 6)]
    found = Union.of([Graph([[0]]), Graph.from_networkx(graph)]).return_chances(5)
    np.testing.assert_allclose(found[1:].T, expected, atol=1e-7)


@given(st.lists(graphs(), min_size=1, max_size=4), st.sampled_from(NODE_KINDS))
def test_a_graph_is_described_alike_in_any_company_and_order(gs, kind):
    describer = Describer(kind, "shortest_paths").fit(gs)
    order = np.arange(gs[0].size)[::-1]
    (alone,) = describer.transform([gs[0].subgraph(order)])
    together = describer.transform(gs)[0].subgraph(order)
    np.testing.assert_allclose(alone.node_features, together.node_features, atol=1e-6)
    np.testing.assert_allclose(alone.adjacency, together.adjacency)


@pytest.mark.parametrize("kind", ["attributes", "neighbourhood"])
def test_units_do_not_matter(kind):
    rng = np.random.default_rng(0)
    gs = [random_graph(rng, n) for n in range(5, 12)]
    scaled = [
        Graph(g.adjacency * 50, g.node_features * [1e-6, 1, 1e6], g.edge_features * [1e3, 1e-3])
        for g in gs
    ]
    one, other = (Describer(kind).fit(x).transform(x)[0] for x in (gs, scaled))
    np.testing.assert_allclose(one.adjacency, other.adjacency)
    np.testing.assert_allclose(one.edge_features, other.edge_features)
    np.testing.assert_allclose(abs(one.node_features), abs(other.node_features), atol=1e-5)
