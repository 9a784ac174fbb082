import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from matplotlib.figure import Figure
from oracles import graphs

from graphpred import Graph, SrGWDictionary, plots, srgw


@given(graphs())
def test_no_two_nodes_are_drawn_in_one_place(graph):
    points = plots.layout(graph)
    assert np.abs(points).max() <= 1
    assert len(np.unique(points.round(4), axis=0)) == graph.size


@pytest.mark.parametrize("distances", [False, True])
def test_a_ring_is_drawn_as_a_ring(distances):
    ring = Graph.from_networkx(nx.cycle_graph(8))
    graph = ring.with_shortest_paths() if distances else ring
    lines, nodes = plots.plot_graph(graph, Figure().subplots(), distances=distances).collections
    assert len(lines.get_segments()) == 8
    radii = np.linalg.norm(nodes.get_offsets(), axis=1)
    assert np.ptp(radii) < 0.02


def test_matching_and_embedding_show_the_plan(tmp_path):
    g, h = (Graph.from_networkx(nx.path_graph(n)) for n in (3, 7))
    found = srgw(g, h)
    arcs, _, _, _, targets = plots.plot_matching(g, h, found, Figure().subplots()).collections
    assert len(arcs.get_segments()) == 3
    assert (
        (targets.get_facecolors()[:, :3] == 0.85).all(axis=1) == (found.target_weights == 0)
    ).all()

    dictionary = SrGWDictionary(5, epochs=3).fit([g, h])
    figure = plots.plot_embedding(dictionary, g, Figure())
    drawn = [len(axes.collections[1].get_offsets()) for axes in figure.axes]
    assert drawn == [3, dictionary.embed([g])[0].size, 5]
    figure.savefig(tmp_path / "embedding.svg")
    image = plots.plot_atom(dictionary, Figure()).axes[1].images[0]
    np.testing.assert_array_equal(image.get_array(), dictionary.atom_.adjacency)
