"""A program as plain data, and back. Reading raises ValueError for any graph that is not sound.

Values are listed in order, and name their arguments by position, so a cycle cannot be written.
"""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from glassnet import limits
from glassnet.program.functions import FUNCTIONS
from glassnet.program.graph import (
    READERS,
    REDUCTIONS,
    Affine,
    Concatenation,
    Constant,
    Elementwise,
    Gather,
    Inputs,
    Label,
    Parameter,
    Program,
    Reduction,
    Value,
    needed_for,
)

# These reach exported code, as identifiers and in comments.
_Identifier = Annotated[str, Meta(pattern=r"\A[a-z][a-z0-9_]{0,79}\Z")]
_Sentence = Annotated[str, Meta(pattern=r"\A[A-Za-z0-9 ,.:;()'-]{0,400}\Z")]
_Index = Annotated[int, Meta(ge=0, lt=2**31)]
_DEEPEST_EXPRESSION = 100  # the exports print one by recursion


class LabelRecord(Struct, omit_defaults=True, forbid_unknown_fields=True):
    name: _Identifier
    section: _Sentence
    symbol: _Identifier = "t"
    elements: list[str] = []
    remark: _Sentence = ""


class ValueRecord(Struct, omit_defaults=True, forbid_unknown_fields=True):
    operation: str
    arguments: list[_Index] = []
    size: _Index = 0
    name: _Identifier = "constant"
    function: str = ""
    indices: list[_Index] = []
    weights: list[list[float]] = []
    values: list[float] = []
    label: LabelRecord | None = None


class ProgramRecord(Struct, forbid_unknown_fields=True):
    values: Annotated[list[ValueRecord], Meta(min_length=1, max_length=limits.PROGRAM_STEPS)]
    results: dict[str, _Index]


def to_record(program: Program) -> ProgramRecord:
    needed = needed_for(program.results.values())
    values = [program.inputs, *(value for value in needed if value is not program.inputs)]
    positions = {value: position for position, value in enumerate(values)}
    records = [_record(value) for value in values]
    for value, record in zip(values[1:], records[1:], strict=True):
        record.arguments = [positions[argument] for argument in value.arguments]
        if label := value.label:
            record.label = LabelRecord(*label[:3], list(label.elements), label.remark)
    return ProgramRecord(records, {name: positions[v] for name, v in program.results.items()})


def _record(value: Value) -> ValueRecord:
    match value:
        case Parameter():
            return ValueRecord("parameter", name=value.name)
        case Constant():
            return ValueRecord(
                "constant", name=value.name, values=value.values.astype(float).tolist()
            )
        case Elementwise():
            return ValueRecord("elementwise", function=value.function)
        case Gather():
            return ValueRecord("gather", indices=value.indices.tolist())
        case Concatenation():
            return ValueRecord("concatenation")
        case Affine():
            return ValueRecord(
                "affine", weights=value.weights.tolist(), values=value.biases.tolist()
            )
        case Reduction():
            return ValueRecord("reduction", size=value.size, function=value.function)
    return ValueRecord("inputs", size=value.size)


def from_record(stored: ProgramRecord) -> Program:
    first, *rest = stored.values
    if first.operation != "inputs":
        raise ValueError("its program does not start with the inputs")
    inputs = Inputs(first.size)
    values: list[Value] = [inputs]
    numbers = inputs.size
    for record in rest:
        if max(record.arguments, default=0) >= len(values):
            raise ValueError("a step of its program reads a later one")
        value = _value(record, [values[position] for position in record.arguments])
        if (numbers := numbers + value.size) > limits.PROGRAM_NUMBERS:
            raise ValueError(f"its program needs over {limits.PROGRAM_NUMBERS:,} numbers for a row")
        if label := record.label:
            value.label = Label(
                label.name, label.section, label.symbol, label.elements, label.remark
            )
            if len(label.elements) not in (0, value.size):
                raise ValueError("the names in its program do not fit")
        values.append(value)
    if max(stored.results.values(), default=0) >= len(values):
        raise ValueError("a result of its program is not there")
    program = Program(inputs, {name: values[at] for name, at in stored.results.items()})
    _check_roles(program)
    return program


def _value(record: ValueRecord, arguments: list[Value]) -> Value:
    function = FUNCTIONS.get(record.function)
    match record.operation, arguments:
        case "parameter", []:
            return Parameter(record.name)
        case "constant", []:
            return Constant(np.array(record.values), record.name)
        case "elementwise", _ if function and function.arity == len(arguments):
            return Elementwise(record.function, *arguments)
        case "gather", [source]:
            return Gather(source, record.indices)
        case "concatenation", _:
            return Concatenation(*arguments)
        case "affine", [source]:
            return Affine(source, np.array(record.weights), np.array(record.values))
        case "reduction", [source] if record.function in REDUCTIONS:
            return Reduction(record.function, source, record.size)
    raise ValueError(f"its program has a step that cannot be read, {record.operation!r:.40}")


def _check_roles(program: Program) -> None:
    """What the passes rely on: where inputs may be blank, and which values vary by row."""
    raw, by_row = set[Value]([program.inputs]), set[Value]([program.inputs])
    depths: dict[Value, int] = {}
    for value in program.values:
        is_elementwise = isinstance(value, Elementwise)
        reads_inputs = [argument in raw for argument in value.arguments]
        varies = [argument in by_row for argument in value.arguments]
        if isinstance(value, Elementwise) and value.function in READERS:
            is_sound = reads_inputs[0] and not any(varies[1:])
        elif isinstance(value, Gather) and reads_inputs[0]:
            is_sound = value.source is program.inputs
            raw.add(value)
        else:
            is_sound = not any(reads_inputs) and (is_elementwise or len(set(varies)) <= 1)
        if any(varies):
            by_row.add(value)
        is_inlined = (is_elementwise and not value.label) or isinstance(
            value, Gather | Concatenation
        )
        depths[value] = 1 + max(map(depths.__getitem__, value.arguments)) if is_inlined else 0
        if not is_sound or depths[value] > _DEEPEST_EXPRESSION:
            raise ValueError("the steps of its program do not fit together")
    if not all(result in by_row and result not in raw for result in program.results.values()):
        raise ValueError("a result of its program is not computed from the inputs")
