import networkx as nx
import numpy as np
import pytest
from oracles import renumbered
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from graphpred import FNGWClassifier, Graph, InputError, SrGWClassifier
from graphpred.estimators import machine, views


def families(sizes):
    makers = {"ring": nx.cycle_graph, "star": nx.star_graph, "wheel": nx.wheel_graph}
    graphs = [Graph.from_networkx(make(n)) for make in makers.values() for n in sizes]
    return graphs, np.repeat(list(makers), len(sizes))


@pytest.mark.parametrize("kind", [SrGWClassifier, FNGWClassifier])
def test_fit_predict_save(kind, tmp_path):
    (graphs, labels), (queries, truth) = families([5, 7, 9, 11, 12]), families([6, 8, 10])
    model = kind().fit(graphs, labels)
    assert model.predict(queries).tolist() == truth.tolist()
    chances = model.predict_proba(queries)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    model.save(tmp_path / "model")
    loaded = kind.load(tmp_path / "model")
    assert loaded.chosen_ == model.chosen_
    np.testing.assert_allclose(loaded.predict_proba(map(renumbered, queries)), chances, atol=1e-6)
    again = clone(model).set_params(n_jobs=2).fit(graphs[::-1], labels[::-1])
    np.testing.assert_allclose(again.predict_proba(queries), chances, atol=1e-6)


@pytest.mark.parametrize("kind", [SrGWClassifier, FNGWClassifier])
def test_edge_features_alone_can_tell_the_class(kind):
    rng = np.random.default_rng(0)
    labels = np.arange(30) % 2
    rings = [nx.to_numpy_array(nx.cycle_graph(n)) for n in rng.integers(4, 9, 30)]
    graphs = [
        Graph(ring, edge_features=ring * rng.normal(1 + label, 0.1))
        for ring, label in zip(rings, labels, strict=True)
    ]
    model = kind(alpha=0.9, beta=0.1, nodes="raw", structure="adjacency")
    assert model.fit(graphs[:20], labels[:20]).score(graphs[20:], labels[20:]) == 1


def test_pipeline_and_grid_search():
    graphs, labels = families([5, 6, 7, 8])
    model = SrGWClassifier(4, 0, 0.5, 0, nodes="attributes", structure="adjacency", gamma=1, C=1)
    search = GridSearchCV(
        make_pipeline(FunctionTransformer(list), model), {"srgwclassifier__size": [1, 8]}, cv=2
    ).fit(graphs, labels)
    (chosen,) = search.best_estimator_[-1].chosen_
    assert (chosen["size"], chosen["gamma"], chosen["C"]) == (8, 1, 1)


def test_large_sets_choose_on_a_sample(monkeypatch):
    monkeypatch.setattr(machine, "_MOST_TO_CHOOSE_ON", 9)
    model = FNGWClassifier().fit(*families(range(5, 12)))
    assert len(model.machine_.references) == 21
    assert model.score(*families([12])) == 1


def test_degenerate_sets():
    dot, pair = Graph([[0]]), Graph(np.zeros((2, 2)))
    assert SrGWClassifier().fit([dot, pair], ["a", "b"]).predict([pair, dot]).tolist() == ["b", "a"]
    assert SrGWClassifier().fit([dot] * 8, [0] * 2 + [1] * 6).predict([dot, pair]).tolist() == [
        1,
        1,
    ]


@pytest.mark.parametrize(
    ("settings", "labels", "message"),
    [
        ({}, [0, 0, 0], "two classes"),
        ({}, [0, 1], "one label for each"),
        ({}, [0.5, 1.5, 2.1], "must name classes"),
        ({}, ["a", None, "b"], "must name classes"),
        ({"C": 0}, [0, 1, 2], "C must be positive"),
        ({"nodes": "x"}, [0, 1, 2], "nodes must be one of"),
        ({"alpha": 0.8, "beta": 0.8}, [0, 1, 2], "alpha and beta"),
    ],
)
def test_refusals(settings, labels, message):
    with pytest.raises(InputError, match=message):
        SrGWClassifier(**settings).fit(families([5])[0], labels)


def test_too_many_graphs_and_other_features_are_refused(monkeypatch):
    model = FNGWClassifier().fit(*families([5, 6]))
    with pytest.raises(InputError, match="same number of node features"):
        model.predict([Graph([[0]], [1])])
    monkeypatch.setattr(views, "MAX_GRAPHS", 5)
    with pytest.raises(InputError, match="6 distinct graphs; the limit is 5"):
        model.fit(*families([5, 6]))
