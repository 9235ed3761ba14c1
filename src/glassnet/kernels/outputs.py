"""The output layer of a block: its outputs, its loss, and the errors that start the way back."""

from glassnet.arrays import Floats
from glassnet.kernels.block import Block
from glassnet.kernels.compiling import inlined, part
from glassnet.kernels.elementary import exp, log, logistic
from glassnet.kernels.neurons import LOGISTIC, SOFTMAX, logistic_log_loss, residual_loss
from glassnet.kernels.vector import Vector, broadcast, if_less, lanes_of, load, store, total


@inlined
def separate_output(
    output: int, log_loss: bool, huber_delta: float, z: Vector, target: Vector
) -> tuple[Vector, Vector, Vector]:
    """Return ŷ, the loss and ∂E/∂z of an identity or a logistic output."""
    if output != LOGISTIC:
        loss, pull = residual_loss(z - target, huber_delta)
        return z, loss, pull
    predicted = logistic(z)
    if log_loss:
        return predicted, logistic_log_loss(z, target), predicted - target
    loss, pull = residual_loss(predicted - target, huber_delta)
    return predicted, loss, pull * predicted * (1.0 - predicted)


@inlined
def _softmax(sums: Floats, predicted: Floats, outputs: int, row: int) -> Vector:
    """Fill in the probabilities, and return log Σ exp(z)."""
    largest = load(sums, (0, row))
    for output in range(1, outputs):
        z = load(sums, (output, row))
        largest = if_less(largest, z, z, largest)
    mass = broadcast(sums, 0.0)
    for output in range(outputs):
        share = exp(load(sums, (output, row)) - largest)
        store(predicted, (output, row), share)
        mass += share
    for output in range(outputs):
        store(predicted, (output, row), load(predicted, (output, row)) / mass)
    return largest + log(mass)


@inlined
def softmax_output(block: Block, row: int) -> Vector:
    """Return the losses of a vector of rows, and set their outputs and weighted errors."""
    last = len(block.sizes) - 1
    sums, predicted, errors = block.values[last], block.slopes[last], block.errors[last]
    outputs, weight = block.sizes[last], load(block.weights, row)
    log_mass = _softmax(sums, predicted, outputs, row)
    # Through a softmax, ∂E/∂z = u − ŷ Σ u, where u = ŷ ∂E/∂ŷ.
    losses = shared = broadcast(sums, 0.0)
    for output in range(outputs):
        at = (output, row)
        value, target = load(predicted, at), load(block.targets, at)
        if block.log_loss:
            loss, own = target * (log_mass - load(sums, at)), 0.0 - target
        else:
            loss, pull = residual_loss(value - target, block.huber_delta)
            own = value * pull
        store(errors, at, own)
        shared, losses = shared + own, losses + loss
    for output in range(outputs):
        at = (output, row)
        store(errors, at, weight * (load(errors, at) - load(predicted, at) * shared))
    return losses


@part
def score(block: Block, width: int) -> float:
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
            value, loss, error = separate_output(
                block.output,
                block.log_loss,
                block.huber_delta,
                load(sums, at),
                load(block.targets, at),
            )
            store(predicted, at, value)
            store(errors, at, weight * error)
            block_loss += weight * loss
    return float(total(block_loss))
