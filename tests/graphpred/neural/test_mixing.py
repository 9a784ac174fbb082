import numpy as np
import pytest
import torch
from oracles import random_graph

from graphpred import barycenter, pairwise_fngw
from graphpred.neural.batches import flatten
from graphpred.neural.mixing import Descent, barycenters
from graphpred.transport.matching import checked_loss

LOSS = checked_loss(1 / 3, 1 / 3)
SHARES = torch.tensor([[0.5, 0.3, 0.2], [0.1, 0.6, 0.3]], dtype=torch.float64)


def members():
    rng = np.random.default_rng(0)
    return [random_graph(rng, n, directed=True, density=0.8) for n in (4, 3, 4, 5, 2, 3)]


def test_the_result_is_as_good_as_the_librarys_barycenter():
    graphs, sizes = members(), np.array([4, 6])
    found = barycenters(flatten(graphs), SHARES, sizes, Descent(LOSS, 100)).to_graphs()
    for ours, group, shares, size in zip(
        found, (graphs[:3], graphs[3:]), SHARES, sizes, strict=True
    ):
        assert ours.size == size
        centres = [ours, barycenter(group, shares.numpy(), size)]
        loss, reference = pairwise_fngw(centres, group, restarts=4) @ shares.numpy()
        assert loss == pytest.approx(reference, rel=0.02)


def test_gradients_match_finite_differences():
    flat = flatten(members())

    def mixed(logits, adjacency, nodes, edges):
        graphs = flat._replace(adjacency=adjacency, node_features=10 * nodes, edge_features=edges)
        return barycenters(graphs, logits.softmax(dim=1), np.array([4, 3]), Descent(LOSS, 0))[1:4]

    leaves = [
        torch.tensor(values, requires_grad=True) for values in (np.log(SHARES.numpy()), *flat[1:4])
    ]
    assert torch.autograd.gradcheck(mixed, leaves, fast_mode=True)
