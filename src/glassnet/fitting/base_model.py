"""A model of a cheaper or related source, whose predictions become inputs (Perdikaris 2017)."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from glassnet.arrays import Floats
from glassnet.columns.prepare import Prepared
from glassnet.columns.schema import Column, Schema
from glassnet.errors import InputError
from glassnet.model.model import state_of
from glassnet.model.state import ModelState
from glassnet.program.differentiation import jacobian
from glassnet.program.evaluation import evaluate
from glassnet.program.graph import (
    MISSING,
    READERS,
    Constant,
    Elementwise,
    Gather,
    Inputs,
    Program,
    Value,
    as_result,
    concatenate,
    element,
    needed_for,
)
from glassnet.tables.names import distinct_names, listed, numbered

_MOST_OUTPUTS = 50


@dataclass(frozen=True)
class BaseModel:
    state: ModelState
    columns: tuple[Column, ...]  # the table's inputs
    slots: tuple[int, ...]  # for each of its own inputs, the table's

    @classmethod
    def of(cls, model: Any, schema: Schema) -> "BaseModel":
        state, names = state_of(model), [column.name for column in schema.inputs]
        wanted = [column.name for column in state.schema.inputs]
        if list(state.schema.given) == numbered("x", len(schema.given)):  # it knows no names
            wanted = [schema.given[state.schema.given.index(name)] for name in wanted]
        if absent := [name for name in wanted if name not in names]:
            raise InputError(
                f"base needs {listed(absent, 5)}, but the inputs are {listed(names, 20)}"
            )
        base = cls(state, schema.inputs, tuple(map(names.index, wanted)))
        if base.outputs > _MOST_OUTPUTS:
            raise InputError(f"base has {base.outputs:,} outputs, and may have {_MOST_OUTPUTS}")
        for known, slot in zip(state.schema.inputs, base.slots, strict=True):
            name, labels = schema.inputs[slot].name, schema.inputs[slot].categories
            if bool(labels) != bool(known.categories):
                raise InputError(
                    f"{name!r} must hold numbers in both X and base, or labels in both"
                )
            if new := [label for label in labels or () if label not in (known.categories or ())]:
                raise InputError(f"base has never seen {name!r} be {listed(new, 5)}")
        return base

    @property
    def outputs(self) -> int:
        return self.state.program.results["outputs"].size

    def graph(self, inputs: Inputs) -> Value:
        """Its outputs, from the table's inputs, with its steps labelled apart from the new ones."""
        program = self.state.program
        copies: dict[Value, Value] = {program.inputs: inputs[self.slots]}
        for value in needed_for([program.results["outputs"]]):
            if value is program.inputs:
                continue
            arguments = [copies[argument] for argument in value.arguments]
            if isinstance(value, Elementwise) and value.function == "indicator":
                arguments[1] = self._categories(value)
            copies[value] = value.with_arguments(*arguments)
            if isinstance(value, Gather) and value.source is program.inputs:
                copies[value] = Gather(inputs, np.take(self.slots, value.indices))
            if label := value.label:
                section = f"The base: {label.section[:1].lower()}{label.section[1:]}"
                copies[value].label = label._replace(
                    name=f"base_{label.name}", section=section, symbol="base"
                )
        return copies[program.results["outputs"]].named("base", "The base: its result", "base")

    def built_in(self, program: Program) -> Program:
        """From a program that takes its outputs as the last inputs, one that computes them."""
        inputs = Inputs(len(self.columns))
        outputs = self.graph(inputs)

        def rule(reader: Value) -> Value:
            if not (isinstance(reader, Elementwise) and reader.function in READERS):
                return reader
            slots = np.array([element(reader.source, index)[1] for index in range(reader.size)])
            is_given, parts = slots < inputs.size, list[Value]()
            if is_given.any():
                constants = (
                    Constant(np.resize(part.values, reader.size)[is_given], part.name)
                    for part in reader.arguments
                    if isinstance(part, Constant)
                )
                parts.append(Elementwise(reader.function, inputs[slots[is_given]], *constants))
            if not is_given.all():  # an output is never missing
                parts.append(
                    outputs[slots[~is_given] - inputs.size] * float(reader.function == "if_missing")
                )
            value = concatenate(parts)[np.argsort(np.argsort(~is_given, kind="stable"))]
            return as_result(value, reader.label) if reader.label else value

        return Program(inputs, program.rewritten(rule).results)

    def extended(self, slots: Floats) -> Floats:
        """With its outputs as the last slots."""
        outputs = evaluate(self.graph(Inputs(slots.shape[1])), slots)
        if not np.isfinite(outputs).all():
            raise InputError("base gives no finite prediction for some of these rows")
        return np.hstack([slots, outputs])

    def slopes(self, slots: Floats) -> Floats:
        """Return (rows, inputs, outputs)."""
        inputs = Inputs(len(self.columns))
        slopes = evaluate(jacobian(self.graph(inputs), inputs), slots[:, : inputs.size])
        return slopes.reshape(len(slots), self.outputs, -1).swapaxes(1, 2)

    def added_to(self, prepared: Prepared) -> Prepared:
        targets = self.state.schema.targets
        names = [f"the base's {c.name}" for c in targets for _ in c.categories or [c]]
        names = distinct_names([*(column.name for column in self.columns), *names])
        columns = (*self.columns, *map(Column, names[len(self.columns) :]))
        schema = replace(prepared.schema, inputs=columns)
        return replace(prepared, schema=schema, inputs=self.extended(prepared.inputs))

    def _categories(self, indicator: Value) -> Value:
        """The table's numbers for the labels that an indicator of the base looks for."""
        (given, categories, _), numbers = indicator.arguments, []
        assert isinstance(categories, Constant)
        for index in range(indicator.size):
            (source, slot), code = (
                element(given, index),
                int(categories.values[index % categories.size]),
            )
            if source is self.state.program.inputs and code != MISSING:
                known, column = self.state.schema.inputs[slot], self.columns[self.slots[slot]]
                labels = column.categories or ()
                if code == known.unseen:
                    code = column.unseen or MISSING
                else:
                    label = known.labels[code]
                    code = labels.index(label) if label in labels else MISSING
            numbers.append(float(code))
        return Constant(numbers, categories.name)
