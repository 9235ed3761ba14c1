"""The arrays that kernels work in. They are allocated here, once, and never by a kernel."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from glassnet.arrays import Floats, Ints
from glassnet.kernels.activations import ACTIVATION_CODES
from glassnet.kernels.losses import LOSS_CODES
from glassnet.kernels.vector import VECTOR_BYTES, WIDE

# Rows taken at a time: few enough that a layer's values stay in the fastest cache.
BLOCK_ROWS = 64


class ExampleArrays(NamedTuple):
    """Examples, in the one form that kernels are compiled for: contiguous and read-only."""

    inputs: Floats
    targets: Floats
    weights: Floats  # with a mean of 1; empty if the rows weigh the same


class Block(NamedTuple):
    """A network's shape and loss, and the numbers of one block of rows passing through it.

    Rows run along the last axis, so that a vector holds one neuron's number for several rows.
    Under each layer's values lies a row of ones. A layer's biases follow its weights in the
    parameters, so one product with that row adds them, and another finds their gradient.
    """

    sizes: Ints
    starts: Ints  # where each layer's parameters begin
    activation: int
    output: int
    loss: int
    huber_delta: float  # infinite for the squared error
    row_indices: Ints  # which rows of the data the block holds
    errors: Floats  # (layer, neuron, row): ∂E/∂z
    transposed_errors: Floats  # (row, neuron): one layer's errors, transposed
    values: Floats  # like the errors: a, with the inputs as layer 0 and z for the last layer
    slopes: Floats  # f′(z), with the outputs ŷ for the last layer
    targets: Floats  # (output, row)
    weights: Floats  # (row,); 0 in the lanes past the block's last row


def padded(count: int, dtype: DTypeLike) -> int:
    """Round up to whole vectors."""
    lanes = VECTOR_BYTES // np.dtype(dtype).itemsize
    return -(-count // lanes) * lanes


def _row_length(count: int, dtype: DTypeLike) -> int:
    """Room for `count` numbers. Rows of 4, 8, ... cache lines would crowd a few of its sets."""
    line, length = 64 // np.dtype(dtype).itemsize, padded(count, dtype)
    return length if length % (4 * line) else length + line


def aligned_zeros(shape: int | Sequence[int], dtype: DTypeLike = np.float64) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles two."""
    return _aligned(np.zeros, (shape,) if isinstance(shape, int) else shape, dtype)


def aligned_empty(shape: Sequence[int]) -> Floats:
    return _aligned(np.empty, shape, np.float64)


def realigned(array: Floats) -> Floats:
    """A copy that starts on a cache line, as a joined or unpickled array may not."""
    aligned = aligned_zeros(array.shape, array.dtype)
    aligned[...] = array
    return aligned


def _aligned(allocate: Callable[..., Floats], shape: Sequence[int], dtype: DTypeLike) -> Floats:
    raw = allocate(prod(shape) * np.dtype(dtype).itemsize + 64, np.uint8)
    return np.ndarray(shape, dtype, raw, -raw.ctypes.data % 64)


def parameter_zeros(count: int, dtype: DTypeLike, copies: int = 1) -> Floats:
    """(copies, room): room for `count` parameters, and for the last vector to overhang them."""
    line = 64 // np.dtype(dtype).itemsize
    return aligned_zeros((copies, -(-(count + line - 1) // line) * line), dtype)


def make_example_arrays(
    inputs: Floats, targets: Floats, weights: Floats | None, dtype: DTypeLike
) -> ExampleArrays:
    def converted(array: Floats) -> Floats:
        frozen = np.require(array, dtype, ["C", "A"]).view()
        frozen.flags.writeable = False
        return frozen

    relative = np.empty(0) if weights is None else weights / weights.mean()
    return ExampleArrays(converted(inputs), converted(targets), converted(relative))


def make_block(
    sizes: Sequence[int],
    activation: str,
    output: str,
    loss: str,
    dtype: DTypeLike,
    batch_size: int = BLOCK_ROWS,
    huber_delta: float = 1.0,
) -> Block:
    rows = padded(min(batch_size, BLOCK_ROWS), dtype)
    shape = (len(sizes), padded(max(sizes) + WIDE, dtype), _row_length(rows, dtype))
    values = aligned_zeros(shape, dtype)
    for layer, size in enumerate(sizes):
        values[layer, size] = 1
    counts = ((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))
    return Block(
        sizes=np.array(sizes, np.int64),
        starts=np.array([0, *accumulate(counts)], np.int64),
        activation=ACTIVATION_CODES[activation],
        output=ACTIVATION_CODES[output],
        loss=LOSS_CODES[loss],
        huber_delta=huber_delta if loss == "huber" else np.inf,
        row_indices=np.zeros(rows + 1, np.int64),
        values=values,
        slopes=aligned_zeros(shape, dtype),
        errors=aligned_zeros(shape, dtype),
        targets=aligned_zeros((padded(sizes[-1], dtype), rows), dtype),
        weights=aligned_zeros(rows, dtype),
        transposed_errors=aligned_zeros((rows, _row_length(max(sizes[1:]), dtype)), dtype),
    )
