from types import SimpleNamespace as Data

import pytest
import torch

from graphpred import Graph, InputError, fngw
from graphpred.neural import GraphBatch, fngw_loss

ARCS = torch.tensor([[0, 1, 1, 1], [1, 0, 2, 2]])


def test_arcs_keep_their_direction_and_parallel_ones_add_up():
    data = Data(edge_index=ARCS, edge_attr=torch.tensor([1, 2, 3, 4]), x=torch.eye(4))
    dense = GraphBatch.from_graphs([data])
    assert dense.adjacency[0].tolist() == [[0, 1, 0, 0], [1, 0, 2, 0], [0] * 4, [0] * 4]
    assert dense.edge_features[0, :2, :, 0].tolist() == [[0, 1, 0, 0], [2, 0, 7, 0]]
    assert torch.equal(dense.node_features[0], torch.eye(4))


def test_nodes_without_edges_or_features_count():
    edgeless = Data(edge_index=None, x=None, num_nodes=2)
    costs = fngw_loss([edgeless, Data(edge_index=ARCS)], [Graph([[1]])] * 2, 0, 1)
    directed = Graph([[0, 1, 0], [1, 0, 2], [0, 0, 0]])
    assert costs.tolist() == pytest.approx([1, fngw(directed, Graph([[1]]), 0, 1).cost])


@pytest.mark.parametrize(
    "owners", [{"ptr": torch.tensor([0, 3, 5])}, {"batch": torch.tensor([0, 0, 0, 1, 1])}]
)
def test_a_batch_equals_its_list_and_passes_gradients(owners):
    torch.manual_seed(0)
    leaves = [torch.rand(*shape).double().requires_grad_() for shape in ((5, 2), (5, 3), (5,))]
    targets = [(torch.rand(n, n), torch.rand(n, 2), torch.rand(n, n, 3)) for n in (4, 3)]

    def batched(x, attr, weight):
        arcs = torch.cat([ARCS, torch.tensor([[4], [3]])], dim=1)
        batch = Data(edge_index=arcs, x=x, edge_attr=attr, edge_weight=weight, **owners)
        return fngw_loss(batch, targets, tol=0)

    x, attr, weight = leaves
    listed = [
        Data(edge_index=ARCS, x=x[:3], edge_attr=attr[:4], edge_weight=weight[:4]),
        Data(edge_index=[[1], [0]], x=x[3:], edge_attr=attr[4:], edge_weight=weight[4:]),
    ]
    torch.testing.assert_close(batched(*leaves), fngw_loss(listed, targets, tol=0))
    assert torch.autograd.gradcheck(batched, leaves)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (Data(edge_index=ARCS.T), r"shape \(2, edges\)"),
        (Data(edge_index=ARCS, num_nodes=2), "outside 0 to 1"),
        (Data(edge_index=ARCS, edge_attr=torch.ones(3)), "edge_attr must have 4 rows"),
        (Data(edge_index=ARCS, edge_weight=torch.ones(4, 2)), "one number for each edge"),
        (Data(edge_index=ARCS, ptr=torch.tensor([0, 2, 3])), "different graphs"),
        (Data(edge_index=ARCS, batch=torch.tensor([1, 0, 0])), "must be sorted"),
        (Data(edge_index=ARCS, num_nodes=10**6), "1 to 5,000 nodes"),
        ([Data(edge_index=ARCS, ptr=torch.tensor([0, 3, 4]))], "cannot be in one"),
    ],
)
def test_bad_data_is_named(data, message):
    with pytest.raises(InputError, match=message):
        fngw_loss(data, [Graph([[0]])])
