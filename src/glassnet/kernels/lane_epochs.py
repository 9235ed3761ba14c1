"""Epochs of sgd, Adam and iRprop+ for networks that share a wide vector.

Each has its own start, rate, momentum, penalty, order of rows and reason to stop.
"""

from typing import NamedTuple

from glassnet.arrays import Floats, Ints
from glassnet.kernels.block import Block
from glassnet.kernels.compiling import inlined, kernel, subroutine
from glassnet.kernels.lanes import (
    LaneExamples,
    backward,
    forward,
    gather_lane_rows,
    load_row,
    mean_losses,
)
from glassnet.kernels.shuffling import next_rows, permutation_for
from glassnet.kernels.stop_reasons import DIVERGED, RUNNING, STUCK
from glassnet.kernels.stopping import Struct, update_stopping
from glassnet.kernels.subnormals import flush_subnormals, set_mode
from glassnet.kernels.updates import (
    RPROP_GROW,
    RPROP_LEAST_STEP,
    RPROP_MOST_STEP,
    RPROP_SHRINK,
    adam_moments,
    adam_step,
    momentum_update,
    next_corrections,
    scheduled_rate,
)
from glassnet.kernels.vector import Vector, broadcast_wide, if_less, lane_sum, load_wide, store

# How weights move: straight from a row's errors, by a batch's gradient, or by iRprop+.
ONLINE, MINI_BATCH, RPROP = range(3)
# The rows of `LaneNetworks.scalars`.
RATE, MOMENTUM, ALPHA, LOSS_LIMIT, LOSS, MONITORED, OBJECTIVE, WORSENED, SCALARS = range(9)
SHUFFLE_BUFFER = 32  # shuffled rows drawn at a time for each lane


class LaneNetworks(NamedTuple):
    """The last axis is the lane, except in `shuffled_rows`."""

    method: int
    may_stop_early: bool  # some network may stop for lack of gain
    parameters: Floats
    state: Floats  # the gradient, then what the solver remembers, each like the parameters
    saved: Floats  # the parameters with the lowest validation loss, or those it stopped with
    penalised: Floats  # (parameter,): 1 for a weight, 0 for a bias
    scalars: Floats  # (SCALARS, lane)
    rates: Floats  # as they were given, while scalars[RATE] slows down and is 0 after a stop
    losses: Floats  # of the last epoch that each has run
    stopping: Struct
    seeds: Ints
    cursors: Ints
    shuffled_rows: Ints  # (lane, SHUFFLE_BUFFER + 1)


@inlined
def _scalar(networks: LaneNetworks, row: int) -> Vector:
    return load_wide(networks.scalars, (row, 0))


@subroutine
def _load_shuffled_rows(
    block: Block, examples: LaneExamples, networks: LaneNetworks, epoch: int, seen: int
) -> None:
    for lane in range(len(networks.seeds) if seen % SHUFFLE_BUFFER == 0 else 0):
        order = permutation_for(examples.training_rows, True, networks.seeds[lane], epoch)
        cursor = networks.cursors[lane] if seen else 0
        count = min(SHUFFLE_BUFFER, examples.training_rows - seen)
        networks.cursors[lane] = next_rows(order, cursor, networks.shuffled_rows[lane], count)
    for lane in range(len(networks.seeds)):
        block.row_indices[lane] = networks.shuffled_rows[lane, seen % SHUFFLE_BUFFER]
    gather_lane_rows(block, examples)


@inlined
def _take_gradient(networks: LaneNetworks, index: int, rows: int) -> Vector:
    """The objective's slope, from the gradient summed over `rows`, which then starts afresh."""
    summed = load_wide(networks.state, (0, index, 0))
    store(networks.state, (0, index, 0), broadcast_wide(networks.state, 0.0))
    penalty = _scalar(networks, ALPHA) * (2 * networks.penalised[index])
    return summed * (1 / rows) + penalty * load_wide(networks.parameters, (index, 0))


@subroutine
def _step(networks: LaneNetworks, rule: Struct, rate_scale: float, rows: int) -> None:
    """A step of sgd or Adam, at this multiple of each network's rate."""
    parameters, state = networks.parameters, networks.state
    momentum, epsilon = _scalar(networks, MOMENTUM), rule.epsilon
    if rule.adam:
        first_correction, second_correction = next_corrections(rule)
        rate_scale = rate_scale * second_correction / first_correction
        epsilon *= second_correction
    rate = _scalar(networks, RATE) * rate_scale
    for index in range(len(parameters)):
        slope = _take_gradient(networks, index, rows)
        carried = momentum * load_wide(state, (1, index, 0))
        if rule.adam:
            second = load_wide(state, (2, index, 0))
            velocity, second = adam_moments(carried, second, slope, momentum, rule.beta2)
            store(state, (2, index, 0), second)
            move = 0.0 - adam_step(velocity, second, rate, epsilon)
        else:
            velocity, move = momentum_update(carried, slope, rate, momentum, True)
        store(state, (1, index, 0), velocity)
        store(parameters, (index, 0), load_wide(parameters, (index, 0)) + move)


@subroutine
def _rprop_step(networks: LaneNetworks, rows: int) -> None:
    """The rule of `full_batch.rprop`, with its branches as choices lane by lane.

    That one multiplies step sizes in float64, so in float32 the two round differently.
    """
    parameters, state = networks.parameters, networks.state
    worsened, running = _scalar(networks, WORSENED), if_less(0.0, _scalar(networks, RATE), 1.0, 0.0)
    for index in range(len(parameters)):
        slope = _take_gradient(networks, index, rows)
        sign = if_less(slope, 0.0, -1.0, if_less(0.0, slope, 1.0, 0.0))
        agreement = sign * load_wide(state, (1, index, 0))
        size = load_wide(state, (2, index, 0)) * if_less(0.0, agreement, RPROP_GROW, 1.0)
        size *= if_less(agreement, 0.0, RPROP_SHRINK, 1.0)
        capped = if_less(RPROP_MOST_STEP, size, RPROP_MOST_STEP, size)
        size = if_less(size, RPROP_LEAST_STEP, RPROP_LEAST_STEP, capped)
        backtrack = 0.0 - worsened * load_wide(state, (3, index, 0))
        move = running * if_less(agreement, 0.0, backtrack, 0.0 - sign * size)
        store(state, (1, index, 0), if_less(agreement, 0.0, 0.0, sign))
        store(state, (2, index, 0), size)
        store(state, (3, index, 0), move)
        store(parameters, (index, 0), load_wide(parameters, (index, 0)) + move)


@subroutine
def _pass_over_rows(
    block: Block, examples: LaneExamples, networks: LaneNetworks, rule: Struct, progress: Struct
) -> None:
    """One epoch of descent or, for iRprop+, the gradient alone. The mean loss goes to LOSS."""
    online, rows = networks.method == ONLINE, examples.training_rows
    sums = networks.parameters if online else networks.state[0]
    factor = broadcast_wide(sums, 1.0)
    summed, batch_start = broadcast_wide(sums, 0.0), 0
    for seen in range(rows):
        if rule.shuffle:
            _load_shuffled_rows(block, examples, networks, progress.epoch, seen)
        else:
            load_row(block, examples, seen)
        summed += forward(block, networks.parameters)
        if online:
            rate_scale = scheduled_rate(rule, progress, seen, rows) if rule.horizon else 1.0
            factor = _scalar(networks, RATE) * -rate_scale
        backward(block, networks.parameters, sums, factor)
        if networks.method == MINI_BATCH and seen + 1 == min(batch_start + rule.batch_size, rows):
            rate_scale = scheduled_rate(rule, progress, batch_start, rows)
            _step(networks, rule, rate_scale, seen + 1 - batch_start)
            batch_start = seen + 1
    store(networks.scalars, (LOSS, 0), summed / rows)


@subroutine
def _update_objective(networks: LaneNetworks) -> None:
    squares = broadcast_wide(networks.parameters, 0.0)
    for index in range(len(networks.parameters)):
        value = load_wide(networks.parameters, (index, 0))
        squares += networks.penalised[index] * value * value
    objective = _scalar(networks, LOSS) + _scalar(networks, ALPHA) * squares
    store(
        networks.scalars, (WORSENED, 0), if_less(_scalar(networks, OBJECTIVE), objective, 1.0, 0.0)
    )
    store(networks.scalars, (OBJECTIVE, 0), objective)


@subroutine
def _update_each_stopping(networks: LaneNetworks, epoch: int, validating: bool) -> bool:
    """Apply the stopping rules to each network. Return whether any is still running."""
    scalars, running = networks.scalars, False
    monitored = MONITORED if validating else OBJECTIVE if networks.may_stop_early else LOSS
    for lane in range(len(networks.stopping)):
        stopping = networks.stopping[lane]
        if stopping.stop != RUNNING:
            continue
        stopping.epoch, networks.losses[lane] = epoch, scalars[LOSS, lane]
        best = update_stopping(
            stopping, float(scalars[LOSS, lane]), float(scalars[monitored, lane]), validating
        )
        if best if validating else stopping.stop != RUNNING:
            for index in range(len(networks.saved)):
                networks.saved[index, lane] = networks.parameters[index, lane]
        scalars[RATE, lane] = (
            networks.rates[lane] * stopping.rate_factor * (stopping.stop == RUNNING)
        )
        running |= stopping.stop == RUNNING
        if stopping.stop == DIVERGED:  # it goes on as zeros, which cannot diverge again
            for index in range(len(networks.saved)):
                networks.parameters[index, lane] = networks.state[1, index, lane] = 0
                networks.state[2, index, lane] = 0
    return running


@kernel
def run_lanes(
    block: Block,
    examples: LaneExamples,
    networks: LaneNetworks,
    rule: Struct,
    progress: Struct,
    end: int,
) -> None:
    """Run until `progress.epoch` is `end`, or every network has stopped."""
    rows, mode = len(examples.rows.inputs), flush_subnormals()
    validating, rprop = examples.training_rows < rows, networks.method == RPROP
    if rprop and progress.epoch == 0:
        _pass_over_rows(block, examples, networks, rule, progress)
        _update_objective(networks)
    while progress.epoch < end and progress.stop == RUNNING:
        if rprop:
            _rprop_step(networks, examples.training_rows)
        _pass_over_rows(block, examples, networks, rule, progress)
        if rprop or networks.may_stop_early:
            _update_objective(networks)
        if validating:
            losses = networks.scalars[MONITORED]
            mean_losses(block, examples, networks.parameters, examples.training_rows, rows, losses)
        progress.epoch += 1
        # Looking at each network takes as long as a short epoch, so it waits for a reason.
        diverging = if_less(_scalar(networks, LOSS), _scalar(networks, LOSS_LIMIT), 0.0, 1.0)
        due = networks.may_stop_early or progress.epoch == end or lane_sum(diverging) > 0
        if due and not _update_each_stopping(networks, progress.epoch - 1, validating):
            progress.stop = STUCK
    set_mode(mode)
