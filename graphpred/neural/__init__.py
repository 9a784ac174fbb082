"""FNGW as a PyTorch loss, and the neural barycenter model. Only this package imports torch."""

try:
    import torch as _torch  # noqa: F401
except ModuleNotFoundError as error:
    if error.name != "torch":
        raise
    raise ModuleNotFoundError(
        "graphpred.neural needs PyTorch; install it with: pip install torch",
        name="torch",
    ) from error

from graphpred.neural.batches import GraphBatch
from graphpred.neural.estimator import NeuralBarycenter
from graphpred.neural.losses import fngw_loss, srgw_loss

__all__ = ["GraphBatch", "NeuralBarycenter", "fngw_loss", "srgw_loss"]
