"""The Gauss-Newton terms, summed a block at a time: the Jacobian of all rows never exists.

A row's loss curves with the output layer's sums z as C = Σₖ sₖ sₖᵀ, with one vector sₖ an output.
Sending sₖ backward in place of the errors gives one row of the Jacobian J, and JᵀJ is then half
the Gauss-Newton matrix. For the squared error of an identity output, sₖ is the k-th unit vector.
"""

from typing import NamedTuple

from glassnet.arrays import Floats
from glassnet.kernels.block import Block, Rows
from glassnet.kernels.compiling import inlined, part
from glassnet.kernels.linear import PANEL, patch, turned_patch
from glassnet.kernels.matrix import multiply, transpose
from glassnet.kernels.neurons import IDENTITY, SOFTMAX
from glassnet.kernels.outputs import score
from glassnet.kernels.pages import Pages, claim, page_at, run_forward
from glassnet.kernels.passes import backward, sum_gradient
from glassnet.kernels.vector import (
    broadcast,
    if_less,
    lanes_of,
    load,
    magnitude,
    square_root,
    store,
)


class Curvature(NamedTuple):
    matrix: Floats  # (parameters, parameters): JᵀJ, in its upper triangle
    panel: Floats  # (PANEL, block rows): a few columns of the Jacobian, transposed
    jacobian: Floats  # (block rows, parameters)
    seed: Floats  # (outputs, block rows): sₖ
    pages: Pages


@part
def _set_seed(block: Block, seed: Floats, chosen: int, width: int) -> None:
    """Fill `seed` with sₖ for k = `chosen`, weighted by row. `score` has left ŷ in the block."""
    last = len(block.sizes) - 1
    predicted = block.slopes[last]
    for row in range(0, width, lanes_of(seed)):
        value, stiffness = load(predicted, (chosen, row)), load(block.weights, row)
        slope = value if block.output == SOFTMAX else value * (1.0 - value)
        if block.log_loss:
            size = square_root(0.5 * stiffness * slope)
        else:
            # Past Huber's bend, the parabola that touches the loss at this residual is flatter.
            distance = magnitude(value - load(block.targets, (chosen, row)))
            size = square_root(
                stiffness * if_less(block.huber_delta, distance, block.huber_delta / distance, 1.0)
            )
            if block.output != IDENTITY:
                size *= slope
        for output in range(block.sizes[last]):
            entry = size if output == chosen else broadcast(seed, 0.0)
            if block.output == SOFTMAX:
                entry -= size * load(predicted, (output, row))
            store(seed, (output, row), entry)


@part
def _fill_jacobian(block: Block, panel: Floats, jacobian: Floats, width: int) -> None:
    """Each entry is a value × an error. They are found a panel at a time, and then turned over."""
    layer, source, neuron, last = 0, 0, 0, len(block.sizes) - 1
    for left in range(0, block.starts[last], PANEL):
        for line in range(PANEL):
            if layer == last:  # past the last parameter
                for row in range(0, width, lanes_of(panel)):
                    store(panel, (line, row), broadcast(panel, 0.0))
                continue
            for row in range(0, width, lanes_of(panel)):
                value = load(block.values, (layer, source, row))
                store(panel, (line, row), value * load(block.errors, (layer + 1, neuron, row)))
            neuron += 1
            if neuron == block.sizes[layer + 1]:
                source, neuron = source + 1, 0
            if source > block.sizes[layer]:
                layer, source = layer + 1, 0
        transpose(patch(jacobian, 0, left, width, PANEL), panel, PANEL, width)


@part
def _add_products(matrix: Floats, jacobian: Floats, rows: int, add: bool) -> None:
    """Set, or add to, the panels of JᵀJ on and above the diagonal."""
    size = len(matrix)
    for left in range(0, size, 2 * PANEL):
        columns, middle = min(2 * PANEL, size - left), left + PANEL
        above = turned_patch(jacobian, 0, 0, rows, middle)
        strip = patch(jacobian, 0, left, rows, columns)
        multiply(patch(matrix, 0, left, middle, columns), above, strip, add)
        if middle < size:
            corner = turned_patch(jacobian, 0, middle, rows, PANEL)
            strip = patch(jacobian, 0, middle, rows, PANEL)
            multiply(patch(matrix, middle, middle, PANEL, PANEL), corner, strip, add)


@inlined
def gauss_newton(
    block: Block, rows: Rows, parameters: Floats, curvature: Curvature, gradient: Floats
) -> float:
    """Fill in JᵀJ and the gradient of the loss, both summed over rows. Return the mean loss."""
    matrix, jacobian = curvature.matrix, curvature.jacobian
    last, loss, add = len(block.sizes) - 1, 0.0, False
    for index in range(len(gradient)):
        gradient[index] = 0
    filled = claim(curvature.pages, rows, parameters)
    for first in range(0, len(rows.inputs), len(block.weights)):
        page = page_at(block, curvature.pages, first)
        width = run_forward(page, rows, parameters, first, filled)
        loss += score(page, width)
        backward(page, parameters, width)
        sum_gradient(page, gradient, width, True)
        for output in range(block.sizes[last]):
            _set_seed(page, page.errors[last], output, width)
            backward(page, parameters, width)
            _fill_jacobian(page, curvature.panel, jacobian, width)
            _add_products(matrix, jacobian, width, add)
            add = True
    return loss / len(rows.inputs)


@inlined
def pull_of_shift(
    block: Block, rows: Rows, parameters: Floats, moved: Floats, curvature: Curvature, pull: Floats
) -> None:
    """Fill `pull` with (∂z/∂parameters)ᵀ C (z(moved) − z(parameters)), summed over rows.

    Were z linear in the parameters, this would be JᵀJ (moved − parameters). The difference
    measures how the network bends along that step.
    """
    last, lanes = len(block.sizes) - 1, lanes_of(pull)
    errors, outputs, seed = block.errors[last], block.sizes[last], curvature.seed
    for index in range(len(pull)):
        pull[index] = 0
    filled = claim(curvature.pages, rows, parameters)
    for first in range(0, len(rows.inputs), len(block.weights)):
        page = page_at(block, curvature.pages, first)
        width = run_forward(page, rows, parameters, first, filled)
        if not filled:
            score(page, width)
        run_forward(block, rows, moved, first, False)
        before, after = page.values[last], block.values[last]
        for output in range(outputs):
            for row in range(0, width, lanes):
                store(errors, (output, row), broadcast(errors, 0.0))
        for chosen in range(outputs):
            _set_seed(page, seed, chosen, width)
            for row in range(0, width, lanes):
                along = broadcast(seed, 0.0)
                for output in range(outputs):
                    at = (output, row)
                    along += load(seed, at) * (load(after, at) - load(before, at))
                for output in range(outputs):
                    at = (output, row)
                    store(errors, at, load(errors, at) + along * load(seed, at))
        backward(page, parameters, width)
        sum_gradient(page, pull, width, True)
