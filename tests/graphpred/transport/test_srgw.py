from itertools import product

import numpy as np
import ot
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import graphs, objective, random_graph, renumbered, trade_offs

from graphpred import Graph, pairwise_srgw, srgw


@given(graphs(), graphs(), trade_offs, st.sampled_from([0, 0.1]), st.sampled_from([0, 3]))
def test_cost_is_the_objective_of_a_feasible_plan(g, h, shares, sparsity, restarts):
    found = srgw(g, h, *shares, sparsity, restarts=restarts)
    assert found.cost == pytest.approx(objective(g, h, found.plan, *shares), abs=1e-8)
    assert found.plan.min() >= 0
    np.testing.assert_allclose(found.plan.sum(axis=1), g.weights, atol=1e-13)


@given(graphs(), graphs(), trade_offs)
def test_numbering_does_not_matter(g, h, shares):
    assert srgw(renumbered(g), renumbered(h), *shares).cost == srgw(g, h, *shares).cost
    assert srgw(g, renumbered(g), *shares).cost == 0


@given(graphs(), graphs(), trade_offs)
def test_no_row_has_a_cheaper_column(g, h, shares):
    found = srgw(g, h, *shares, tol=0, max_iter=20_000)
    for i, j in zip(np.argsort(-g.weights)[:2], (0, h.size - 1), strict=False):
        moved = found.plan.copy()
        moved[i] *= 0.999
        moved[i, j] += 0.001 * g.weights[i]
        assert objective(g, h, moved, *shares) >= found.cost - 1e-6


def test_restarts_reach_the_best_assignment():
    rng = np.random.default_rng(0)
    for _ in range(8):
        g, h = random_graph(rng, 4, directed=True), random_graph(rng, 3, directed=True)
        plans = (np.eye(3)[list(choice)] / 4 for choice in product(range(3), repeat=4))
        best = min(objective(g, h, plan, 0.3, 0.5) for plan in plans)
        assert srgw(g, h, 0.3, 0.5, restarts=30).cost <= best + 1e-9


def test_the_symmetric_start_is_escaped():
    """Figure 1 of the paper: two clusters find two of three, where the product plan is stuck."""
    two, three = (Graph(np.kron(np.eye(k), np.ones((4, 4)))) for k in (2, 3))
    assert srgw(two, three, start=np.full((8, 12), 1 / 96)).cost > 0.4
    found = srgw(two, three)
    assert found.cost == 0
    assert sorted(found.target_weights.reshape(3, 4).sum(axis=1)) == [0, 0.5, 0.5]


@given(graphs(), graphs(), trade_offs, st.sampled_from([0.01, 0.3]))
def test_sparsity_lowers_the_penalised_objective(g, h, shares, sparsity):
    plain = srgw(g, h, *shares)
    sparse = srgw(g, h, *shares, sparsity, start=plain.plan)
    before, after = (m.cost + sparsity * np.sqrt(m.target_weights).sum() for m in (plain, sparse))
    assert after <= before + 1e-6


def test_sparsity_empties_nodes():
    rng = np.random.default_rng(1)
    g, h = random_graph(rng, 20), random_graph(rng, 15)
    used = [(srgw(g, h, 0.2, 0.2, s).target_weights > 1e-9).sum() for s in (0, 0.1, 10)]
    assert used[0] > used[1] > used[2] == 1


def test_costs_are_no_higher_than_pots():
    rng = np.random.default_rng(2)
    ours = theirs = 0
    for _ in range(20):
        g, h = (random_graph(rng, n, density=0.1, discrete=True) for n in (9, 12))
        features = ot.dist(g.node_features, h.node_features)
        plan, log = ot.gromov.semirelaxed_fused_gromov_wasserstein(
            features, g.adjacency, h.adjacency, g.weights, alpha=0.7, log=True, max_iter=200
        )
        cost = log["srfgw_dist"]
        assert srgw(g, h, 0, 0.7, start=plan, max_iter=0).cost == pytest.approx(cost)
        ours, theirs = ours + srgw(g, h, 0, 0.7).cost, theirs + cost
    assert ours <= theirs


@given(st.lists(graphs(), min_size=1, max_size=3), trade_offs, st.sampled_from([0, 0.1]))
def test_pairwise_equals_each_pair(gs, shares, sparsity):
    expected = [[srgw(g, h, *shares, sparsity).cost for h in gs] for g in gs]
    found = pairwise_srgw(gs, None, *shares, n_jobs=2, sparsity=sparsity)
    np.testing.assert_allclose(found, expected, atol=1e-9)
