"""The estimators' one-network mode: train as scikit-learn would, over any number of calls."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from math import ceil
from typing import Any, Literal, NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split

from glassnet.arrays import Examples, Floats, Ints
from glassnet.columns.schema import Schema
from glassnet.errors import DivergedError, InputError
from glassnet.estimators.hyperparameters import Hyperparameters, solver_settings
from glassnet.estimators.monitor import EarlyStoppingState, TrainingMonitor
from glassnet.estimators.scaling import ScaledNetwork
from glassnet.model import Model
from glassnet.model.blend import Member
from glassnet.model.single_network import scaled_inputs
from glassnet.model.state import Domain, ModelState
from glassnet.model.targets import TargetDecoder
from glassnet.network import Network
from glassnet.network.network import layers_of
from glassnet.solvers.run import Checkpoint, Run
from glassnet.solvers.settings import DESCENT
from glassnet.solvers.training import run_with_callback

_FOLDS = 5
_ENOUGH_HELD_OUT = 500  # rows, after which the other folds would add little


class DivergedValueError(DivergedError, ValueError):
    """Scripts written for scikit-learn expect a ValueError."""


def initialize_like_sklearn(network: Network, random: np.random.RandomState) -> None:
    """Draw Glorot's uniform weights: scikit-learn's numbers, for the same `random_state`."""
    for layer in layers_of(network):
        bound = np.sqrt((2 if network.activation == "logistic" else 6) / sum(layer.weights.shape))
        layer.weights[:] = random.uniform(-bound, bound, layer.weights.shape)
        layer.biases[:] = random.uniform(-bound, bound, layer.biases.shape)


class _Training(NamedTuple):
    """All that is needed to train a network again."""

    start: Network
    examples: Examples
    params: Hyperparameters


class FittedNetwork:
    """A scaled network, with the solver's state that a warm start needs.

    A regressor also keeps its rows, until its error bars have been measured.
    """

    def __init__(
        self,
        scaled: ScaledNetwork,
        random: np.random.RandomState,
        dtype: str,
        untrained: bool = True,
    ) -> None:
        self.scaled, self._dtype, self._untrained = scaled, dtype, untrained
        self._split_state = random.get_state()  # so that every warm start holds out the same rows
        self._seed = int(random.randint(2**31 - 1))
        self._checkpoint: Checkpoint | None = None
        self._stopping = EarlyStoppingState()
        self._repeatable: _Training | None = None
        self._deviations: Floats | None = None
        self._ranges = np.tile([np.inf, -np.inf], (scaled.network.sizes[0], 1))
        self._rows = 0

    def train(
        self, examples: Examples, params: Hyperparameters, incremental: bool, verbose: bool
    ) -> tuple[TrainingMonitor, int]:
        """Train further. Return the records of this call, and how many rows it trained on."""
        X, y, weights = examples
        scaled = (self.scaled.inputs.apply(X), self.scaled.targets.apply(y), weights)
        start = self.scaled.network.copy()
        monitor = self._new_monitor(
            scaled, replace(params, max_iter=1) if incremental else params, verbose
        )
        ending = _run_until_stopped(monitor, params)
        if ending == "max_iter" and not incremental:
            warnings.warn(
                f"Maximum iterations ({monitor.run.settings.epochs:,}) reached before "
                f"{params.solver} converged: raise max_iter to train for longer.",
                ConvergenceWarning,
                stacklevel=5,
            )
        self._checkpoint, self._stopping = monitor.finish(), monitor.stopping
        self._update_ranges(X, incremental)
        # Only a whole run from random weights can be repeated with some rows left unseen.
        repeatable = self._untrained and not incremental and ending != "interrupted"
        self._untrained, self._repeatable, self._deviations = False, None, None
        if repeatable and start.output == "identity":
            kept_weights = None if weights is None else weights.copy()
            self._repeatable = _Training(start, (*scaled[:2], kept_weights), params)
        return monitor, monitor.rows

    def _new_monitor(
        self, examples: Examples, params: Hyperparameters, verbose: bool
    ) -> TrainingMonitor:
        training, validation = (
            self._split(examples, params) if params.uses_validation else (examples, None)
        )
        run = self._new_run(training, params)
        return TrainingMonitor(run, params, len(training[0]), validation, self._stopping, verbose)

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
            _rows_of(examples, rows)
            for rows in state or train_test_split(usable, test_size=count, random_state=random)
        )
        return kept, validation

    def _update_ranges(self, X: Floats, incremental: bool) -> None:
        self._rows = len(X) + self._rows * incremental
        self._ranges[:, 0] = np.minimum(self._ranges[:, 0], X.min(axis=0))
        self._ranges[:, 1] = np.maximum(self._ranges[:, 1], X.max(axis=0))

    def as_model(self, scaled: ScaledNetwork, schema: Schema) -> Model:
        """`scaled` is the network that was trained, or what has been put in its place by hand."""
        names, outputs = [column.name for column in schema.inputs], scaled.network.sizes[-1]
        if schema.task == "regression":
            decoder = TargetDecoder.of_numbers(*(part.tolist() for part in scaled.targets))
        else:
            decoder = TargetDecoder.of_classes(schema.targets, outputs)
        member = Member(scaled.network, scaled_inputs(names, *scaled.inputs))
        domain = Domain(tuple(map(tuple, self._ranges.tolist())), tuple(range(len(names))))
        deviations = self._held_out_deviations() if scaled is self.scaled else None
        return Model(ModelState.of_network(schema, member, decoder, domain, self._rows, deviations))

    def _held_out_deviations(self) -> Floats | None:
        """Each scaled target's RMS error under cross-validation, which runs on the first call."""
        if training := self._repeatable:

            def trained_on(examples: Examples) -> Network:
                network = training.start.copy()
                scaled = replace(self.scaled, network=network)
                fold = FittedNetwork(scaled, np.random.RandomState(self._seed), self._dtype)
                monitor = fold._new_monitor(examples, training.params, verbose=False)
                run_with_callback(monitor.run, monitor, every=1)
                monitor.finish()
                return network

            with suppress(DivergedError):
                self._deviations = _cross_validated_error(training.examples, trained_on, self._seed)
            self._repeatable = None
        return self._deviations

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_repeatable": None}  # a pickle holds no rows


def _cross_validated_error(
    examples: Examples, trained_on: Callable[[Examples], Network], seed: int
) -> Floats | None:
    """Each target's RMS error on rows that were held out, or None if there are too few rows."""
    inputs, targets, weights = examples
    counted = np.arange(len(inputs)) if weights is None else np.flatnonzero(weights)
    # Copies of a row are held out together.
    distinct, copy_of = np.unique(
        np.hstack([inputs, targets])[counted], axis=0, return_inverse=True
    )
    if len(distinct) < _FOLDS:
        return None
    folds = np.random.default_rng(seed).permutation(len(distinct))[copy_of.ravel()] % _FOLDS
    held, residuals = np.empty(0, int), []
    for fold in range(_FOLDS):
        kept, unseen = counted[folds != fold], counted[folds == fold]
        network = trained_on(_rows_of(examples, kept))
        residuals.append(network.predict(inputs[unseen]) - targets[unseen])
        if len(held := np.append(held, unseen)) >= _ENOUGH_HELD_OUT:
            break
    shares = None if weights is None else weights[held]
    return np.asarray(np.sqrt(np.average(np.vstack(residuals) ** 2, axis=0, weights=shares)))


def _rows_of(examples: Examples, rows: Ints) -> Examples:
    inputs, targets, weights = examples
    return inputs[rows], targets[rows], None if weights is None else weights[rows]


def _run_until_stopped(
    monitor: TrainingMonitor, params: Hyperparameters
) -> Literal["converged", "max_iter", "interrupted"]:
    """Train, and return what ended the run."""
    run = monitor.run
    try:
        stopped = run_with_callback(run, monitor, every=1) or run.epoch < run.horizon
        return "converged" if stopped else "max_iter"
    except KeyboardInterrupt:
        if not monitor.losses:
            raise
        warnings.warn("Training interrupted by user.", stacklevel=6)
        return "interrupted"
    except DivergedError as error:
        message = str(error)
        if params.solver in DESCENT:
            message = (
                f"training diverged in epoch {run.epoch:,}: lower learning_rate_init from "
                f"{params.learning_rate_init:g}, or scale the data"
            )
        raise DivergedValueError(message) from None
