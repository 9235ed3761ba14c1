"""The estimators' one-network mode: train as scikit-learn would, over any number of calls."""

import warnings
from contextlib import suppress
from dataclasses import replace
from math import ceil

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split

from glassnet.arrays import Floats, Ints
from glassnet.encoding.features import Features, NumericFeature
from glassnet.encoding.schema import Schema
from glassnet.errors import DivergedError, InputError
from glassnet.estimators.hyperparameters import Hyperparameters, solver_settings
from glassnet.estimators.monitor import EarlyStoppingState, TrainingMonitor
from glassnet.estimators.scaling import ScaledNetwork
from glassnet.model import Model
from glassnet.model.blend import Blend, Member
from glassnet.model.state import ModelState, Summary
from glassnet.model.uncertainty import constant_uncertainty
from glassnet.network import Network
from glassnet.network.network import layers_of
from glassnet.solvers.run import Checkpoint, Examples, Run
from glassnet.solvers.settings import DESCENT
from glassnet.solvers.training import run_with_callback

_NOISE_ROWS = 2_000  # enough to measure the residuals' size
_NOISE_MEMORY = 100  # under partial_fit, earlier residuals count as this many rows


class DivergedValueError(DivergedError, ValueError):
    """Scripts written for scikit-learn expect a ValueError."""


def initialize_like_sklearn(network: Network, random: np.random.RandomState) -> None:
    """Draw Glorot's uniform weights: scikit-learn's numbers, for the same `random_state`."""
    for layer in layers_of(network):
        bound = np.sqrt((2 if network.activation == "logistic" else 6) / sum(layer.weights.shape))
        layer.weights[:] = random.uniform(-bound, bound, layer.weights.shape)
        layer.biases[:] = random.uniform(-bound, bound, layer.biases.shape)


class FittedNetwork:
    """A scaled network, with the solver's state that a warm start needs. It holds no data."""

    def __init__(self, scaled: ScaledNetwork, random: np.random.RandomState, dtype: str) -> None:
        self.scaled, self._dtype = scaled, dtype
        self._split_state = random.get_state()  # so that every warm start holds out the same rows
        self._seed = int(random.randint(2**31 - 1))
        self._checkpoint: Checkpoint | None = None
        self._stopping = EarlyStoppingState()
        self._noise: Floats | None = None  # the scaled residuals' mean square
        self._ranges = np.tile([np.inf, -np.inf], (scaled.network.sizes[0], 1))
        self._rows = 0

    def train(
        self, examples: Examples, params: Hyperparameters, incremental: bool, verbose: bool
    ) -> tuple[TrainingMonitor, int]:
        """Train further. Return the records of this call, and how many rows it trained on."""
        X, y, weights = examples
        scaled = (self.scaled.inputs.apply(X), self.scaled.targets.apply(y), weights)
        training, validation = (
            self._split(scaled, params) if params.uses_validation else (scaled, None)
        )
        run = self._new_run(training, replace(params, max_iter=1) if incremental else params)
        monitor = TrainingMonitor(
            run, params, len(training[0]), validation, self._stopping, verbose
        )
        if not _run_until_stopped(run, monitor, params) and not incremental:
            warnings.warn(
                f"Maximum iterations ({run.settings.epochs:,}) reached before {params.solver} "
                "converged: raise max_iter to train for longer.",
                ConvergenceWarning,
                stacklevel=5,
            )
        checkpoint = run.finish()
        if validation:
            run.network.parameters = monitor.best_parameters
        self._checkpoint = replace(
            checkpoint, handed=run.network.parameters.copy(), log=np.empty((0, 2))
        )
        self._stopping = monitor.stopping
        self._update_ranges(X, incremental)
        if run.network.output == "identity":
            self._update_noise(validation or training, incremental)
        return monitor, len(training[0])

    def _new_run(self, examples: Examples, params: Hyperparameters) -> Run:
        inputs, _, weights = examples
        total_weight = len(inputs) if weights is None else float(weights.sum())
        settings = solver_settings(params, len(inputs), total_weight, self._dtype, self._seed)
        same_solver = self._checkpoint and self._checkpoint.settings.solver == settings.solver
        same_shape = self._checkpoint and self._checkpoint.sizes == self.scaled.network.sizes
        earlier = self._checkpoint if same_solver and same_shape else None
        return Run(self.scaled.network, examples, settings, earlier=earlier)

    def _split(self, examples: Examples, params: Hyperparameters) -> tuple[Examples, Examples]:
        """Split off the validation rows of early stopping, stratified if there are two classes."""
        inputs, targets, weights = examples
        usable = np.arange(len(inputs)) if weights is None else np.flatnonzero(weights)
        if len(usable) < 2:
            raise InputError("early_stopping needs a row to hold out, and X has only 1 sample")
        if params.validation_fraction == 0:
            raise InputError("early_stopping needs a validation_fraction above 0")
        count = min(ceil(params.validation_fraction * len(usable)), len(usable) - 1)
        random = np.random.RandomState(0)
        random.set_state(self._split_state)
        state: list[Ints] = []
        if params.loss == "log_loss" and targets.shape[1] == 1:
            with suppress(ValueError):  # too few rows to share each class out
                state = train_test_split(
                    usable, test_size=count, random_state=random, stratify=targets[usable]
                )
        kept, validation = (
            (inputs[rows], targets[rows], None if weights is None else weights[rows])
            for rows in state or train_test_split(usable, test_size=count, random_state=random)
        )
        return kept, validation

    def _update_ranges(self, X: Floats, incremental: bool) -> None:
        self._rows = len(X) + self._rows * incremental
        self._ranges[:, 0] = np.minimum(self._ranges[:, 0], X.min(axis=0))
        self._ranges[:, 1] = np.maximum(self._ranges[:, 1], X.max(axis=0))

    def _update_noise(self, examples: Examples, incremental: bool) -> None:
        """Estimate the residual variance: under `partial_fit`, as a moving average."""
        inputs, targets, weights = examples
        usable = np.arange(len(inputs)) if weights is None else np.flatnonzero(weights)
        rows = usable[:: 1 + len(usable) // _NOISE_ROWS]
        squares = (self.scaled.network.predict(inputs[rows]) - targets[rows]) ** 2
        noise = np.average(squares, axis=0, weights=None if weights is None else weights[rows])
        if incremental and self._noise is not None:
            noise += (self._noise - noise) * _NOISE_MEMORY / (_NOISE_MEMORY + len(inputs))
        self._noise = noise

    def as_model(self, scaled: ScaledNetwork, schema: Schema) -> Model:
        """`scaled` is the network that was trained, or what has been put in its place by hand."""
        ranges = tuple(map(tuple, self._ranges.tolist()))
        noise = None if self._noise is None else constant_uncertainty(np.sqrt(self._noise).tolist())
        return Model(ModelState(schema, blend_of(scaled), ranges, noise, Summary(self._rows)))


def blend_of(scaled: ScaledNetwork) -> Blend:
    """Express a scaled network as a blend of one, which is what a `Model` holds."""
    steps = zip(scaled.inputs.centers.tolist(), scaled.inputs.scales.tolist(), strict=True)
    numbers = tuple(
        NumericFeature(slot, center, scale, center) for slot, (center, scale) in enumerate(steps)
    )
    members = (Member(scaled.network.copy(), tuple(range(len(numbers)))),)
    if scaled.network.output != "identity":
        return Blend(Features(numbers).lower(), members)
    centers, scales = (tuple(part.tolist()) for part in scaled.targets)
    return Blend(Features(numbers).lower(), members, centers, scales)


def _run_until_stopped(run: Run, monitor: TrainingMonitor, params: Hyperparameters) -> bool:
    """Train, and return whether something other than `max_iter` ended the run."""
    try:
        return run_with_callback(run, monitor, every=1) or run.epoch < run.horizon
    except KeyboardInterrupt:
        if not monitor.losses:
            raise
        warnings.warn("Training interrupted by user.", stacklevel=6)
        return True
    except DivergedError as error:
        message = str(error)
        if params.solver in DESCENT:
            message = (
                f"training diverged in epoch {run.epoch:,}: lower learning_rate_init from "
                f"{params.learning_rate_init:g}, or scale the data"
            )
        raise DivergedValueError(message) from None
