"""A feature program as a list of instructions, and the kernel that interprets them.

Instructions work on the lines of one matrix, whose columns are the table's rows. Its first lines
are the features, and the rest hold the parts of a formula.
"""

import math
from typing import NamedTuple

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.encoding import operations
from glassnet.encoding.program import FeatureProgram, Stage
from glassnet.kernels.block import aligned_empty, padded
from glassnet.kernels.compiling import inlined, kernel
from glassnet.kernels.elementary import sine_and_cosine
from glassnet.kernels.vector import Vector, broadcast, lanes_of, load, store

CONSTANT, COPY, ADD_MULTIPLE, ADD, SUBTRACT, MULTIPLY, DIVIDE, SIN = range(8)
READ_NUMBER, READ_CATEGORY, MIN, MAX, EXP, LOG, SOFT_CLIP = range(8, 15)  # a number at a time
FUNCTION_CODES = {
    "add": ADD,
    "subtract": SUBTRACT,
    "multiply": MULTIPLY,
    "divide": DIVIDE,
    "sin": SIN,
    "min": MIN,
    "max": MAX,
    "exp": EXP,
    "log": LOG,
    "soft_clip": SOFT_CLIP,
}
_BLOCK_ROWS = 128

# An operation, the line that it fills, the lines (or the slot) that it reads, and its constant.
Instruction = tuple[int, int, list[int], float]


class Instructions(NamedTuple):
    codes: Ints  # (instruction, 6): the operation, its line, and up to four operands
    constants: Floats
    lines: int


def assemble(program: FeatureProgram) -> Instructions:
    listed: list[Instruction] = []
    for stage, positions in program.layout:
        for row in range(stage.count):
            feature = positions.start + row
            found = _emit(listed, stage, row, stage.formula, feature, program.count)
            if found != feature:
                listed.append((COPY, feature, [found], 0.0))
    codes = np.zeros((len(listed), 6), np.int64)
    for code, (operation, line, operands, _) in zip(codes, listed, strict=True):
        code[: 2 + len(operands)] = operation, line, *operands
    constants = np.array([constant for *_, constant in listed], np.float64)
    return Instructions(codes, constants, 1 + int(codes[:, 1].max(initial=0)))


def _emit(
    listed: list[Instruction],
    stage: Stage,
    row: int,
    node: operations.Expression,
    line: int,
    spare: int,
) -> int:
    """List what computes a node, in `line` and those from `spare` on. Return its value's line."""
    table = stage.table
    match node:
        case operations.Gather(source):
            return int(table[source][row])
        case operations.Parameter(column):
            listed.append((CONSTANT, line, [], table[column][row]))
        case operations.ReadNumber(slot, fill):
            listed.append((READ_NUMBER, line, [table[slot][row]], table[fill][row]))
        case operations.ReadCategory(slot, category, fill):
            operands = [table[slot][row], table[category][row]]
            listed.append((READ_CATEGORY, line, operands, table[fill][row]))
        case operations.MatrixProduct(weights):
            listed.append((CONSTANT, line, [], 0.0))
            terms = zip(stage.sources(node), table[weights][row], strict=True)
            listed += [(ADD_MULTIPLE, line, [source, line], weight) for source, weight in terms]
        case operations.Elementwise(function, arguments):
            operands = [
                _emit(listed, stage, row, argument, own, own + 1)
                for own, argument in enumerate(arguments, spare)
            ]
            listed.append((FUNCTION_CODES[function], line, operands, 0.0))
    return line


def feature_lines(instructions: Instructions, slots: Floats) -> Floats:
    """Return (lines, rows), with the rows padded to whole vectors."""
    lines = aligned_empty((instructions.lines, padded(len(slots), np.float64)))
    given = np.array(slots, np.float64, order="C")  # one layout, so that the kernel compiles once
    run_instructions(instructions.codes, instructions.constants, given, lines)
    return lines


@inlined
def _one_vector(
    operation: int, first: Vector, second: Vector, constant: float, lines: Floats
) -> Vector:
    if operation == CONSTANT:
        return broadcast(lines, constant)
    if operation == ADD_MULTIPLE:
        return constant * first + second
    if operation == ADD:
        return first + second
    if operation == SUBTRACT:
        return first - second
    if operation == MULTIPLY:
        return first * second
    if operation == DIVIDE:
        return first / second
    return sine_and_cosine(first)[0] if operation == SIN else first


@inlined
def _one_number(code: Ints, constant: float, slots: Floats, lines: Floats, row: int) -> float:
    if code[0] <= READ_CATEGORY:
        given: float = slots[row, code[2]]
        if math.isnan(given):
            return constant
        return given if code[0] == READ_NUMBER else 1.0 * (given == code[3] != operations.MISSING)
    first: float = lines[code[2], row]
    second: float = lines[code[3], row]
    if code[0] == MIN:
        return second if second < first or math.isnan(second) else first
    if code[0] == MAX:
        return second if second > first or math.isnan(second) else first
    if code[0] == EXP:
        return math.exp(first)
    if code[0] == LOG:
        return math.log(first)
    low, high, softness = second, lines[code[4], row], lines[code[5], row]
    if low <= first <= high:
        return first
    clipped: float = low if first < low else high
    return float(clipped + softness * math.asinh((first - clipped) / softness))


@kernel
def run_instructions(codes: Ints, constants: Floats, slots: Floats, lines: Floats) -> None:
    for start in range(0, len(slots), _BLOCK_ROWS):
        stop = min(start + _BLOCK_ROWS, lines.shape[1])
        for index in range(len(codes)):
            code, constant = codes[index], constants[index]
            operation, line, left, right = code[0], code[1], code[2], code[3]
            if operation >= READ_NUMBER:
                for row in range(start, stop):
                    real = min(row, len(slots) - 1)  # spare lanes repeat the last row
                    lines[line, row] = _one_number(code, constant, slots, lines, real)
                continue
            for row in range(start, stop, lanes_of(lines)):
                first, second = load(lines, (left, row)), load(lines, (right, row))
                store(lines, (line, row), _one_vector(operation, first, second, constant, lines))
