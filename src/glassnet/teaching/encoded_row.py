"""One row of a model's table, turned into the numbers that one of its networks works on."""

from types import MappingProxyType
from typing import Any

import numpy as np

from glassnet.arrays import Floats
from glassnet.encoding.decoder import TargetDecoder
from glassnet.encoding.infix import InfixPrinter, simplified
from glassnet.encoding.operations import (
    MISSING,
    Elementwise,
    Expression,
    Leaf,
    MatrixProduct,
    ReadCategory,
    ReadNumber,
)
from glassnet.encoding.schema import Column
from glassnet.encoding.targets import class_outputs
from glassnet.errors import InputError
from glassnet.model.blend import Member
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
        used = blend.features.dependencies[feature]
        names = _first_few([schema.inputs[slot].name for slot in used])
        given = _first_few([_given(schema.inputs[slot], slots[0, slot], digits) for slot in used])
        how = _WorkedFeature(state, feature, slots, features, digits).text()
        value = number(features[feature], digits)
        rows.append([f"x[{position}]", names, given, value, how])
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
    if remarks := _what_the_step_omits(state, member, features, digits):
        told.append(Paragraph(" ".join(remarks)))
    return features[list(member.inputs)], np.array(targets), told


def _what_the_step_omits(
    state: ModelState, member: Member, features: Floats, digits: int
) -> list[str]:
    """How the model's answer differs from what this network alone gives, and how it was found."""
    remarks = []
    if member.is_radial_basis:
        remarks.append(
            "This network holds the mean of a Gaussian process, so its weights were solved for, "
            "and not found by steps like this one. Each hidden unit is a bump: the far tail of a "
            "logistic function, whose tiny values are matched by huge weights in the next layer."
        )
    if member.bound is not None:
        outputs = member.network.predict(features[None, member.inputs])
        here = "pass that bound" if np.abs(outputs).max() > member.bound else "are within it"
        remarks.append(
            f"The model holds this network's outputs within ±{number(member.bound, digits)}. "
            f"The step below uses them as they are, and on this row they {here}."
        )
    if any(one.limits != (-np.inf, np.inf) for one in state.blend.transforms):
        remarks.append("A target's limits are applied after the networks, so play no part here.")
    return remarks


def typical_row(model: Model) -> tuple[list[Any], list[Any]]:
    """Inputs in the middle of what was trained on, with the usual target or the last class."""
    state = state_of(model)
    inputs = [
        column.categories[0] if column.categories else sum(known) / 2 if known else float(slot == 0)
        for slot, (column, known) in enumerate(zip(state.schema.inputs, state.ranges, strict=True))
    ]
    classes = [column.categories[-1] for column in state.schema.targets if column.categories]
    usual = state.blend.decoder.values(np.zeros((1, state.blend.outputs)))[0]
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


class _WorkedFeature(InfixPrinter):
    """Prints one feature's formula, with the numbers of one row in place of its symbols."""

    operators = MappingProxyType(
        {"add": " + ", "subtract": " − ", "multiply": " · ", "divide": " / "}
    )

    def __init__(
        self, state: ModelState, feature: int, slots: Floats, features: Floats, digits: int
    ) -> None:
        self._stage, self._row = state.blend.features.locate(feature)
        self._inputs, self._digits = state.schema.inputs, digits
        self._slots, self._features = slots, features

    def text(self) -> str:
        formula = simplified(self._stage.formula, self._stage, self._row)
        if isinstance(formula, ReadCategory):
            return self._indicator(formula)
        if isinstance(formula, ReadNumber):
            return number(self._value(formula), self._digits)
        return self.format(formula)

    def leaf(self, node: Leaf) -> str:
        if not isinstance(node, MatrixProduct):
            return bracketed(self._value(node), self._digits)
        weights, sources = self._stage.table[node.weights][self._row], self._stage.sources(node)
        terms = zip(weights, self._features[sources], strict=True)
        products = (
            " · ".join(bracketed(factor, self._digits) for factor in term) for term in terms
        )
        return f"({' + '.join(products)})"

    def format(self, node: Expression, least_precedence: int = 0) -> str:
        if not isinstance(node, Elementwise) or node.function != "soft_clip":
            return super().format(node, least_precedence)
        # Show only the branch that this row takes.
        inner, (u, low, high, softness) = node.arguments[0], map(self._value, node.arguments)
        if low <= u <= high:
            return self.format(inner, least_precedence)
        bound, width = (
            bracketed(low if u < low else high, self._digits),
            number(softness, self._digits),
        )
        text = f"{bound} + {width} · asinh(({self.format(inner)} − {bound}) / {width})"
        return f"({text})" if least_precedence else text

    def _indicator(self, node: ReadCategory) -> str:
        slot, category = (self._stage.table[name][self._row] for name in (node.slot, node.category))
        if np.isnan(self._slots[0, slot]):
            return "stands for missing"
        if category == MISSING:
            return "0 unless missing"
        return f"1 if {_given(self._inputs[slot], category, self._digits)}, else 0"

    def _value(self, node: Expression) -> float:
        return float(self._stage.evaluate(node, self._slots, self._features[None]).flat[self._row])


def _targets(state: ModelState, position: int, cell: float, digits: int) -> list[tuple[str, float]]:
    """For each output of one target: how it is encoded, and what it should be."""
    blend, column = state.blend, state.schema.targets[position]
    if np.isnan(cell):
        raise InputError(f"the expected value of {column.name!r} is missing")
    if column.categories is None:
        return _numeric_targets(blend.decoder, position, column.name, cell, digits)
    if cell < 0:
        raise InputError(f"{column.name!r} must be one of {listed(column.categories, 10)}")
    outputs = class_outputs(state.schema.targets, blend.outputs)[position]
    # A lone output stands for the second of two classes.
    shown = list(enumerate(column.categories))[outputs.start - outputs.stop :]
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
