"""What FNGW and srGW share in Python: checked settings, one matching, and many costs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from graphpred.errors import InputError
from graphpred.graph import Graph, as_real_array
from graphpred.parallel import map_blocks
from graphpred.transport.packing import Packed, Parts, check_widths, pack
from graphpred.transport.problem import Loss
from graphpred.transport.solver import Effort, Outcomes, solve_pairs

_ONE_PAIR = np.zeros((1, 2), np.int64)
_BLOCK_WORK = 3e7
"""Σ n·m·(n + m) of a block of pairs: about a tenth of a second, so that Ctrl-C is prompt."""
_MARGINAL_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Matching:
    """A transport plan between two graphs, and its cost."""

    cost: float
    """The objective at `plan`, without any sparsity penalty."""
    plan: np.ndarray
    """(n, m): the mass that goes from each node of the first graph to each of the second."""
    n_iter: int
    converged: bool
    graphs: tuple[Graph, Graph] | None = field(default=None, repr=False)

    @property
    def target_weights(self) -> np.ndarray:
        """The mass that each node of the second graph receives: srGW's h̄."""
        return self.plan.sum(axis=0)

    def _repr_png_(self) -> bytes | None:
        from graphpred.notebook import matching_png

        return matching_png(self)


def checked_loss(
    alpha: float, beta: float, p: float = 1, q: float = 2, semi_relaxed: bool = False
) -> Loss:
    if not (alpha >= 0 and beta >= 0 and alpha + beta <= 1 + 1e-12):
        raise InputError(
            f"alpha and beta must not be negative or sum to more than 1; got {alpha} and {beta}"
        )
    if not (1 <= p < np.inf and 1 <= q < np.inf):
        raise InputError(f"p and q must be finite and at least 1; got {p} and {q}")
    return Loss(float(alpha), float(beta), float(p), float(q), semi_relaxed)


def checked_effort(
    restarts: int, max_iter: int, tol: float, seed: int, sparsity: float = 0.0
) -> Effort:
    for name, value in (("restarts", restarts), ("max_iter", max_iter), ("random_state", seed)):
        if not isinstance(value, int | Integral) or not 0 <= value < 2**62:
            raise InputError(f"{name} must be a whole number, 0 or more; got {value!r}")
    if not (tol >= 0 and 0 <= sparsity < np.inf):
        raise InputError(f"tol and sparsity must not be negative; got {tol} and {sparsity}")
    return Effort(int(restarts), int(max_iter), float(tol), int(seed), float(sparsity))


def parts_of(loss: Loss) -> Parts:
    return Parts(loss.beta > 0, 1 - loss.alpha - loss.beta > 1e-12, loss.alpha > 0)


def match(g: Graph, h: Graph, loss: Loss, effort: Effort, start: ArrayLike | None) -> Matching:
    sources, targets = _pack_both([g], [h], loss)
    plan = np.empty((g.size, h.size)) if start is None else _checked_start(start, g, h, loss)
    found = solve_pairs(sources, targets, _ONE_PAIR, loss, effort, plan.ravel(), start is not None)
    cost, n_iter = float(found.costs[0]), int(found.n_iter[0])
    return Matching(cost, plan, n_iter, bool(found.converged[0]), (g, h))


def solve(
    sources: Packed,
    targets: Packed,
    pairs: np.ndarray,
    loss: Loss,
    effort: Effort,
    starts: Sequence[np.ndarray] | None = None,
) -> tuple[Outcomes, list[np.ndarray]]:
    """The outcomes and plans of the (source, target) `pairs`. The `starts` must be valid plans."""
    shapes = np.c_[_sizes(sources)[pairs[:, 0]], _sizes(targets)[pairs[:, 1]]]
    ends = np.cumsum(shapes.prod(axis=1)).tolist()
    flat = np.empty(ends[-1]) if starts is None else np.concatenate(starts, axis=None)
    found = solve_pairs(sources, targets, pairs, loss, effort, flat, starts is not None)
    return found, [
        flat[end - n * m : end].reshape(n, m)
        for end, (n, m) in zip(ends, shapes.tolist(), strict=True)
    ]


def pairwise_costs(
    gs: Sequence[Graph], hs: Sequence[Graph] | None, loss: Loss, effort: Effort, n_jobs: int | None
) -> np.ndarray:
    gs = list(gs)
    others = gs if hs is None else list(hs)
    costs = np.zeros((len(gs), len(others)))
    if not costs.size:
        return costs
    sources, targets = _pack_both(gs, others, loss)
    mirrored = hs is None and not loss.semi_relaxed
    n, m = _sizes(sources).mean(), _sizes(targets).mean()
    size = _BLOCK_WORK / (n * m * (n + m + 30) * (effort.restarts + 1))
    blocks = list(_blocks(costs.shape, mirrored, max(1, int(size))))
    solved = map_blocks(
        _solve_block, blocks, sources, targets, loss, effort, n_jobs=n_jobs, description="Transport"
    )
    for (rows, columns), found in solved:
        costs[rows, columns] = found
        if mirrored:
            costs[columns, rows] = found
    return costs


def _sizes(batch: Packed) -> np.ndarray:
    return np.diff(batch.node_start)


def _pack_both(gs: Sequence[Graph], hs: Sequence[Graph], loss: Loss) -> tuple[Packed, Packed]:
    parts = parts_of(loss)
    sources = pack(gs, parts)
    targets = sources if hs is gs else pack(hs, parts)
    check_widths("node features", {sources.features.shape[1], targets.features.shape[1]})
    check_widths("edge features", {sources.channels - 1, targets.channels - 1})
    return sources, targets


def _blocks(
    shape: tuple[int, ...], mirrored: bool, size: int
) -> Iterator[tuple[range, range, bool]]:
    """Rectangles of about `size` pairs that cover a matrix, or what lies above its diagonal."""
    height = max(1, min(shape[0], size // shape[1]))
    for top in range(0, shape[0], height):
        for left in range(top + 1 if mirrored else 0, shape[1], size):
            rows = range(top, min(top + height, shape[0]))
            yield rows, range(left, min(left + size, shape[1])), mirrored


def _solve_block(
    block: tuple[range, range, bool], sources: Packed, targets: Packed, loss: Loss, effort: Effort
) -> tuple[np.ndarray, np.ndarray]:
    rows, columns, mirrored = block
    pairs = np.c_[np.repeat(rows, len(columns)), np.tile(columns, len(rows))]
    if mirrored:
        pairs = pairs[pairs[:, 0] < pairs[:, 1]]
    return pairs.T, solve_pairs(sources, targets, pairs, loss, effort, np.empty(0), False).costs


def _checked_start(start: ArrayLike, g: Graph, h: Graph, loss: Loss) -> np.ndarray:
    plan = as_real_array("start", start, (g.size, h.size)).copy()
    error = np.abs(plan.sum(axis=1) - g.weights).max()
    if not loss.semi_relaxed:
        error = max(error, np.abs(plan.sum(axis=0) - h.weights).max())
    if plan.min() < 0 or error > _MARGINAL_TOLERANCE:
        raise InputError("start must not be negative, and its sums must be the nodes' weights")
    return plan
