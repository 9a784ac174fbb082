import io
import zipfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from oracles import renumbered
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import nn

from graphpred import Graph, InputError, fngw
from graphpred.neural import NeuralBarycenter


def chain(n, closed, kind):
    adjacency = np.eye(n, k=1) + closed * np.eye(n, k=1 - n)
    adjacency = adjacency + adjacency.T
    return Graph(adjacency, np.eye(2)[np.arange(n) % 2], adjacency[..., None] * np.eye(2)[kind])


def task(count, seed=0, noise=8):
    """Three columns decide the graph, and the others mislead a search for neighbours."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 2, (count, 3 + noise)).astype(float)
    return X, [renumbered(chain(4 + int(x[0]), x[1], int(x[2])), i) for i, x in enumerate(X)]


def small(**settings):
    return NeuralBarycenter(
        **{"max_epochs": 2, "batch_size": 16, "keep": 4, "training_keep": 3} | settings
    )


def assert_same_predictions(first, second, X):
    for g, h in zip(first.predict(X), second.predict(X), strict=True):
        np.testing.assert_array_equal(g.edge_features, h.edge_features)
    np.testing.assert_array_equal(first.weights(X), second.weights(X))


class Words(nn.Module):
    """Takes a list of strings."""

    def __init__(self):
        super().__init__()
        self.letters = nn.Embedding(128, 6)

    def forward(self, words):
        return torch.stack([self.letters(torch.tensor(list(w.encode()))).sum(0) for w in words])


@pytest.fixture(autouse=True)
def seeded_encoders():
    torch.manual_seed(0)


@pytest.fixture(scope="module")
def model():
    return small(n_templates=60, max_epochs=8, training_keep=6).fit(*task(200))


def test_training_finds_the_columns_that_matter(model):
    X, y = task(40, seed=1)
    assert min(model.validation_losses_) < model.validation_losses_[0] / 10
    assert [g.size for g in model.predict(X)] == [g.size for g in y]
    assert -0.005 < model.score(X, y) <= 0


def test_templates_are_learned_and_stay_undirected_and_in_range():
    X, y = task(30)
    for rate, moved in (0, False), (0.01, True):
        templates = small(template_rate=rate).fit(X, y).templates_
        assert any((g.adjacency % 1).any() for g in templates) == moved
        for g in templates:
            np.testing.assert_array_equal(g.adjacency, g.adjacency.T)
            assert 0 <= g.edge_features.min() <= g.edge_features.max() <= 1


def test_rank_weighs_the_costs_to_the_templates(model):
    X, y = task(1, seed=2)
    candidates = [chain(7, 1, 0), y[0], chain(3, 0, 1)]
    (weights,), (ranking,) = model.weights(X), model.rank(X, [candidates])
    assert weights.sum() == pytest.approx(1) and np.count_nonzero(weights) == model.keep
    templates = model.templates_
    expected = [
        sum(weights[k] * fngw(c, templates[k]).cost for k in weights.nonzero()[0])
        for c in candidates
    ]
    assert ranking.losses == pytest.approx(expected)
    assert ranking.order[0] == 1


def test_a_model_file_holds_only_data_and_predicts_the_same(model, tmp_path):
    model.save(tmp_path / "m", resumable=False)
    with zipfile.ZipFile(tmp_path / "m") as archive:
        for name in set(archive.namelist()) - {"header.json", "model.json"}:
            np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
    loaded = NeuralBarycenter.load(tmp_path / "m")
    assert loaded.get_params() == model.get_params()
    assert_same_predictions(model, loaded, task(5, 3)[0])
    with pytest.raises(InputError, match="resumable"):
        loaded.fit(*task(200), resume=True)
    (tmp_path / "cut").write_bytes((tmp_path / "m").read_bytes()[:-500])
    with pytest.raises(InputError, match="damaged"):
        NeuralBarycenter.load(tmp_path / "cut")


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, dtype):
    X, y = task(60)
    layers = nn.Linear(11, 16, bias=False), nn.BatchNorm1d(16), nn.LeakyReLU(0.3), nn.Dropout(0.2)
    encoder = nn.Sequential(*layers, nn.LayerNorm(16), nn.Linear(16, 8)).to(dtype)
    before = encoder[0].weight.clone()
    unbroken = small(encoder=encoder, max_epochs=3).fit(X, y)
    small(encoder=encoder, max_epochs=1).fit(X, y, checkpoint=tmp_path / "m")
    resumed = NeuralBarycenter.load(tmp_path / "m").set_params(max_epochs=3)
    with pytest.raises(InputError, match="same inputs"):
        resumed.fit(X[::-1], y, resume=True)
    resumed.fit(X, y, resume=True)
    assert resumed.training_losses_ == unbroken.training_losses_
    assert_same_predictions(resumed, unbroken, X[:5])
    assert torch.equal(encoder[0].weight, before)
    assert not np.array_equal(resumed.training_state_.weights["encoder.0.weight"], before.detach())


def test_early_stopping_keeps_the_best_epoch():
    X, y = task(60)
    X = np.random.default_rng(5).random(X.shape)  # nothing to learn
    stopped = small(max_epochs=50, patience=2).fit(X, y)
    best = int(np.argmin(stopped.validation_losses_))
    assert len(stopped.training_losses_) == best + 2 < 50
    settings = {"max_epochs": best} if best else {"learning_rate": 0, "template_rate": 0}
    reference = small(**settings).fit(X, y)
    assert torch.equal(stopped.network_.keys, reference.network_.keys)


def test_an_encoder_of_the_users_own_takes_any_objects_and_is_given_again_to_load(tmp_path):
    words = ["ring", "rings", "ringed", "path", "paths", "pathed"]
    fitted = small(encoder=Words()).fit(np.array(words), [chain(4, w[0] == "r", 0) for w in words])
    fitted.save(tmp_path / "m")
    with pytest.raises(InputError, match="weights of a Words"):
        NeuralBarycenter.load(tmp_path / "m")
    with pytest.raises(InputError, match="another encoder"):
        NeuralBarycenter.load(tmp_path / "m", nn.Linear(2, 2))
    assert_same_predictions(fitted, NeuralBarycenter.load(tmp_path / "m", Words()), ["ringing"])


def test_integers_reach_an_embedding_as_integers(tmp_path):
    X, y = task(20)
    encoder = nn.Sequential(nn.Embedding(2, 3), nn.Conv1d(11, 4, 2), nn.GELU())
    tokens = torch.tensor(X).long()
    fitted = small(encoder=encoder).fit(tokens, y)
    fitted.save(tmp_path / "m")
    assert_same_predictions(fitted, NeuralBarycenter.load(tmp_path / "m"), tokens[:3])


def test_the_form_of_the_data_and_the_threads_change_nothing():
    X, y = task(20)
    X = np.hstack([X, np.zeros((20, 100))])
    state = torch.get_rng_state()
    expected = small(max_epochs=1).fit(X, y)
    assert torch.equal(state, torch.get_rng_state())
    data = [
        SimpleNamespace(
            x=g.node_features.copy(),
            edge_index=np.array(g.adjacency.nonzero()),
            edge_attr=g.edge_features[g.adjacency.nonzero()],
        )
        for g in y
    ]
    for inputs, graphs in (
        (sparse.coo_matrix(X), data),
        (pd.DataFrame(X.astype(bool)), pd.Series(y)),
        (torch.tensor(X), [(g.adjacency, g.node_features, g.edge_features) for g in y]),
    ):
        found = small(max_epochs=1, n_jobs=2, verbose=True).fit(inputs, graphs)
        assert_same_predictions(expected, found, np.tile(X, (4, 1)))


def test_sparse_and_dense_rows_are_encoded_alike():
    X, y = task(20)
    X = np.hstack([5 * X, np.zeros((20, 100))])
    fitted = small().fit(X, y)
    beside_a_full_row = fitted.weights(np.vstack([X[:2], np.ones(111)]))[:2]
    np.testing.assert_allclose(fitted.weights(X)[:2], beside_a_full_row, atol=1e-4)


@pytest.mark.parametrize(
    "graphs",
    [[Graph([[0]])] * 2, [Graph(np.eye(3, k=1), weights=[0, 1, 2]), Graph(np.zeros((2, 2)))]],
)
def test_the_smallest_data_sets(graphs):
    fitted = small().fit([[1.0], [1.0]], graphs)
    assert fitted.predict([[2.0]])[0].size in {g.size for g in graphs}
    assert fitted.predict(np.empty((0, 1))) == fitted.predict([]) == []


def test_it_works_in_a_pipeline_and_a_grid_search():
    X, y = task(24, noise=0)
    pipeline = make_pipeline(StandardScaler(), small(encoder=nn.Linear(3, 8), max_epochs=1))
    search = GridSearchCV(pipeline, {"neuralbarycenter__n_templates": [2, 12]}, cv=2).fit(X, y)
    assert search.best_params_ == {"neuralbarycenter__n_templates": 12}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"keep": 0}, "keep must be"),
        ({"n_templates": 1}, "2 or more"),
        ({"max_epochs": 1.5}, "max_epochs must be"),
        ({"alpha": 0.9}, "alpha and beta"),
        ({"learning_rate": -1}, "learning_rate must be"),
        ({"validation_fraction": 1}, "validation_fraction must be"),
        ({"device": "abacus"}, "device 'abacus' cannot be used"),
        ({"encoder": "mlp"}, "torch.nn.Module"),
        ({"encoder": nn.Linear(11, 1)}, "2 or more numbers"),
        ({"encoder": nn.Threshold(0.5, torch.nan)}, "encoder gave NaN"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        small(**settings).fit(*task(6))


def test_bad_data_is_named(model):
    X, y = task(6)
    with pytest.raises(InputError, match="6 inputs and 5 graphs"):
        small().fit(X, y[:5])
    with pytest.raises(InputError, match="finite numbers"):
        small().fit(X * np.nan, y)
    with pytest.raises(InputError, match=r"shape \(11,\), not \(10,\)"):
        model.predict(X[:, 1:])
    with pytest.raises(InputError, match="one list of candidates"):
        model.rank(X, y)
    with pytest.raises(NotFittedError):
        clone(model).predict(X)
