"""Train one network of a candidate on one split, and run many such tasks on the cores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np
from msgspec import structs

from glassnet.arrays import Floats, Ints
from glassnet.encoding.features import Features, select_features
from glassnet.encoding.fourier import draw_fourier_features
from glassnet.errors import DivergedError
from glassnet.fitting.candidates import Candidate
from glassnet.fitting.config import FitOptions, RecipeConfig
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.initialization import DATA_DEPENDENT_INITS, initialize_from_data
from glassnet.fitting.screening import relevant_inputs
from glassnet.fitting.splits import Split
from glassnet.network import Network
from glassnet.network.backprop import forward
from glassnet.network.network import layers_of
from glassnet.parallel import Signals, run_all
from glassnet.solvers.run import Checkpoint, Examples, Run
from glassnet.solvers.settings import Settings
from glassnet.solvers.training import Callback

ProgressCallback = Callable[[float, str], object]

_CALLBACK_SECONDS = 0.2
_BLOCK_ROWS = 512


@dataclass(frozen=True)
class TrainedNetwork:
    network: Network
    features: Features
    gains: Floats  # what each feature is multiplied by on its way in
    rows: int  # that it learnt from
    checkpoint: Checkpoint
    test_sums: Floats  # the output layer's weighted sums, or logits, for the split's test rows

    @property
    def training_loss(self) -> float:
        return float(self.checkpoint.log[-1, 0]) if len(self.checkpoint.log) else np.inf


@dataclass(frozen=True)
class TrainingTask:
    candidate: Candidate
    split: Split
    warm_start: TrainedNetwork | None = None
    required: bool = False  # done even after the caller has asked to stop


class TrainingPool:
    """Runs tasks in parallel, and keeps the caller informed.

    Seeds are drawn before any task starts, so results do not depend on the number of cores.
    """

    def __init__(
        self,
        options: FitOptions,
        config: RecipeConfig,
        callback: Callback | None = None,
        progress: ProgressCallback | None = None,
    ) -> None:
        self.random = np.random.default_rng(options.seed)
        self.divergence = DivergedError("every network diverged")  # or the latest one's error
        self._n_jobs, self._config = options.n_jobs, config
        self._callback, self._progress = callback, progress
        self._signals, self._done, self._called_at = Signals(), 0.0, -np.inf

    @property
    def stopped(self) -> bool:
        return self._signals.stop

    def train(
        self, data: Dataset, tasks: Sequence[TrainingTask], stage: str, until: float
    ) -> list[TrainedNetwork | None]:
        """None for a network that diverged, or was not begun. `until` is progress at the end."""

        def report(count: int) -> None:
            if self._progress:
                self._progress(self._done + (until - self._done) * count / len(tasks), stage)
            latest = self._signals.latest
            due = perf_counter() - self._called_at > _CALLBACK_SECONDS
            if self._callback and latest and due and not self.stopped:
                self._signals.stop, self._called_at = bool(self._callback(*latest)), perf_counter()

        jobs = [(data, task, self._config, int(self.random.integers(2**31))) for task in tasks]
        results = run_all(_attempt, jobs, self._n_jobs, self._signals, report) if jobs else []
        self._done = until
        errors = (result for result in results if isinstance(result, DivergedError))
        self.divergence = next(errors, self.divergence)
        return [result if isinstance(result, TrainedNetwork) else None for result in results]


def _attempt(
    job: tuple[Dataset, TrainingTask, RecipeConfig, int], signals: Signals
) -> TrainedNetwork | DivergedError | None:
    if signals.stop and not job[1].required:
        return None
    try:
        return train_network(*job, signals)
    except DivergedError as error:
        return error


def train_network(
    data: Dataset, task: TrainingTask, config: RecipeConfig, seed: int, signals: Signals
) -> TrainedNetwork:
    candidate, (train, test), earlier = task.candidate, task.split, task.warm_start
    settings = replace(candidate.settings, seed=seed, huber_delta=data.huber_delta)
    if earlier:
        features, gains = earlier.features, earlier.gains
    else:
        features, gains = _choose_features(data, candidate, train, config, seed)
    if candidate.is_linear:
        train = np.append(train, data.far_rows.on_trend)
    examples = _examples(data, features, gains, train, settings.dtype)
    held = _examples(data, features, gains, test, settings.dtype)
    network = (
        earlier.network.copy() if earlier else _initialized(data, candidate, examples, config, seed)
    )

    def report(run: Run) -> bool:
        signals.latest = run.epoch, run.loss
        return signals.stop

    # Adam starts its schedule afresh, but the others keep what they have learnt of the curvature.
    resumed = earlier.checkpoint if earlier and settings.schedule != "cosine" else None
    validation = held if candidate.stops_early and len(test) else None
    checkpoint = Run(network, examples, settings, validation, resumed).complete(report)
    layers = layers_of(network, network.parameters.astype(settings.dtype))
    blocks = np.array_split(held[0], 1 + len(test) // _BLOCK_ROWS)
    sums = np.concatenate([forward(layers, block)[-1].sums for block in blocks], dtype=np.float64)
    return TrainedNetwork(network, features, gains, len(train), checkpoint, sums)


def _examples(data: Dataset, features: Features, gains: Floats, rows: Ints, dtype: str) -> Examples:
    values = data.values(features, rows, dtype)
    values *= gains.astype(dtype)
    return values, data.targets.values[rows], data.weights_at(rows) if len(rows) else None


def _initialized(
    data: Dataset, candidate: Candidate, examples: Examples, config: RecipeConfig, seed: int
) -> Network:
    from_data = candidate.init in DATA_DEPENDENT_INITS
    sizes = (examples[0].shape[1], *candidate.hidden, data.outputs)
    init = "auto" if from_data else candidate.init
    network = Network(sizes, candidate.activation, data.targets.output, init, seed)
    if from_data:
        initialize_from_data(network, candidate.init, examples, config, seed)
    return network


def _choose_features(
    data: Dataset, candidate: Candidate, rows: Ints, config: RecipeConfig, seed: int
) -> tuple[Features, Floats]:
    """Features and gains, from the training rows alone, so that the held-out error stays honest."""
    features = data.deskewed if candidate.deskewed else data.standardized
    features = data.linear_features if candidate.is_linear else features
    random = np.random.default_rng(seed)
    sample = random.permutation(rows)[: config.pilot_rows]
    if candidate.init == "constant":
        features = select_features(features, [0])
    elif candidate.max_inputs and candidate.max_inputs < features.count:
        screened = sample[: config.screening_rows]
        values, targets = data.values(features, screened), data.targets.values[screened]
        relevant = relevant_inputs(values, targets, candidate.max_inputs, config)
        features = select_features(features, relevant.tolist())
    gains = np.ones(features.count)
    if not candidate.fourier_count:
        return features, gains
    values, targets, _ = examples = _examples(data, features, gains, sample, "float32")
    smooth_fit = targets.mean(axis=0)
    if candidate.by_periodogram:
        smooth_fit = _pilot_network(data, examples, config, seed).predict(values)
    fourier, fourier_gains = draw_fourier_features(
        values[:, : len(features.numeric)],
        targets - smooth_fit,
        candidate.frequencies,
        candidate.fourier_count,
        candidate.by_periodogram,
        random,
    )
    return structs.replace(features, fourier=fourier), np.append(gains, fourier_gains)


def _pilot_network(data: Dataset, examples: Examples, config: RecipeConfig, seed: int) -> Network:
    settings = Settings(
        "adam",
        data.loss,
        config.pilot_epochs,
        learning_rate=config.learning_rate,
        schedule="cosine",
        momentum=config.momentum,
        batch_size=64,
        dtype="float32",
        huber_delta=data.huber_delta,
    )
    candidate = Candidate(config.pilot_hidden, "silu", settings)
    pilot = _initialized(data, candidate, examples, config, seed)
    Run(pilot, examples, settings).complete()
    return pilot
