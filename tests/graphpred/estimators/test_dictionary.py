import numpy as np
import pytest
from oracles import objective, random_graph, renumbered
from sklearn.base import clone

from graphpred import Graph, InputError, SrGWDictionary, srgw
from graphpred.estimators.atoms import transported_onto


def sample(count=12, **options):
    rng = np.random.default_rng(0)
    return [random_graph(rng, rng.integers(1, 9), **options) for _ in range(count)]


def test_gradient_is_that_of_the_objective():
    graphs = sample(3, directed=True, uneven=True)
    rng = np.random.default_rng(1)
    atom = random_graph(rng, 4, directed=True)
    plans = [rng.dirichlet(np.ones(4), g.size) * g.weights[:, None] for g in graphs]
    parts = [atom.adjacency, atom.node_features, atom.edge_features]

    def loss(position, change):
        moved = Graph(*(part + change if i == position else part for i, part in enumerate(parts)))
        both = zip(graphs, plans, strict=True)
        return np.mean([objective(g, moved, plan, 1 / 3, 1 / 3) for g, plan in both])

    for position, (mass, total) in enumerate(transported_onto(graphs, plans, directed=True)):
        change = rng.normal(size=total.shape)
        slope = (loss(position, change) - loss(position, -change)) / 2  # exact for a quadratic
        assert 2 / 3 * ((mass * parts[position] - total) * change).sum() == pytest.approx(slope)


def test_blocks_are_recovered():
    rng = np.random.default_rng(0)
    groups = [np.repeat(range(k), rng.integers(2, 6, k)) for k in rng.integers(1, 4, 40)]
    graphs = [Graph(group[:, None] == group) for group in groups]
    model = SrGWDictionary(6, epochs=100, learning_rate=0.03).fit(graphs)
    assert model.score(graphs) > -model.losses_[0] / 2
    for graph, embedded in zip(graphs, model.embed(graphs), strict=True):
        assert embedded.weights.min() > 0
        assert srgw(graph, embedded).cost < 0.02


@pytest.mark.parametrize("directed", [False, True])
def test_the_atom_keeps_to_the_data(directed):
    graphs = sample(directed=directed)
    atom = SrGWDictionary(5, epochs=30).fit(graphs).atom_
    assert (atom.adjacency == atom.adjacency.T).all() != directed
    assert (atom.edge_features == atom.edge_features.swapaxes(0, 1)).all() != directed
    assert 0 <= atom.adjacency.min() <= atom.adjacency.max() <= 2


def test_transform_is_the_matching_in_any_numbering(tmp_path):
    graphs = sample(70, uneven=True)
    model = SrGWDictionary(6, sparsity=0.01, epochs=2).fit(graphs)
    weights = model.transform(graphs)
    np.testing.assert_allclose(weights, [model.match(g).target_weights for g in graphs])
    model.set_params(n_jobs=2).save(tmp_path / "atom")
    loaded = SrGWDictionary.load(tmp_path / "atom")
    np.testing.assert_allclose(loaded.transform(map(renumbered, graphs)), weights)
    np.testing.assert_array_equal(clone(model).fit(graphs).atom_.adjacency, model.atom_.adjacency)
    assert model.transform([]).shape == (0, 6)


def test_partial_fit_goes_on_after_saving(tmp_path):
    graphs = sample()
    model = SrGWDictionary(4).partial_fit(graphs)
    first = model.score(graphs)
    model.save(tmp_path / "atom")
    loaded = SrGWDictionary.load(tmp_path / "atom")
    for _ in range(20):
        model.partial_fit(graphs), loaded.partial_fit(graphs)
    assert loaded.score(graphs) == model.score(graphs) > first


def test_units_do_not_matter():
    graphs = [Graph(g.adjacency) for g in sample()]
    scaled = [Graph(g.adjacency * 1024) for g in graphs]
    small, large = (SrGWDictionary(4, epochs=10).fit(gs).atom_ for gs in (graphs, scaled))
    np.testing.assert_allclose(large.adjacency, 1024 * small.adjacency, rtol=1e-6)


@pytest.mark.parametrize(
    "settings", [{"size": 0}, {"epochs": 1.5}, {"sparsity": -1}, {"beta": 2}, {"learning_rate": 0}]
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        SrGWDictionary(**settings).fit(sample())
