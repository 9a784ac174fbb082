"""A network as plain data for a model file, and back."""

import copy
from typing import Any

import torch
from torch import nn

from graphpred.errors import InputError
from graphpred.files import StrPath
from graphpred.neural.encoders import build, describe, is_default
from graphpred.neural.network import Network
from graphpred.neural.templates import Templates
from graphpred.neural.training import as_arrays, as_tensors


def snapshot(network: Network) -> Any:
    return {
        "encoder_class": type(network.encoder).__name__,
        "layers": describe(network.encoder),
        "weights": as_arrays(network.state_dict()),
    }


def restore(
    stored: Any, encoder: nn.Module | None, path: StrPath
) -> tuple[Network, nn.Module | None]:
    """The network, and the encoder to start from if the model is fitted anew."""
    try:
        if encoder is None and stored["layers"] is None:
            raise InputError(
                f"{path} holds the weights of a {stored['encoder_class']}, but no code; "
                "pass an untrained one as encoder="
            )
        weights = as_tensors(stored["weights"])
        if encoder is None:
            with torch.random.fork_rng(devices=[]):
                encoder = build(stored["layers"]).to(weights["keys"].dtype)
        templates = {
            name.removeprefix("templates."): tensor
            for name, tensor in weights.items()
            if name.startswith("templates.")
        }
        width = weights["keys"].shape[1]
        network = Network(
            copy.deepcopy(encoder), Templates(templates), weights["known_sizes"], width
        )
        network.load_state_dict(weights)
    except (AttributeError, LookupError, RuntimeError, TypeError) as error:
        raise InputError(f"{path} is damaged, or has another encoder: {error}") from error
    return network, None if is_default(encoder) else encoder
