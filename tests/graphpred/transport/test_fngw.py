import networkx as nx
import numpy as np
import ot
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import graphs, objective, random_graph, renumbered, trade_offs

from graphpred import Graph, InputError, fngw, pairwise_fngw


@given(graphs(), graphs(), trade_offs, st.sampled_from([0, 3]))
def test_cost_is_the_objective_of_a_feasible_plan(g, h, shares, restarts):
    found = fngw(g, h, *shares, restarts=restarts)
    assert found.cost >= 0
    assert found.cost == pytest.approx(objective(g, h, found.plan, *shares), abs=1e-11)
    assert found.plan.min() >= 0
    np.testing.assert_allclose(found.plan.sum(axis=1), g.weights, atol=1e-13)
    np.testing.assert_allclose(found.plan.sum(axis=0), h.weights, atol=1e-13)


@given(graphs(5), graphs(5), trade_offs, st.sampled_from([(1, 1), (2, 2), (2, 1), (1.5, 3)]))
def test_other_exponents(g, h, shares, exponents):
    p, q = exponents
    found = fngw(g, h, *shares, p=p, q=q)
    assert found.cost == pytest.approx(objective(g, h, found.plan, *shares, p, q), abs=1e-7)
    assert found.cost <= objective(g, h, np.outer(g.weights, h.weights), *shares, p, q) * 1.2 + 1e-9
    assert fngw(g, renumbered(g), *shares, p=p, q=q).cost == 0


@given(graphs(12), graphs(12), trade_offs)
def test_numbering_and_argument_order_do_not_matter(g, h, shares):
    cost = fngw(g, h, *shares).cost
    assert fngw(renumbered(h, 1), renumbered(g, 2), *shares).cost == cost
    assert fngw(g, renumbered(g), *shares).cost == 0


@pytest.mark.parametrize(
    "graph",
    [
        nx.petersen_graph(),
        nx.frucht_graph(),
        nx.hypercube_graph(4),
        nx.complete_graph(40),
        nx.empty_graph(30),
        nx.disjoint_union_all([nx.cycle_graph(k) for k in (3, 3, 6, 4, 8)]),
        nx.random_regular_graph(3, 40, seed=0),
        nx.balanced_tree(2, 5),
    ],
)
def test_symmetric_graphs_match_their_renumbered_copies(graph):
    g = Graph.from_networkx(graph)
    assert [fngw(g, renumbered(g, seed), 0, 1).cost for seed in range(5)] == [0] * 5


@given(st.integers(0, 2**32), st.integers(1, 60), st.integers(1, 60), st.booleans())
def test_the_simplex_reaches_the_linear_optimum(seed, n, m, uneven):
    rng = np.random.default_rng(seed)
    g, h = (random_graph(rng, size, uneven=uneven, discrete=seed % 2) for size in (n, m))
    costs = ot.dist(g.node_features, h.node_features)
    exact = ot.emd2(g.weights.copy(), h.weights.copy(), costs)
    assert fngw(g, h, 0, 0, tol=0).cost == pytest.approx(exact, abs=1e-10)


@pytest.mark.parametrize("directed", [False, True])
def test_the_descent_from_pots_start_ends_where_pot_does(directed):
    rng = np.random.default_rng(0)
    for _ in range(5):
        g, h = (random_graph(rng, n, directed, density=1) for n in (11, 14))
        arrays = (g.adjacency, h.adjacency, g.weights, h.weights)
        costs = ot.dist(g.node_features, h.node_features)
        peer = ot.gromov.fused_gromov_wasserstein2(costs, *map(np.array, arrays), alpha=0.6)
        found = fngw(g, h, 0, 0.6, start=np.outer(g.weights, h.weights), tol=1e-9)
        assert found.cost == pytest.approx(peer, rel=1e-5)


def test_restarts_never_raise_the_cost_and_lower_it_on_average():
    rng = np.random.default_rng(0)
    gs = [random_graph(rng, 12, density=0.15) for _ in range(10)]
    once, often = pairwise_fngw(gs, alpha=0, beta=1), pairwise_fngw(gs, alpha=0, beta=1, restarts=8)
    assert (often <= once).all()
    assert often.mean() < 0.99 * once.mean()


def test_direction_counts():
    cycle = Graph(np.roll(np.eye(3, dtype=int), 1, axis=1))
    acyclic = Graph(np.triu(np.ones((3, 3), int), 1))
    assert fngw(cycle, acyclic, 0, 1).cost > 0.1


def test_nearly_identical_graphs():
    g = random_graph(np.random.default_rng(0), 15, density=1)
    h = renumbered(Graph(g.adjacency + 1e-13, g.node_features, g.edge_features))
    assert 0 <= fngw(g, h).cost < 1e-12


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_pairwise_agrees_with_single_calls(n_jobs, monkeypatch):
    monkeypatch.setattr("graphpred.transport.matching._BLOCK_WORK", 5000)
    rng = np.random.default_rng(1)
    gs = [random_graph(rng, n, directed=n % 3 == 0) for n in range(1, 12)]
    single = np.array([[fngw(g, h).cost for h in gs] for g in gs])
    np.testing.assert_allclose(pairwise_fngw(gs, n_jobs=n_jobs), single, atol=1e-12)
    np.testing.assert_allclose(pairwise_fngw(gs[:3], gs, n_jobs=n_jobs), single[:3], atol=1e-12)
    assert pairwise_fngw([], gs).shape == (0, 11)


def test_an_unfinished_descent_says_so():
    rng = np.random.default_rng(2)
    found = fngw(random_graph(rng, 20), random_graph(rng, 25), max_iter=1)
    assert (found.n_iter, found.converged) == (1, False)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"alpha": 0.8, "beta": 0.8}, "sum to more than 1"),
        ({"alpha": float("nan")}, "alpha"),
        ({"q": 0.5}, "at least 1"),
        ({"restarts": -1}, "restarts"),
        ({"start": np.eye(2)}, "weights"),
        ({"start": np.ones((3, 2))}, "shape"),
    ],
)
def test_bad_settings_are_refused(options, cause):
    g = Graph(np.eye(2))
    with pytest.raises(InputError, match=cause):
        fngw(g, g, **options)


def test_features_must_agree_only_where_they_count():
    g, h = Graph(np.eye(2), np.ones((2, 3))), Graph(np.eye(2))
    assert fngw(g, h, 0, 1).cost == 0
    with pytest.raises(InputError, match="same number of node features"):
        fngw(g, h)
