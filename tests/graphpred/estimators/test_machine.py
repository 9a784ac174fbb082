import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from graphpred.estimators import kernel_choice, machine


def blobs(classes, count=40, seed=0):
    rng = np.random.default_rng(seed)
    codes = np.arange(count) % classes
    return rng.normal(size=(count, 2)) + codes[:, None], codes


@pytest.mark.parametrize("classes", [2, 4])
def test_margins_are_scikit_learns(classes):
    points, codes = blobs(classes)
    gram = np.exp(-cdist(points, points))
    rows = np.r_[0:40, 0:10]
    codes = np.r_[codes, codes[:5], codes[6:11]]
    coefficients, intercepts = machine._fit_svm(gram, rows, codes, 2.0)
    svm = SVC(C=2.0, kernel="precomputed", decision_function_shape="ovo")
    expected = svm.fit(gram[np.ix_(rows, rows)], codes).decision_function(gram[:, rows])
    expected = -expected[:, None] if classes == 2 else expected
    np.testing.assert_allclose(gram @ coefficients + intercepts, expected, atol=0.01)


def test_held_out_error_equals_refitting(monkeypatch):
    monkeypatch.setattr(kernel_choice, "_RIDGES", [0.5])
    points, codes = blobs(3, 20)
    rows = np.r_[0:14, 0:6]
    gram = np.exp(-cdist(points[:14], points[:14]))
    targets = np.eye(3)[codes] - np.eye(3)[codes].mean(axis=0)
    expected = 0
    for held in range(20):
        rest = np.arange(20) != held
        system = gram[np.ix_(rows[rest], rows[rest])] + 0.5 * np.eye(19)
        guess = gram[rows[held], rows[rest]] @ np.linalg.solve(system, targets[rest])
        expected += ((guess - targets[held]) ** 2).sum()
    counts = np.zeros((14, 3), np.float32)
    np.add.at(counts, (rows, codes), 1)
    found = kernel_choice._held_out_error(gram.astype(np.float32), counts)
    assert found == pytest.approx(expected, rel=1e-4)


def test_the_telling_view_is_chosen_and_probabilities_are_calibrated():
    points, codes = blobs(2, 900)
    noise = np.random.default_rng(1).normal(size=(900, 2))
    # Cubed distances make the kernel strongly indefinite.
    costs = [(cdist(x, x) ** 3).astype(np.float32) for x in (noise, points)]
    fitted = machine.fit_machine(
        lambda view, among: costs[view][np.ix_(among, among)],
        *(np.arange(300), codes[:300], machine.Grid(2), 0),
    )
    assert fitted.kernels[0].view == 1
    found = fitted.probabilities([costs[k.view][300:, :300] for k in fitted.kernels])
    truth = 1 / (1 + np.exp(1 - points[300:].sum(axis=1)))
    assert np.abs(found[:, 1] - truth).mean() < 0.1
