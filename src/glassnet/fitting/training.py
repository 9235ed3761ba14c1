"""Train one network of a candidate on one split, and run many such tasks on the cores."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from time import perf_counter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.errors import DivergedError
from glassnet.fitting.candidates import Candidate
from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.distillation import with_teachers_examples
from glassnet.fitting.initialization import initialized_network
from glassnet.fitting.kernel import KernelFit, affordable_rows, fit_kernel, hyperparameter_count
from glassnet.fitting.kernel_machine import KernelUnits, SparsePosterior
from glassnet.fitting.options import FitOptions
from glassnet.fitting.preprocessing import Preprocessing, choose_preprocessing
from glassnet.fitting.ridge import evidence_ridge
from glassnet.fitting.splits import Split
from glassnet.kernels.stop_reasons import CONVERGED, REACHED_TARGET
from glassnet.network import Network
from glassnet.network.backprop import forward
from glassnet.network.network import layers_of
from glassnet.parallel import Signals, run_all
from glassnet.progress import Callback, ProgressCallback
from glassnet.solvers.settings import DESCENT, SECOND_ORDER

if TYPE_CHECKING:
    from glassnet.solvers.run import Checkpoint

_CALLBACK_SECONDS = 0.2
_BLOCK_ROWS = 512
_SLOPES_PER_UNIT, _DIFFERENCE = 2, 1e-6
# Along a known slope, in deviations: far enough for each to tell, and still nearly straight.
_KERNEL_STEP, _NETWORK_STEP = 0.025, 0.1
_SLOPE_SHARE = 0.7  # of the usual rows and units: slopes make each of them cost more
# Of the usual units, and of the rows that choose a kernel: noise hides what more would add.
_NOISY_UNIT_SHARE, _NOISY_ROW_SHARE = 0.35, 0.6
_LOGIT_SLOPE = 6.0  # from a class's least-squares score to a first guess at its logit


class Machine(NamedTuple):
    units: KernelUnits
    fitted: KernelFit


@dataclass(frozen=True)
class TrainedNetwork:
    network: Network
    preprocessing: Preprocessing
    rows: int  # that it learnt from
    test_sums: Floats  # the output layer's weighted sums, or logits, for the split's test rows
    losses: tuple[float, ...] = ()  # on its training rows, by epoch
    stop: int = CONVERGED  # why training ended
    best_epoch: int = 0
    checkpoint: "Checkpoint | None" = None  # from which a second-order solver can go on
    machine: "Machine | None" = None  # if it is the last layer of a kernel machine

    @property
    def needs_float64(self) -> bool:
        """In order to go on: it has outgrown float32, now or earlier."""
        dtype = self.checkpoint.settings.dtype if self.checkpoint else None
        return self.stop == REACHED_TARGET or dtype == "float64"

    @property
    def training_loss(self) -> float:
        if self.machine:
            return self.machine.units.kernel.noise
        return self.losses[-1] if self.losses else np.inf


@dataclass(frozen=True)
class TrainingTask:
    candidate: Candidate
    split: Split
    warm_start: TrainedNetwork | None = None  # of which a kernel machine keeps the kernel
    share_of_units: float = 1.0  # of those that a kernel machine may have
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
        self._seed, self.random = options.seed, np.random.default_rng(options.seed)
        self.divergence = DivergedError("every network diverged")  # or the latest one's error
        self._n_jobs, self._config = options.n_jobs, config
        self._callback, self._progress = callback, progress
        self._signals, self._done, self._called_at = Signals(), 0.0, -np.inf
        self._span = 0.0, 1.0  # of the whole progress, which one run of the recipe fills

    @property
    def stopped(self) -> bool:
        return self._signals.stop

    def restart(self, share: float) -> None:
        """For another run of the recipe, on the same splits, in a share of the remaining work."""
        start = float(np.interp(self._done, (0, 1), self._span))
        self._span, self._done = (start, start + share * (1 - start)), 0.0
        self.random = np.random.default_rng(self._seed)

    def train(
        self, data: Dataset, tasks: Sequence[TrainingTask], stage: str, until: float
    ) -> list[TrainedNetwork | None]:
        """None for a network that diverged, or was not begun. `until` is progress at the end."""

        def report(count: int) -> None:
            if self._progress:
                done = self._done + (until - self._done) * count / len(tasks)
                self._progress(float(np.interp(done, (0, 1), self._span)), stage)
            latest = self._signals.latest
            due = perf_counter() - self._called_at > _CALLBACK_SECONDS
            if self._callback and latest and due and not self.stopped:
                self._signals.stop, self._called_at = bool(self._callback(*latest)), perf_counter()

        seeds, order = [int(self.random.integers(2**31)) for _ in tasks], _running_order(tasks)
        jobs = [(data, tasks[place], self._config, seeds[place]) for place in order]
        finished = run_all(_attempt, jobs, self._n_jobs, self._signals, report) if jobs else []
        results = [finished[turn] for turn in np.argsort(order)]
        self._done = until
        errors = (result for result in results if isinstance(result, DivergedError))
        self.divergence = next(errors, self.divergence)
        return [result if isinstance(result, TrainedNetwork) else None for result in results]


def _running_order(tasks: Sequence[TrainingTask]) -> list[int]:
    """Spread each candidate's tasks evenly, with the slow kinds first, so that no core idles.

    A Gaussian process holds Python's lock for much of its time, so two at once hinder each other.
    """
    totals, seen, keys = Counter(task.candidate for task in tasks), Counter[Candidate](), []
    for task in tasks:
        kind = task.candidate
        is_quick = not kind.hidden, not kind.is_kernel_machine, kind.settings.solver in DESCENT
        keys.append((seen[kind] / totals[kind], *is_quick))
        seen[kind] += 1
    return sorted(range(len(tasks)), key=keys.__getitem__)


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
    if candidate.is_kernel_machine:
        return _solve_kernel_machine(data, task, config, seed)
    settings = replace(candidate.settings, seed=seed, huber_delta=data.huber_delta)
    resumed = earlier.checkpoint if earlier else None
    if earlier and earlier.needs_float64:
        settings = replace(settings, dtype="float64", target_loss=0)
    preprocessing = (
        earlier.preprocessing
        if earlier
        else choose_preprocessing(data, candidate, train, config, seed)
    )
    if candidate.is_linear:
        train = np.append(train, data.far_rows.on_trend)
    both = preprocessing.repeated(data, train), test
    examples, held = (preprocessing.examples(data, rows, settings.dtype) for rows in both)
    if candidate.taylor_rows:
        more = candidate.taylor_rows, _NETWORK_STEP, settings.dtype, np.random.default_rng(seed)
        examples = preprocessing.taylor_examples(data, train, *more)
    if candidate.distilled_rows:
        examples = with_teachers_examples(
            data, train, preprocessing, candidate.distilled_rows, seed
        )
    network = (
        earlier.network.copy()
        if earlier
        else initialized_network(candidate, data.targets.output, examples, seed)
    )
    if not candidate.needs_solver:
        if candidate.is_closed_form:
            network.weights[0][:], network.biases[0][:] = evidence_ridge(*examples)
        elif data.trend:  # the constant leaves a formula as it is
            network.biases[0][:] = 0
        sums = preprocessing.output_sums(output_sums(network, held[0]))
        return TrainedNetwork(network, preprocessing, len(train), sums)

    from glassnet.solvers.run import Run  # which loads the compiler

    def report(run: Run) -> bool:
        signals.latest = run.epoch, run.loss
        return signals.stop

    validation = None
    if candidate.stops_early and len(test):
        validation = preprocessing.examples(
            data, preprocessing.repeated(data, test), settings.dtype
        )
    signs = _monotonic_signs(network, preprocessing, data.directions)
    checkpoint = Run(network, examples, settings, validation, resumed, signs).complete(report)
    sums = preprocessing.output_sums(output_sums(network, held[0]))
    losses, end = tuple(checkpoint.log[:, 0].tolist()), checkpoint.stopping[0]
    # The penalties and the damping are worth keeping. Other solvers' memory is large, and is not.
    kept = checkpoint if settings.solver in SECOND_ORDER else None
    history = losses, int(end["stop"]), int(end["best_epoch"])
    trained = TrainedNetwork(network, preprocessing, len(train), sums, *history, kept)
    if trained.stop == REACHED_TARGET:  # so it goes on in float64
        return train_network(data, replace(task, warm_start=trained), config, seed, signals)
    return trained


def output_sums(network: Network, inputs: Floats) -> Floats:
    """Of the last layer, computed in the precision of the inputs."""
    layers = layers_of(network, network.parameters.astype(inputs.dtype))
    blocks = np.array_split(inputs, 1 + len(inputs) // _BLOCK_ROWS)
    return np.concatenate([forward(layers, block)[-1].sums for block in blocks], dtype=np.float64)


def _monotonic_signs(
    network: Network, preprocessing: Preprocessing, directions: Floats
) -> Floats | None:
    """Each path from a constrained input keeps that input's sign (Daniels and Velikova 2010)."""
    by_feature = directions[[feature.slot for feature in preprocessing.features.monotone]]
    if not by_feature.any():
        return None
    signs = np.zeros_like(network.parameters)
    first, *later = layers_of(network, signs)
    first.weights[: len(by_feature)] = by_feature[:, None]
    for layer in later:
        layer.weights[:] = 1
    return signs


def _solve_kernel_machine(
    data: Dataset, task: TrainingTask, config: RecipeConfig, seed: int
) -> TrainedNetwork:
    """Classes are fitted by least squares, and the search's temperature calibrates them."""
    (train, test), random = task.split, np.random.default_rng(seed)
    preprocessing = choose_preprocessing(data, task.candidate, train, config, seed)
    points, targets, weights = preprocessing.examples(data, train, "float64")
    means = np.average(targets, axis=0, weights=weights)
    targets = targets - means
    if task.warm_start and task.warm_start.machine:
        fitted = task.warm_start.machine.fitted
    else:
        shift = random.normal(0, config.prior_shift, hyperparameter_count(points.shape[1]))
        distinct = train[np.unique(data.twins[train], return_index=True)[1]]  # copies hide noise
        fitted = _fit_to_sample(
            data, preprocessing, random.permutation(distinct), means, shift, random
        )
    freedom = (
        len(train) if data.slopes else fitted.freedom * np.sqrt(len(train) / len(fitted.residuals))
    )
    share = _NOISY_UNIT_SHARE if fitted.kernel.is_noisy else 1
    share *= task.share_of_units * (_SLOPE_SHARE if data.slopes else 1)
    numbers = round(config.kernel_numbers * share)
    directions = 1 + (data.slopes.is_known(train).sum() / len(train) if data.slopes else 0)
    units = KernelUnits.near(fitted.kernel, points, freedom, numbers, random, directions)
    output = data.targets.output
    posterior = SparsePosterior(
        units,
        points,
        targets,
        weights,
        _slope_equations(data, preprocessing, train, points, units, random),
    )
    held, held_targets, held_weights = preprocessing.examples(data, test, "float64")
    if (
        data.are_rows_exchangeable
        and not data.slopes
        and not task.warm_start
        and 0 < len(test) < len(train)
    ):
        scores = posterior.leave_one_out(held, held_targets - means, held_weights)
    else:
        scores = units.values(held) @ posterior.weights
    slope, offsets = 1.0, means
    if data.is_classification:
        slope = _LOGIT_SLOPE * (1 if output == "softmax" else 2)
        offsets = slope * (means - 0.5)
    network = Network(posterior.weights.shape, output=output, init="zeros")
    network.weights[0][:], network.biases[0][:] = slope * posterior.weights, offsets
    sums = preprocessing.output_sums(slope * scores + offsets)
    machine = Machine(units, fitted)
    return TrainedNetwork(network, preprocessing, len(train), sums, machine=machine)


def _fit_to_sample(
    data: Dataset,
    preprocessing: Preprocessing,
    rows: Ints,
    means: Floats,
    shift: Floats,
    random: np.random.Generator,
) -> KernelFit:
    """Choose a kernel by as many of the first rows as can be afforded or, under noise, by fewer."""
    most = affordable_rows(preprocessing.features.count)
    if data.slopes:
        most = round(most * _SLOPE_SHARE)
        rows = rows[: most // min(3, 1 + len(data.slopes.inputs))]
        more = most // len(rows) - 1, _KERNEL_STEP, "float64", random
        points, targets, weights = preprocessing.taylor_examples(data, rows, *more)
        return fit_kernel(points, targets - means, weights, prior_shift=shift)
    for count in sorted({min(len(rows), round(share * most)) for share in (_NOISY_ROW_SHARE, 1)}):
        points, targets, weights = preprocessing.examples(data, rows[:count], "float64")
        fitted = fit_kernel(points, targets - means, weights, prior_shift=shift)
        if fitted.kernel.is_noisy:
            break
    return fitted


def _slope_equations(
    data: Dataset,
    preprocessing: Preprocessing,
    rows: Ints,
    points: Floats,
    units: KernelUnits,
    random: np.random.Generator,
) -> tuple[Floats, Floats] | None:
    """The units' slopes, by finite differences, and the targets'."""
    if not data.slopes:
        return None
    known = random.permutation(np.argwhere(data.slopes.is_known(rows)))
    places, inputs = known[: _SLOPES_PER_UNIT * len(units.centers)].T
    steps = _DIFFERENCE * np.eye(len(data.slopes.inputs))[inputs]
    slots, rises = data.slopes.moved(data.slots, rows[places], steps)
    moved = preprocessing.inputs(preprocessing.features.values(slots))
    before, after = (units.kernel.covariances(part, units.centers) for part in (points, moved))
    return (after - before[places]) / _DIFFERENCE, preprocessing.targets(rises) / _DIFFERENCE
