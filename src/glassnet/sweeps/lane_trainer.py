"""Networks of one shape trained at once, each in a SIMD lane."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from time import perf_counter

import numpy as np

from glassnet.arrays import Floats
from glassnet.kernels import lane_epochs, stop_reasons, stopping
from glassnet.kernels.block import Block, aligned_zeros, make_block, make_example_arrays
from glassnet.kernels.lane_epochs import MINI_BATCH, ONLINE, RPROP, LaneNetworks, run_lanes
from glassnet.kernels.lanes import LaneExamples, lane_count, training_losses
from glassnet.kernels.updates import RPROP_FIRST_STEP, UPDATE_RULE
from glassnet.network.network import count_parameters, penalties
from glassnet.parallel import Signals
from glassnet.solvers.history import baseline_loss, stop_reason
from glassnet.solvers.run import CHUNK_SECONDS, loss_limit, set_stopping
from glassnet.solvers.settings import DESCENT, Settings
from glassnet.solvers.solver import make_struct
from glassnet.solvers.training import split_rows
from glassnet.sweeps.data import SweepData
from glassnet.sweeps.grid import NetworkConfig
from glassnet.sweeps.trainer import OUTCOME, Trainer, outcome

LANE_SOLVERS = (*DESCENT, "rprop")
_MOST_ROWS = 100_000  # a lane adds up its losses in its own precision
_MOST_WEIGHTS = 2_000  # past this, the lanes' weights outgrow the cache


def lane_group(config: NetworkConfig) -> Hashable:
    """Networks can share lanes if this is the same for them."""
    shared = replace(config.settings, learning_rate=0, momentum=0, alpha=0, patience=None, tol=0)
    return config.sizes, config.activation, config.output, shared, _method(config.settings)


def lanes_are_faster(config: NetworkConfig, rows: int, networks: int) -> bool:
    """On its own, a network fills its vectors with rows, which is as good once they are many."""
    settings, weights = config.settings, count_parameters(config.sizes)
    if settings.solver not in LANE_SOLVERS or networks < 4:
        return False
    batch = min(rows, settings.batch_size) if settings.solver in DESCENT else rows
    return rows <= _MOST_ROWS and weights <= _MOST_WEIGHTS and weights * batch <= 100 * networks


def _method(settings: Settings) -> int:
    if settings.solver == "rprop":
        return RPROP
    plain = settings.solver == "sgd" and not (settings.momentum or settings.alpha)
    return ONLINE if plain and settings.batch_size == 1 else MINI_BATCH


class LaneTrainer(Trainer):
    """At most `lane_count` networks, all of one `lane_group`."""

    def __init__(
        self, data: SweepData, configs: Sequence[NetworkConfig], seeds: Sequence[int]
    ) -> None:
        settings = configs[0].settings
        self._data, self._configs, self._seeds = data, configs, seeds
        self._block = _block_for(configs[0])
        self._examples = _lane_examples(data, settings.dtype, seeds)
        self._networks = _lane_networks(data, configs, seeds)
        rows = self._examples.training_rows
        self._rule = make_struct(
            UPDATE_RULE,
            adam=settings.solver == "adam",
            learning_rate=1,
            horizon=settings.epochs if settings.schedule == "cosine" else 0,
            momentum=settings.momentum,
            beta2=settings.beta2,
            epsilon=settings.epsilon,
            batch_size=settings.batch_size,
            shuffle=settings.solver in DESCENT and settings.shuffle and settings.batch_size < rows,
        )[0]
        self._progress = make_struct(stopping.STOPPING_STATE, rate_factor=1)[0]
        self._chunk = max(1, 1_000_000 // (rows * len(self._networks.parameters)))

    def advance_to(self, epoch: int, signals: Signals) -> None:
        progress, last = self._progress, min(epoch, self._configs[0].settings.epochs)
        while (
            progress["epoch"] < last
            and progress["stop"] == stop_reasons.RUNNING
            and not signals.stop
        ):
            started, end = perf_counter(), min(last, int(progress["epoch"]) + self._chunk)
            run_lanes(self._block, self._examples, self._networks, self._rule, progress, end)
            self._chunk *= 2 if perf_counter() - started < CHUNK_SECONDS / 2 and end < last else 1

    def parameters(self) -> Floats:
        diverged = self._networks.stopping["stop"] == stop_reasons.DIVERGED
        return np.where(diverged, np.nan, self._reached()).T[: len(self._seeds)].astype(np.float64)

    def outcomes(self) -> np.ndarray:
        networks = self._networks
        after = np.empty_like(networks.rates, networks.parameters.dtype)
        training_losses(self._block, self._examples, self._reached(), after)
        outcomes = []
        for lane, config in enumerate(self._configs):
            loss, rules = float(networks.losses[lane]), networks.stopping[lane]
            constant = partial(self._baseline_loss, config, self._seeds[lane])
            reason = stop_reason(int(rules["stop"]), loss, constant, config.settings)
            outcomes.append(outcome(loss, after[lane], rules["best"], rules["epoch"], reason))
        return np.array(outcomes, OUTCOME)

    def _reached(self) -> Floats:
        networks = self._networks
        running = (networks.stopping["stop"] == stop_reasons.RUNNING) & (
            self._data.validation is None
        )
        return np.where(running, networks.parameters, networks.saved)

    def _baseline_loss(self, config: NetworkConfig, seed: int) -> float:
        examples = self._data.split(config.initial_network(seed), seed)[0]
        return baseline_loss(examples, config.output, config.settings)


def losses_of(config: NetworkConfig, parameters: Floats, inputs: Floats, targets: Floats) -> Floats:
    """The mean loss on these rows for each of (networks, parameters). Infinite for NaN weights."""
    dtype = config.settings.dtype
    block, examples = _block_for(config), _lane_examples(SweepData(inputs, targets), dtype, ())
    lanes = lane_count(dtype)
    losses = np.empty(-(-len(parameters) // lanes) * lanes, dtype)
    in_lanes = aligned_zeros((parameters.shape[1], lanes), dtype)
    for first in range(0, len(parameters), lanes):
        networks = parameters[first : first + lanes]
        in_lanes[:, : len(networks)] = networks.T
        training_losses(block, examples, in_lanes, losses[first : first + lanes])
    return np.where(np.isnan(losses), np.inf, losses)[: len(parameters)].astype(np.float64)


def _block_for(config: NetworkConfig) -> Block:
    loss, dtype = config.settings.loss, config.settings.dtype
    block = make_block(
        config.sizes, config.activation, config.output, loss, dtype, lane_count(dtype)
    )
    block.weights[:] = 1
    return block


def _lane_examples(data: SweepData, dtype: str, seeds: Sequence[int]) -> LaneExamples:
    inputs, targets, order = data.inputs, data.targets, np.empty((0, 0), np.int32)
    if isinstance(data.validation, tuple):
        inputs, targets = map(np.vstack, zip((inputs, targets), data.validation, strict=True))
    elif data.validation:
        order = np.zeros((len(inputs), lane_count(dtype)), np.int32)
        for lane, seed in enumerate(seeds):
            rows = split_rows(np.arange(len(order)), data.validation, seed)
            order[:, lane] = np.concatenate(rows)
    return LaneExamples(
        make_example_arrays(inputs, targets, None, dtype), data.training_rows, order
    )


def _lane_networks(
    data: SweepData, configs: Sequence[NetworkConfig], seeds: Sequence[int]
) -> LaneNetworks:
    """A spare lane is a network of zeros that has already stopped."""
    shared, starts = configs[0].settings, list(map(NetworkConfig.initial_network, configs, seeds))
    lanes, used = lane_count(shared.dtype), slice(len(seeds))
    parameters, saved = aligned_zeros((2, starts[0].parameters.size, lanes), shared.dtype)
    parameters[:, used] = saved[:, used] = np.transpose([start.parameters for start in starts])
    state = aligned_zeros((4, *parameters.shape), shared.dtype)
    state[2] = RPROP_FIRST_STEP if shared.solver == "rprop" else 0

    rules, rates = np.zeros(lanes, stopping.STOPPING_STATE), np.zeros(lanes)
    rules["best"], rules["loss_limit"], rules["rate_factor"] = np.inf, np.inf, 1
    rules["stop"][len(seeds) :] = stop_reasons.STUCK
    extremes = np.array([np.abs(data.inputs[:1000]).max(), np.abs(data.targets).max()])
    scalars = aligned_zeros((lane_epochs.SCALARS, lanes), shared.dtype)
    for lane, (config, start) in enumerate(zip(configs, starts, strict=True)):
        settings = config.settings
        set_stopping(rules[lane], settings, data.validation is not None)
        if settings.solver in DESCENT:
            rules["loss_limit"][lane] = loss_limit(extremes, start.parameters)
        rates[lane] = settings.learning_rate or 1
        scalars[lane_epochs.MOMENTUM, lane] = settings.momentum
        scalars[lane_epochs.ALPHA, lane] = settings.alpha
    with np.errstate(over="ignore"):
        scalars[lane_epochs.RATE], scalars[lane_epochs.LOSS_LIMIT] = rates, rules["loss_limit"]
    scalars[lane_epochs.OBJECTIVE] = np.inf
    return LaneNetworks(
        method=_method(shared),
        may_stop_early=bool(rules["patience"].any()),
        parameters=parameters,
        state=state,
        saved=saved,
        penalised=penalties(starts[0], 1),
        scalars=scalars,
        rates=rates,
        losses=np.zeros(lanes),
        stopping=rules,
        seeds=np.array([*seeds, *[0] * (lanes - len(seeds))], np.int64),
        cursors=np.zeros(lanes, np.int64),
        shuffled_rows=np.zeros((lanes, lane_epochs.SHUFFLE_BUFFER + 1), np.int64),
    )
