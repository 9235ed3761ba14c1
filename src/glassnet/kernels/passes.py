"""Backpropagation over one block of rows. `width` is the block's rows, in whole vectors."""

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.kernels.activations import activate
from glassnet.kernels.block import Block, ExampleArrays
from glassnet.kernels.compiling import inlined_view, subroutine
from glassnet.kernels.matrix import multiply, round_up, transpose
from glassnet.kernels.tile import gather_square, load_stack, store_stack, view
from glassnet.kernels.vector import WIDE, broadcast, lane_sum, lanes_of, load, store

# A matrix with fewer rows or columns is not worth transposing for vectors to work on.
_NARROW = 4


@inlined_view
def _layer(stack: Floats, layer: int, neurons: int, width: int) -> Floats:
    """stack[layer, :neurons, :width]."""
    rows = stack.shape[2]
    return view(stack, layer * stack.shape[1] * rows, (neurons, width), (rows, 1))  # type: ignore[no-any-return]


@subroutine
def _gather_columns(target: Floats, source: Floats, row_indices: Ints, width: int) -> None:
    """target[:, :width] = source[row_indices[:width]].T. The rows below may be set to 1."""
    if source.shape[1] < _NARROW:
        for column in range(source.shape[1]):
            for lane in range(width):
                target[column, lane] = source[np.uint64(row_indices[lane]), column]
        return
    for lane in range(0, width, lanes_of(target)):
        for column in range(0, source.shape[1], lanes_of(target)):
            gather_square(source, row_indices, target, (column, lane))


@subroutine
def gather(block: Block, rows: ExampleArrays, count: int) -> int:
    """Copy the first `count` rows of `row_indices` into the block, and return its width."""
    row_indices, weights = block.row_indices, block.weights
    width = round_up(count, lanes_of(weights))
    for lane in range(0, width, lanes_of(weights)):
        store(weights, lane, broadcast(weights, 1.0))
    for lane in range(count if len(rows.weights) else 0):
        weights[lane] = rows.weights[row_indices[lane]]
    for lane in range(count, width):
        row_indices[lane], weights[lane] = (
            row_indices[0],
            0,
        )  # spare lanes repeat a row, at no weight
    _gather_columns(block.values[0], rows.inputs, row_indices, width)
    _gather_columns(block.targets, rows.targets, row_indices, width)
    return width


@subroutine
def _activate_layer(
    activation: int, values: Floats, slopes: Floats, neurons: int, width: int
) -> None:
    for row in range(0, width, lanes_of(values)):
        for neuron in range(0, neurons, WIDE):
            value, slope = activate(activation, load_stack(values, (neuron, row)))
            store_stack(values, (neuron, row), value)
            store_stack(slopes, (neuron, row), slope)
        store(values, (neurons, row), broadcast(values, 1.0))  # the last stack may have overhung


@subroutine
def forward(block: Block, parameters: Floats, width: int) -> None:
    """Fill in each hidden layer's values and slopes, and the output layer's sums."""
    last = len(block.sizes) - 1
    for layer in range(last):
        inputs, outputs = block.sizes[layer] + 1, block.sizes[layer + 1]
        weights_by_neuron = view(parameters, block.starts[layer], (outputs, inputs), (1, outputs))
        sums = _layer(block.values, layer + 1, outputs, width)
        multiply(sums, weights_by_neuron, _layer(block.values, layer, inputs, width), False)
        if layer + 1 < last:
            values, slopes = block.values[layer + 1], block.slopes[layer + 1]
            _activate_layer(block.activation, values, slopes, outputs, width)


@subroutine
def backward(block: Block, parameters: Floats, width: int) -> None:
    """Carry the output layer's errors back through the hidden layers."""
    for layer in range(len(block.sizes) - 2, 0, -1):
        neurons, outputs = block.sizes[layer], block.sizes[layer + 1]
        weights = view(parameters, block.starts[layer], (neurons, outputs), (outputs, 1))
        errors, slopes = _layer(block.errors, layer, neurons, width), block.slopes[layer]
        multiply(errors, weights, _layer(block.errors, layer + 1, outputs, width), False)
        for row in range(0, width, lanes_of(errors)):
            for neuron in range(neurons):
                at = (neuron, row)
                store(errors, at, load(errors, at) * load(slopes, at))


@subroutine
def sum_gradient(block: Block, gradient: Floats, width: int, add: bool) -> None:
    """Set every layer's gradient to values × errors summed over the block's rows, or add that."""
    lanes = lanes_of(gradient)
    for layer in range(len(block.sizes) - 1):
        inputs, outputs, start = block.sizes[layer] + 1, block.sizes[layer + 1], block.starts[layer]
        values, errors = _layer(block.values, layer, inputs, width), block.errors[layer + 1]
        if min(inputs, outputs) < _NARROW:
            for output in range(outputs):
                for neuron in range(inputs):
                    products = broadcast(values, 0.0)
                    for row in range(0, width, lanes):
                        products += load(values, (neuron, row)) * load(errors, (output, row))
                    at = start + neuron * outputs + output
                    gradient[at] = gradient[at] + lane_sum(products) if add else lane_sum(products)
        else:
            # Each row's last vector overhangs into the next row, with zeros.
            span = round_up(outputs, lanes)
            transpose(block.transposed_errors, errors, span, width)
            transposed_errors = view(
                block.transposed_errors, 0, (width, span), (block.transposed_errors.shape[1], 1)
            )
            multiply(
                view(gradient, start, (inputs, span), (outputs, 1)), values, transposed_errors, add
            )
