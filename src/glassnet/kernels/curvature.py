"""The Gauss-Newton terms, summed a block at a time: the Jacobian of all rows never exists.

A row's loss curves with the output layer's sums z as C = Σₖ sₖ sₖᵀ, with one vector sₖ an output.
Sending sₖ backward in place of the errors gives one row of the Jacobian J, and JᵀJ is then half
the Gauss-Newton matrix. For the squared error of an identity output, sₖ is the k-th unit vector.

The errors ∂E/∂z are Σₖ rₖ sₖ, for some residuals rₖ. With those as one more column of J, the same
product also gives the gradient Jᵀr.
"""

from typing import NamedTuple

from glassnet.arrays import Floats
from glassnet.kernels.activations import SOFTMAX
from glassnet.kernels.block import Block, ExampleArrays
from glassnet.kernels.compiling import inlined, subroutine
from glassnet.kernels.forward_cache import (
    ForwardCache,
    cached_block,
    forward_unless_cached,
    update_cache_key,
)
from glassnet.kernels.linear import panel_rows, submatrix, transposed_submatrix
from glassnet.kernels.losses import loss_terms
from glassnet.kernels.matrix import multiply, transpose
from glassnet.kernels.outputs import loss_and_errors
from glassnet.kernels.passes import backward, sum_gradient
from glassnet.kernels.vector import broadcast, if_less, lanes_of, load, square_root, store

_LEAST_SEED = 1e-15  # a saturated output has no curvature, but may have an error


class Curvature(NamedTuple):
    matrix: Floats  # (parameters, parameters): JᵀJ, in its upper triangle
    panel: Floats  # (panel rows, block rows): a few columns of the Jacobian, transposed
    jacobian: Floats  # (block rows, parameters + 1)
    seed: Floats  # (outputs, block rows): sₖ
    residuals: Floats  # (block rows,): rₖ
    cache: ForwardCache


@subroutine
def _set_seed(block: Block, seed: Floats, residuals: Floats, chosen: int, width: int) -> None:
    """Fill in sₖ and rₖ for k = `chosen`, weighted by row. The block already holds ŷ."""
    last = len(block.sizes) - 1
    sums, predicted = block.values[last], block.slopes[last]
    for row in range(0, width, lanes_of(seed)):
        at = (chosen, row)
        z, value, target = load(sums, at), load(predicted, at), load(block.targets, at)
        _, error, factor, slope = loss_terms(
            block.loss, block.output, block.huber_delta, z, value, target
        )
        weight = load(block.weights, row)
        size = square_root(weight * factor) * slope
        size = if_less(size, _LEAST_SEED, _LEAST_SEED, size)
        store(residuals, row, weight * error / size)
        for output in range(block.sizes[last]):
            entry = size if output == chosen else broadcast(seed, 0.0)
            if block.output == SOFTMAX:
                entry -= size * load(predicted, (output, row))
            store(seed, (output, row), entry)


@subroutine
def _fill_jacobian(block: Block, curvature: Curvature, width: int) -> None:
    """Each entry is a value × an error. They are found a panel at a time, and then transposed."""
    layer, source, neuron, last = 0, 0, 0, len(block.sizes) - 1
    panel, jacobian = curvature.panel, curvature.jacobian
    for left in range(0, len(curvature.matrix), len(panel)):
        for line in range(len(panel)):
            if layer == last:  # past the last parameter come the residuals, which also pad it
                for row in range(0, width, lanes_of(panel)):
                    store(panel, (line, row), load(curvature.residuals, row))
                continue
            for row in range(0, width, lanes_of(panel)):
                value = load(block.values, (layer, source, row))
                store(panel, (line, row), value * load(block.errors, (layer + 1, neuron, row)))
            neuron += 1
            if neuron == block.sizes[layer + 1]:
                source, neuron = source + 1, 0
            if source > block.sizes[layer]:
                layer, source = layer + 1, 0
        transpose(submatrix(jacobian, 0, left, width, len(panel)), panel, len(panel), width)


@subroutine
def _add_products(matrix: Floats, jacobian: Floats, rows: int, add: bool) -> None:
    """Set, or add to, the panels of JᵀJ on and above the diagonal."""
    size, panel = len(matrix), panel_rows(matrix)
    for left in range(0, size, 2 * panel):
        columns, middle = min(2 * panel, size - left), left + panel
        above = transposed_submatrix(jacobian, 0, 0, rows, middle)
        strip = submatrix(jacobian, 0, left, rows, columns)
        multiply(submatrix(matrix, 0, left, middle, columns), above, strip, add)
        if middle < size:
            corner = transposed_submatrix(jacobian, 0, middle, rows, panel)
            strip = submatrix(jacobian, 0, middle, rows, panel)
            multiply(submatrix(matrix, middle, middle, panel, panel), corner, strip, add)


@inlined
def gauss_newton(
    block: Block, rows: ExampleArrays, parameters: Floats, curvature: Curvature, gradient: Floats
) -> float:
    """Fill in JᵀJ and the gradient of the loss, both summed over rows. Return the mean loss."""
    matrix, jacobian = curvature.matrix, curvature.jacobian
    last, loss, add = len(block.sizes) - 1, 0.0, False
    hit = update_cache_key(curvature.cache, rows, parameters)
    for first in range(0, len(rows.inputs), len(block.weights)):
        cached = cached_block(block, curvature.cache, first)
        width = forward_unless_cached(cached, rows, parameters, first, hit)
        loss += loss_and_errors(cached, width)
        for output in range(block.sizes[last]):
            _set_seed(cached, cached.errors[last], curvature.residuals, output, width)
            backward(cached, parameters, width)
            _fill_jacobian(cached, curvature, width)
            _add_products(matrix, jacobian, width, add)
            add = True
    count = block.starts[last]
    for index in range(len(gradient)):
        gradient[index] = matrix[index, count] if index < count else 0
    for row in range(len(matrix)):
        for column in range(count, len(matrix)):
            matrix[row, column] = 0
    return loss / len(rows.inputs)


@inlined
def finite_difference_product(
    block: Block,
    rows: ExampleArrays,
    parameters: Floats,
    moved: Floats,
    curvature: Curvature,
    product: Floats,
) -> None:
    """Fill `product` with (∂z/∂parameters)ᵀ C (z(moved) − z(parameters)), summed over rows.

    Were z linear in the parameters, this would be JᵀJ (moved − parameters). The difference
    is the second directional derivative that geodesic acceleration needs.
    """
    last, lanes = len(block.sizes) - 1, lanes_of(product)
    errors, outputs, seed = block.errors[last], block.sizes[last], curvature.seed
    for index in range(len(product)):
        product[index] = 0
    hit = update_cache_key(curvature.cache, rows, parameters)
    for first in range(0, len(rows.inputs), len(block.weights)):
        cached = cached_block(block, curvature.cache, first)
        width = forward_unless_cached(cached, rows, parameters, first, hit)
        if not hit:
            loss_and_errors(cached, width)
        forward_unless_cached(block, rows, moved, first, False)
        before, after = cached.values[last], block.values[last]
        for output in range(outputs):
            for row in range(0, width, lanes):
                store(errors, (output, row), broadcast(errors, 0.0))
        for chosen in range(outputs):
            _set_seed(cached, seed, curvature.residuals, chosen, width)
            for row in range(0, width, lanes):
                along = broadcast(seed, 0.0)
                for output in range(outputs):
                    at = (output, row)
                    along += load(seed, at) * (load(after, at) - load(before, at))
                for output in range(outputs):
                    at = (output, row)
                    store(errors, at, load(errors, at) + along * load(seed, at))
        backward(cached, parameters, width)
        sum_gradient(cached, product, width, True)
