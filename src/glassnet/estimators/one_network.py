"""One network, trained as scikit-learn would train it, over any number of calls."""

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
from glassnet.estimators.arguments import Arguments, as_settings
from glassnet.estimators.monitor import Monitor, Standing
from glassnet.estimators.scaling import ScaledNetwork
from glassnet.model import Model
from glassnet.model.blend import Blend, Member
from glassnet.model.state import ModelState, Summary
from glassnet.model.uncertainty import even_uncertainty
from glassnet.network import Network
from glassnet.network.network import layers_of
from glassnet.solvers.run import Checkpoint, Examples, Run
from glassnet.solvers.settings import DESCENT
from glassnet.solvers.training import run_with_callback

_NOISE_ROWS = 2_000  # enough to measure the residuals' size
_NOISE_MEMORY = 100  # under partial_fit, earlier residuals count as this many rows


class DivergedValueError(DivergedError, ValueError):
    """Scripts written for scikit-learn expect a ValueError."""


def draw_start(network: Network, random: np.random.RandomState) -> None:
    """scikit-learn's starting weights: the same numbers, for the same `random_state`."""
    for layer in layers_of(network):
        bound = np.sqrt((2 if network.activation == "logistic" else 6) / sum(layer.weights.shape))
        layer.weights[:] = random.uniform(-bound, bound, layer.weights.shape)
        layer.biases[:] = random.uniform(-bound, bound, layer.biases.shape)


class OneNetwork:
    """A scaled network with all that its training remembers. It holds no data."""

    def __init__(self, scaled: ScaledNetwork, random: np.random.RandomState, dtype: str) -> None:
        self.scaled, self._dtype = scaled, dtype
        self._split_state = random.get_state()  # so that every warm start holds out the same rows
        self._seed = int(random.randint(2**31 - 1))
        self._progress: Checkpoint | None = None
        self._standing = Standing()
        self._noise: Floats | None = None  # the scaled residuals' mean square
        self._ranges = np.tile([np.inf, -np.inf], (scaled.network.sizes[0], 1))
        self._rows = 0

    def learn(
        self, examples: Examples, arguments: Arguments, incremental: bool, verbose: bool
    ) -> tuple[Monitor, int]:
        """Train further. Return the records of this call, and how many rows it trained on."""
        X, y, weights = examples
        scaled = (self.scaled.inputs.apply(X), self.scaled.targets.apply(y), weights)
        training, held = self._split(scaled, arguments) if arguments.validates else (scaled, None)
        run = self._start(training, replace(arguments, max_iter=1) if incremental else arguments)
        monitor = Monitor(run, arguments, len(training[0]), held, self._standing, verbose)
        if not _settles(run, monitor, arguments) and not incremental:
            warnings.warn(
                f"Maximum iterations ({run.settings.epochs:,}) reached before {arguments.solver} "
                "converged: raise max_iter to train for longer.",
                ConvergenceWarning,
                stacklevel=5,
            )
        progress = run.finish()
        if held:
            run.network.parameters = monitor.best_parameters
        self._progress = replace(
            progress, handed=run.network.parameters.copy(), log=np.empty((0, 2))
        )
        self._standing = monitor.standing
        self._note_extent(X, incremental)
        if run.network.output == "identity":
            self._note_noise(held or training, incremental)
        return monitor, len(training[0])

    def _start(self, examples: Examples, arguments: Arguments) -> Run:
        inputs, _, weights = examples
        total_weight = len(inputs) if weights is None else float(weights.sum())
        settings = as_settings(arguments, len(inputs), total_weight, self._dtype, self._seed)
        same_solver = self._progress and self._progress.settings.solver == settings.solver
        same_shape = self._progress and self._progress.sizes == self.scaled.network.sizes
        earlier = self._progress if same_solver and same_shape else None
        return Run(self.scaled.network, examples, settings, earlier=earlier)

    def _split(self, examples: Examples, arguments: Arguments) -> tuple[Examples, Examples]:
        inputs, targets, weights = examples
        usable = np.arange(len(inputs)) if weights is None else np.flatnonzero(weights)
        if len(usable) < 2:
            raise InputError("early_stopping needs a row to hold out, and X has only 1 sample")
        if arguments.validation_fraction == 0:
            raise InputError("early_stopping needs a validation_fraction above 0")
        count = min(ceil(arguments.validation_fraction * len(usable)), len(usable) - 1)
        random = np.random.RandomState(0)
        random.set_state(self._split_state)
        state: list[Ints] = []
        if arguments.loss == "log_loss" and targets.shape[1] == 1:
            with suppress(ValueError):  # too few rows to share each class out
                state = train_test_split(
                    usable, test_size=count, random_state=random, stratify=targets[usable]
                )
        kept, held = (
            (inputs[rows], targets[rows], None if weights is None else weights[rows])
            for rows in state or train_test_split(usable, test_size=count, random_state=random)
        )
        return kept, held

    def _note_extent(self, X: Floats, incremental: bool) -> None:
        self._rows = len(X) + self._rows * incremental
        self._ranges[:, 0] = np.minimum(self._ranges[:, 0], X.min(axis=0))
        self._ranges[:, 1] = np.maximum(self._ranges[:, 1], X.max(axis=0))

    def _note_noise(self, examples: Examples, incremental: bool) -> None:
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
        noise = None if self._noise is None else even_uncertainty(np.sqrt(self._noise).tolist())
        return Model(ModelState(schema, blend_of(scaled), ranges, noise, Summary(self._rows)))


def blend_of(scaled: ScaledNetwork) -> Blend:
    steps = zip(scaled.inputs.centers.tolist(), scaled.inputs.scales.tolist(), strict=True)
    numbers = tuple(
        NumericFeature(slot, center, scale, center) for slot, (center, scale) in enumerate(steps)
    )
    members = (Member(scaled.network.copy(), tuple(range(len(numbers)))),)
    if scaled.network.output != "identity":
        return Blend(Features(numbers), members)
    centers, scales = (tuple(part.tolist()) for part in scaled.targets)
    return Blend(Features(numbers), members, centers, scales)


def _settles(run: Run, monitor: Monitor, arguments: Arguments) -> bool:
    """Drive the run, and return whether something other than max_iter ended it."""
    try:
        return run_with_callback(run, monitor, every=1) or run.epoch < run.horizon
    except KeyboardInterrupt:
        if not monitor.losses:
            raise
        warnings.warn("Training interrupted by user.", stacklevel=6)
        return True
    except DivergedError as error:
        message = str(error)
        if arguments.solver in DESCENT:
            message = (
                f"training diverged in epoch {run.epoch:,}: lower learning_rate_init from "
                f"{arguments.learning_rate_init:g}, or scale the data"
            )
        raise DivergedValueError(message) from None
