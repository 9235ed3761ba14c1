"""Epochs of mini-batch gradient descent: sgd, with or without momentum, and Adam."""

import math

from glassnet.arrays import Floats
from glassnet.kernels.block import ExampleArrays
from glassnet.kernels.compiling import inlined, kernel, subroutine
from glassnet.kernels.evaluate import penalty_of
from glassnet.kernels.outputs import loss_and_errors
from glassnet.kernels.passes import backward, forward, gather, sum_gradient
from glassnet.kernels.shuffling import next_rows, permutation_for
from glassnet.kernels.signs import project
from glassnet.kernels.stopping import Struct, Workspace, end_epoch
from glassnet.kernels.subnormals import flush_subnormals, set_mode
from glassnet.kernels.updates import (
    adam_moments,
    adam_step,
    momentum_update,
    next_corrections,
    scheduled_rate,
)
from glassnet.kernels.vector import absolute, if_less, lanes_of, load, prefetch, store


@subroutine
def _step(
    rule: Struct, parameters: Floats, penalty: Floats, state: Floats, rate: float, size: float
) -> None:
    """Move the parameters by the gradient in state[0], summed over a batch of this `size`."""
    gradient, velocities, second_moments = state[0], state[1], state[2]
    momentum, beta2, epsilon, nesterov = rule.momentum, rule.beta2, rule.epsilon, rule.nesterov
    per_row, per_penalty = 1 / size, 2 / size if rule.like_sklearn else 2.0
    decay = rate * rule.decay
    if rule.decay:
        per_penalty = 0.0
    adam = rule.adam
    if adam:
        first_correction, second_correction = next_corrections(rule)
        rate *= second_correction / first_correction
        epsilon *= 1.0 if rule.like_sklearn else second_correction
    is_penalised = rule.penalised
    for index in range(0, len(parameters), lanes_of(parameters)):
        value, slope = load(parameters, index), per_row * load(gradient, index)
        if is_penalised:
            penalised = load(penalty, index) * value
            slope += per_penalty * penalised
            value -= decay * penalised
        carried = momentum * load(velocities, index)
        if adam:
            second = load(second_moments, index)
            velocity, second = adam_moments(carried, second, slope, momentum, beta2)
            store(second_moments, index, second)
            value -= adam_step(velocity, second, rate, epsilon)
        else:
            velocity, move = momentum_update(carried, slope, rate, momentum, nesterov)
            value += move
        store(velocities, index, velocity)
        store(parameters, index, value)


@subroutine
def _soft_threshold(rule: Struct, parameters: Floats, state: Floats, rate: float) -> None:
    """The proximal step of the L1 penalty: move each weight towards 0, and never past it.

    It moves as far as a steady slope of `l1` would, so a weight rests only where the lasso's does.
    """
    correction = math.sqrt(rule.second_correction)  # a steady slope needs none for its first moment
    for index in range(0, len(parameters), lanes_of(parameters)):
        value, slope = load(parameters, index), rule.l1 * load(state[3], index)
        if rule.adam:
            second = load(state[2], index)
            threshold = adam_step(slope, second, rate * correction, rule.epsilon * correction)
        else:
            threshold = slope * (rate / (1 - rule.momentum))
        shrunk = value - if_less(value, 0.0, 0.0 - threshold, threshold)
        store(parameters, index, if_less(absolute(value), threshold, 0.0, shrunk))


@subroutine
def _l1_norm(parameters: Floats, is_weight: Floats) -> float:
    norm = 0.0
    for index in range(len(parameters)):
        norm += is_weight[index] * abs(parameters[index])
    return norm


@inlined
def _prefetch_row(rows: ExampleArrays, row: int) -> None:
    for column in range(0, rows.inputs.shape[1], 64 // rows.inputs.itemsize):
        prefetch(rows.inputs, (row, column))
    prefetch(rows.inputs, (row, rows.inputs.shape[1] - 1))
    prefetch(rows.targets, (row, 0))


@kernel
def descent_epochs(work: Workspace, log: Floats, rule: Struct, state: Floats) -> None:
    """Run up to len(log) epochs.

    `state` holds the gradient, the velocity (Adam's first moment), Adam's second moment, and a
    mask that is 1 for a weight and 0 for a bias.
    """
    block, rows, parameters = work.block, work.rows, work.parameters
    total_rows, capacity, mode = len(rows.inputs), len(block.weights), flush_subnormals()
    for epoch in range(len(log)):
        order = permutation_for(total_rows, rule.shuffle, rule.seed, work.stopping.epoch)
        batch_start, batch_end = 0, min(rule.batch_size, total_rows)
        seen, count, loss, batch_weight = 0, min(capacity, batch_end), 0.0, 0.0
        cursor = next_rows(order, seen, block.row_indices, count)
        while seen < total_rows:
            width = gather(block, rows, count)
            batch_has_begun = seen > batch_start
            seen += count
            batch_is_whole = seen == batch_end
            if batch_is_whole:
                batch_end = min(seen + rule.batch_size, total_rows)
            # The next block's rows travel from memory while this block is computed.
            count = min(capacity, batch_end - seen)
            cursor = next_rows(order, cursor, block.row_indices, count)
            if rows.inputs.size > 100_000:
                for lane in range(count):
                    _prefetch_row(rows, block.row_indices[lane])

            forward(block, parameters, width)
            loss += loss_and_errors(block, width)
            backward(block, parameters, width)
            sum_gradient(block, state[0], width, batch_has_begun)
            if rule.like_sklearn and len(rows.weights):
                for lane in range(width):
                    batch_weight += block.weights[lane]
            if batch_is_whole:
                rate = scheduled_rate(rule, work.stopping, batch_start, total_rows)
                size = batch_weight or float(seen - batch_start)
                _step(rule, parameters, work.penalty, state, rate, size)
                if rule.l1:
                    _soft_threshold(rule, parameters, state, rate)
                if len(work.signs):
                    project(parameters, work.signs)
                batch_start, batch_weight = seen, 0.0
        loss /= total_rows
        objective = loss
        if work.stopping.patience:
            objective += penalty_of(work.penalty, parameters)
            if rule.l1:
                objective += rule.l1 * _l1_norm(parameters, state[3])
        if end_epoch(work, log[epoch], loss, objective):
            break
    set_mode(mode)
