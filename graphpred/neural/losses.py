"""Transport costs as PyTorch losses: compiled plans, and gradients by the envelope theorem."""

from functools import reduce
from typing import Any

import joblib
import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from graphpred.errors import InputError
from graphpred.neural.batches import flatten
from graphpred.neural.flat import (
    AXES,
    FlatGraphs,
    checked,
    counted,
    sum_by_graph,
    to_float64,
    to_tensor,
)
from graphpred.neural.plans import Plans, carry, potentials, subtract_own
from graphpred.parallel import map_blocks
from graphpred.transport.matching import checked_effort, checked_loss, parts_of
from graphpred.transport.packing import Packed, Parts, check_widths
from graphpred.transport.problem import Loss
from graphpred.transport.solver import Effort, solve_pairs


def fngw_loss(
    outputs: Any,
    targets: Any,
    alpha: float = 1 / 3,
    beta: float = 1 / 3,
    *,
    restarts: int = 0,
    max_iter: int = 1000,
    tol: float = 1e-5,
    random_state: int = 0,
    n_jobs: int | None = 1,
) -> Tensor:
    """The cost that `graphpred.fngw` gives for each output and its target, with gradients.

    Parameters
    ----------
    outputs, targets
        Equally many graphs, of any sizes. Each side is one of:

        - a list of `Graph`, of tuples of tensors ``(A, F, E[, p])`` in which all but A may be
          None, or of PyTorch Geometric ``Data``;
        - a `GraphBatch`, or its padded tensors as a plain tuple;
        - a PyTorch Geometric ``Batch``.
    alpha, beta, restarts, max_iter, tol, random_state
        As in `graphpred.fngw`.
    n_jobs : int
        Threads that find the plans.

    Returns
    -------
    (pairs,) tensor
        Of the inputs' floating type and on their device. Gradients reach A, F, E and p of both
        sides. There are no second derivatives.

    Examples
    --------
    >>> guess = torch.tensor([[0.0, 0.5], [0.5, 0.0]], requires_grad=True)
    >>> edge = torch.tensor([[0, 1], [1, 0]])
    >>> costs = fngw_loss([(guess,)], [(edge,)], alpha=0, beta=1)
    >>> costs.sum().backward()
    >>> costs.item(), guess.grad[0, 1].item()
    (0.125, -0.25)
    """
    effort = checked_effort(restarts, max_iter, tol, random_state)
    return transport_costs(outputs, targets, checked_loss(alpha, beta), effort, n_jobs)


def srgw_loss(
    outputs: Any,
    targets: Any,
    alpha: float = 0,
    beta: float = 1,
    *,
    restarts: int = 0,
    max_iter: int = 1000,
    tol: float = 1e-5,
    random_state: int = 0,
    n_jobs: int | None = 1,
) -> Tensor:
    """The cost that `graphpred.srgw` gives for each output onto its target, with gradients.

    The arguments are those of `fngw_loss`. The targets' node weights are free, so any that are
    given have no effect and a zero gradient.

    Examples
    --------
    >>> edge, triangle = 1 - torch.eye(2), 1 - torch.eye(3)
    >>> srgw_loss([(edge,)], [(triangle,)])
    tensor([0.])
    """
    effort = checked_effort(restarts, max_iter, tol, random_state)
    loss = checked_loss(alpha, beta, semi_relaxed=True)
    return transport_costs(outputs, targets, loss, effort, n_jobs)


def transport_costs(
    outputs: Any, targets: Any, loss: Loss, effort: Effort, n_jobs: int | None
) -> Tensor:
    left, right = _naming("outputs", flatten, outputs), _naming("targets", flatten, targets)
    if len(left.sizes) != len(right.sizes):
        raise InputError(f"there are {len(left.sizes)} outputs but {len(right.sizes)} targets")
    if not len(left.sizes):
        return _result_type([*left, *right])
    return _Costs.apply(loss, effort, n_jobs, *left, *right)


def _naming(side: str, function: Any, graphs: Any) -> FlatGraphs:
    try:
        return function(graphs)
    except InputError as error:
        raise InputError(f"{side}: {error}") from error


def _result_type(fields: Any) -> Tensor:
    """An empty tensor of the type and device that the costs get."""
    tensors = [field for field in fields if isinstance(field, Tensor)]
    floating = [tensor.dtype for tensor in tensors if tensor.is_floating_point()]
    if not tensors:
        return torch.empty(0, dtype=torch.float64)
    dtype = reduce(torch.promote_types, floating) if floating else None
    return torch.empty(0, dtype=dtype, device=tensors[0].device)


class _Costs(torch.autograd.Function):
    """Takes the settings, then the fields of two `FlatGraphs`."""

    @staticmethod
    def forward(ctx: Any, loss: Loss, effort: Effort, n_jobs: int | None, *fields: Any) -> Tensor:
        given = FlatGraphs(*fields[:5]), FlatGraphs(*fields[5:])
        left = counted(_naming("outputs", checked, given[0]), parts_of(loss))
        right = counted(_naming("targets", checked, given[1]), parts_of(loss))
        check_widths("node features", {left.node_features.shape[1], right.node_features.shape[1]})
        check_widths("edge features", {left.edge_features.shape[1], right.edge_features.shape[1]})
        costs, plans = _solve(left, right, loss, effort, n_jobs)
        # The arrays may share memory with the tensors; saving these lets torch see in-place edits.
        ctx.save_for_backward(*(field if isinstance(field, Tensor) else None for field in fields))
        ctx.solved = loss, (left, right), plans
        return to_tensor(costs, _result_type(fields))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        loss, sides, plans = ctx.solved
        tensors, needed, factors = ctx.saved_tensors, ctx.needs_input_grad[3:], to_float64(upstream)
        multipliers = _multipliers(loss, sides, plans) if needed[4] or needed[9] else ()
        gradients: list[Tensor | None] = [None] * len(tensors)
        for position in np.flatnonzero(needed).tolist():
            side, field = position // 5, position % 5 - 1
            tensor, own = tensors[position], sides[side]
            if field == 3:
                gradient = _through_scaling(multipliers[side], own, to_float64(tensor))
            elif parts_of(loss)[field]:
                gradient = _value_gradient(loss, sides, plans, side, field)
            else:
                gradient = np.zeros(tensor.shape)
            gradient *= np.repeat(factors, own.sizes ** AXES[field])[:, None]
            gradients[position] = to_tensor(gradient, tensor)
        return None, None, None, *gradients


def _solve(
    left: FlatGraphs, right: FlatGraphs, loss: Loss, effort: Effort, n_jobs: int | None
) -> tuple[np.ndarray, Plans]:
    count = len(left.sizes)
    blocks = np.array_split(np.arange(count), min(joblib.effective_n_jobs(n_jobs), count))
    sources, targets = left.as_flat().pack(Parts()), right.as_flat().pack(Parts())
    shared = sources, targets, left.sizes * right.sizes, loss, effort
    costs, masses = zip(*map_blocks(_solve_block, blocks, *shared, n_jobs=n_jobs), strict=True)
    return np.concatenate(costs), Plans(left.sizes, right.sizes, np.concatenate(masses))


def _solve_block(
    block: np.ndarray, left: Packed, right: Packed, cells: np.ndarray, loss: Loss, effort: Effort
) -> tuple[np.ndarray, np.ndarray]:
    masses, pairs = np.empty(cells[block].sum()), np.stack([block, block], axis=1)
    return solve_pairs(left, right, pairs, loss, effort, masses, False).costs, masses


def _shares(loss: Loss) -> tuple[float, float, float]:
    return loss.beta, max(1 - loss.alpha - loss.beta, 0.0), loss.alpha


def _value_gradient(
    loss: Loss, sides: tuple[FlatGraphs, FlatGraphs], plans: Plans, side: int, field: int
) -> np.ndarray:
    """2·share·(ppᵀ∘C − πC'πᵀ), or 2·share·(p∘F − πF'), where p is the plan's own marginal."""
    own, other, axes, backward = sides[side], sides[1 - side], AXES[field], side == 1
    masses = carry(plans, np.ones_like(other.weights), 1, backward).ravel()
    gradient = carry(plans, other[1 + field], axes, backward)
    subtract_own(gradient, own[1 + field], masses, own.sizes, axes)
    gradient *= -2 * _shares(loss)[field]
    return gradient


def _multipliers(
    loss: Loss, sides: tuple[FlatGraphs, FlatGraphs], plans: Plans
) -> tuple[np.ndarray, np.ndarray]:
    structure, node, edge = np.sqrt(_shares(loss))
    nodes = [node * side.node_features for side in sides]
    cells = [np.hstack([structure * side.adjacency, edge * side.edge_features]) for side in sides]
    return potentials(plans, (nodes[0], nodes[1]), (cells[0], cells[1]), loss.semi_relaxed)


def _through_scaling(multipliers: np.ndarray, graphs: FlatGraphs, given: np.ndarray) -> np.ndarray:
    """The gradient of the `given` weights, which were divided by their sum."""
    centred = multipliers[:, None] - sum_by_graph(
        multipliers[:, None] * graphs.weights, graphs.sizes
    )
    return centred / sum_by_graph(given, graphs.sizes)
