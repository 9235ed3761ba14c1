"""A formula bound to a table: which of its names are columns, and which are constants to fit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from glassnet import limits
from glassnet.arrays import Floats
from glassnet.columns.schema import Schema
from glassnet.errors import InputError
from glassnet.notes import worded
from glassnet.program.differentiation import directional_slopes
from glassnet.program.evaluation import Evaluator
from glassnet.program.formula import Formula
from glassnet.program.functions import TINY
from glassnet.program.graph import Constant, Inputs, Operand, Value, apply
from glassnet.tables.cells import folded
from glassnet.tables.names import listed


@dataclass(frozen=True)
class Equation:
    formula: Formula
    slots: dict[str, int]  # of the inputs that it reads, by its own names for them
    constants: tuple[str, ...]
    start: Floats  # NaN where none was given
    bounds: Floats  # (2, constants)
    is_logged: bool = False  # it is fitted to the target's logarithm, as its own logarithm

    def logged(self) -> "Equation":
        return replace(self, is_logged=True)

    def graph(
        self, columns: list[Value], constants: list[Operand], label: str = ""
    ) -> tuple[Value, Operand]:
        """Its value, and what is above 0 where it has none."""
        names = zip((*self.slots, *self.constants), (*columns, *constants), strict=True)
        result, fault = self.formula.graph(dict(names), label)
        result = result if isinstance(result, Value) else columns[0] * 0 + result
        if not self.is_logged:
            return result, fault
        return apply("log", apply("max", result, TINY)), apply("less", result, TINY) + fault

    def columns_of(self, slots: Floats) -> Floats:
        return slots[:, list(self.slots.values())]

    def values(self, columns: Floats, constants: Floats) -> Floats:
        """For (..., constants), return (..., rows)."""
        return self._run(self._evaluators[0], columns, constants)[0][..., 0]

    def values_and_slopes(self, columns: Floats, constants: Floats) -> tuple[Floats, Floats]:
        """The slopes are (..., rows, constants)."""
        values, *slopes = self._run(self._evaluators[1], columns, constants)
        return values[..., 0], np.concatenate([values[..., :0], *slopes], axis=-1)

    @cached_property
    def linear(self) -> list[int]:
        """The free constants that, given the others, linear least squares can solve for."""
        chosen: list[int] = []
        for index in np.flatnonzero(np.isinf(self.bounds).all(axis=0) & ~self.is_logged).tolist():
            if self.formula.is_linear_in({self.constants[k] for k in (*chosen, index)}):
                chosen.append(index)
        return chosen

    @cached_property
    def _evaluators(self) -> tuple[Evaluator, Evaluator]:
        inputs = Inputs(len(self.slots) + len(self.constants))
        parts = [inputs[index] for index in range(inputs.size)]
        constants = parts[len(self.slots) :]
        result, fault = self.graph(parts[: len(self.slots)], list(constants))
        slopes = [directional_slopes(result, {part: Constant(1.0)}) for part in constants]
        result = apply("missing_if", result, fault)
        return Evaluator([result]), Evaluator([result, *slopes])

    @staticmethod
    def _run(evaluator: Evaluator, columns: Floats, constants: Floats) -> list[Floats]:
        sets, width = constants.shape[:-1], columns.shape[1]
        given = np.empty((*sets, len(columns), width + constants.shape[-1]))
        given[..., :width], given[..., width:] = columns, constants[..., None, :]
        results = evaluator(given.reshape(-1, given.shape[-1]))
        return [result.reshape(*sets, len(columns), 1) for result in results]


def bound_equation(formula: Formula, start: Any, schema: Schema) -> Equation:
    """Check the formula's names, and `start`, against the table."""
    (target, *others), inputs = schema.targets, [column.name for column in schema.inputs]
    if others or target.categories:
        raise InputError("a formula is for one target that is a number: fit each target alone")
    if formula.target not in (None, target.name, "y"):
        raise InputError(
            f"the formula is for {formula.target!r}, but the target is {target.name!r}"
        )
    if not isinstance(start, Mapping | None):
        raise InputError(f"start must be a dict from constants to numbers, not {start!r:.80}")
    start, slots, constants = start or {}, {}, []
    aliases = {"x": "x1"} if schema.given == ("x1",) else {}
    unused = [name for name in schema.given if name not in formula.names]
    for name in formula.names:
        if (column := aliases.get(name, name)) in inputs:
            slots[name] = inputs.index(column)
        if column in schema.given and (name not in slots or schema.inputs[slots[name]].categories):
            raise InputError(f"the formula reads {name!r}, which does not hold numbers")
        if name not in slots:
            _check_constant(name, formula, start, unused, target.name)
            constants.append(name)
    if not slots:
        raise InputError(f"the formula reads no column: the columns are {listed(schema.given, 20)}")
    if len(constants) > limits.FORMULA_CONSTANTS:
        raise InputError(f"a formula may have {limits.FORMULA_CONSTANTS} constants at most")
    if unknown := [name for name in start if name not in constants]:
        raise InputError(
            f"start names {unknown[0]!r}, but the constants are {listed(constants, 20)}"
        )
    given = np.reshape([_start(name, start.get(name)) for name in constants], (-1, 3)).T
    return Equation(formula, slots, tuple(constants), given[0], given[1:])


def _check_constant(
    name: str, formula: Formula, start: Mapping[Any, Any], unused: list[str], target: str
) -> None:
    """A misspelt column would silently be fitted as a constant."""
    if name == target:
        raise InputError(f"the formula has its own target, {name!r}: solve it for that")
    spellings = {folded(column): column for column in unused}
    near = get_close_matches(folded(name), spellings, 1, cutoff=0.75)
    if name not in start and near:
        raise InputError(
            f"the formula's {name!r} is no column, but {spellings[near[0]]!r} is. Correct it or, "
            "if it is a constant, give it a start: "
            + worded(f"start={{{name!r}: 1}}", f"--start {name}=1")
        )
    if name not in start and formula.is_quoted(name):
        raise InputError(
            f"there is no column {name!r}: the formula could read {listed(unused, 20)}"
        )


def _start(name: str, given: Any) -> tuple[float, float, float]:
    """The value to start from, and the bounds."""
    if given is None or (isinstance(given, Real) and np.isfinite(float(given))):
        return np.nan if given is None else float(given), -np.inf, np.inf
    ends = list(given) if isinstance(given, tuple | list) else []
    if len(ends) == 2 and all(isinstance(end, Real | None) for end in ends):
        low = -np.inf if ends[0] is None else float(ends[0])
        high = np.inf if ends[1] is None else float(ends[1])
        if low < high:
            return np.nan, low, high
    raise InputError(
        f"the start of {name!r} must be a number, or (low, high) with low below high, not {given!r}"
    )
