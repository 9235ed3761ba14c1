"""The loss, the gradient and the outputs over all rows, a block at a time."""

from glassnet.arrays import Floats
from glassnet.kernels.block import Block, ExampleArrays
from glassnet.kernels.compiling import inlined, subroutine
from glassnet.kernels.outputs import loss_and_errors
from glassnet.kernels.passes import backward, forward, gather, sum_gradient


@inlined
def gather_from(block: Block, rows: ExampleArrays, first: int) -> int:
    """Fill the block with the rows from `first` on, and return its width."""
    count = min(len(block.weights), len(rows.inputs) - first)
    for lane in range(count):
        block.row_indices[lane] = first + lane
    return gather(block, rows, count)


@inlined
def mean_loss(block: Block, rows: ExampleArrays, parameters: Floats) -> float:
    loss = 0.0
    for first in range(0, len(rows.inputs), len(block.weights)):
        width = gather_from(block, rows, first)
        forward(block, parameters, width)
        loss += loss_and_errors(block, width)
    return loss / len(rows.inputs)


@inlined
def mean_loss_and_gradient(
    block: Block, rows: ExampleArrays, parameters: Floats, penalty: Floats, gradient: Floats
) -> float:
    """Return the mean loss, without the penalty, and fill `gradient`, with it."""
    loss = 0.0
    for index in range(len(gradient)):
        gradient[index] = 0
    for first in range(0, len(rows.inputs), len(block.weights)):
        width = gather_from(block, rows, first)
        forward(block, parameters, width)
        loss += loss_and_errors(block, width)
        backward(block, parameters, width)
        sum_gradient(block, gradient, width, True)
    for index in range(len(gradient)):
        gradient[index] = (
            gradient[index] / len(rows.inputs) + 2 * penalty[index] * parameters[index]
        )
    return loss / len(rows.inputs)


@subroutine
def penalty_of(penalty: Floats, parameters: Floats) -> float:
    cost = 0.0
    for index in range(len(parameters)):
        cost += penalty[index] * parameters[index] * parameters[index]
    return cost
