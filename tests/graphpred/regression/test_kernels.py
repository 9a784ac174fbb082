import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from graphpred.regression.kernels import Kernel
from graphpred.regression.local import largest

FORMULAS = {
    "tanimoto": lambda a, b: a @ b / (a @ a + b @ b - a @ b) if a.any() or b.any() else 1,
    "minmax": lambda a, b: np.minimum(a, b).sum() / np.maximum(a, b).sum() if (a + b).any() else 1,
    "linear": lambda a, b: a @ b,
    "gaussian": lambda a, b: np.exp(-0.1 * (a - b) @ (a - b)),
}
forms = st.tuples(st.sampled_from([2, 200]), st.sampled_from([np.array, sparse.csr_matrix]))


@pytest.mark.parametrize("name", FORMULAS)
@given(st.integers(0, 2**32), st.integers(1, 150), forms, forms)
def test_kernels_follow_their_formulas(name, seed, width, left, right):
    rng, kernel = np.random.default_rng(seed), Kernel(name, 0.1)
    a, b = (
        rng.integers(0, top, (4, width)) * (rng.random((4, width)) < 0.2)
        for top, _ in (left, right)
    )
    encoded = (
        kernel.encode(left[1](a.astype(np.uint8))),
        kernel.encode(right[1](b.astype(np.uint8))),
    )
    expected = [[FORMULAS[name](x, y) for y in b] for x in a]
    np.testing.assert_allclose(kernel(*encoded), expected, atol=1e-12)
    np.testing.assert_allclose(kernel.diagonal(encoded[0]), [FORMULAS[name](x, x) for x in a])


@given(st.integers(0, 2**32), st.integers(1, 3000), st.integers(1, 40))
def test_largest_is_the_head_of_a_stable_sort(seed, length, count):
    values = np.random.default_rng(seed).integers(0, 50, length).astype(float)
    assert largest(values, count).tolist() == np.argsort(-values, kind="stable")[:count].tolist()
