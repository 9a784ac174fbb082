"""The network of `NeuralBarycenter`: from inputs to weights over templates, and to a size."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from graphpred.errors import InputError
from graphpred.neural.flat import FlatGraphs, take_rows
from graphpred.neural.inputs import Inputs
from graphpred.neural.mixing import Descent, barycenters
from graphpred.neural.templates import Templates
from graphpred.parallel import slices

BATCH = 256
_FIRST_SHARPNESS = 20.0
_VOTE_FLOOR = 0.02
"""Added to each size's share of the vote, so that the encoder can overrule the templates."""


class Choice(NamedTuple):
    templates: np.ndarray
    """(inputs, keep)"""
    shares: Tensor
    size_logits: Tensor


class Network(nn.Module):
    keys: Tensor
    """The direction of each template: the embedding of the input that it started from."""
    known_sizes: Tensor

    def __init__(
        self, encoder: nn.Module, templates: Templates, known_sizes: Tensor, width: int
    ) -> None:
        super().__init__()
        dtype = templates.weights.dtype
        self.encoder, self.templates = encoder, templates
        self.centre = nn.Parameter(torch.zeros(width, dtype=dtype))
        self.log_sharpness = nn.Parameter(torch.tensor(math.log(_FIRST_SHARPNESS), dtype=dtype))
        self.size_weight = nn.Parameter(torch.zeros(width, len(known_sizes), dtype=dtype))
        self.size_bias = nn.Parameter(torch.zeros(len(known_sizes), dtype=dtype))
        self.register_buffer("known_sizes", known_sizes)
        self.register_buffer("keys", torch.zeros(len(templates.sizes), width, dtype=dtype))

    @classmethod
    @torch.no_grad()
    def starting_at(
        cls,
        encoder: nn.Module,
        inputs: Inputs,
        anchors: np.ndarray,
        graphs: FlatGraphs,
        sizes: np.ndarray,
        device: torch.device,
    ) -> "Network":
        """The `graphs` of the inputs at `anchors` become the templates."""
        exact = any(p.dtype == torch.float64 for p in encoder.parameters())
        like = torch.empty(0, dtype=torch.float64 if exact else torch.float32, device=device)
        sample = _encode(encoder.to(device).eval(), inputs, anchors[:BATCH], like)
        templates = Templates.starting_at(graphs, like.dtype)
        network = cls(encoder, templates, torch.tensor(np.unique(sizes)), sample.shape[1]).to(
            device
        )
        network.centre.copy_(sample.mean(dim=0))  # what all inputs share would drown the cosines
        network.refresh_keys(inputs, anchors)
        return network

    def embed(self, inputs: Inputs, rows: np.ndarray) -> Tensor:
        return _encode(self.encoder, inputs, rows, self.centre) - self.centre

    @torch.no_grad()
    def refresh_keys(self, inputs: Inputs, anchors: np.ndarray) -> None:
        was_training = self.training
        self.eval()
        for block in slices(len(anchors), 4 * BATCH):
            self.keys[block] = normalize(self.embed(inputs, anchors[block]))
        self.train(was_training)

    def choose(
        self, inputs: Inputs, rows: np.ndarray, keep: int, anchors: np.ndarray | None = None
    ) -> Choice:
        """The `keep` templates that point most nearly as each input does, and their weights.

        In training, `anchors` holds the sorted rows that the templates started from. No input then
        gets its own template, and gradients flow through the keys too.
        """
        embedded = self.embed(inputs, rows)
        queries = normalize(embedded)
        cosines = queries.detach() @ self.keys.T
        if anchors is not None:
            _, row, own = np.intersect1d(rows, anchors, assume_unique=True, return_indices=True)
            cosines[row, own] = -torch.inf
        nearest = cosines.topk(min(keep, len(self.keys) - (anchors is not None)))
        chosen, cosines = nearest.indices.cpu().numpy(), nearest.values
        if anchors is not None and self.training:
            distinct, places = np.unique(chosen.ravel(), return_inverse=True)
            keys = take_rows(normalize(self.embed(inputs, anchors[distinct])), places)
            cosines = (keys.view(*chosen.shape, -1) * queries[:, None]).sum(dim=2)
        shares = (self.log_sharpness.exp() * cosines).softmax(dim=1)
        if not shares.isfinite().all():
            raise InputError("the encoder gave NaN or infinity; lower learning_rate or the inputs")
        logits = embedded @ self.size_weight + self.size_bias
        classes = self.size_classes(self.templates.sizes[nearest.indices])
        votes = torch.zeros_like(logits).scatter_add(1, classes, shares)
        return Choice(chosen, shares, logits + (votes + _VOTE_FLOOR).log())

    def size_classes(self, sizes: Tensor) -> Tensor:
        return torch.searchsorted(self.known_sizes, sizes.to(self.known_sizes))

    def mix(self, choice: Choice, descent: Descent, sizes: np.ndarray | None = None) -> FlatGraphs:
        """The barycenters. By default each has the median size of its predicted distribution."""
        if sizes is None:
            below = (choice.size_logits.softmax(dim=1).cumsum(dim=1) < 0.5).sum(dim=1)
            sizes = self.known_sizes[below].cpu().numpy()
        members = self.templates.take(choice.templates.ravel())
        return barycenters(members, choice.shares, sizes, descent)


def _encode(encoder: nn.Module, inputs: Inputs, rows: np.ndarray, like: Tensor) -> Tensor:
    found = encoder(inputs.batch(rows, encoder, like))
    if (
        not isinstance(found, Tensor)
        or found.ndim < 2
        or len(found) != len(rows)
        or found[0].numel() < 2
    ):
        raise InputError(
            "the encoder must return a tensor with a row of 2 or more numbers per input"
        )
    return found.flatten(1).to(like.dtype)
