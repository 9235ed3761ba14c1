"""Epochs of mini-batch descent: sgd, with or without momentum, and Adam."""

import math

import numpy as np

from glassnet.arrays import Floats
from glassnet.kernels.block import Rows
from glassnet.kernels.compiling import inlined, kernel, part
from glassnet.kernels.evaluate import penalty_of
from glassnet.kernels.outputs import score
from glassnet.kernels.passes import backward, forward, gather, sum_gradient
from glassnet.kernels.shuffling import order_of, pick
from glassnet.kernels.stopping import Job, Record, end_epoch
from glassnet.kernels.vector import (
    Vector,
    if_less,
    lanes_of,
    load,
    magnitude,
    prefetch,
    square_root,
    store,
)

DESCENT = np.dtype(
    [
        ("adam", "?"),
        ("learning_rate", "f8"),
        ("horizon", "i8"),  # the epoch at which the cosine schedule reaches 0; 0 for no cosine
        ("warm_up", "f8"),  # the share of the horizon over which the rate first rises
        ("power", "f8"),  # of scikit-learn's invscaling schedule
        ("momentum", "f8"),  # β₁ for Adam
        ("nesterov", "?"),
        ("beta2", "f8"),  # Adam's β₂
        ("epsilon", "f8"),
        ("decay", "f8"),  # AdamW's weight decay, as a multiple of each parameter's penalty
        ("like_sklearn", "?"),  # divide loss and penalty by the batch's weight; ε before correction
        ("batch_size", "i8"),
        ("shuffle", "?"),
        ("seed", "i8"),
        ("steps", "i8"),
    ],
    align=True,
)


@inlined
def flushed(vector: Vector) -> Vector:
    """What decays for ever would reach the subnormal numbers, on which processors crawl."""
    return if_less(magnitude(vector), 1e-30, 0.0, vector)


@part
def rate_at(rule: Record, stopping: Record, rows_met: int, rows: int) -> float:
    """The learning rate after `rows_met` rows of the present epoch."""
    rate: float = rule.learning_rate * stopping.slowdown
    if rule.horizon:
        done = (stopping.epoch + rows_met / rows) / rule.horizon
        rate *= 0.5 + 0.5 * math.cos(math.pi * done)
        if done < rule.warm_up:
            rate *= 0.05 + 0.95 * done / rule.warm_up
    if rule.power:
        rate /= (stopping.epoch * rows + 1.0) ** rule.power
    return rate


@part
def _step(
    rule: Record, parameters: Floats, penalty: Floats, state: Floats, rate: float, mass: float
) -> None:
    """Move the parameters by the gradient summed in state[0] over rows that weigh `mass`."""
    gradient, velocity, spread = state[0], state[1], state[2]
    rule.steps += 1
    momentum, beta2, epsilon, nesterov = rule.momentum, rule.beta2, rule.epsilon, rule.nesterov
    per_row, per_penalty = 1 / mass, 2 / mass if rule.like_sklearn else 2.0
    decay = rate * rule.decay
    if rule.decay:
        per_penalty = 0.0
    adam = rule.adam
    if adam:
        # Both averages start at 0, and these factors make up for that.
        spread_so_far = math.sqrt(1 - beta2**rule.steps)
        rate *= spread_so_far / (1 - momentum**rule.steps)
        epsilon *= 1.0 if rule.like_sklearn else spread_so_far
    for index in range(0, len(parameters), lanes_of(parameters)):
        value = load(parameters, index)
        penalised = load(penalty, index) * value
        slope = per_row * load(gradient, index) + per_penalty * penalised
        if adam:
            heading = momentum * load(velocity, index) + (1 - momentum) * slope
            size = beta2 * load(spread, index) + ((1 - beta2) * slope * slope + 1e-32)
            store(spread, index, size)
            value -= rate * heading / (square_root(size) + epsilon) + decay * penalised
        else:
            heading = momentum * load(velocity, index) - rate * slope
            value += momentum * heading - rate * slope if nesterov else heading
        store(velocity, index, flushed(heading))
        store(parameters, index, flushed(value))


@inlined
def _request(rows: Rows, row: int) -> None:
    for column in range(0, rows.inputs.shape[1], 64 // rows.inputs.itemsize):
        prefetch(rows.inputs, (row, column))
    prefetch(rows.inputs, (row, rows.inputs.shape[1] - 1))
    prefetch(rows.targets, (row, 0))


@kernel
def descend(job: Job, log: Floats, rule: Record, state: Floats) -> None:
    """Run up to len(log) epochs. `state` holds the gradient and Adam's two running averages."""
    block, rows, parameters = job.block, job.rows, job.parameters
    total_rows, capacity = len(rows.inputs), len(block.weights)
    for epoch in range(len(log)):
        order = order_of(total_rows, rule.shuffle, rule.seed, job.stopping.epoch)
        batch_start, batch_end = 0, min(rule.batch_size, total_rows)
        met, count, loss, mass = 0, min(capacity, batch_end), 0.0, 0.0
        cursor = pick(order, met, block.picked, count)
        while met < total_rows:
            width = gather(block, rows, count)
            batch_has_begun = met > batch_start
            met += count
            batch_is_whole = met == batch_end
            if batch_is_whole:
                batch_end = min(met + rule.batch_size, total_rows)
            # The next block's rows travel from memory while this block is computed.
            count = min(capacity, batch_end - met)
            cursor = pick(order, cursor, block.picked, count)
            if rows.inputs.size > 100_000:
                for lane in range(count):
                    _request(rows, block.picked[lane])

            forward(block, parameters, width)
            loss += score(block, width)
            backward(block, parameters, width)
            sum_gradient(block, state[0], width, batch_has_begun)
            if rule.like_sklearn and len(rows.weights):
                for lane in range(width):
                    mass += block.weights[lane]
            if batch_is_whole:
                rate = rate_at(rule, job.stopping, batch_start, total_rows)
                _step(rule, parameters, job.penalty, state, rate, mass or float(met - batch_start))
                batch_start, mass = met, 0.0
        loss /= total_rows
        objective = loss
        if job.stopping.patience:
            objective += penalty_of(job.penalty, parameters)
        if end_epoch(job, log[epoch], loss, objective):
            return
