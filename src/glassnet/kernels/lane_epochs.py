"""Epochs of sgd, Adam and iRprop+ for networks that share a wide vector.

Each has its own start, rate, momentum, penalty, order of rows and reason to stop.
"""

import math
from typing import NamedTuple

from glassnet.arrays import Floats, Ints
from glassnet.kernels.block import Block
from glassnet.kernels.compiling import inlined, kernel, part
from glassnet.kernels.descent import flushed, rate_at
from glassnet.kernels.lanes import Course, backward, deal_rows, forward, mean_losses, take_row
from glassnet.kernels.shuffling import order_of, pick
from glassnet.kernels.stopping import DIVERGED, RUNNING, STUCK, Record, judge
from glassnet.kernels.vector import (
    Vector,
    broadcast_wide,
    if_less,
    load_wide,
    square_root,
    store,
    total,
)

# How weights move: straight from a row's errors, by a batch's gradient, or by iRprop+.
BY_ROW, BY_BATCH, BY_SIGN = range(3)
# The rows of `Team.figures`.
RATE, MOMENTUM, ALPHA, CEILING, LOSS, WATCHED, OBJECTIVE, WORSENED, FIGURES = range(9)
PICKS = 32  # shuffled rows drawn at a time for each lane


class Team(NamedTuple):
    """The last axis is the lane, except in `picks`."""

    method: int
    watching: bool  # some network may stop for lack of gain
    parameters: Floats
    state: Floats  # the gradient, then what the solver remembers, each like the parameters
    kept: Floats  # the parameters with the lowest validation loss, or those it stopped with
    penalised: Floats  # (parameter,): 1 for a weight, 0 for a bias
    figures: Floats
    rates: Floats  # as they were given, while figures[RATE] slows down and is 0 after a stop
    losses: Floats  # of the last epoch that each has run
    watches: Record
    seeds: Ints
    cursors: Ints
    picks: Ints  # (lane, PICKS + 1)


@inlined
def _figure(team: Team, row: int) -> Vector:
    return load_wide(team.figures, (row, 0))


@part
def _deal_shuffled(block: Block, course: Course, team: Team, epoch: int, met: int) -> None:
    for lane in range(len(team.seeds) if met % PICKS == 0 else 0):
        order = order_of(course.training, True, team.seeds[lane], epoch)
        cursor, count = team.cursors[lane] if met else 0, min(PICKS, course.training - met)
        team.cursors[lane] = pick(order, cursor, team.picks[lane], count)
    for lane in range(len(team.seeds)):
        block.picked[lane] = team.picks[lane, met % PICKS]
    deal_rows(block, course)


@inlined
def _take_slope(team: Team, index: int, rows: int) -> Vector:
    """The objective's slope, from the gradient summed over `rows`, which then starts afresh."""
    summed = load_wide(team.state, (0, index, 0))
    store(team.state, (0, index, 0), broadcast_wide(team.state, 0.0))
    penalty = _figure(team, ALPHA) * (2 * team.penalised[index])
    return summed * (1 / rows) + penalty * load_wide(team.parameters, (index, 0))


@part
def _step(team: Team, rule: Record, share: float, rows: int) -> None:
    """The rules of `descent`, at this share of each network's rate."""
    rule.steps += 1
    momentum, epsilon = _figure(team, MOMENTUM), rule.epsilon
    if rule.adam:
        correction = math.sqrt(1 - rule.beta2**rule.steps)
        share, epsilon = share * correction / (1 - rule.momentum**rule.steps), epsilon * correction
    rate = _figure(team, RATE) * share
    for index in range(len(team.parameters)):
        slope = _take_slope(team, index, rows)
        heading = momentum * load_wide(team.state, (1, index, 0))
        if rule.adam:
            heading += (1.0 - momentum) * slope
            size = rule.beta2 * load_wide(team.state, (2, index, 0))
            size += (1 - rule.beta2) * slope * slope + 1e-32
            store(team.state, (2, index, 0), size)
            move = 0.0 - rate * heading / (square_root(size) + epsilon)
        else:
            heading -= rate * slope
            move = momentum * heading - rate * slope
        store(team.state, (1, index, 0), flushed(heading))
        store(team.parameters, (index, 0), flushed(load_wide(team.parameters, (index, 0)) + move))


@part
def _step_by_sign(team: Team, rows: int) -> None:
    """The rule of `full_batch.rprop`, with its branches as choices lane by lane."""
    worsened, running = _figure(team, WORSENED), if_less(0.0, _figure(team, RATE), 1.0, 0.0)
    for index in range(len(team.parameters)):
        slope = _take_slope(team, index, rows)
        sign = if_less(slope, 0.0, -1.0, if_less(0.0, slope, 1.0, 0.0))
        agreement = sign * load_wide(team.state, (1, index, 0))
        stride = load_wide(team.state, (2, index, 0)) * if_less(0.0, agreement, 1.2, 1.0)
        stride *= if_less(agreement, 0.0, 0.5, 1.0)
        stride = if_less(stride, 1e-12, 1e-12, if_less(50.0, stride, 50.0, stride))
        retreat = 0.0 - worsened * load_wide(team.state, (3, index, 0))
        move = running * if_less(agreement, 0.0, retreat, 0.0 - sign * stride)
        store(team.state, (1, index, 0), if_less(agreement, 0.0, 0.0, sign))
        store(team.state, (2, index, 0), stride)
        store(team.state, (3, index, 0), move)
        store(team.parameters, (index, 0), load_wide(team.parameters, (index, 0)) + move)


@part
def _pass_over_rows(block: Block, course: Course, team: Team, rule: Record, clock: Record) -> None:
    """One epoch of descent or, for iRprop+, the gradient alone. The mean loss goes to LOSS."""
    by_row, rows = team.method == BY_ROW, course.training
    sums = team.parameters if by_row else team.state[0]
    factor = broadcast_wide(sums, 1.0)
    summed, batch_start = broadcast_wide(sums, 0.0), 0
    for met in range(rows):
        if rule.shuffle:
            _deal_shuffled(block, course, team, clock.epoch, met)
        else:
            take_row(block, course, met)
        summed += forward(block, team.parameters)
        if by_row:
            share = rate_at(rule, clock, met, rows) if rule.horizon else 1.0
            factor = _figure(team, RATE) * -share
        backward(block, team.parameters, sums, factor)
        if team.method == BY_BATCH and met + 1 == min(batch_start + rule.batch_size, rows):
            _step(team, rule, rate_at(rule, clock, batch_start, rows), met + 1 - batch_start)
            batch_start = met + 1
    store(team.figures, (LOSS, 0), summed / rows)


@part
def _note_objective(team: Team) -> None:
    squares = broadcast_wide(team.parameters, 0.0)
    for index in range(len(team.parameters)):
        value = load_wide(team.parameters, (index, 0))
        squares += team.penalised[index] * value * value
    objective = _figure(team, LOSS) + _figure(team, ALPHA) * squares
    store(team.figures, (WORSENED, 0), if_less(_figure(team, OBJECTIVE), objective, 1.0, 0.0))
    store(team.figures, (OBJECTIVE, 0), objective)


@part
def _judge_each(team: Team, epoch: int, validating: bool) -> bool:
    """Judge each network as `watch` judges one. Return whether any is still running."""
    figures, running = team.figures, False
    watched = WATCHED if validating else OBJECTIVE if team.watching else LOSS
    for lane in range(len(team.watches)):
        stopping = team.watches[lane]
        if stopping.stop != RUNNING:
            continue
        stopping.epoch, team.losses[lane] = epoch, figures[LOSS, lane]
        best = judge(
            stopping, float(figures[LOSS, lane]), float(figures[watched, lane]), validating
        )
        if best if validating else stopping.stop != RUNNING:
            for index in range(len(team.kept)):
                team.kept[index, lane] = team.parameters[index, lane]
        figures[RATE, lane] = team.rates[lane] * stopping.slowdown * (stopping.stop == RUNNING)
        running |= stopping.stop == RUNNING
        if stopping.stop == DIVERGED:  # it goes on as zeros, which raise no further alarm
            for index in range(len(team.kept)):
                team.parameters[index, lane] = team.state[1, index, lane] = 0
                team.state[2, index, lane] = 0
    return running


@kernel
def run_lanes(
    block: Block, course: Course, team: Team, rule: Record, clock: Record, end: int
) -> None:
    """Run until `clock.epoch` is `end`, or every network has stopped."""
    rows = len(course.rows.inputs)
    validating, by_sign = course.training < rows, team.method == BY_SIGN
    if by_sign and clock.epoch == 0:
        _pass_over_rows(block, course, team, rule, clock)
        _note_objective(team)
    while clock.epoch < end and clock.stop == RUNNING:
        if by_sign:
            _step_by_sign(team, course.training)
        _pass_over_rows(block, course, team, rule, clock)
        if by_sign or team.watching:
            _note_objective(team)
        if validating:
            mean_losses(
                block, course, team.parameters, course.training, rows, team.figures[WATCHED]
            )
        clock.epoch += 1
        # Looking at each network takes as long as a short epoch, so it waits for a reason.
        alarms = if_less(_figure(team, LOSS), _figure(team, CEILING), 0.0, 1.0)
        due = team.watching or clock.epoch == end or total(alarms) > 0
        if due and not _judge_each(team, clock.epoch - 1, validating):
            clock.stop = STUCK
