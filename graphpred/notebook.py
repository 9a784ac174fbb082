"""Graphs and matchings as a notebook shows them. None stands for one too large to draw at once."""

import io

from matplotlib.figure import Figure

from graphpred.graph import Graph
from graphpred.plots import plot_graph, plot_matching
from graphpred.transport.matching import Matching

_MOST_NODES = 200


def graph_png(graph: Graph) -> bytes | None:
    if graph.size > _MOST_NODES:
        return None
    figure = Figure((3.5, 3.5), layout="constrained")
    plot_graph(graph, figure.subplots()).set_title(f"{graph.size} nodes")
    return _png(figure)


def matching_png(matching: Matching) -> bytes | None:
    if matching.graphs is None or max(matching.plan.shape) > _MOST_NODES:
        return None
    figure = Figure((7, 3.5), layout="constrained")
    plot_matching(*matching.graphs, matching, figure.subplots())
    return _png(figure)


def _png(figure: Figure) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=80)
    return picture.getvalue()
