import pickle

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import graphs
from scipy import linalg, sparse

from graphpred import Graph, InputError, fngw
from graphpred.graph_list import GraphList

PARTS = ("adjacency", "node_features", "edge_features", "weights")


def test_integer_matrices_give_a_real_plan():
    g = Graph(np.array([[0, 1], [1, 0]]), np.array([1, 2]), weights=np.array([1, 3]))
    np.testing.assert_allclose(fngw(g, g).plan, np.diag([0.25, 0.75]))


def test_a_graph_keeps_its_own_copy():
    adjacency = np.eye(2)
    g = Graph(adjacency)
    adjacency[0, 0] = 5
    assert g.adjacency[0, 0] == 1
    with pytest.raises(ValueError, match="read-only"):
        g.adjacency[0, 0] = 5


def test_from_networkx_and_scipy():
    directed = nx.DiGraph([("a", "b", {"weight": 2, "kind": [1, 0]}), ("c", "a", {"kind": [0, 1]})])
    nx.set_node_attributes(directed, {"a": 6, "b": 7, "c": 8}, "element")
    g = Graph.from_networkx(directed, "element", "kind")
    np.testing.assert_array_equal(g.adjacency, nx.to_numpy_array(directed))
    assert g.node_features.ravel().tolist() == [6, 7, 8]
    assert g.edge_features[[0, 2, 1], [1, 0, 0]].tolist() == [[1, 0], [0, 1], [0, 0]]
    np.testing.assert_array_equal(
        Graph.from_scipy(sparse.coo_array(g.adjacency)).adjacency, g.adjacency
    )


def test_shortest_paths_and_diffusion_agree_with_networkx():
    club = nx.Graph(nx.karate_club_graph().edges)
    features = np.random.default_rng(0).random((34, 2))
    g = Graph(nx.to_numpy_array(club), features)
    np.testing.assert_array_equal(g.with_shortest_paths().adjacency, nx.floyd_warshall_numpy(club))
    heat = linalg.expm(-0.6 * nx.normalized_laplacian_matrix(club).toarray())
    np.testing.assert_allclose(g.with_diffused_features().node_features, heat @ features, atol=1e-9)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([np.ones((2, 3))], "square"),
        ([np.ones((0, 0))], "1 to 5,000 nodes"),
        ([sparse.eye_array(10**6)], "1 to 5,000 nodes"),
        ([[[np.nan]]], "NaN"),
        ([[["a"]]], "real numbers"),
        ([np.eye(2), np.ones((3, 1))], "node_features must have shape"),
        ([np.eye(2), None, np.ones((2, 3, 1))], "edge_features must have shape"),
        ([np.eye(2), None, None, [2, -1]], "negative"),
    ],
)
def test_bad_graphs_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        Graph(*arguments)


@given(st.lists(graphs(), min_size=2, max_size=5))
def test_lists_and_pickles_give_the_graphs_back(gs):
    joined = GraphList.join([GraphList.of(gs[:1]), GraphList.of(gs[1:])])
    for given_graph, kept in zip(gs, pickle.loads(pickle.dumps(list(joined))), strict=True):
        for part in PARTS:
            np.testing.assert_allclose(getattr(kept, part), getattr(given_graph, part), atol=1e-15)
