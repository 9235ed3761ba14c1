"""Online gradient descent: a step after each row, with a layer's neurons in the lanes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from glassnet.arrays import Floats
from glassnet.kernels.activations import activate
from glassnet.kernels.block import Block, aligned_zeros, padded
from glassnet.kernels.compiling import inlined, kernel, subroutine
from glassnet.kernels.outputs import elementwise_output
from glassnet.kernels.shuffling import next_rows, permutation_for
from glassnet.kernels.stopping import Struct, Workspace, end_epoch
from glassnet.kernels.updates import scheduled_rate
from glassnet.kernels.vector import broadcast, lane_sum, lanes_of, load, store


class RowWorkspace(NamedTuple):
    """One row's numbers as (layer, neuron), with every layer padded to whole vectors."""

    weights: Floats  # every layer's (inputs + 1, neurons) matrix, one under the other
    values: Floats
    slopes: Floats
    errors: Floats
    mask: Floats  # 1 for a neuron, 0 for padding
    target: Floats


def make_row_workspace(sizes: tuple[int, ...], dtype: DTypeLike) -> RowWorkspace:
    shape = (len(sizes), padded(max(sizes), dtype))
    mask = aligned_zeros(shape, dtype)
    mask[:] = np.arange(shape[1]) < np.array(sizes)[:, None]
    weights = aligned_zeros(
        (sum(sizes[:-1]) + len(sizes) - 1, padded(max(sizes[1:]), dtype)), dtype
    )
    values, slopes, errors = aligned_zeros((3, *shape), dtype)
    return RowWorkspace(weights, values, slopes, errors, mask, aligned_zeros(shape[1], dtype))


@subroutine
def _copy_parameters(block: Block, parameters: Floats, weights: Floats, into_padded: bool) -> None:
    index, line = 0, 0
    for layer in range(len(block.sizes) - 1):
        for _ in range(block.sizes[layer] + 1):
            for neuron in range(block.sizes[layer + 1]):
                if into_padded:
                    weights[line, neuron] = parameters[index]
                else:
                    parameters[index] = weights[line, neuron]
                index += 1
            line += 1


@inlined
def _forward(block: Block, space: RowWorkspace) -> float:
    """Return the row's loss, and leave the output layer's errors in place."""
    weights, last = space.weights, len(block.sizes) - 1
    row_loss, line = broadcast(weights, 0.0), 0
    for layer in range(1, last + 1):
        inputs = block.sizes[layer - 1]
        for neuron in range(0, block.sizes[layer], lanes_of(weights)):
            at = (layer, neuron)
            z = load(weights, (line + inputs, neuron))
            for source in range(inputs):
                z += space.values[layer - 1, source] * load(weights, (line + source, neuron))
            if layer < last:
                value, slope = activate(block.activation, z)
                store(space.values, at, value)
                store(space.slopes, at, slope * load(space.mask, at))
            else:
                target = load(space.target, neuron)
                _, loss, error = elementwise_output(block, z, target)
                store(space.errors, at, error * load(space.mask, at))
                row_loss += loss * load(space.mask, at)
        line += inputs + 1
    return float(lane_sum(row_loss))


@inlined
def _backward_and_step(block: Block, space: RowWorkspace, rate: float) -> None:
    """Each weight passes its error back before it moves, so the step is the true gradient's."""
    weights, line = space.weights, len(space.weights)
    for layer in range(len(block.sizes) - 1, 0, -1):
        inputs, neurons = block.sizes[layer - 1], block.sizes[layer]
        line -= inputs + 1
        for source in range(inputs + 1):
            value = space.values[layer - 1, source] if source < inputs else 1.0
            by_value = broadcast(weights, 0.0)
            for neuron in range(0, neurons, lanes_of(weights)):
                error, at = load(space.errors, (layer, neuron)), (line + source, neuron)
                by_value += load(weights, at) * error
                store(weights, at, load(weights, at) - (rate * value) * error)
            if layer > 1 and source < inputs:
                space.errors[layer - 1, source] = (
                    lane_sum(by_value) * space.slopes[layer - 1, source]
                )


@kernel
def online_epochs(work: Workspace, log: Floats, rule: Struct, space: RowWorkspace) -> None:
    """Run up to len(log) epochs, with no softmax, momentum, penalty or sign constraints."""
    block, rows = work.block, work.rows
    total_rows, capacity = len(rows.inputs), len(block.weights)
    _copy_parameters(block, work.parameters, space.weights, True)
    for epoch in range(len(log)):
        order = permutation_for(total_rows, rule.shuffle, rule.seed, work.stopping.epoch)
        cursor, loss = 0, 0.0
        for first in range(0, total_rows, capacity):
            count = min(capacity, total_rows - first)
            cursor = next_rows(order, cursor, block.row_indices, count)
            for lane in range(count):
                row = block.row_indices[lane]
                for column in range(rows.inputs.shape[1]):
                    space.values[0, column] = rows.inputs[row, column]
                for column in range(rows.targets.shape[1]):
                    space.target[column] = rows.targets[row, column]
                weight = rows.weights[row] if len(rows.weights) else 1.0
                loss += weight * _forward(block, space)
                rate = scheduled_rate(rule, work.stopping, first + lane, total_rows)
                _backward_and_step(block, space, weight * rate)
        _copy_parameters(block, work.parameters, space.weights, False)
        if end_epoch(work, log[epoch], loss / total_rows, loss / total_rows):
            return
