import numpy as np
import pytest
from oracles import random_graph
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from graphpred import Graph, InputError, SketchedILE, fngw


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    return (
        rng.random((60, 8)),
        [random_graph(rng, 3 + i % 4) for i in range(60)],
        rng.random((5, 8)),
    )


def ring(n, height):
    adjacency = np.roll(np.eye(n), 1, axis=1)
    return Graph(adjacency + adjacency.T, np.full(n, height))


@pytest.fixture
def rings():
    X = np.array([(n, height) for n in (3, 4, 5, 6) for height in np.linspace(0, 1, 6)])
    return X, [ring(int(n), height) for n, height in X]


@pytest.mark.parametrize("sketch", [None, "nystrom", "p-sparsified", "gaussian"])
@pytest.mark.parametrize("gamma", [1.0, 0.01])
def test_weights_are_the_papers_formula(data, sketch, gamma, monkeypatch):
    monkeypatch.setattr("graphpred.regression.ridge._BLOCK_CELLS", 1)
    X, graphs, queries = np.tile(data[0], (2, 1)), data[1] * 2, data[2]
    model = SketchedILE("gaussian", sketch, 15, 1e-3, gamma=gamma).fit(X, graphs)
    K, S = rbf_kernel(X, gamma=gamma), np.eye(120)
    if sketch:
        drawn = model.solution_.sketch
        S = drawn.mixing @ S[drawn.columns]
    inner = np.linalg.pinv(S @ K @ K @ S.T + 120 * 1e-3 * S @ K @ S.T, rcond=1e-13)
    expected = (K @ S.T @ inner @ S @ rbf_kernel(X, queries, gamma=gamma)).T
    np.testing.assert_allclose(model.weights(queries), expected, atol=1e-6)
    np.testing.assert_allclose(model.weights(queries), expected, atol=1e-6)  # from what was kept


@pytest.mark.parametrize("sketch", [None, "nystrom"])
def test_precomputed_and_callable_kernels_agree_with_a_named_one(data, sketch):
    X, graphs, queries = data
    named = SketchedILE("linear", sketch, 6, 1e-2).fit(X, graphs)
    given = SketchedILE("precomputed", sketch, 6, 1e-2).fit(X @ X.T, graphs)
    called = SketchedILE(lambda a, b: a @ b.T, sketch, 6, 1e-2).fit(X, graphs)
    for model, inputs in ((given, queries @ X.T), (called, queries)):
        np.testing.assert_allclose(model.weights(inputs), named.weights(queries), atol=1e-9)
        for ours, theirs in zip(model.predict(inputs), named.predict(queries), strict=True):
            assert ours.size == theirs.size


def test_a_callable_kernel_takes_any_inputs():
    def shared_letters(left, right):
        return [[len(set(a) & set(b)) for b in right] for a in left]

    model = SketchedILE(shared_letters).fit(["ab", "cd", "ef"], [ring(n, 0) for n in (3, 4, 5)])
    assert [graph.size for graph in model.predict(["fe", "xab"])] == [5, 3]


def test_with_every_neighbour_kept_local_weights_are_the_exact_ones(data):
    X, graphs, queries = data
    model = SketchedILE(sketch=None, ridge=1e-4, keep=60).fit(X, graphs)
    for (kept, weights), exact in zip(
        model._local_weights(queries), model.weights(queries), strict=True
    ):
        np.testing.assert_allclose(weights, exact[kept], atol=1e-9)


@pytest.mark.parametrize("neighbours", [None, 10])
def test_size_and_features_are_predicted(rings, neighbours):
    model = SketchedILE(neighbours=neighbours, gamma=2.0).fit(*rings)
    for found, true in zip(
        model.predict([[4, 0.3], [6, 0.7]]), [ring(4, 0.3), ring(6, 0.7)], strict=True
    ):
        assert found.size == true.size
        assert fngw(found, true).cost < 0.01


def test_rank_orders_candidates_by_their_weighted_loss(rings):
    model, candidates = SketchedILE().fit(*rings), [ring(3, 0.9), ring(5, 0.1), ring(5, 0.9)]
    ranking, nothing = model.rank([[5, 0.9], [3, 0]], [candidates, []])
    near = next(model.neighbourhoods([[5, 0.9]]))
    losses = [near.weights @ [fngw(c, rings[1][i]).cost for i in near.indices] for c in candidates]
    np.testing.assert_allclose(ranking.losses, losses, atol=1e-9)
    assert (ranking.order[0], len(nothing.order)) == (2, 0)


def test_a_query_like_no_training_input_gets_an_answer(rings):
    model = SketchedILE("tanimoto").fit(np.eye(24, 30), rings[1])
    assert 3 <= model.predict(np.eye(1, 30, 29))[0].size <= 6


def test_noisy_outputs_get_a_larger_ridge(rings):
    X, graphs = rings
    shuffled = [graphs[i] for i in np.random.default_rng(0).permutation(len(graphs))]
    assert SketchedILE().fit(X, shuffled).ridge_ > 30 * SketchedILE().fit(X, graphs).ridge_


def test_inside_scikit_learn(rings):
    X, graphs = rings
    pipeline = make_pipeline(StandardScaler(), clone(SketchedILE()))
    search = GridSearchCV(
        pipeline, {"sketchedile__keep": [1, 20]}, cv=[(range(0, 24, 2), range(1, 24, 2))]
    )
    assert search.fit(X, graphs).best_params_ == {"sketchedile__keep": 20}
    given = GridSearchCV(SketchedILE("precomputed"), {"keep": [5]}, cv=2, error_score="raise")
    assert given.fit(rbf_kernel(X), graphs).best_score_ < 0


@pytest.mark.parametrize("kernel", ["gaussian", "tanimoto", "minmax"])
@pytest.mark.parametrize("sketch", [None, "p-sparsified"])
def test_a_saved_model_predicts_the_same(data, kernel, sketch, tmp_path):
    X, graphs, queries = data
    X = sparse.csr_array(X > 0.5) if kernel == "tanimoto" else X
    model = SketchedILE(kernel, sketch, 10).fit(X, graphs)
    model.save(tmp_path / "model")
    loaded = SketchedILE.load(tmp_path / "model").set_params(n_jobs=2)
    np.testing.assert_array_equal(loaded.weights(queries), model.weights(queries))
    for ours, theirs in zip(loaded.predict(queries), model.predict(queries), strict=True):
        np.testing.assert_array_equal(ours.edge_features, theirs.edge_features)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"kernel": "cosine"}, "kernel must be"),
        ({"sketch": "count"}, "sketch must be"),
        ({"ridge": -1}, "ridge"),
        ({"keep": 0}, "keep"),
        ({"kernel": "precomputed"}, "square"),
    ],
)
def test_bad_settings_are_refused(data, settings, cause):
    with pytest.raises(InputError, match=cause):
        SketchedILE(**settings).fit(*data[:2])


def test_bad_inputs_are_refused(data):
    X, graphs, _ = data
    with pytest.raises(InputError, match="59 inputs and 60 graphs"):
        SketchedILE().fit(X[1:], graphs)
    model = SketchedILE().fit(X, graphs)
    with pytest.raises(InputError, match="7 columns"):
        model.predict(X[:, 1:])
    with pytest.raises(InputError, match="NaN"):
        model.predict(X * np.nan)
