"""A model's networks in double precision: their output sums, and the slopes of those."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.kernels.activations import ACTIVATION_CODES, LOGISTIC, activate
from glassnet.kernels.block import aligned_zeros
from glassnet.kernels.compiling import inlined_view, kernel, subroutine
from glassnet.kernels.elementary import logistic_with_tail
from glassnet.kernels.matrix import multiply
from glassnet.kernels.tile import load_stack, store_stack, view, view_at_address
from glassnet.kernels.vector import WIDE, broadcast, lanes_of, load, store

# Rows taken at a time: few enough that a layer's inputs stay in the fastest cache.
_BLOCK_ROWS = 16


class NetworkTable(NamedTuple):
    """Several networks, with a row for each.

    It points to their parameters, and so follows a user's edits. Its owner keeps them alive.
    """

    addresses: Ints
    activations: Ints
    depths: Ints  # how many layers of weights
    sizes: Ints  # (network, layer)
    starts: Ints  # (network, layer): where the layer's parameters begin
    inputs: Ints  # (network, input): which feature it is
    widest: int


def make_network_table(
    parameters: Sequence[Floats],
    activations: Sequence[str],
    sizes: Sequence[Sequence[int]],
    inputs: Sequence[Sequence[int]],
) -> NetworkTable:
    def ragged(rows: Sequence[Sequence[int]]) -> Ints:
        table = np.zeros((len(rows), max(map(len, rows))), np.int64)
        for line, row in zip(table, rows, strict=True):
            line[: len(row)] = row
        return table

    widths = ragged(sizes)
    counts = (widths[:, :-1] + 1) * widths[:, 1:]
    return NetworkTable(
        np.array([own.ctypes.data for own in parameters], np.int64),
        np.array([ACTIVATION_CODES[name] for name in activations], np.int64),
        np.array([len(own) - 1 for own in sizes], np.int64),
        widths,
        counts.cumsum(axis=1) - counts,
        ragged(inputs),
        int(widths.max()),
    )


def output_sums(table: NetworkTable, features: Floats) -> Floats:
    """From (features, rows), one row or whole vectors of them, to (networks, outputs, rows)."""
    sums = np.empty((len(table.depths), table.sizes[0, table.depths[0]], features.shape[1]))
    run_networks(table, features, _workspace(table, 1, features), sums, np.empty((0, 0)))
    return sums


def feature_slopes(table: NetworkTable, features: Floats, by_sums: Floats) -> Floats:
    """Carry the slopes of one number back from the output sums to the features."""
    by_feature = np.zeros_like(features)
    run_networks(table, features, _workspace(table, 3, features), by_sums, by_feature)
    return by_feature


def _workspace(table: NetworkTable, parts: int, features: Floats) -> Floats:
    """(part, layer, neuron, row), where the parts are the values, their slopes and the errors."""
    lines = table.widest // _BLOCK_ROWS + 1 if features.shape[1] == 1 else table.widest
    return aligned_zeros((parts, table.sizes.shape[1], lines + WIDE, _BLOCK_ROWS))


@inlined_view
def _layer(stack: Floats, layer: int, neurons: int, width: int) -> Floats:
    """stack[layer, :neurons, :width]."""
    return view(stack, layer * stack.shape[1] * _BLOCK_ROWS, (neurons, width), (_BLOCK_ROWS, 1))  # type: ignore[no-any-return]


@subroutine
def _activate_layer(activation: int, work: Floats, layer: int, neurons: int, width: int) -> None:
    values = work[0, layer]
    for row in range(0, width, lanes_of(work)):
        for neuron in range(0, neurons, WIDE):
            z = load_stack(values, (neuron, row))
            if activation == LOGISTIC:
                value = logistic_with_tail(z)
                slope = value * (1.0 - value)
            else:
                value, slope = activate(activation, z)
            store_stack(values, (neuron, row), value)
            if len(work) > 1:
                store_stack(work[1, layer], (neuron, row), slope)


@subroutine
def _forward(table: NetworkTable, network: int, work: Floats, width: int) -> None:
    for layer in range(table.depths[network]):
        inputs, outputs = table.sizes[network, layer] + 1, table.sizes[network, layer + 1]
        if layer:
            _activate_layer(table.activations[network], work, layer, inputs - 1, width)
        for row in range(0, width, lanes_of(work)):
            store(work, (0, layer, inputs - 1, row), broadcast(work, 1.0))  # for the biases
        address = table.addresses[network] + 8 * table.starts[network, layer]
        multiply(
            _layer(work[0], layer + 1, outputs, width),
            view_at_address(address, (outputs, inputs), (1, outputs)),
            _layer(work[0], layer, inputs, width),
            False,
        )


@subroutine
def _run_one_row(
    table: NetworkTable, network: int, features: Floats, work: Floats, sums: Floats
) -> None:
    """A lone row would waste the other lanes, so here they hold neurons: a layer is one run."""
    last, room = table.depths[network], work.shape[2] * _BLOCK_ROWS
    values = view(work, 0, (last + 1, room), (room, 1))
    for neuron in range(table.sizes[network, 0]):
        values[0, neuron] = features[table.inputs[network, neuron], 0]
    for layer in range(last):
        inputs, outputs = table.sizes[network, layer] + 1, table.sizes[network, layer + 1]
        if layer:
            lines = (inputs - 1) // _BLOCK_ROWS + 1
            _activate_layer(table.activations[network], work, layer, lines, _BLOCK_ROWS)
        values[layer, inputs - 1] = 1
        address = table.addresses[network] + 8 * table.starts[network, layer]
        weights = view_at_address(address, (inputs, outputs), (outputs, 1))
        whole = outputs - outputs % lanes_of(work)  # no vector may reach past the parameters
        given = view(work, layer * room, (1, inputs), (room, 1))
        multiply(view(work, (layer + 1) * room, (1, whole), (room, 1)), given, weights, False)
        for neuron in range(whole, outputs):
            z = 0.0
            for source in range(inputs):
                z += values[layer, source] * weights[source, neuron]
            values[layer + 1, neuron] = z
    for output in range(sums.shape[1]):
        sums[network, output, 0] = values[last, output]


@subroutine
def _backward(table: NetworkTable, network: int, work: Floats, width: int) -> None:
    for layer in range(table.depths[network] - 1, -1, -1):
        neurons, outputs = table.sizes[network, layer], table.sizes[network, layer + 1]
        address = table.addresses[network] + 8 * table.starts[network, layer]
        errors, slopes = _layer(work[2], layer, neurons, width), work[1, layer]
        weights = view_at_address(address, (neurons, outputs), (outputs, 1))
        multiply(errors, weights, _layer(work[2], layer + 1, outputs, width), False)
        for neuron in range(neurons if layer else 0):
            for row in range(0, width, lanes_of(work)):
                at = (neuron, row)
                store(errors, at, load(errors, at) * load(slopes, at))


@kernel
def run_networks(
    table: NetworkTable, features: Floats, work: Floats, sums: Floats, by_feature: Floats
) -> None:
    """Fill `sums` or, if `by_feature` has rows, add to it what the slopes in `sums` lead to.

    A network sees all the rows before the next begins, so that its weights stay in the cache.
    """
    lanes, rows = lanes_of(work), features.shape[1]
    for network in range(len(sums)):
        if rows == 1:
            _run_one_row(table, network, features, work, sums)
            continue
        last, inputs = table.depths[network], table.inputs[network]
        for first in range(0, rows, _BLOCK_ROWS):
            width = min(_BLOCK_ROWS, rows - first)
            for neuron in range(table.sizes[network, 0]):
                for row in range(0, width, lanes):
                    store(work, (0, 0, neuron, row), load(features, (inputs[neuron], first + row)))
            _forward(table, network, work, width)
            for output in range(sums.shape[1]):
                for row in range(0, width, lanes):
                    at = (network, output, first + row)
                    if len(by_feature):
                        store(work, (2, last, output, row), load(sums, at))
                    else:
                        store(sums, at, load(work, (0, last, output, row)))
            if len(by_feature):
                _backward(table, network, work, width)
                for neuron in range(table.sizes[network, 0]):
                    for row in range(0, width, lanes):
                        to = (inputs[neuron], first + row)
                        store(
                            by_feature, to, load(by_feature, to) + load(work, (2, 0, neuron, row))
                        )
