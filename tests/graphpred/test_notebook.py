import io

import numpy as np
import pytest
from matplotlib.image import imread

from graphpred import Graph, fngw, srgw

PATH = Graph(np.eye(5, k=1) + np.eye(5, k=-1))


def ink(png):
    return (imread(io.BytesIO(png))[..., :3] < 0.9).any(axis=2).mean()


@pytest.mark.parametrize("graph", [PATH, Graph([[0]]), Graph(np.zeros((3, 3)))])
def test_a_graph_draws_itself(graph):
    assert ink(graph._repr_png_()) > 0.002


@pytest.mark.parametrize("solver", [fngw, srgw])
def test_a_matching_draws_itself(solver):
    assert ink(solver(PATH, Graph(1 - np.eye(3)))._repr_png_()) > 0.002


def test_a_large_graph_is_shown_as_text():
    assert Graph(np.zeros((201, 201)))._repr_png_() is None
