"""One row of a model's table, turned into the numbers that one of its networks works on."""

from typing import Any

import numpy as np

from glassnet.arrays import Floats
from glassnet.columns.schema import Column
from glassnet.errors import InputError
from glassnet.model.blend import Member
from glassnet.model.model import Model, state_of
from glassnet.model.state import ModelState
from glassnet.model.targets import TargetDecoder
from glassnet.program.evaluation import every_value
from glassnet.program.functions import PRECEDENCE, infix
from glassnet.program.graph import (
    IDENTITY_ELEMENTS,
    MISSING,
    Affine,
    Constant,
    Elementwise,
    Inputs,
    Program,
    Reduction,
    Value,
    element,
)
from glassnet.tables.names import listed
from glassnet.teaching.document import DocumentTable, Heading, Paragraph, Part, bracketed, number

_OPERATORS = {"add": " + ", "subtract": " − ", "multiply": " · ", "divide": " / "}


def encode_row(
    state: ModelState, index: int, x: Any, y: Any, digits: int
) -> tuple[Floats, Floats, list[Part]]:
    """The inputs and targets of network `index`, and how they came about."""
    schema, member, count = state.schema, state.member(index), len(state.members)
    x, y = ([part] if isinstance(part, str) else part for part in (x, y))
    (slots, notes), actual = schema.input_slots(x), schema.target_slots(y)
    if len(slots) != 1 or len(actual) != 1:
        raise InputError(f"explain takes one row, not {max(len(slots), len(actual)):,}")
    worked = _WorkedFeatures(state, member.features, slots, digits)
    features = worked.numbers[member.features]
    rows = [["", "column", "given", "encoded", "how"]]
    for position, feature in enumerate(features):
        used = sorted(_slots_read(member.features, position))
        names = _first_few([schema.inputs[slot].name for slot in used])
        given = _first_few([_given(schema.inputs[slot], slots[0, slot], digits) for slot in used])
        rows.append(
            [f"x[{position}]", names, given, number(feature, digits), worked.text(position)]
        )
    targets: list[float] = []
    for position, (column, cell) in enumerate(zip(schema.targets, actual[0], strict=True)):
        start = state.decoder.layout[position][1].start
        if not member.outputs.start <= start < member.outputs.stop:
            continue
        for how, wanted in _targets(state, position, cell, digits):
            given, value = _given(column, cell, digits), number(wanted, digits)
            rows.append([f"y[{len(targets)}]", column.name, given, value, how])
            targets.append(wanted)
    words = "A model encodes each row before its networks see it."
    if notes:
        words += " A label that it has never met counts as missing."
    if count > 1:
        words += (
            f" This one blends networks 0 to {count - 1}. Here is network {index}, "
            f"whose share of the answer is {member.share:.1%}."
        )
    told: list[Part] = [Heading("Encoding", 2), Paragraph(words), DocumentTable(rows)]
    if remarks := _what_the_step_omits(state, member, features, digits):
        told.append(Paragraph(" ".join(remarks)))
    return features, np.array(targets), told


def _what_the_step_omits(
    state: ModelState, member: Member, features: Floats, digits: int
) -> list[str]:
    """How the model's answer differs from what this network alone gives, and how it was found."""
    remarks = []
    if member.unit_weights:
        remarks.append(
            "This network holds the mean of a Gaussian process. Its inputs are the kernel about "
            "some centres, and its weights were solved for, and not found by steps like this one."
        )
    if member.bound is not None:
        outputs = member.network.predict(features[None])
        here = "pass that bound" if np.abs(outputs).max() > member.bound else "are within it"
        remarks.append(
            f"The model holds this network's outputs within ±{number(member.bound, digits)}. "
            f"The step below uses them as they are, and on this row they {here}."
        )
    if any(transform.limits != (-np.inf, np.inf) for transform in state.decoder.transforms):
        remarks.append("A target's limits are applied after the networks, so play no part here.")
    return remarks


def typical_row(model: Model) -> tuple[list[Any], list[Any]]:
    """Inputs in the middle of what was trained on, with the usual target or the last class."""
    state = state_of(model)
    inputs = [
        column.categories[0] if column.categories else sum(known) / 2 if known else float(slot == 0)
        for slot, (column, known) in enumerate(
            zip(state.schema.inputs, state.domain.ranges, strict=True)
        )
    ]
    classes = [column.categories[-1] for column in state.schema.targets if column.categories]
    usual = state.decoder.decode(np.zeros((1, state.decoder.layout[-1][1].stop)))[0]
    return inputs, classes or usual.tolist()


def _first_few(texts: list[str]) -> str:
    return ", ".join(texts if len(texts) <= 3 else [*texts[:2], "…"])


def _given(column: Column, cell: float, digits: int) -> str:
    if np.isnan(cell):
        return "missing"
    return str(column.categories[int(cell)]) if column.categories else number(cell, digits)


def _scaled(text: str, center: float, scale: float, digits: int) -> str:
    if (center, scale) == (0, 1):
        return text
    return f"({text} − {bracketed(center, digits)}) / {number(scale, digits)}"


def _slots_read(value: Value, index: int) -> set[int]:
    """The inputs on which one element of a value depends."""
    slots, seen, pending = set(), set(), [element(value, index)]
    while pending:
        if (place := pending.pop()) in seen:
            continue
        seen.add(place)
        match place:
            case Inputs(), slot:
                slots.add(slot)
            case Affine() as layer, at:
                sources = np.flatnonzero(layer.weights[:, at]).tolist()
                pending += [element(layer.source, source) for source in sources]
            case Reduction() as total, at:
                pending += [element(total.source, at * total.run + k) for k in range(total.run)]
            case step, at:
                pending += [element(argument, at % argument.size) for argument in step.arguments]
    return slots


class _WorkedFeatures:
    """Prints each feature's formula, with the numbers of one row in place of its symbols."""

    def __init__(self, state: ModelState, features: Value, slots: Floats, digits: int) -> None:
        self._features, self._columns, self._digits = features, state.schema.inputs, digits
        values = every_value(Program(state.program.inputs, {"features": features}), slots)
        self.numbers = {value: numbers[0] for value, numbers in values.items()}

    def text(self, position: int) -> str:
        step, index = element(self._features, position)
        if isinstance(step, Elementwise) and step.function == "indicator":
            return self._indicator(step, index)
        return self._formula(step, index)

    def _number(self, value: Value, index: int) -> float:
        return float(self.numbers[value][index % value.size])

    def _operand(self, value: Value, index: int, least_precedence: int = 0) -> str:
        """An earlier feature, like a constant, is shown as its number."""
        if value.label:
            return bracketed(self._number(value, index), self._digits)
        return self._formula(value, index, least_precedence)

    def _formula(self, step: Value, index: int, least_precedence: int = 0) -> str:
        if not isinstance(step, Elementwise) or step.function == "if_missing":
            return bracketed(self._number(step, index), self._digits)
        first, last = step.arguments[0], step.arguments[-1]
        if step.function == "soft_clip":
            return self._soft_clip(step, index, least_precedence)
        if step.function not in PRECEDENCE:
            arguments = (self._operand(argument, index) for argument in step.arguments)
            return f"{step.function}({', '.join(arguments)})"
        if (
            isinstance(last, Constant)
            and self._number(last, index) == IDENTITY_ELEMENTS[step.function]
        ):
            return self._operand(first, index, least_precedence)
        return infix(
            step.function,
            lambda side, precedence: self._operand(step.arguments[side], index, precedence),
            _OPERATORS,
            least_precedence,
        )

    def _soft_clip(self, step: Value, index: int, least_precedence: int) -> str:
        """Only the branch that this row takes."""
        u, low, high, softness = (self._number(argument, index) for argument in step.arguments)
        if low <= u <= high:
            return self._operand(step.source, index, least_precedence)
        bound, width = (
            bracketed(low if u < low else high, self._digits),
            number(softness, self._digits),
        )
        text = (
            f"{bound} + {width} · asinh(({self._operand(step.source, index)} − {bound}) / {width})"
        )
        return f"({text})" if least_precedence else text

    def _indicator(self, step: Value, index: int) -> str:
        given, category, _ = (self._number(argument, index) for argument in step.arguments)
        if np.isnan(given):
            return "stands for missing"
        if category == MISSING:
            return "0 unless missing"
        column = self._columns[element(step.source, index)[1]]
        return f"1 if {_given(column, category, self._digits)}, else 0"


def _targets(state: ModelState, position: int, cell: float, digits: int) -> list[tuple[str, float]]:
    """For each output of one target: how it is encoded, and what it should be."""
    column = state.schema.targets[position]
    if np.isnan(cell):
        raise InputError(f"the expected value of {column.name!r} is missing")
    if column.categories is None:
        return _numeric_targets(state.decoder, position, column.name, cell, digits)
    if cell < 0:
        raise InputError(f"{column.name!r} must be one of {listed(column.categories, 10)}")
    # A lone output stands for the second of two classes.
    shown = list(enumerate(column.categories))[-state.decoder.transforms[position].outputs :]
    return [(f"1 if {label}, else 0", float(cell == index)) for index, label in shown]


def _numeric_targets(
    decoder: TargetDecoder, position: int, name: str, cell: float, digits: int
) -> list[tuple[str, float]]:
    transform, outputs = decoder.layout[position]
    texts = [number(cell, digits)]
    if transform.log:
        if cell <= 0:
            raise InputError(f"the model takes the logarithm of {name!r}, so it must be above 0")
        texts = [f"ln({texts[0]})"]
    if transform.period:
        angle = f"2 · π · {bracketed(cell, digits)} / {number(transform.period, digits)}"
        texts = [f"cos({angle})", f"sin({angle})"]
    values = transform.encode(np.array([cell]))[0]
    each = zip(texts, values, decoder.centers[outputs], decoder.scales[outputs], strict=True)
    return [
        (_scaled(text, center, scale, digits), (value - center) / scale)
        for text, value, center, scale in each
    ]
