"""One row of a model's table, turned into the numbers that one of its networks works on."""

from typing import Any

import numpy as np

from glassnet.arrays import Floats
from glassnet.encoding.features import (
    MISSING,
    FourierFeature,
    IndicatorFeature,
    NumericFeature,
    ProductFeature,
)
from glassnet.encoding.schema import Column
from glassnet.encoding.targets import class_outputs
from glassnet.errors import InputError
from glassnet.model.model import Model, state_of
from glassnet.model.state import ModelState
from glassnet.tables.names import listed
from glassnet.teaching.document import DocumentTable, Heading, Paragraph, Part, bracketed, number


def encode_row(
    state: ModelState, index: int, x: Any, y: Any, digits: int
) -> tuple[Floats, Floats, list[Part]]:
    """The inputs and targets of network `index`, and how they came about."""
    schema, blend, member = state.schema, state.blend, state.blend.members[index]
    x, y = ([part] if isinstance(part, str) else part for part in (x, y))
    (slots, notes), actual = schema.input_slots(x), schema.target_slots(y)
    if len(slots) != 1 or len(actual) != 1:
        raise InputError(f"explain takes one row, not {max(len(slots), len(actual)):,}")
    features = blend.features.values(slots)[0]
    rows = [["", "column", "given", "encoded", "how"]]
    for position, feature in enumerate(member.inputs):
        slot = blend.features.slots[feature]
        column, cell = schema.inputs[slot], slots[0, slot]
        how = _feature_formula(state, feature, cell, features, digits)
        value = number(features[feature], digits)
        rows.append([f"x[{position}]", column.name, _given(column, cell, digits), value, how])
    targets: list[float] = []
    for position, (column, cell) in enumerate(zip(schema.targets, actual[0], strict=True)):
        for how, wanted in _targets(state, position, cell, digits):
            given, value = _given(column, cell, digits), number(wanted, digits)
            rows.append([f"y[{len(targets)}]", column.name, given, value, how])
            targets.append(wanted)
    words = "A model encodes each row before its networks see it."
    if notes:
        words += " A label that it has never met counts as missing."
    if len(blend.members) > 1:
        words += (
            f" This one blends networks 0 to {len(blend.members) - 1}. Here is network {index}, "
            f"whose share of the answer is {member.share:.1%}."
        )
    told: list[Part] = [Heading("Encoding", 2), Paragraph(words), DocumentTable(rows)]
    return features[list(member.inputs)], np.array(targets), told


def typical_row(model: Model) -> tuple[list[Any], list[Any]]:
    """Inputs in the middle of what was trained on, with the usual target or the last class."""
    state = state_of(model)
    inputs = [
        column.categories[0] if column.categories else sum(known) / 2 if known else float(slot == 0)
        for slot, (column, known) in enumerate(zip(state.schema.inputs, state.ranges, strict=True))
    ]
    classes = [column.categories[-1] for column in state.schema.targets if column.categories]
    return inputs, classes or list(state.blend.centers)


def _given(column: Column, cell: float, digits: int) -> str:
    if np.isnan(cell):
        return "missing"
    return str(column.categories[int(cell)]) if column.categories else number(cell, digits)


def _scaled(cell: float, center: float, scale: float, digits: int) -> str:
    if (center, scale) == (0, 1):
        return number(cell, digits)
    return f"({number(cell, digits)} − {bracketed(center, digits)}) / {number(scale, digits)}"


def _feature_formula(
    state: ModelState, feature: int, cell: float, values: Floats, digits: int
) -> str:
    features = state.blend.features
    direct: list[NumericFeature | IndicatorFeature] = [*features.numbers, *features.flags]
    step: NumericFeature | IndicatorFeature | FourierFeature | ProductFeature = [
        *direct,
        *features.waves,
        *features.products,
    ][feature]
    if isinstance(step, ProductFeature):
        return " · ".join(bracketed(values[one], digits) for one in (step.first, step.second))
    if isinstance(step, NumericFeature):
        return _number_formula(step, cell, digits)
    if isinstance(step, IndicatorFeature):
        if np.isnan(cell):
            return "stands for missing"
        if step.category == MISSING:
            return "0 unless missing"
        return f"1 if {_given(state.schema.inputs[step.slot], step.category, digits)}, else 0"
    scaled = values[step.number]
    frequency, inner, phase = (bracketed(v, digits) for v in (step.frequency, scaled, step.phase))
    return f"sin({frequency} · {inner} + {phase})"


def _number_formula(step: NumericFeature, cell: float, digits: int) -> str:
    filled = step.fill if np.isnan(cell) else cell
    formula = _scaled(filled, step.center, step.scale, digits)
    scaled = (filled - step.center) / step.scale
    if step.knees is None or step.knees[0] <= scaled <= step.knees[1]:
        return formula
    knee = bracketed(step.knees[int(scaled > step.knees[1])], digits)
    softness = number(step.softness, digits)
    return f"{knee} + {softness} · asinh(({formula} − {knee}) / {softness})"


def _targets(state: ModelState, position: int, cell: float, digits: int) -> list[tuple[str, float]]:
    """For each output of one target: how it is encoded, and what it should be."""
    blend, column = state.blend, state.schema.targets[position]
    if np.isnan(cell):
        raise InputError(f"the expected value of {column.name!r} is missing")
    if column.categories is None:
        center, scale = blend.centers[position], blend.scales[position]
        return [(_scaled(cell, center, scale, digits), (cell - center) / scale)]
    if cell < 0:
        raise InputError(f"{column.name!r} must be one of {listed(column.categories, 10)}")
    outputs = class_outputs(state.schema.targets, blend.outputs)[position]
    # A lone output stands for the second of two classes.
    shown = list(enumerate(column.categories))[outputs.start - outputs.stop :]
    return [(f"1 if {label}, else 0", float(cell == index)) for index, label in shown]
