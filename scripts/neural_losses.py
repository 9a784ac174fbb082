"""`fngw_loss`, forward and backward on one thread, beside POT. `--quick` takes fewer pairs.

A few pairs take POT's loop to its 10,000 iterations, so it also runs with a limit of 20.
"""

import sys
import time
from functools import partial

import ot
import torch
from common import print_table
from peers import molecules
from threadpoolctl import threadpool_limits

from graphpred.neural import GraphBatch, fngw_loss

PAIRS = 32 if "--quick" in sys.argv else 256


def blurred(graphs):
    """Like a network's outputs: no entry is zero."""
    a, f, e = (0.7 * part + 0.3 * torch.rand_like(part) for part in graphs)
    return (a + a.mT) / 2, f, (e + e.transpose(1, 2)) / 2


def feature_costs(f, g):
    return (f * f).sum(-1)[..., None] + (g * g).sum(-1)[..., None, :] - 2 * f @ g.mT


def pot_loop(outputs, targets, **limit):
    even = torch.full(outputs[0].shape[1:2], 1 / outputs[0].shape[1])
    problems = zip(feature_costs(outputs[1], targets[1]), outputs[0], targets[0], strict=True)
    solve = ot.gromov.fused_gromov_wasserstein2
    return torch.stack([solve(*problem, even, even, alpha=0.5, **limit) for problem in problems])


def solve_batch(outputs, targets):
    costs = feature_costs(outputs[1], targets[1])
    return ot.batch.solve_gromov_batch(outputs[0], targets[0], M=costs, alpha=0.5)


def feasible_cost(outputs, targets, plans):
    """The mean cost once the plans have the right marginals, by scaling down and then filling."""
    (a, f, _), (b, g, _), even = outputs, targets, 1 / plans.shape[1]
    for axis in 2, 1:
        plans = plans * (even / plans.sum(axis, keepdim=True)).clamp(max=1)
    rows, columns = (even - plans.sum(axis, keepdim=True) for axis in (2, 1))
    plans = plans + rows * columns / rows.sum(1, keepdim=True).clamp(min=1e-12)
    structure = (a**2 + b**2).mean((1, 2)) - 2 * (a @ plans @ b * plans).sum((1, 2))
    return ((structure + (feature_costs(f, g) * plans).sum((1, 2))) / 2).mean().item()


def ours(outputs, targets, restarts=0):
    return fngw_loss(outputs[:2], targets[:2], alpha=0, beta=0.5, restarts=restarts)


def ours_in_lists(outputs, targets):
    lists = (list(zip(*side[:2], strict=True)) for side in (outputs, targets))
    return fngw_loss(*lists, alpha=0, beta=0.5)


def measure(loss, outputs, targets, repeats):
    """The least CPU time in milliseconds, and the mean cost."""
    seconds = []
    for _ in range(repeats):
        leaves = [part.clone().requires_grad_() for part in outputs]
        start = time.process_time()
        cost = loss(leaves, targets).mean()
        cost.backward()
        seconds.append(time.process_time() - start)
    return 1000 * min(seconds), cost.item()


def compare(outputs, targets):
    """A row of times, and a row of costs."""
    solved = []

    def pot_batch(*sides):
        solved.append(solve_batch(*sides))
        return solved[-1].value

    loop, batch = (measure(peer, outputs, targets, 1) for peer in (pot_loop, pot_batch))
    limited = measure(partial(pot_loop, max_iter=20), outputs, targets, 3)
    variants = ours, ours_in_lists, partial(ours, restarts=1), fngw_loss
    padded, listed, restarted, typed = (measure(loss, outputs, targets, 5) for loss in variants)
    times = [found[0] for found in (padded, listed, restarted, typed, loop, limited, batch)]
    feasible = feasible_cost(outputs, targets, solved[0].plan)
    costs = padded[1], restarted[1], loop[1], limited[1], batch[1], feasible
    return [*times, min(times[-3:]) / padded[0]], costs


def main():
    times, costs = [], []
    for name, size in ("qm9", 9), ("druglike", 22):
        graphs = molecules(name, size, 2 * PAIRS, seed=2)
        exact, targets = (GraphBatch.from_graphs(graphs[side::2])[:3] for side in (0, 1))
        for label, outputs in ("molecules", exact), ("blurred", blurred(exact)):
            for table, row in zip((times, costs), compare(outputs, targets), strict=True):
                table.append([f"{size} atoms, {label}", *row])
    variants, peers = (
        ["as lists", "restarts=1", "with bond types"],
        ["POT loop", "POT loop, 20 steps", "POT batch"],
    )
    print_table(
        [f"CPU ms, {PAIRS} pairs", "ours", *variants, *peers, "speed-up (target 10)"], times
    )
    print_table(["mean cost", "ours", "restarts=1", *peers, "POT batch, made feasible"], costs)


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_default_dtype(torch.float64)
    torch.set_num_threads(1)
    with threadpool_limits(1):
        main()
