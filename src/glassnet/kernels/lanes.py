"""Many networks of one shape, each in a lane of one wide vector: their arrays, and their passes.

The arithmetic is that of one network on one row. No lane ever reads another, so a network's result
does not depend on its neighbours.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from glassnet.arrays import Floats, Ints
from glassnet.kernels.block import Block, Rows
from glassnet.kernels.compiling import inlined, kernel, part
from glassnet.kernels.neurons import SOFTMAX, activate
from glassnet.kernels.outputs import separate_output, softmax_output
from glassnet.kernels.passes import gather
from glassnet.kernels.vector import (
    VECTOR_BYTES,
    WIDE,
    Vector,
    broadcast_wide,
    lanes_of,
    load_wide,
    store,
)


def lane_count(dtype: DTypeLike) -> int:
    return WIDE * VECTOR_BYTES // np.dtype(dtype).itemsize


class Course(NamedTuple):
    """The rows: those to train on come first, and the rest are for validation."""

    rows: Rows
    training: int
    own: Ints  # (row, lane), if each network has its own validation rows; otherwise empty


@inlined
def share_row(block: Block, rows: Rows, row: int) -> None:
    """Give every lane the same row."""
    for column in range(rows.inputs.shape[1]):
        store(block.values, (0, column, 0), broadcast_wide(block.values, rows.inputs[row, column]))
    for column in range(rows.targets.shape[1]):
        store(block.targets, (column, 0), broadcast_wide(block.values, rows.targets[row, column]))


@part
def deal_rows(block: Block, course: Course) -> None:
    """Give each lane the row that `block.picked` holds for it."""
    for lane in range(course.own.shape[1]):
        block.picked[lane] = course.own[block.picked[lane], lane]
    gather(block, course.rows, len(block.weights))


@inlined
def take_row(block: Block, course: Course, row: int) -> None:
    if len(course.own) == 0:
        share_row(block, course.rows, row)
        return
    for lane in range(len(block.weights)):
        block.picked[lane] = row
    deal_rows(block, course)


@part
def _softmax_outputs(block: Block) -> None:
    """Leave the losses in the place of the first output's sums."""
    for lane in range(0, len(block.weights), lanes_of(block.weights)):
        store(block.values, (len(block.sizes) - 1, 0, lane), softmax_output(block, lane))


@inlined
def forward(block: Block, parameters: Floats) -> Vector:
    """Return each network's loss on its row, and leave the output layer's errors in place."""
    last, loss = len(block.sizes) - 1, broadcast_wide(parameters, 0.0)
    for layer in range(1, last + 1):
        inputs, neurons = block.sizes[layer - 1], block.sizes[layer]
        for neuron in range(neurons):
            at, index = (layer, neuron, 0), block.starts[layer - 1] + neuron
            z = load_wide(parameters, (index + inputs * neurons, 0))
            for source in range(inputs):
                weight = load_wide(parameters, (index + source * neurons, 0))
                z += load_wide(block.values, (layer - 1, source, 0)) * weight
            if layer < last:
                value, slope = activate(block.activation, z)
                store(block.values, at, value)
                store(block.slopes, at, slope)
            elif block.output == SOFTMAX:
                store(block.values, at, z)
            else:
                target = load_wide(block.targets, (neuron, 0))
                _, own, error = separate_output(
                    block.output, block.log_loss, block.huber_delta, z, target
                )
                store(block.errors, at, error)
                loss += own
    if block.output == SOFTMAX:
        _softmax_outputs(block)
        return load_wide(block.values, (last, 0, 0))
    return loss


@inlined
def backward(block: Block, parameters: Floats, sums: Floats, factor: Vector) -> None:
    """Add `factor` × the row's gradient to `sums`.

    `sums` may be the parameters themselves: each weight passes its error back before it moves.
    """
    for layer in range(len(block.sizes) - 1, 0, -1):
        inputs, neurons = block.sizes[layer - 1], block.sizes[layer]
        start = block.starts[layer - 1]
        for source in range(inputs if layer > 1 else 0):
            at, blame = (layer - 1, source, 0), broadcast_wide(parameters, 0.0)
            for neuron in range(neurons):
                weight = load_wide(parameters, (start + source * neurons + neuron, 0))
                blame += weight * load_wide(block.errors, (layer, neuron, 0))
            store(block.errors, at, blame * load_wide(block.slopes, at))
        for neuron in range(neurons):
            push = factor * load_wide(block.errors, (layer, neuron, 0))
            for source in range(inputs):
                place = (start + source * neurons + neuron, 0)
                value = load_wide(block.values, (layer - 1, source, 0))
                store(sums, place, load_wide(sums, place) + push * value)
            place = (start + inputs * neurons + neuron, 0)
            store(sums, place, load_wide(sums, place) + push)


@part
def mean_losses(
    block: Block, course: Course, parameters: Floats, first: int, end: int, losses: Floats
) -> None:
    """Fill `losses` with each network's mean over the rows from `first` to `end`."""
    summed = broadcast_wide(parameters, 0.0)
    for row in range(first, end):
        take_row(block, course, row)
        summed += forward(block, parameters)
    store(losses, 0, summed / (end - first))


@kernel
def measure(block: Block, course: Course, parameters: Floats, losses: Floats) -> None:
    """Each network's mean loss on its training rows."""
    mean_losses(block, course, parameters, 0, course.training, losses)
