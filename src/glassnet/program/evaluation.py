"""Run a program in NumPy."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from glassnet.program.functions import FUNCTIONS
from glassnet.program.graph import (
    Affine,
    Concatenation,
    Constant,
    Elementwise,
    Gather,
    Inputs,
    Parameter,
    Program,
    Reduction,
    Value,
    needed_for,
)

Array = NDArray[Any]
# Each elementwise function by its name, with "affine" and "reduce", which take their value first.
Arithmetic = Mapping[str, Callable[..., Array]]

_BLOCK_NUMBERS = 100_000  # in the widest value, so that a block stays in the processor's cache
_KEPT_NUMBERS = 4_000_000  # in the results of a block together
_MOST_BLOCK_ROWS = 4_096


def _affine(layer: Affine, source: Array) -> Array:
    sums: Array = source @ layer.weights.astype(source.dtype, copy=False)
    sums += layer.biases.astype(source.dtype, copy=False)
    return sums


def _reduce(reduction: Reduction, source: Array) -> Array:
    runs = source.reshape(len(source), reduction.size, reduction.run)
    if reduction.function == "hypot":
        return np.asarray(np.sqrt(np.einsum("rij,rij->ri", runs, runs)))
    return np.asarray(FUNCTIONS[reduction.function].value.reduce(runs, axis=2))  # type: ignore[attr-defined]


FLOATING_POINT: Arithmetic = {
    **{name: function.value for name, function in FUNCTIONS.items()},
    "affine": _affine,
    "reduce": _reduce,
}


class Evaluator:
    """Called with (rows, inputs), it gives (rows, size) for each of `results`."""

    def __init__(
        self,
        results: Iterable[Value],
        dtype: DTypeLike = np.float64,
        arithmetic: Arithmetic = FLOATING_POINT,
    ) -> None:
        self._results, self._dtype = list(results), dtype
        values, kept = needed_for(self._results), set(self._results)
        last_user = {argument: value for value in values for argument in value.arguments}
        self._inputs = [value for value in values if isinstance(value, Inputs)]
        with np.errstate(over="ignore"):
            self._constants: dict[Value, Array] = {
                value: value.values.astype(dtype, copy=False)[None]
                for value in values
                if isinstance(value, Constant)
            }
        self._steps = [
            (
                value,
                _operation(value, arithmetic),
                [spent for spent in {*value.arguments} - kept if last_user[spent] is value],
            )
            for value in values
            if not isinstance(value, Inputs | Constant)
        ]
        widest = max(
            value.size for value in values if not isinstance(value, Inputs) or value in kept
        )
        rows = min(max(_BLOCK_NUMBERS // widest, 64), _MOST_BLOCK_ROWS)
        self.block_rows = 1 + min(rows, _KEPT_NUMBERS // sum([widest, *(v.size for v in kept)]))

    def __call__(self, slots: Array) -> list[Array]:
        results = [np.empty((len(slots), value.size), self._dtype) for value in self._results]
        self.fill(slots, results)
        return results

    def fill(self, slots: Array, results: list[Array]) -> None:
        for rows, parts in self.blocks(slots):
            for result, part in zip(results, parts, strict=True):
                result[rows] = part

    def blocks(self, slots: Array) -> Iterator[tuple[slice, list[Array]]]:
        """A few rows at a time. A constant has only one."""
        for start in range(0, len(slots), self.block_rows):
            rows = slice(start, start + self.block_rows)
            known = self._constants | dict.fromkeys(self._inputs, slots[rows])
            with np.errstate(all="ignore"):
                for value, operation, spent in self._steps:
                    known[value] = operation(*[known[argument] for argument in value.arguments])
                    for argument in spent:
                        del known[argument]
            yield rows, [known[value] for value in self._results]


def _operation(value: Value, arithmetic: Arithmetic) -> Callable[..., Array]:
    match value:
        case Elementwise():
            return arithmetic[value.function]
        case Gather():
            return lambda source: source.take(value.indices, axis=1)
        case Concatenation():
            return lambda *parts: np.concatenate(parts, axis=1)
        case Affine():
            return partial(arithmetic["affine"], value)
        case Reduction():
            return partial(arithmetic["reduce"], value)
    raise ValueError("a parameter has no value yet")


def evaluate(value: Value, slots: Array) -> Array:
    return Evaluator([value])(slots)[0]


def run(
    program: Program, slots: Array, arithmetic: Arithmetic = FLOATING_POINT
) -> dict[str, Array]:
    """Every result by name, in the precision of the inputs."""
    results = Evaluator(program.results.values(), slots.dtype, arithmetic)(slots)
    return dict(zip(program.results, results, strict=True))


def every_value(program: Program, slots: Array) -> dict[Value, Array]:
    values = program.values
    return dict(zip(values, Evaluator(values)(slots), strict=True))


def with_parameters(program: Program, **numbers: float) -> Program:
    """A copy with these numbers for its parameters, and with what then needs no row worked out."""

    def folded(value: Value) -> Value:
        if isinstance(value, Parameter):
            return Constant(float(numbers[value.name]), value.name)
        if value.arguments and all(isinstance(part, Constant) for part in value.arguments):
            name = value.label.name if value.label else "constant"
            return Constant(evaluate(value, np.empty((1, 0)))[0], name)
        return value

    return program.rewritten(folded)
