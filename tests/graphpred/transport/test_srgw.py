import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphpred import srgw
from oracles import graphs, objective, renumbered, trade_offs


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
