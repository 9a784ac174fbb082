import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from graphpred.edit_distance import edit_distance


def labelled(rng, n, density=0.4):
    edges = np.triu(rng.integers(1, 3, (n, n)) * (rng.random((n, n)) < density), 1)
    return edges + edges.T + np.diag(rng.integers(1, 4, n))


def as_networkx(labels):
    graph = nx.from_numpy_array(labels - np.diag(labels.diagonal()))
    nx.set_node_attributes(graph, dict(enumerate(labels.diagonal())), "label")
    return graph


@given(st.integers(0, 2**32), st.integers(1, 5), st.integers(1, 6))
def test_agrees_with_networkx(seed, n, m):
    rng = np.random.default_rng(seed)
    a, b = labelled(rng, n), labelled(rng, m)
    expected = nx.graph_edit_distance(as_networkx(a), as_networkx(b), dict.__eq__, dict.__eq__)
    assert edit_distance(a, b) == edit_distance(b, a) == (expected, True)


def test_a_large_pair_gets_a_bound_that_is_marked():
    rng = np.random.default_rng(0)
    a, b = labelled(rng, 40, 0.06), labelled(rng, 40, 0.06)
    found = edit_distance(a, b)
    assert not found.exact
    assert 0 < found.distance < np.count_nonzero(np.triu(a != b))


def test_large_graphs_that_are_close_get_the_exact_distance():
    rng = np.random.default_rng(0)
    a, order = labelled(rng, 60, 0.05), rng.permutation(60)
    b = a[np.ix_(order, order)]
    b[0, 0] = 9
    assert edit_distance(a, b) == (1, True)
