import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import graphs, objective, random_graph, renumbered, trade_offs

from graphpred import Graph, InputError, barycenter, fngw, pairwise_fngw
from graphpred.transport.alignment import Alignment
from graphpred.transport.barycenter import resized
from graphpred.transport.packing import Flat, Parts
from graphpred.transport.problem import Loss


@given(st.lists(graphs(6), min_size=1, max_size=4), st.integers(1, 7), trade_offs)
def test_the_loss_never_rises_and_is_the_objective(gs, size, shares):
    alignment = Alignment(Flat.of(gs, Parts()), Loss(*map(float, shares)))
    weights = np.full(len(gs), 1 / len(gs))
    centre, losses = alignment.descend(Flat.of([resized(gs[0], size)], Parts()), weights, 20, 1e-6)
    assert (np.diff(losses) <= 1e-10).all()
    plans = np.split(alignment.plans, np.cumsum([size * g.size for g in gs]))
    costs = [
        objective(centre.graph(), g, plan.reshape(size, -1), *shares)
        for g, plan in zip(gs, plans, strict=False)
    ]
    assert losses[-1] == pytest.approx(weights @ costs, abs=1e-9)


@pytest.mark.parametrize("directed", [False, True])
def test_copies_of_a_graph_average_to_that_graph(directed):
    g = random_graph(np.random.default_rng(0), 9, directed)
    assert fngw(barycenter([renumbered(g, seed) for seed in range(4)]), g).cost < 1e-12


def test_it_beats_every_member_and_ignores_numbering():
    rng = np.random.default_rng(1)
    gs = [random_graph(rng, n) for n in (6, 7, 7, 8, 9)]
    found = barycenter(gs, size=7)
    assert pairwise_fngw([found], gs).mean() < pairwise_fngw(gs).mean(axis=1).min()
    assert found.adjacency.std() > 0.2
    assert fngw(barycenter([renumbered(g) for g in gs], size=7), found).cost < 1e-12


@pytest.mark.parametrize("part", ["adjacency", "node_features", "edge_features"])
def test_a_fixed_part_stays_and_the_others_move(part):
    rng = np.random.default_rng(2)
    start, *gs = (random_graph(rng, 5) for _ in range(4))
    found = barycenter(gs, start=start, fixed=[part])
    for name in ("adjacency", "node_features", "edge_features"):
        assert np.array_equal(getattr(found, name), getattr(start, name)) == (name == part)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"weights": [1, -1]}, "negative"),
        ({"size": 0}, "size"),
        ({"fixed": ["adjacency"]}, "start"),
        ({"start": Graph(np.eye(2), [1, 2])}, "node features"),
    ],
)
def test_bad_settings_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        barycenter([Graph(np.eye(2)), Graph(np.eye(3))], **options)
