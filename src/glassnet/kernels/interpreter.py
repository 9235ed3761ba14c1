"""Run a list of instructions on vectors, in double precision. `program/assembly.py` makes the list.

The workspace has a line for each element of a value, which holds that element for a block of rows.
For a lone row a line is one number, so that the lanes hold neighbouring elements. A store may then
run past the end of a value, and so every value is followed by `SPARE_LINES`.
"""

import math
from collections.abc import Callable

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.kernels.compiling import inlined, kernel, subroutine
from glassnet.kernels.elementary import (
    exp,
    exp_with_tails,
    log,
    logistic_with_tail,
    sine_and_cosine,
    tanh,
)
from glassnet.kernels.matrix import multiply, round_up
from glassnet.kernels.tile import view
from glassnet.kernels.vector import (
    VECTOR_BYTES,
    WIDE,
    Vector,
    absolute,
    broadcast,
    broadcaster,
    if_less,
    lanes_of,
    load,
    loader,
    square_root,
    store,
)

BLOCK_ROWS = 32  # few enough that a layer's inputs stay in the fastest cache
SPARE_LINES = BLOCK_ROWS
_LANES = WIDE * VECTOR_BYTES // 8

READ, WRITE, FILL, GATHER, PRODUCT, ELEMENTWISE, REDUCE = range(7)
# An instruction fills `size` lines from `target` on. `table` is where its constants or indices
# begin, `count` is the length of a sum, and `source` is the first line that is summed.
_FIELDS = "operation", "function", "target", "size", "table", "count", "source"
INSTRUCTION = np.dtype([(field, np.int64) for field in _FIELDS])
# An elementwise function's indices are three for each argument: where it starts, 1 unless it is a
# single element that serves them all, and 1 if it is among the constants and not in the workspace.
MOST_ARGUMENTS = 4
Operand = tuple[int, int, int]
Place = tuple[Floats, Floats, int, int, int]  # the constants, workspace, width, line and row

FUNCTION_CODES: dict[str, int] = {}


def _code(name: str) -> int:
    return FUNCTION_CODES.setdefault(name, len(FUNCTION_CODES))


ADD, SUBTRACT, MULTIPLY, DIVIDE = map(_code, ("add", "subtract", "multiply", "divide"))
MIN, MAX, LESS, RELU, HYPOT, SQRT = map(_code, ("min", "max", "less", "relu", "hypot", "sqrt"))
EXP, LOG, SIN, TANH, ATAN2 = map(_code, ("exp", "log", "sin", "tanh", "atan2"))
LOGISTIC, SILU, GAUSSIAN, SOFT_CLIP = map(_code, ("logistic", "silu", "gaussian", "soft_clip"))
IF_MISSING, INDICATOR, MISSING_IF = map(_code, ("if_missing", "indicator", "missing_if"))


@inlined
def _fold(function: int, a: Vector, b: Vector) -> Vector:
    if function == MIN:
        return if_less(b, a, b, a)
    if function == MAX:
        return if_less(a, b, b, a)
    return a + b * b if function == HYPOT else a + b


def _reader(lanes: int) -> Callable[[Operand, Place], Vector]:
    registers = lanes * 8 // VECTOR_BYTES
    load_run, repeat = loader(registers), broadcaster(registers)

    @inlined
    def read(operand: Operand, place: Place) -> Vector:
        (start, stride, is_constant), (numbers, work, width, line, row) = operand, place
        line = start + stride * line
        if is_constant:
            return load_run(numbers, line) if width == 1 and stride else repeat(work, numbers[line])
        if width == 1 and not stride:
            return repeat(work, work[line])
        return load_run(work, line * width + row)

    return read


# Choosing what to do costs more than a sum or a product, so those take a whole line at once.
# So do the Gaussians, of which a kernel machine has thousands.
_read, _read_line = _reader(_LANES), _reader(BLOCK_ROWS)


@inlined
def _arithmetic(function: int, a: Vector, b: Vector) -> Vector:
    if function == MULTIPLY:
        return a * b
    if function == GAUSSIAN:
        return exp(0.0 - a * a)
    return a + b if function == ADD else a - b


@inlined
def _elementwise(function: int, operands: tuple[Operand, ...], place: Place) -> Vector:
    a = _read(operands[0], place)
    if function == RELU:
        return if_less(a, 0.0, 0.0, a)
    if function in (LOGISTIC, SILU):
        gate = logistic_with_tail(a)
        return a * gate if function == SILU else gate
    if function == TANH:
        return tanh(a)
    if function == SIN:
        return sine_and_cosine(a)[0]
    if function == EXP:
        return exp_with_tails(a)
    if function == LOG:
        return if_less(0.0, a, log(a), math.nan)
    if function == SQRT:
        return square_root(a)
    b = _read(operands[1], place)
    if function == DIVIDE:
        return a / b
    if function == LESS:
        return if_less(a, b, 1.0, 0.0)
    if function == HYPOT:
        return square_root(a * a + b * b)
    if function == IF_MISSING:
        return if_less(-math.inf, a, a, b)
    if function == MISSING_IF:
        return if_less(0.0, b, math.nan, a)
    if function == INDICATOR:
        holds = if_less(absolute(a - b), 0.5, if_less(b, 0.0, 0.0, 1.0), 0.0)
        return if_less(-math.inf, a, holds, _read(operands[2], place))
    if function == SOFT_CLIP:
        return _soft_clip(a, b, _read(operands[2], place), _read(operands[3], place))
    return _fold(function, a, b)


@inlined
def _soft_clip(u: Vector, low: Vector, high: Vector, softness: Vector) -> Vector:
    clipped = if_less(u, low, low, if_less(high, u, high, u))
    excess = absolute(u - clipped) / softness
    root = if_less(excess, 1e15, square_root(excess * excess + 1.0), excess)  # cannot overflow
    gain = softness * log(excess + root) + 0.0 * excess  # the last term keeps an overflow in sight
    return if_less(u, low, clipped - gain, clipped + gain)


@inlined
def _operand(indices: Ints, at: int) -> Operand:
    return indices[at], indices[at + 1], indices[at + 2]


@inlined
def _number(operand: Operand, place: Place) -> float:
    (start, stride, is_constant), (numbers, work, width, line, row) = operand, place
    line = start + stride * line
    return numbers[line] if is_constant else work[line * width + row]  # type: ignore[no-any-return]


@subroutine
def _apply(step: np.void, numbers: Floats, indices: Ints, work: Floats, width: int) -> None:
    target, function, at = step["target"], step["function"], step["table"]
    first, second = _operand(indices, at), _operand(indices, at + 3)
    operands = first, second, _operand(indices, at + 6), _operand(indices, at + 9)
    if function in (ADD, SUBTRACT, MULTIPLY, GAUSSIAN):
        for line in range(0, step["size"], BLOCK_ROWS // width):
            place = numbers, work, width, line, 0
            a, b = _read_line(first, place), _read_line(second, place)
            store(work, (target + line) * width, _arithmetic(function, a, b))
        return
    lanes = 1 if function == ATAN2 else _LANES
    for line in range(0, step["size"], lanes if width == 1 else 1):
        for row in range(0, width, lanes):
            place, at = (numbers, work, width, line, row), (target + line) * width + row
            if function == ATAN2:
                work[at] = math.atan2(_number(first, place), _number(second, place))
            else:
                store(work, at, _elementwise(function, operands, place))


@subroutine
def _add_product(step: np.void, numbers: Floats, work: Floats, width: int) -> None:
    """The target holds a layer's biases, and gains the weighted sums."""
    inputs, outputs, start = step["count"], step["size"], step["table"]
    if width == 1:
        padded = round_up(outputs, lanes_of(work))
        sums = view(work, step["target"], (1, padded), (padded, 1))
        left = view(work, step["source"], (1, inputs), (inputs, 1))
        right = view(numbers, start, (inputs, padded), (outputs, 1))
    else:
        sums = view(work, step["target"] * width, (outputs, width), (width, 1))
        left = view(numbers, start, (outputs, inputs), (1, outputs))
        right = view(work, step["source"] * width, (inputs, width), (width, 1))
    multiply(sums, left, right, True)


@subroutine
def _fill_lone_row(step: np.void, numbers: Floats, indices: Ints, work: Floats) -> None:
    """With constants or with chosen lines, each of which is one number."""
    target, table = step["target"], step["table"]
    if step["operation"] == FILL:
        for line in range(0, step["size"], lanes_of(work)):
            store(work, target + line, load(numbers, table + line))
    else:
        for line in range(step["size"]):
            work[np.uint64(target + line)] = work[np.uint64(indices[np.uint64(table + line)])]


@subroutine
def _fill_lines(step: np.void, numbers: Floats, indices: Ints, work: Floats, width: int) -> None:
    """With constants, with chosen lines of a value, or with the folds of its runs."""
    operation, function, run = step["operation"], step["function"], step["count"]
    for line in range(step["size"]):
        target = (step["target"] + line) * width
        for row in range(0, width, lanes_of(work)):
            if operation == FILL:
                result = broadcast(work, numbers[step["table"] + line])
            elif operation == GATHER:
                result = load(work, indices[step["table"] + line] * width + row)
            else:
                start = (step["source"] + line * run) * width + row
                result = load(work, start)
                result = result * result if function == HYPOT else result
                for term in range(1, run):
                    result = _fold(function, result, load(work, start + term * width))
                result = square_root(result) if function == HYPOT else result
            store(work, target + row, result)


@kernel
def run_instructions(
    steps: np.ndarray,
    numbers: Floats,
    indices: Ints,
    work: Floats,
    width: int,
    slots: Floats,
    results: Floats,
) -> None:
    """Fill `results` from `slots`, `width` rows at a time."""
    for start in range(0, len(slots), width):
        rows = min(width, len(slots) - start)
        for position in range(len(steps)):
            step = steps[position]
            operation, target = step["operation"], step["target"] * width
            if operation == READ:
                for row in range(width):
                    given = start + min(row, rows - 1)  # spare lanes repeat the last row
                    for line in range(step["size"]):
                        work[target + line * width + row] = slots[given, line]
            elif operation == WRITE:
                for row in range(rows):
                    for line in range(step["size"]):
                        results[start + row, line] = work[target + line * width + row]
            elif operation == ELEMENTWISE:
                _apply(step, numbers, indices, work, width)
            elif operation == PRODUCT:
                _add_product(step, numbers, work, width)
            elif width == 1 and operation != REDUCE:
                _fill_lone_row(step, numbers, indices, work)
            else:
                _fill_lines(step, numbers, indices, work, width)
