"""Graph prediction by a neural barycenter of learned templates."""

import copy
import logging
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from numbers import Real
from typing import Any, Self

import joblib
import numpy as np
import torch
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from torch import nn

from graphpred.errors import InputError
from graphpred.estimators.inputs import check_counts
from graphpred.estimators.ranking import Ranking, check_candidates
from graphpred.files import StrPath
from graphpred.graph import Graph
from graphpred.graph_list import GraphList
from graphpred.model_file import Saveable
from graphpred.neural.encoders import default_encoder
from graphpred.neural.flat import FlatGraphs, to_float64
from graphpred.neural.inputs import Inputs, as_graphs
from graphpred.neural.losses import fngw_loss
from graphpred.neural.mixing import Descent
from graphpred.neural.network import BATCH, Choice, Network
from graphpred.neural.storage import restore, snapshot
from graphpred.neural.training import Schedule, Split, Trainer, TrainingState
from graphpred.parallel import slices
from graphpred.progress import show_progress, track
from graphpred.transport.fngw import pairwise_fngw
from graphpred.transport.matching import checked_loss

logger = logging.getLogger(__name__)

MAX_TEMPLATE_VALUES = 2**27
_USUAL_TEMPLATES, _USUAL_TEMPLATE_VALUES = 2**14, 2**24
_USUAL_EPOCHS, _USUAL_EXAMPLES = 100, 400_000
_MOST_VALIDATION, _FEWEST_VALIDATION = 2000, 5
_BARYCENTER_STEPS = 20


class NeuralBarycenter(Saveable, BaseEstimator):
    """Predicts the FNGW barycenter of learned templates, under weights that a network gives.

    The encoder, the templates and a predictor of the size are trained end to end on `fngw_loss`
    (after Brogat-Motte et al., ICML 2022, and Yang et al., TMLR 2024).

    Parameters
    ----------
    encoder : torch.nn.Module, optional
        Maps a batch of inputs to vectors of any one length. A copy is trained. By default, a
        perceptron with one hidden layer.
    n_templates : int, optional
        By default up to 16,384, and fewer if the graphs are large. Each starts as a training graph.
    keep, training_keep : int
        The templates that weigh in a prediction, and in a step of training.
    alpha, beta : float
        As in `fngw`.
    max_epochs : int, optional
        By default 100, or as many as go through 400,000 examples.
    batch_size : int
    learning_rate, template_rate : float
        Adam's first rates: for the encoder, and for the templates as a share of a channel's range.
    validation_fraction : float
        The share of the data, at most 2,000 examples, that is held out to choose the best epoch.
        If that makes fewer than 5, training examples stand in, each without its own template.
    patience : int or None
        Training stops after this many epochs without a better validation loss.
    device : str or torch.device
        Of the network. Plans are found on the CPU, on `n_jobs` threads.
    verbose : bool
        Whether to show a progress bar on a terminal.
    n_jobs, random_state : int

    Attributes
    ----------
    network_ : torch.nn.Module
        As at the best epoch. The trained encoder is ``network_.encoder``.
    validation_losses_ : list of float
        Before training, and after each epoch.
    training_losses_ : list of float

    Examples
    --------
    >>> paths = [Graph(np.eye(n, k=1) + np.eye(n, k=-1)) for n in (2, 2, 2, 5, 5, 5)]
    >>> NeuralBarycenter(max_epochs=3).fit([[1], [2], [3], [7], [8], [9]], paths).predict([[7.5]])
    [Graph(5 nodes, 0 node features, 0 edge features)]
    """

    network_: Network
    training_state_: TrainingState | None

    def __init__(
        self,
        encoder: nn.Module | None = None,
        n_templates: int | None = None,
        *,
        keep: int = 24,
        training_keep: int = 8,
        alpha: float = 1 / 3,
        beta: float = 1 / 3,
        max_epochs: int | None = None,
        batch_size: int = 128,
        learning_rate: float = 2e-3,
        template_rate: float = 5e-3,
        validation_fraction: float = 0.1,
        patience: int | None = 5,
        device: str | torch.device = "cpu",
        verbose: bool = False,
        n_jobs: int | None = 1,
        random_state: int | None = 0,
    ) -> None:
        self.encoder = encoder
        self.n_templates = n_templates
        self.keep = keep
        self.training_keep = training_keep
        self.alpha = alpha
        self.beta = beta
        self.max_epochs = max_epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.template_rate = template_rate
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.device = device
        self.verbose = verbose
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any, *, checkpoint: StrPath | None = None, resume: bool = False
    ) -> Self:
        """Learn from inputs, a row each, and their graphs, in any form that `fngw_loss` takes.

        The model is saved to `checkpoint` after every epoch. With `resume`, a fitted or loaded
        model goes on from its last epoch, on the same data, up to `max_epochs` in all.
        """
        self._check_settings()
        inputs, graphs = Inputs.of(X, self.encoder), y if isinstance(y, GraphList) else as_graphs(y)
        if not 2 <= len(graphs) == len(inputs):
            raise InputError(
                f"there are {len(inputs)} inputs and {len(graphs)} graphs; "
                "give one graph for each input, and at least two"
            )
        bar = show_progress() if self.verbose else nullcontext()
        with torch.random.fork_rng(devices=[]), torch.enable_grad(), bar:
            self._train((inputs, GraphList.of(graphs)), checkpoint, resume)
        return self

    def weights(self, X: Any) -> np.ndarray:
        """(queries, templates): each row sums to 1, and at most `keep` of it are not zero."""
        inputs = self._queries(X)
        weights = np.zeros((len(inputs), len(self.network_.keys)))
        for rows, choice in self._choices(inputs):
            weights[rows[:, None], choice.templates] = to_float64(choice.shares)
        return weights

    @torch.no_grad()
    def predict(self, X: Any) -> list[Graph]:
        """For each query, the barycenter of its templates, of the size that is predicted."""
        choices, descent = self._choices(self._queries(X)), self._descent(_BARYCENTER_STEPS)
        return [g for _, choice in choices for g in self.network_.mix(choice, descent).to_graphs()]

    @torch.no_grad()
    def rank(self, X: Any, candidates: Sequence[Any]) -> list[Ranking]:
        """Order each query's own list of candidate graphs by Σ weight·FNGW(candidate, template)."""
        inputs, rankings = self._queries(X), []
        check_candidates(candidates, len(inputs))
        for rows, choice in self._choices(inputs):
            for row, chosen, shares in zip(rows, choice.templates, choice.shares, strict=True):
                templates = self.network_.templates.take(chosen).to_graphs()
                pairs = as_graphs(candidates[row]), templates
                costs = pairwise_fngw(*pairs, self.alpha, self.beta, self.n_jobs)
                losses = costs @ to_float64(shares)
                rankings.append(Ranking.of(losses))
        return rankings

    def score(self, X: Any, y: Any) -> float:
        """Minus the mean cost between prediction and truth, at the default `fngw` trade-offs."""
        return -fngw_loss(self.predict(X), y).mean().item()

    @property
    def templates_(self) -> list[Graph]:
        """The learned templates, in the order of the columns of `weights`."""
        return self.network_.templates.take(np.arange(len(self.network_.keys))).to_graphs()

    def save(self, path: StrPath, resumable: bool = True) -> None:
        """Write the model to one file. Unless it is `resumable`, that is a quarter of the size."""
        check_is_fitted(self)
        stored = copy.copy(self).set_params(encoder=None, device="cpu")
        stored.network_ = snapshot(self.network_)
        stored.training_state_ = self.training_state_ if resumable else None
        Saveable.save(stored, path)

    @classmethod
    def load(
        cls, path: StrPath, encoder: nn.Module | None = None, device: str | torch.device = "cpu"
    ) -> Self:
        """Read what `save` wrote.

        The file holds no code. An encoder that is more than a sequence of common layers must be
        given again, untrained; a copy of it receives the saved weights.
        """
        model = super().load(path)
        model.network_, untrained = restore(model.network_, encoder, path)
        model.network_.to(_checked_device(device))
        return model.set_params(encoder=untrained, device=device)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        return tags

    def _check_settings(self) -> None:
        checked_loss(self.alpha, self.beta)
        check_counts(keep=self.keep, training_keep=self.training_keep, batch_size=self.batch_size)
        optional = {name: vars(self)[name] for name in ("n_templates", "max_epochs", "patience")}
        check_counts(**{name: value for name, value in optional.items() if value is not None})
        if self.n_templates == 1:
            raise InputError("n_templates must be 2 or more")
        for name in ("learning_rate", "template_rate", "validation_fraction"):
            if not (isinstance(value := vars(self)[name], Real) and 0 <= float(value) < 1):
                raise InputError(f"{name} must be 0 or more, and below 1; got {value!r}")
        if not isinstance(self.encoder, nn.Module | None):
            raise InputError(f"encoder must be a torch.nn.Module, not {self.encoder!r}")

    def _train(self, data: tuple[Inputs, GraphList], checkpoint: Any, resume: bool) -> None:
        inputs, graphs = data
        digest = joblib.hash([inputs.digest(), np.c_[graphs.sizes, graphs.arc_counts].astype(int)])
        state = self._resumed(digest) if resume else self._start(data, digest)
        schedule = Schedule(
            self.batch_size, self.training_keep, self.learning_rate, self.template_rate
        )
        trainer = Trainer(copy.deepcopy(self.network_), data, state, schedule, self._descent(0))
        history = self.validation_losses_
        if not history:
            history.append(trainer.validate())
        usual_epochs = min(max(_USUAL_EXAMPLES // len(graphs), 1), _USUAL_EPOCHS)
        for epoch in range(len(history), (self.max_epochs or usual_epochs) + 1):
            if self.patience is not None and epoch - np.argmin(history) > self.patience:
                break
            losses = trainer.run_epoch(epoch, history[0] or 1.0), trainer.validate()
            logger.info("epoch %d: training loss %.4g, validation loss %.4g", epoch, *losses)
            if losses[1] < min(history):
                self.network_.load_state_dict(trainer.network.state_dict())
            self.training_state_ = trainer.state()
            self.training_losses_.append(losses[0])
            history.append(losses[1])
            if checkpoint is not None:
                self.save(checkpoint)

    def _resumed(self, digest: str) -> TrainingState:
        state = getattr(self, "training_state_", None)
        if state is None:
            raise InputError("only a fitted model, or one saved as resumable, can resume")
        if state.digest != digest:
            raise InputError("resume on the same inputs and graphs, in the same order")
        self.network_.to(_checked_device(self.device))
        return state

    def _start(self, data: tuple[Inputs, GraphList], digest: str) -> TrainingState:
        (inputs, graphs), device = data, _checked_device(self.device)
        rng = np.random.default_rng(self.random_state)
        seed, split = int(rng.integers(2**62)), self._split(graphs, rng)
        torch.default_generator.manual_seed(seed)
        encoder = copy.deepcopy(self.encoder)
        if encoder is None:
            encoder = default_encoder(inputs.values)
        templates = FlatGraphs.of(graphs.flat(split.anchors))
        self.network_ = Network.starting_at(
            encoder, inputs, split.anchors, templates, graphs.sizes.astype(np.int64), device
        )
        self.input_shape_ = inputs.row_shape
        self.training_losses_: list[float] = []
        self.validation_losses_: list[float] = []
        self.training_state_ = TrainingState(digest, seed, tuple(split))
        return self.training_state_

    def _split(self, graphs: GraphList, rng: np.random.Generator) -> Split:
        order = rng.permutation(len(graphs))
        held = min(int(self.validation_fraction * len(order)), _MOST_VALIDATION, len(order) - 2)
        training, validation = order[held:], order[:held]
        if held < _FEWEST_VALIDATION:
            training, validation = order, order[:_MOST_VALIDATION]
        sizes = graphs.sizes[training].astype(np.int64)
        values = np.cumsum(
            sizes**2 * graphs.arc_table.shape[1] + sizes * graphs.node_table.shape[1]
        )
        usual = np.clip(np.count_nonzero(values <= _USUAL_TEMPLATE_VALUES), 2, _USUAL_TEMPLATES)
        count = min(self.n_templates or usual, len(training))
        if values[count - 1] > MAX_TEMPLATE_VALUES:
            raise InputError(
                f"{count:,} templates would hold {values[count - 1]:,} numbers; "
                f"the limit is {MAX_TEMPLATE_VALUES:,}"
            )
        return Split(training, validation, np.sort(training[:count]))

    def _descent(self, steps: int) -> Descent:
        return Descent(checked_loss(self.alpha, self.beta), steps, self.n_jobs)

    def _queries(self, X: Any) -> Inputs:
        check_is_fitted(self)
        check_counts(keep=self.keep)
        inputs = Inputs.of(X, self.encoder)
        # An encoder of the user's may take rows of any length, such as sequences.
        if self.encoder is None and len(inputs) and inputs.row_shape != self.input_shape_:
            raise InputError(f"inputs must have shape {self.input_shape_}, not {inputs.row_shape}")
        return inputs

    def _choices(self, inputs: Inputs) -> Iterator[tuple[np.ndarray, Choice]]:
        self.network_.to(_checked_device(self.device)).eval()
        for block in track(slices(len(inputs), BATCH), "Predicting"):
            rows = np.arange(block.start, block.stop)
            with torch.no_grad():
                choice = self.network_.choose(inputs, rows, self.keep)
            yield rows, choice


def _checked_device(device: str | torch.device) -> torch.device:
    try:
        return torch.empty(0, device=device).device
    except (AssertionError, ImportError, RuntimeError, TypeError) as error:
        raise InputError(f"the device {device!r} cannot be used: {error}") from error
