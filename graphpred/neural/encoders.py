"""The default encoder, and encoders written down as data so that a model file needs no code."""

import inspect
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from graphpred.errors import InputError

MAX_FEATURES = 2**17
_HIDDEN, _WIDTH = 512, 128


class SparseRows(NamedTuple):
    columns: Tensor
    starts: Tensor
    values: Tensor


class ScaledLinear(nn.Module):
    """A linear layer on centred and scaled features. Sparse rows cost only their entries."""

    mean: Tensor
    scale: Tensor

    def __init__(self, in_features: int, out_features: int) -> None:
        super().__init__()
        self.in_features, self.out_features = in_features, out_features
        # Small weights let Adam's steps count; `scale` makes up for them.
        self.weight = nn.Parameter(torch.randn(in_features, out_features) / 20)
        self.offset = nn.Parameter(torch.randn(out_features) / 4)
        self.register_buffer("mean", torch.zeros(in_features))
        self.register_buffer("scale", torch.ones(in_features))

    def forward(self, rows: Tensor | SparseRows) -> Tensor:
        if isinstance(rows, Tensor):
            return (
                rows.reshape(len(rows), -1) - self.mean
            ) * self.scale @ self.weight + self.offset
        values = rows.values * self.scale[rows.columns]
        sums = nn.functional.embedding_bag(
            rows.columns, self.weight, rows.starts, mode="sum", per_sample_weights=values
        )
        return sums + (self.offset - self.mean * self.scale @ self.weight)


def default_encoder(inputs: Any) -> nn.Module:
    """A perceptron with one hidden layer, which puts the columns of `inputs` on one scale."""
    rows = inputs if sparse.issparse(inputs) else inputs.reshape(len(inputs), -1)
    if rows.shape[1] > MAX_FEATURES:
        raise InputError(f"the default encoder takes up to {MAX_FEATURES:,} features")
    mean = rows.mean(axis=0, dtype=float)
    if sparse.issparse(rows):
        ranges = (rows.max(axis=0) - rows.min(axis=0)).toarray().ravel()
        variances = (rows * rows).mean(axis=0, dtype=float) - mean**2
    else:
        ranges, variances = np.ptp(rows, axis=0), rows.var(axis=0, dtype=float)
    scale = np.divide(1, ranges, out=np.zeros(len(mean)), where=ranges > 0, dtype=float)
    first = ScaledLinear(len(mean), _HIDDEN)
    first.mean.copy_(torch.from_numpy(mean))
    first.scale.copy_(torch.from_numpy(scale * 10 / (np.sqrt(variances @ scale**2) or 1)))
    return nn.Sequential(first, nn.GELU(), nn.Linear(_HIDDEN, _WIDTH))


def is_default(encoder: nn.Module) -> bool:
    return isinstance(next(encoder.children(), None), ScaledLinear)


_LAYERS = {
    layer.__name__: layer
    for layer in (
        *(ScaledLinear, nn.Linear, nn.Embedding, nn.Conv1d, nn.Conv2d, nn.Flatten, nn.Identity),
        *(nn.LayerNorm, nn.BatchNorm1d, nn.BatchNorm2d, nn.Dropout, nn.Softmax),
        *(nn.MaxPool1d, nn.MaxPool2d, nn.AvgPool1d, nn.AvgPool2d),
        *(nn.ReLU, nn.LeakyReLU, nn.ELU, nn.GELU, nn.SiLU, nn.Tanh, nn.Sigmoid),
    )
}


def describe(module: nn.Module) -> Any:
    """The layers and their settings, or None unless all are common ones, at most in a sequence."""
    if type(module) is nn.Sequential:
        layers = [describe(layer) for layer in module]
        return None if None in layers else layers
    if type(module) not in _LAYERS.values():
        return None
    names = inspect.signature(type(module)).parameters
    settings = {name: vars(module)[name] for name in names if name in vars(module)}
    if "bias" in names:
        settings["bias"] = module.bias is not None
    return type(module).__name__, settings


def build(description: Any) -> nn.Module:
    if isinstance(description, list):
        return nn.Sequential(*map(build, description))
    name, settings = description
    return _LAYERS[name](**settings)
