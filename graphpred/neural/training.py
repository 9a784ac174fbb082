"""Epochs of end-to-end training, and the state from which they resume."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from graphpred.graph_list import GraphList
from graphpred.model_file import Saveable
from graphpred.neural.flat import FlatGraphs
from graphpred.neural.inputs import Inputs
from graphpred.neural.losses import transport_costs
from graphpred.neural.mixing import Descent
from graphpred.neural.network import BATCH, Choice, Network
from graphpred.parallel import slices
from graphpred.progress import track
from graphpred.transport.solver import Effort

_EFFORT = Effort(tol=1e-4, small=0)
_SHARPNESS_RATE = 0.02
_DECAY_STEPS = 300


class Split(NamedTuple):
    """Rows of the data."""

    training: np.ndarray
    validation: np.ndarray
    anchors: np.ndarray
    """Those whose graphs the templates started from, sorted."""


class Schedule(NamedTuple):
    batch_size: int
    keep: int
    learning_rate: float
    template_rate: float


@dataclass(frozen=True, eq=False)
class TrainingState(Saveable):
    """All that the next epoch needs, as arrays."""

    digest: str
    """Of the data."""
    seed: int
    split: tuple[np.ndarray, ...]
    steps: int = 0
    weights: dict[str, np.ndarray] | None = None
    moments: dict[int, dict[str, np.ndarray]] | None = None


def as_arrays(tensors: dict[str, Any]) -> dict[str, np.ndarray]:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}


def as_tensors(arrays: dict[str, np.ndarray]) -> dict[str, Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}


class Trainer:
    def __init__(
        self,
        network: Network,
        data: tuple[Inputs, GraphList],
        state: TrainingState,
        schedule: Schedule,
        descent: Descent,
    ) -> None:
        self.network, (self._inputs, self._graphs) = network, data
        self._schedule, self._descent = schedule, descent
        self._digest, self._seed, self._steps = state.digest, state.seed, state.steps
        self._split = Split(*state.split)
        heads = [network.centre, network.size_weight, network.size_bias]
        groups = (
            [*network.encoder.parameters(), *heads],
            list(network.templates.parameters()),
            [network.log_sharpness],
        )
        fused = network.centre.device.type in ("cpu", "cuda")
        self._optimiser = torch.optim.Adam([{"params": group} for group in groups], fused=fused)
        if state.weights is not None and state.moments is not None:
            network.load_state_dict(as_tensors(state.weights))
            moments = {index: as_tensors(arrays) for index, arrays in state.moments.items()}
            self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})

    def state(self) -> TrainingState:
        moments = {i: as_arrays(m) for i, m in self._optimiser.state_dict()["state"].items()}
        weights = as_arrays(self.network.state_dict())
        return TrainingState(
            self._digest, self._seed, tuple(self._split), self._steps, weights, moments
        )

    def run_epoch(self, epoch: int, usual_cost: float) -> float:
        """Returns the mean cost. `usual_cost` weighs it against the error in the size."""
        network, schedule, (training, _, anchors) = self.network, self._schedule, self._split
        rng = np.random.default_rng([self._seed, epoch])
        torch.default_generator.manual_seed(int(rng.integers(2**62)))
        count = math.ceil(len(training) / schedule.batch_size)
        # Stale keys only choose the templates; this often, renewing them adds a third to encoding.
        period = math.ceil(len(anchors) / (schedule.batch_size * schedule.keep))
        total = 0.0
        network.train()
        for rows in track(np.array_split(rng.permutation(training), count), f"Epoch {epoch}"):
            choice = network.choose(self._inputs, rows, schedule.keep, anchors)
            sizes = self._graphs.sizes[rows].astype(np.int64)
            costs = self._costs(choice, rows, sizes)
            classes = network.size_classes(torch.from_numpy(sizes))
            size_error = nn.functional.cross_entropy(choice.size_logits, classes)
            self._step(costs.mean() / usual_cost + size_error)
            total += costs.sum().item()
            if self._steps % period == 0:
                network.refresh_keys(self._inputs, anchors)
        network.refresh_keys(self._inputs, anchors)
        return total / len(training)

    @torch.no_grad()
    def validate(self) -> float:
        """The mean cost of the validation rows, at the sizes predicted for them."""
        total, (_, validation, anchors) = 0.0, self._split
        self.network.eval()
        for block in slices(len(validation), BATCH):
            rows = validation[block]
            choice = self.network.choose(self._inputs, rows, self._schedule.keep, anchors)
            total += self._costs(choice, rows, None).sum().item()
        return total / len(validation)

    def _costs(self, choice: Choice, rows: np.ndarray, sizes: np.ndarray | None) -> Tensor:
        outputs = self.network.mix(choice, self._descent, sizes)
        targets = FlatGraphs.of(self._graphs.flat(rows))
        return transport_costs(outputs, targets, self._descent.loss, _EFFORT, 1)

    def _step(self, objective: Tensor) -> None:
        # The decay ignores the number of epochs, so that a resumed run equals an unbroken one.
        decay = (1 + self._steps / _DECAY_STEPS) ** -0.5
        rates = self._schedule.learning_rate, self._schedule.template_rate, _SHARPNESS_RATE
        for group, rate in zip(self._optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * decay
        self._optimiser.zero_grad()
        objective.backward()
        self._optimiser.step()
        self.network.templates.clip()
        self._steps += 1
