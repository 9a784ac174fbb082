import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import random_graph

from graphpred import FNGWClassifier, SrGWClassifier, cross_validate, read_tu
from graphpred.estimators.cross_validation import make_splits


def test_random_labels_are_not_learned_and_jobs_do_not_matter():
    rng = np.random.default_rng(0)
    graphs, labels = [random_graph(rng, 5) for _ in range(120)], np.arange(120) % 2
    one, two = (
        cross_validate(FNGWClassifier(n_jobs=jobs), graphs, labels, folds=5, repeats=1)
        for jobs in (1, 2)
    )
    assert 0.3 < one.accuracy < 0.62
    assert one.majority.mean() == 0.5
    np.testing.assert_array_equal(one.accuracies, two.accuracies)


@given(st.lists(st.integers(2, 25), min_size=2, max_size=5))
def test_every_fold_has_its_share_of_every_class(sizes):
    codes = np.repeat(range(len(sizes)), sizes)
    for split in make_splits(np.arange(len(sizes)), codes, 10, 2, 0):
        assert split.max() + 1 == min(10, *sizes)
        for code in range(len(sizes)):
            assert np.ptp(np.bincount(split[codes == code], minlength=split.max() + 1)) <= 1


def test_a_group_shares_a_fold():
    groups = np.arange(60) % 20
    for split in make_splits(np.arange(2), groups % 2, 5, 3, 0, groups):
        assert (split.reshape(3, 20) == split[:20]).all()


def test_mutag(shared_data):
    found = cross_validate(SrGWClassifier(), *read_tu(shared_data / "tu/MUTAG.zip"), repeats=1)
    assert found.accuracy > 0.84
    assert found.majority.mean() == pytest.approx(125 / 188, abs=0.005)
