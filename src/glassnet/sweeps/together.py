"""Networks of one shape trained at once, each in a SIMD lane."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from time import perf_counter

import numpy as np

from glassnet.arrays import Floats
from glassnet.kernels import lane_epochs, stopping
from glassnet.kernels.block import Block, aligned_zeros, make_block, make_rows
from glassnet.kernels.descent import DESCENT as RULE
from glassnet.kernels.lane_epochs import BY_BATCH, BY_ROW, BY_SIGN, Team, run_lanes
from glassnet.kernels.lanes import Course, lane_count, measure
from glassnet.network.network import count_parameters, penalties
from glassnet.parallel import Signals
from glassnet.solvers.full_batch import FIRST_STRIDE
from glassnet.solvers.history import loss_of_a_constant, stop_reason
from glassnet.solvers.run import CHUNK_SECONDS, ceiling, set_stopping
from glassnet.solvers.settings import DESCENT, Settings
from glassnet.solvers.solver import record
from glassnet.solvers.training import split_rows
from glassnet.sweeps.data import Data
from glassnet.sweeps.grid import Setup
from glassnet.sweeps.trainer import OUTCOME, Trainer, outcome

LANE_SOLVERS = (*DESCENT, "rprop")
_MOST_ROWS = 100_000  # a lane adds up its losses in its own precision
_MOST_WEIGHTS = 2_000  # past this, the lanes' weights outgrow the cache


def kind_of(setup: Setup) -> Hashable:
    """Networks can share lanes if this is the same for them."""
    shared = replace(setup.settings, learning_rate=0, momentum=0, alpha=0, patience=None, tol=0)
    return setup.sizes, setup.activation, setup.output, shared, _method(setup.settings)


def lanes_pay(setup: Setup, rows: int, networks: int) -> bool:
    """Alone, a network fills its vectors with rows, which is as good once they are many."""
    settings, weights = setup.settings, count_parameters(setup.sizes)
    if settings.solver not in LANE_SOLVERS or networks < 4:
        return False
    batch = min(rows, settings.batch_size) if settings.solver in DESCENT else rows
    return rows <= _MOST_ROWS and weights <= _MOST_WEIGHTS and weights * batch <= 100 * networks


def _method(settings: Settings) -> int:
    if settings.solver == "rprop":
        return BY_SIGN
    plain = settings.solver == "sgd" and not (settings.momentum or settings.alpha)
    return BY_ROW if plain and settings.batch_size == 1 else BY_BATCH


class Together(Trainer):
    """At most `lane_count` networks, all of one kind."""

    def __init__(self, data: Data, setups: Sequence[Setup], seeds: Sequence[int]) -> None:
        settings = setups[0].settings
        self._data, self._setups, self._seeds = data, setups, seeds
        self._block = _block_for(setups[0])
        self._course = _course(data, settings.dtype, seeds)
        self._team = _team(data, setups, seeds)
        rows = self._course.training
        self._rule = record(
            RULE,
            adam=settings.solver == "adam",
            learning_rate=1,
            horizon=settings.epochs if settings.schedule == "cosine" else 0,
            momentum=settings.momentum,
            beta2=settings.beta2,
            epsilon=settings.epsilon,
            batch_size=settings.batch_size,
            shuffle=settings.solver in DESCENT and settings.shuffle and settings.batch_size < rows,
        )[0]
        self._clock = record(stopping.STOPPING_STATE, slowdown=1)[0]
        self._chunk = max(1, 1_000_000 // (rows * len(self._team.parameters)))

    def advance_to(self, epoch: int, signals: Signals) -> None:
        clock, last = self._clock, min(epoch, self._setups[0].settings.epochs)
        while clock["epoch"] < last and clock["stop"] == stopping.RUNNING and not signals.stop:
            started, end = perf_counter(), min(last, int(clock["epoch"]) + self._chunk)
            run_lanes(self._block, self._course, self._team, self._rule, clock, end)
            self._chunk *= 2 if perf_counter() - started < CHUNK_SECONDS / 2 and end < last else 1

    def parameters(self) -> Floats:
        diverged = self._team.watches["stop"] == stopping.DIVERGED
        return np.where(diverged, np.nan, self._reached()).T[: len(self._seeds)].astype(np.float64)

    def outcomes(self) -> np.ndarray:
        team, after = self._team, np.empty_like(self._team.rates, self._team.parameters.dtype)
        measure(self._block, self._course, self._reached(), after)
        found = []
        for lane, setup in enumerate(self._setups):
            loss, rules = float(team.losses[lane]), team.watches[lane]
            constant = partial(self._loss_of_a_constant, setup, self._seeds[lane])
            reason = stop_reason(int(rules["stop"]), loss, constant, setup.settings)
            found.append(outcome(loss, after[lane], rules["best"], rules["epoch"], reason))
        return np.array(found, OUTCOME)

    def _reached(self) -> Floats:
        team = self._team
        running = (team.watches["stop"] == stopping.RUNNING) & (self._data.validation is None)
        return np.where(running, team.parameters, team.kept)

    def _loss_of_a_constant(self, setup: Setup, seed: int) -> float:
        examples = self._data.split(setup.start(seed), seed)[0]
        return loss_of_a_constant(examples, setup.output, setup.settings)


def losses_of(setup: Setup, parameters: Floats, inputs: Floats, targets: Floats) -> Floats:
    """The mean loss on these rows for each of (networks, parameters). Infinite for NaN weights."""
    dtype = setup.settings.dtype
    block, course = _block_for(setup), _course(Data(inputs, targets), dtype, ())
    lanes = lane_count(dtype)
    losses = np.empty(-(-len(parameters) // lanes) * lanes, dtype)
    own = aligned_zeros((parameters.shape[1], lanes), dtype)
    for first in range(0, len(parameters), lanes):
        some = parameters[first : first + lanes]
        own[:, : len(some)] = some.T
        measure(block, course, own, losses[first : first + lanes])
    return np.where(np.isnan(losses), np.inf, losses)[: len(parameters)].astype(np.float64)


def _block_for(setup: Setup) -> Block:
    loss, dtype = setup.settings.loss, setup.settings.dtype
    block = make_block(setup.sizes, setup.activation, setup.output, loss, dtype, lane_count(dtype))
    block.weights[:] = 1
    return block


def _course(data: Data, dtype: str, seeds: Sequence[int]) -> Course:
    inputs, targets, own = data.inputs, data.targets, np.empty((0, 0), np.int32)
    if isinstance(data.validation, tuple):
        inputs, targets = map(np.vstack, zip((inputs, targets), data.validation, strict=True))
    elif data.validation:
        own = np.zeros((len(inputs), lane_count(dtype)), np.int32)
        for lane, seed in enumerate(seeds):
            own[:, lane] = np.concatenate(split_rows(np.arange(len(own)), data.validation, seed))
    return Course(make_rows(inputs, targets, None, dtype), data.training_rows, own)


def _team(data: Data, setups: Sequence[Setup], seeds: Sequence[int]) -> Team:
    """A spare lane is a network of zeros that has already stopped."""
    shared, starts = setups[0].settings, list(map(Setup.start, setups, seeds))
    lanes, used = lane_count(shared.dtype), slice(len(seeds))
    parameters, kept = aligned_zeros((2, starts[0].parameters.size, lanes), shared.dtype)
    parameters[:, used] = kept[:, used] = np.transpose([start.parameters for start in starts])
    state = aligned_zeros((4, *parameters.shape), shared.dtype)
    state[2] = FIRST_STRIDE if shared.solver == "rprop" else 0

    watches, rates = np.zeros(lanes, stopping.STOPPING_STATE), np.zeros(lanes)
    watches["best"], watches["ceiling"], watches["slowdown"] = np.inf, np.inf, 1
    watches["stop"][len(seeds) :] = stopping.STUCK
    extremes = np.array([np.abs(data.inputs[:1000]).max(), np.abs(data.targets).max()])
    figures = aligned_zeros((lane_epochs.FIGURES, lanes), shared.dtype)
    for lane, (setup, start) in enumerate(zip(setups, starts, strict=True)):
        settings = setup.settings
        set_stopping(watches[lane], settings, data.validation is not None)
        if settings.solver in DESCENT:
            watches["ceiling"][lane] = ceiling(extremes, start.parameters)
        rates[lane] = settings.learning_rate or 1
        figures[lane_epochs.MOMENTUM, lane] = settings.momentum
        figures[lane_epochs.ALPHA, lane] = settings.alpha
    with np.errstate(over="ignore"):
        figures[lane_epochs.RATE], figures[lane_epochs.CEILING] = rates, watches["ceiling"]
    figures[lane_epochs.OBJECTIVE] = np.inf
    return Team(
        method=_method(shared),
        watching=bool(watches["patience"].any()),
        parameters=parameters,
        state=state,
        kept=kept,
        penalised=penalties(starts[0], 1),
        figures=figures,
        rates=rates,
        losses=np.zeros(lanes),
        watches=watches,
        seeds=np.array([*seeds, *[0] * (lanes - len(seeds))], np.int64),
        cursors=np.zeros(lanes, np.int64),
        picks=np.zeros((lanes, lane_epochs.PICKS + 1), np.int64),
    )
