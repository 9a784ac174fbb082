import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from graphpred import Graph, InputError, SrGWClustering, partition


def modularity(graph, labels):
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    return nx.community.modularity(graph, map(set, groups))


def test_planted_communities_are_found():
    graph = nx.random_partition_graph([40, 30, 20, 20], 0.5, 0.03, seed=0)
    labels = partition(Graph.from_networkx(graph), 4)
    assert labels.tolist() == np.repeat(range(4), [40, 30, 20, 20]).tolist()


def test_modularity_is_near_louvains():
    graph = nx.karate_club_graph()
    best = nx.community.modularity(graph, nx.community.louvain_communities(graph, seed=0))
    assert modularity(graph, partition(Graph.from_networkx(graph), 6)) > best - 0.01


def test_nodes_without_links_and_negative_links():
    assert partition(Graph([[0, 0, 0], [0, 0, 1], [0, 0, 0]]), 5).tolist() == [-1, 0, 0]
    assert partition(Graph([[0]]), 2).tolist() == [-1]
    with pytest.raises(InputError, match="negative"):
        partition(Graph([[-1]]), 2)


def test_families_of_graphs_are_clustered():
    makers = (nx.wheel_graph, nx.path_graph, nx.complete_graph)
    graphs = [Graph.from_networkx(make(n)) for make in makers for n in range(10, 16)]
    assert adjusted_rand_score(SrGWClustering(3).fit_predict(graphs), np.repeat(range(3), 6)) == 1
