"""Small TU sets, written from networkx graphs."""

import networkx as nx


def tu_parts(graphs, labels):
    """The text of each file. A node's label is its degree, and its attribute half of that."""
    parts = {"A": [], "graph_indicator": [], "node_labels": [], "node_attributes": []}
    first = 1
    for number, graph in enumerate(graphs, 1):
        parts["A"] += [f"{u + first}, {v + first}" for u, v in graph.to_directed().edges]
        parts["graph_indicator"] += [number] * len(graph)
        parts["node_labels"] += [graph.degree[node] for node in graph]
        parts["node_attributes"] += [graph.degree[node] / 2 for node in graph]
        first += len(graph)
    parts["graph_labels"] = labels
    return {part: "".join(f"{row}\n" for row in rows) for part, rows in parts.items()}


def write_tu(folder, parts):
    folder.mkdir()
    for part, text in parts.items():
        (folder / f"TOY_{part}.txt").write_text(text, newline="")
    return folder


def rings_and_stars(sizes=range(4, 10)):
    graphs = [nx.cycle_graph(n) for n in sizes] + [nx.star_graph(n - 1) for n in sizes]
    return graphs, [-1] * len(sizes) + [1] * len(sizes)
