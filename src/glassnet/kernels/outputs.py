"""The output layer of a block: its outputs, its loss, and the errors to backpropagate."""

from glassnet.arrays import Floats
from glassnet.kernels.activations import EXP, IDENTITY, LOGISTIC, SOFTMAX
from glassnet.kernels.block import Block
from glassnet.kernels.compiling import inlined, subroutine
from glassnet.kernels.elementary import exp, log, logistic
from glassnet.kernels.losses import loss_terms
from glassnet.kernels.vector import Vector, broadcast, if_less, lane_sum, lanes_of, load, store


@inlined
def elementwise_output(block: Block, z: Vector, target: Vector) -> tuple[Vector, Vector, Vector]:
    """Return ŷ, the loss and ∂E/∂z of any output but softmax."""
    if block.output == IDENTITY:
        loss, error, _, _ = loss_terms(block.loss, IDENTITY, block.huber_delta, z, z, target)
        return z, loss, error
    output, value = (EXP, exp(z)) if block.output == EXP else (LOGISTIC, logistic(z))
    loss, error, _, _ = loss_terms(block.loss, output, block.huber_delta, z, value, target)
    return value, loss, error


@inlined
def _softmax(sums: Floats, predicted: Floats, outputs: int, row: int) -> Vector:
    """Fill in the probabilities, and return log Σ exp(z)."""
    largest = load(sums, (0, row))
    for output in range(1, outputs):
        z = load(sums, (output, row))
        largest = if_less(largest, z, z, largest)
    normaliser = broadcast(sums, 0.0)
    for output in range(outputs):
        power = exp(load(sums, (output, row)) - largest)
        store(predicted, (output, row), power)
        normaliser += power
    for output in range(outputs):
        store(predicted, (output, row), load(predicted, (output, row)) / normaliser)
    return largest + log(normaliser)


@inlined
def softmax_output(block: Block, row: int) -> Vector:
    """Return the losses of a vector of rows, and set their outputs and weighted errors."""
    last = len(block.sizes) - 1
    sums, predicted, errors = block.values[last], block.slopes[last], block.errors[last]
    outputs, weight = block.sizes[last], load(block.weights, row)
    log_normaliser = _softmax(sums, predicted, outputs, row)
    # Through a softmax, ∂E/∂z = u − ŷ Σ u, where u = ŷ ∂E/∂ŷ.
    losses = sum_of_u = broadcast(sums, 0.0)
    for output in range(outputs):
        at = (output, row)
        value, target = load(predicted, at), load(block.targets, at)
        z = load(sums, at) - log_normaliser
        loss, u, _, _ = loss_terms(block.loss, SOFTMAX, block.huber_delta, z, value, target)
        store(errors, at, u)
        sum_of_u, losses = sum_of_u + u, losses + loss
    for output in range(outputs):
        at = (output, row)
        store(errors, at, weight * (load(errors, at) - load(predicted, at) * sum_of_u))
    return losses


@subroutine
def loss_and_errors(block: Block, width: int) -> float:
    """Return the block's weighted sum of losses, and set the output layer's weighted errors."""
    last = len(block.sizes) - 1
    sums, predicted, errors = block.values[last], block.slopes[last], block.errors[last]
    block_loss = broadcast(sums, 0.0)
    for row in range(0, width, lanes_of(sums)):
        weight = load(block.weights, row)
        if block.output == SOFTMAX:
            block_loss += weight * softmax_output(block, row)
            continue
        for output in range(block.sizes[last]):
            at = (output, row)
            value, loss, error = elementwise_output(block, load(sums, at), load(block.targets, at))
            store(predicted, at, value)
            store(errors, at, weight * error)
            block_loss += weight * loss
    return float(lane_sum(block_loss))
