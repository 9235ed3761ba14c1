"""Many networks of one shape, each in a lane of one wide vector: their arrays, and their passes.

The arithmetic is that of one network on one row. No lane ever reads another, so a network's result
does not depend on its neighbours.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from glassnet.arrays import Floats, Ints
from glassnet.kernels.activations import SOFTMAX, activate
from glassnet.kernels.block import Block, ExampleArrays
from glassnet.kernels.compiling import inlined, kernel, subroutine
from glassnet.kernels.outputs import elementwise_output, softmax_output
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


class LaneExamples(NamedTuple):
    """The rows: those to train on come first, and the rest are for validation."""

    rows: ExampleArrays
    training_rows: int
    row_order: Ints  # (row, lane), if each network has its own validation rows; otherwise empty


@inlined
def broadcast_row(block: Block, rows: ExampleArrays, row: int) -> None:
    """Give every lane the same row."""
    for column in range(rows.inputs.shape[1]):
        store(block.values, (0, column, 0), broadcast_wide(block.values, rows.inputs[row, column]))
    for column in range(rows.targets.shape[1]):
        store(block.targets, (column, 0), broadcast_wide(block.values, rows.targets[row, column]))


@subroutine
def gather_lane_rows(block: Block, examples: LaneExamples) -> None:
    """Give each lane the row that `block.row_indices` holds for it."""
    for lane in range(examples.row_order.shape[1]):
        block.row_indices[lane] = examples.row_order[block.row_indices[lane], lane]
    gather(block, examples.rows, len(block.weights))


@inlined
def load_row(block: Block, examples: LaneExamples, row: int) -> None:
    if len(examples.row_order) == 0:
        broadcast_row(block, examples.rows, row)
        return
    for lane in range(len(block.weights)):
        block.row_indices[lane] = row
    gather_lane_rows(block, examples)


@subroutine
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
                _, output_loss, error = elementwise_output(block, z, target)
                store(block.errors, at, error)
                loss += output_loss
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
            at, by_value = (layer - 1, source, 0), broadcast_wide(parameters, 0.0)
            for neuron in range(neurons):
                weight = load_wide(parameters, (start + source * neurons + neuron, 0))
                by_value += weight * load_wide(block.errors, (layer, neuron, 0))
            store(block.errors, at, by_value * load_wide(block.slopes, at))
        for neuron in range(neurons):
            scaled_error = factor * load_wide(block.errors, (layer, neuron, 0))
            for source in range(inputs):
                place = (start + source * neurons + neuron, 0)
                value = load_wide(block.values, (layer - 1, source, 0))
                store(sums, place, load_wide(sums, place) + scaled_error * value)
            place = (start + inputs * neurons + neuron, 0)
            store(sums, place, load_wide(sums, place) + scaled_error)


@subroutine
def mean_losses(
    block: Block, examples: LaneExamples, parameters: Floats, first: int, end: int, losses: Floats
) -> None:
    """Fill `losses` with each network's mean over the rows from `first` to `end`."""
    summed = broadcast_wide(parameters, 0.0)
    for row in range(first, end):
        load_row(block, examples, row)
        summed += forward(block, parameters)
    store(losses, 0, summed / (end - first))


@kernel
def training_losses(
    block: Block, examples: LaneExamples, parameters: Floats, losses: Floats
) -> None:
    """Each network's mean loss on its training rows."""
    mean_losses(block, examples, parameters, 0, examples.training_rows, losses)
