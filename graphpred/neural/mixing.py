"""Barycenters that gradients flow through: the plans are found without them, then held fixed."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from graphpred.neural.flat import AXES, FlatGraphs, checked, to_float64, to_tensor
from graphpred.neural.plans import Plans, carry
from graphpred.parallel import map_blocks, slices
from graphpred.runs import starts_of
from graphpred.transport.alignment import Alignment
from graphpred.transport.barycenter import resized
from graphpred.transport.packing import Flat, Parts
from graphpred.transport.problem import Loss

_BLOCK = 64
_TOLERANCE = 5e-3


class Descent(NamedTuple):
    loss: Loss
    max_iter: int
    """With 0, the graphs are aligned once with the start, and averaged."""
    n_jobs: int | None = 1


def barycenters(
    members: FlatGraphs, shares: Tensor, sizes: np.ndarray, descent: Descent
) -> FlatGraphs:
    """For each row of `shares`, the barycenter of the next `shares.shape[1]` of `members`."""
    adjacency, nodes, edges = _Barycenters.apply(descent, sizes, shares, *members)
    return FlatGraphs(sizes, adjacency, nodes, edges, np.ones((sizes.sum(), 1)))


class _Barycenters(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, descent: Descent, sizes: np.ndarray, shares: Tensor, *fields: Any
    ) -> tuple[Tensor, ...]:
        members, given = checked(FlatGraphs(*fields)), to_float64(shares)
        groups = members.split(shares.shape[1])
        tasks = list(zip(groups, given / given.sum(axis=1, keepdims=True), sizes, strict=True))
        blocks = [tasks[block] for block in slices(len(tasks), _BLOCK)]
        solved = map_blocks(_descend_block, blocks, descent, n_jobs=descent.n_jobs)
        *columns, masses = map(np.concatenate, zip(*(r for b in solved for r in b), strict=True))
        columns[0] = columns[0][:, None]
        ctx.save_for_backward(shares)
        ctx.solved = sizes, members, masses
        return tuple(to_tensor(column, shares) for column in columns)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        (shares,), (sizes, members, masses) = ctx.saved_tensors, ctx.solved
        owners = np.repeat(np.arange(len(sizes)), shares.shape[1])
        repeated = (
            FlatGraphs._make([sizes, *upstream, np.empty((sizes.sum(), 0))]).on_host().take(owners)
        )
        plans = Plans(repeated.sizes, members.sizes, masses)
        of_shares, of_members = np.zeros(len(owners)), []
        for slope, values, axes in zip(repeated[1:4], members[1:4], AXES, strict=False):
            counts, scales = members.sizes**axes, repeated.sizes**axes  # the weights are 1/n
            carried = carry(plans, slope, axes, True)
            products = np.einsum("rc,rc->r", carried, values)
            of_shares += scales * np.add.reduceat(products, starts_of(counts))
            carried *= np.repeat(scales * to_float64(shares).ravel(), counts)[:, None]
            of_members.append(to_tensor(carried, shares))
        return None, None, to_tensor(of_shares, shares).view_as(shares), None, *of_members, None


def _descend_block(
    tasks: list[tuple[Flat, np.ndarray, int]], descent: Descent
) -> list[tuple[np.ndarray, ...]]:
    found: list[tuple[np.ndarray, ...]] = []
    for group, shares, size in tasks:
        alignment = Alignment(group, descent.loss)
        centre = _start(group, shares, size)
        if descent.max_iter:
            centre = alignment.loosen(centre, shares)
        centre, _ = alignment.descend(centre, shares, descent.max_iter, _TOLERANCE)
        found.append((*alignment.average(centre, shares)[1:4], alignment.plans))
    return found


def _start(group: Flat, shares: np.ndarray, size: int) -> Flat:
    """The weightiest of the graphs whose size is nearest, with even weights."""
    best = np.lexsort((-shares, np.abs(group.sizes - size)))[0]
    before, n = group.sizes[:best], group.sizes[best]
    node, cell = before.sum(), before @ before
    cells, features = slice(cell, cell + n * n), group.features[node : node + n]
    even = np.full(n, 1 / n)
    start = Flat(np.array([n]), group.adjacency[cells], features, group.edges[cells], even)
    return start if n == size else Flat.of([resized(start.graph(), size)], Parts())
