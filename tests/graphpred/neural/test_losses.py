import subprocess
import sys

import numpy as np
import ot
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from oracles import graphs, random_graph, trade_offs

from graphpred import Graph, InputError, fngw, srgw
from graphpred.neural import GraphBatch, fngw_loss, srgw_loss

both_losses = pytest.mark.parametrize("loss", [fngw_loss, srgw_loss])


def tensors(graph, dtype=torch.float64):
    fields = graph.adjacency, graph.node_features, graph.edge_features, graph.weights
    return tuple(torch.tensor(field, dtype=dtype, requires_grad=True) for field in fields)


def generic_graph(rng, n, directed=True):
    """No ties and no equal partial sums of weights, so the cost is smooth around it."""
    g = random_graph(rng, n, directed, density=0.7)
    return Graph(g.adjacency, 3 * g.node_features, g.edge_features, rng.random(n) + 0.5)


@given(st.lists(st.tuples(graphs(), graphs()), min_size=1, max_size=3), trade_offs)
def test_costs_are_the_solvers(pairs, trade_off):
    outputs, targets = zip(*pairs, strict=True)
    for loss, solver in (fngw_loss, fngw), (srgw_loss, srgw):
        costs = loss([tensors(g) for g in outputs], targets, *trade_off)
        expected = [solver(g, h, *trade_off).cost for g, h in pairs]
        assert costs.tolist() == pytest.approx(expected, abs=1e-10)


@both_losses
@pytest.mark.parametrize("trade_off", [(1 / 3, 1 / 3), (0, 0.5), (0.5, 0), (0, 0), (0.6, 0.4)])
@pytest.mark.parametrize("directed", [False, True])
def test_gradients_match_finite_differences(loss, trade_off, directed):
    rng = np.random.default_rng(1)
    fields = [f for n in (4, 1, 3, 5) for f in tensors(generic_graph(rng, n, directed))]
    scaled = [(3 * f).detach().requires_grad_() for f in fields]  # weights need not sum to 1

    def costs(*f):
        return loss([f[0:4], f[4:8]], [f[8:12], f[12:16]], *trade_off, tol=0)

    assert torch.autograd.gradcheck(costs, scaled, atol=1e-6, rtol=1e-4, fast_mode=True)


@both_losses
def test_every_weight_gradient_matches_finite_differences(loss):
    rng = np.random.default_rng(2)
    g, h = (tensors(generic_graph(rng, n)) for n in (5, 6))

    def cost(p, q):
        return loss([(*g[:3], p)], [(*h[:3], q)], 0.3, 0.3, tol=0, restarts=4)

    assert torch.autograd.gradcheck(cost, (g[3], h[3]), atol=1e-6)


@pytest.mark.parametrize("trade_off", [(1 / 3, 1 / 3), (0, 1)])
def test_a_small_change_moves_the_cost_little(trade_off):
    torch.manual_seed(0)
    shapes = (100, 7, 7), (100, 7, 3), (100, 7, 7, 2)
    outputs, targets = ([torch.rand(shape).double() for shape in shapes] for _ in range(2))
    moved = [part + 1e-8 * torch.randn_like(part) for part in outputs]
    change = fngw_loss(moved, targets, *trade_off) - fngw_loss(outputs, targets, *trade_off)
    assert (change.abs() > 1e-6).sum() <= 2


def test_gradients_match_pot_at_the_same_plan():
    rng = np.random.default_rng(3)
    g, h = generic_graph(rng, 6, False), generic_graph(rng, 7, False)
    ours, (a, f, _, p), (b, k, _, q) = tensors(g), tensors(g), tensors(h)
    fngw_loss([ours], [h], 0, 0.5).sum().backward()
    start = torch.tensor(fngw(g, h, 0, 0.5).plan)
    ot.gromov.fused_gromov_wasserstein2(ot.dist(f, k), a, b, p, q, alpha=0.5, G0=start).backward()
    torch.testing.assert_close(ours[0].grad, a.grad)
    torch.testing.assert_close(ours[1].grad, f.grad)
    assert not ours[2].grad.any()


@both_losses
def test_padding_changes_nothing_wherever_it_is_and_whatever_it_holds(loss):
    rng = np.random.default_rng(4)
    outputs, targets = ([generic_graph(rng, n) for n in sizes] for sizes in ((2, 5, 1), (4, 3, 6)))
    listed = [tensors(g) for g in outputs]
    expected = loss(listed, targets, 0.3, 0.3)
    expected.sum().backward()

    *fields, mask = GraphBatch.from_graphs(outputs, torch.float64)
    pair_mask = mask[:, :, None] & mask[:, None]
    for field, present in zip(fields, (pair_mask, mask, pair_mask, mask), strict=True):
        field[~present] = torch.nan
        field.requires_grad_()
    a, f, e, p = fields
    padding_first = GraphBatch(a.flip(1, 2), f.flip(1), e.flip(1, 2), p.flip(1), mask.flip(1))
    costs = loss(padding_first, tuple(GraphBatch.from_graphs(targets, torch.float64)), 0.3, 0.3)
    costs.sum().backward()
    torch.testing.assert_close(costs, expected)
    gradients = [[field.grad for field in graph] for graph in listed]
    for field, padded in zip(
        fields, GraphBatch.from_graphs(gradients, torch.float64), strict=False
    ):
        torch.testing.assert_close(field.grad, padded)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
def test_costs_and_gradients_have_the_tensors_type(dtype):
    rng = np.random.default_rng(5)
    g, h = generic_graph(rng, 4), generic_graph(rng, 5)
    fields = tensors(g, dtype)
    for costs in fngw_loss([fields], [h]), fngw_loss([h], [fields]):
        costs.sum().backward()
        assert costs.dtype == dtype
        assert costs.item() == pytest.approx(fngw(g, h).cost, rel=20 * torch.finfo(dtype).eps)
    assert all(field.grad.dtype == dtype and field.grad.any() for field in fields)


def test_integers_sparse_tensors_and_mixed_lists():
    path = torch.tensor([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
    outputs = [(path,), (path.bool().to_sparse(), None, None), Graph(path), (path.tolist(),)]
    costs = fngw_loss(outputs, [Graph(1 - np.eye(3))] * 4, 0, 1)
    assert costs.tolist() == pytest.approx([2 / 9] * 4)
    assert fngw_loss([], []).shape == (0,)


def test_nodes_without_weight_get_the_one_sided_gradient():
    rng = np.random.default_rng(6)
    g, h = tensors(generic_graph(rng, 4)), tensors(generic_graph(rng, 5))
    for outputs in True, False:
        p = torch.tensor([0.31, 0.0, 0.47, 0.22], dtype=torch.float64, requires_grad=True)
        pairs = [([(*g[:3], w)], [h])[:: 1 if outputs else -1] for w in (p, p + 1e-7 * (p == 0))]
        cost, moved = (fngw_loss(*pair, tol=0, restarts=4) for pair in pairs)
        cost.backward()
        assert p.grad[1].item() == pytest.approx((moved - cost).item() / 1e-7, rel=1e-3)


def test_threads_change_nothing():
    rng = np.random.default_rng(7)
    outputs, targets = ([random_graph(rng, n) for n in rng.integers(1, 9, 7)] for _ in range(2))
    assert torch.equal(fngw_loss(outputs, targets), fngw_loss(outputs, targets, n_jobs=2))


EDGE = 1 - torch.eye(2)


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ([(EDGE,)], "1 outputs but 2 targets"),
        ([(EDGE,), (EDGE * torch.nan,)], "outputs: graph 1: adjacency holds NaN"),
        ([(EDGE,), (EDGE, torch.ones(3, 1))], r"graph 1: node_features has shape \(3, 1\)"),
        ([(EDGE,), (torch.ones(2, 3),)], "graph 1: adjacency has shape"),
        ([(EDGE,), (torch.ones(0, 0),)], "graph 1 must have 1 to 5,000 nodes"),
        ([(EDGE,), (EDGE, None, None, torch.tensor([2, -1]))], "graph 1: weights must not be neg"),
        ([(EDGE, None, None, torch.zeros(2)), (EDGE,)], "graph 0: weights .* all zero"),
        ([(EDGE, EDGE)] * 2, "same number of node features, not 0 and 2"),
        ([(EDGE, None, EDGE), (EDGE,)], "same number of edge features"),
        ([(EDGE * 1j,)] * 2, "real numbers"),
        (["CCO", "CC"], "graph 0: expected a Graph"),
        (Graph(EDGE), "expected a list of graphs"),
        (GraphBatch(torch.ones(2, 2, 2), mask=EDGE / 2), "only true and false"),
        (GraphBatch(torch.ones(2, 2, 2), mask=torch.ones(2, 3)), "mask must have shape"),
        (GraphBatch(torch.ones(2, 2, 2), mask=torch.zeros(2, 2)), "graph 0 must have 1 to"),
    ],
)
def test_bad_input_is_named(outputs, message):
    with pytest.raises(InputError, match=message):
        fngw_loss(outputs, [Graph(EDGE)] * 2)


def test_without_torch_the_import_says_what_to_install_and_the_rest_works():
    program = """
import sys
class NoTorch:
    def find_spec(self, name, *_):
        if name == "torch":
            raise ModuleNotFoundError("No module named 'torch'", name=name)
sys.meta_path.insert(0, NoTorch())
from graphpred import Graph
print(Graph([[0]]).size)
import graphpred.neural
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "1\n"
    assert done.stderr.strip().endswith("pip install torch")
