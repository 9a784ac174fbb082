"""Drawings of graphs, matchings and atoms, after figures 1 and 2 of Vincent-Cuaz et al. (2022).

A node's area shows its weight and a line's darkness the link's strength. Each function draws on
the matplotlib axes or figure that it is given, or else on a new one from pyplot, and returns it.
Pass ``distances=True`` where the adjacency holds distances, so that low values are drawn as links.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from graphpred.errors import InputError
from graphpred.graph import Graph
from graphpred.transport.matching import Matching

if TYPE_CHECKING:
    from graphpred.estimators.dictionary import SrGWDictionary

MAX_DRAWN_NODES = 1_024
_LAYOUT_STEPS = 150
_FAINTEST_LINK = 0.1
_GREY = (0.85, 0.85, 0.85, 1.0)


def layout(graph: Graph, distances: bool = False) -> np.ndarray:
    """(n, 2): positions within ±1 whose distances follow those along the links."""
    strength = _strengths(graph, distances)
    lengths = np.divide(1, strength, out=np.zeros_like(strength), where=strength > _FAINTEST_LINK)
    wanted = shortest_path(lengths, directed=False)
    wanted[np.isinf(wanted)] = wanted[np.isfinite(wanted)].max() + 1
    # Classical scaling gives the start, and stress majorisation improves it.
    centred = wanted**2 - (wanted**2).mean(axis=0)
    values, vectors = np.linalg.eigh((centred.mean(axis=1, keepdims=True) - centred) / 2)
    points = np.random.default_rng(0).normal(0, 0.05, (graph.size, 2))
    points += vectors[:, -2:][:, ::-1] * np.sqrt(np.abs(values[-2:][::-1]))
    pull = np.divide(1, wanted**2, out=np.zeros_like(wanted), where=wanted > 0)
    solver = np.linalg.inv(np.diag(pull.sum(axis=1)) - pull + 1 / graph.size)
    for _ in range(_LAYOUT_STEPS):
        push = pull * wanted / np.maximum(cdist(points, points), 1e-9)
        points = solver @ (push.sum(axis=1)[:, None] * points - push @ points)
    return points / (np.abs(points).max() or 1)


def plot_graph(
    graph: Graph,
    axes: Axes | None = None,
    *,
    colours: Any = None,
    positions: np.ndarray | None = None,
    distances: bool = False,
) -> Axes:
    """Draw a graph. By default, a node's colour tells which of its features is the largest."""
    axes = axes or _new_figure(3.5, 3.5).subplots()
    points = layout(graph, distances) if positions is None else np.asarray(positions)
    strength = _strengths(graph, distances)
    ends = np.argwhere(np.triu(strength) > _FAINTEST_LINK)
    shades = np.c_[np.full((len(ends), 3), 0.25), 0.7 * strength[tuple(ends.T)] ** 2]
    axes.add_collection(LineCollection(list(points[ends]), colors=shades, linewidths=1, zorder=2))
    areas = 8 + min(2200, 200 * graph.size) * graph.weights
    colours = _feature_colours(graph) if colours is None else colours
    x, y = points.T
    axes.scatter(x, y, areas, colours, edgecolors="0.2", linewidths=0.6, zorder=3, clip_on=False)
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.12)
    axes.set_axis_off()
    return axes


def plot_matching(
    g: Graph,
    h: Graph,
    matching: Matching,
    axes: Axes | None = None,
    *,
    colours: Any = None,
    distances: bool = False,
) -> Axes:
    """Draw `g` and `h` side by side, with a line for each entry of the plan.

    A node of `h` has the mean of the `colours` that it receives, and is grey if it receives none.
    """
    plan = matching.plan
    if plan.shape != (g.size, h.size):
        raise InputError(f"the plan has shape {plan.shape}, not ({g.size}, {h.size})")
    left, right = layout(g, distances), layout(h, distances)
    axes = axes or _new_figure(7, 3.5).subplots()
    # Turning h toward its partners keeps the lines from crossing.
    u, _, v = np.linalg.svd(right.T @ plan.T @ left)
    right = right @ u @ v + [3, 0]
    colours = _position_colours(left) if colours is None else to_rgba_array(colours)
    colours = np.broadcast_to(colours, (g.size, 4))
    rows, columns = np.nonzero(plan > 0.02 * plan.max())
    shades = np.c_[colours[rows, :3], 0.55 * plan[rows, columns] / plan.max()]
    lines = list(np.stack([left[rows], right[columns]], axis=1))
    axes.add_collection(LineCollection(lines, colors=shades, linestyles="dashed", zorder=1))
    reweighted = Graph(h.adjacency, weights=matching.target_weights)
    plot_graph(g, axes, colours=colours, positions=left, distances=distances)
    plot_graph(
        reweighted, axes, colours=_blend(plan.T, colours), positions=right, distances=distances
    )
    axes.set_title(f"cost {matching.cost:.4g}")
    return axes


def plot_atom(
    dictionary: "SrGWDictionary", figure: Figure | None = None, *, distances: bool = False
) -> Figure:
    """Draw a dictionary's atom, beside its structure as a matrix."""
    atom = dictionary.atom_
    figure = figure or _new_figure(7.5, 3.5)
    drawing, matrix = figure.subplots(1, 2)
    plot_graph(atom, drawing, colours=_atom_colours(atom), distances=distances).set_title("atom")
    figure.colorbar(matrix.imshow(atom.adjacency, cmap="Greys"))
    matrix.set_title("structure")
    return figure


def plot_embedding(
    dictionary: "SrGWDictionary",
    graph: Graph,
    figure: Figure | None = None,
    *,
    distances: bool = False,
) -> Figure:
    """Draw a graph, its embedding and the whole atom. Nodes take the colours of the atom's."""
    atom, plan = dictionary.atom_, dictionary.match(graph).plan
    points, colours = layout(atom, distances), _atom_colours(atom)
    weights = plan.sum(axis=0)
    used = weights > 0
    embedded = Graph(atom.adjacency, weights=weights).subgraph(used)
    figure = figure or _new_figure(10.5, 3.5)
    panels = figure.subplots(1, 3)
    plot_graph(graph, panels[0], colours=_blend(plan, colours), distances=distances)
    plot_graph(
        embedded, panels[1], colours=colours[used], positions=points[used], distances=distances
    )
    plot_graph(atom, panels[2], colours=colours, positions=points, distances=distances)
    for panel, title in zip(panels, ("graph", "embedding", "atom"), strict=True):
        panel.set_title(title)
    return figure


def _new_figure(width: float, height: float) -> Figure:
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), layout="constrained")


def _strengths(graph: Graph, distances: bool) -> np.ndarray:
    """How strongly each two nodes are linked, from 0 to 1."""
    if graph.size > MAX_DRAWN_NODES:
        raise InputError(f"a drawing has at most {MAX_DRAWN_NODES:,} nodes, not {graph.size:,}")
    values = np.maximum(np.abs(graph.adjacency), np.abs(graph.adjacency.T))
    np.fill_diagonal(values, 0)
    if distances:
        values = np.divide(1, values**4, out=np.zeros_like(values), where=values > 0)
    return values / (values.max() or 1)


def _feature_colours(graph: Graph) -> np.ndarray:
    features = graph.node_features
    kinds = features.argmax(axis=1) if features.size else np.zeros(graph.size, int)
    return colormaps["tab10"](kinds % 10)


def _atom_colours(atom: Graph) -> np.ndarray:
    if atom.size <= 10:
        return colormaps["tab10"](np.arange(atom.size))
    return colormaps["turbo"](np.linspace(0, 1, atom.size))


def _position_colours(points: np.ndarray) -> np.ndarray:
    """Nodes that lie together, as those of a community do, get similar colours."""
    along = points[:, 0] + 0.4 * points[:, 1]
    return colormaps["turbo"](0.1 + 0.8 * (along - along.min()) / (np.ptp(along) or 1))


def _blend(plan: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """For each row, the mean of the columns' colours."""
    mass = plan.sum(axis=1, keepdims=True)
    mixed = np.divide(plan @ colours, mass, out=np.tile(_GREY, (len(plan), 1)), where=mass > 0)
    return mixed.clip(0, 1)
