"""The graph that a model is: operations on vectors, for one row of inputs.

`+`, `-`, `*`, `/` and indexing build larger values. A value of size 1 is broadcast. Each kind of
value raises ValueError if its sizes do not fit, so a graph that exists can be evaluated.
"""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from itertools import accumulate, count
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

IDENTITY_ELEMENTS = {"add": 0, "subtract": 0, "multiply": 1, "divide": 1}
REDUCTIONS = ("add", "min", "max", "hypot")
READERS = ("if_missing", "indicator")  # the only functions that read inputs
MISSING = -1  # the category of an indicator that says only whether its input is missing

_SERIALS = count()


class Label(NamedTuple):
    """What the exports call a value."""

    name: str  # in code and in the workbook
    section: str  # the title of the steps that it belongs with
    symbol: str = "t"  # in the equations, where its elements are numbered
    elements: Sequence[str] = ()  # a name for each, for people to read
    remark: str = ""  # a comment in code


class Value:
    """A vector of `size` numbers."""

    __array_ufunc__ = None  # so that an array on the left of an operator defers to this class

    def __init__(self, size: int, *arguments: "Value") -> None:
        _require(size > 0, "a value is empty")
        self.size, self.arguments, self.serial = size, arguments, _serial_after(arguments)
        self.label: Label | None = None

    def named(
        self,
        name: str,
        section: str,
        symbol: str = "t",
        elements: Sequence[str] = (),
        remark: str = "",
    ) -> Self:
        """Make this value a step of its own, unless it is one already."""
        self.label = self.label or Label(name, section, symbol, elements, remark)
        return self

    def with_arguments(self, *arguments: "Value") -> Self:
        """The same operation and label, on other values of the same sizes."""
        twin = copy(self)
        twin.arguments, twin.serial = arguments, _serial_after(arguments)
        return twin

    @property
    def source(self) -> "Value":
        return self.arguments[0]

    def __add__(self, other: "Operand") -> "Value":
        return apply("add", self, other)

    def __sub__(self, other: "Operand") -> "Value":
        return apply("subtract", self, other)

    def __rsub__(self, other: float) -> "Value":
        return apply("subtract", other, self)

    def __mul__(self, other: "Operand") -> "Value":
        return apply("multiply", self, other)

    def __truediv__(self, other: "Operand") -> "Value":
        return apply("divide", self, other)

    def __rtruediv__(self, other: float) -> "Value":
        return apply("divide", other, self)

    def __getitem__(self, chosen: ArrayLike | slice) -> "Value":
        is_slice = isinstance(chosen, slice)
        indices = np.arange(self.size)[chosen] if is_slice else np.array(chosen, np.intp, ndmin=1)  # type: ignore[index]
        if len(indices) == self.size and (indices == np.arange(self.size)).all():
            return self
        for start, part in self.layout if isinstance(self, Concatenation) else ():
            if start <= indices.min() and indices.max() < start + part.size:
                return part[indices - start]
        return Gather(self, indices)


Operand = Value | float


class Inputs(Value):
    """A row of inputs. Only `if_missing` and `indicator` read it, so no other step meets a gap."""

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.named("x", "Inputs", "x")


class Parameter(Value):
    """One number that is the same for every row, and is chosen when the program is used."""

    def __init__(self, name: str) -> None:
        super().__init__(1)
        self.name = name


class Constant(Value):
    def __init__(self, values: ArrayLike, name: str = "constant") -> None:
        self.values, self.name = np.atleast_1d(values), name
        _require(
            self.values.ndim == 1 and self.values.dtype.kind in "iuf", "a constant is no vector"
        )
        super().__init__(len(self.values))

    @property
    def is_uniform(self) -> bool:
        return bool((self.values == self.values[0]).all())


class Elementwise(Value):
    """One of `functions.FUNCTIONS`."""

    def __init__(self, function: str, *arguments: Value) -> None:
        sizes = {argument.size for argument in arguments}
        _require(len(sizes - {1}) <= 1, f"the arguments of {function} differ in size")
        super().__init__(max(sizes), *arguments)
        self.function = function


class Gather(Value):
    """Some elements of `source`, in any order."""

    def __init__(self, source: Value, indices: ArrayLike) -> None:
        self.indices = np.asarray(indices, np.intp)
        super().__init__(len(self.indices), source)
        _require(0 <= self.indices.min() <= self.indices.max() < source.size, "an index is too far")


class Concatenation(Value):
    def __init__(self, *parts: Value) -> None:
        super().__init__(sum(part.size for part in parts), *parts)

    @property
    def layout(self) -> list[tuple[int, Value]]:
        """Each part, after the position at which it starts."""
        starts = accumulate((part.size for part in self.arguments), initial=0)
        return list(zip(starts, self.arguments, strict=False))


class Affine(Value):
    """source @ weights + biases."""

    def __init__(self, source: Value, weights: ArrayLike, biases: ArrayLike = 0.0) -> None:
        self.weights = np.asarray(weights)
        is_sound = self.weights.shape[:-1] == (source.size,) and self.weights.dtype.kind in "iuf"
        _require(is_sound, "a layer's weights do not fit")
        super().__init__(self.weights.shape[1], source)
        self.biases = np.broadcast_to(biases, self.size)


class Reduction(Value):
    """Each of `size` equal runs of `source`, folded by one of `REDUCTIONS`."""

    def __init__(self, function: str, source: Value, size: int = 1) -> None:
        super().__init__(size, source)
        _require(source.size % size == 0, "a reduction's runs are not equal")
        self.function, self.run = function, source.size // size


class Program:
    """Named results, computed from one row of inputs."""

    def __init__(self, inputs: Inputs, results: dict[str, Value]) -> None:
        self.inputs, self.results = inputs, results

    @property
    def values(self) -> list[Value]:
        return needed_for(self.results.values())

    def select(self, *names: str) -> "Program":
        return Program(self.inputs, {name: self.results[name] for name in names})

    def rewritten(self, rule: Callable[[Value], Value] = lambda value: value) -> "Program":
        """A copy in which `rule` has replaced each value, once its arguments have been replaced."""
        replaced: dict[Value, Value] = {self.inputs: self.inputs}
        for value in self.values:
            if value not in replaced:
                replaced[value] = rule(
                    value.with_arguments(*map(replaced.__getitem__, value.arguments))
                )
        return Program(self.inputs, {name: replaced[value] for name, value in self.results.items()})

    def __reduce__(self) -> tuple[Any, ...]:
        # With the values in order, pickle never follows a long chain, and so cannot recurse deeply.
        return _unpickled, (self.values, self.inputs, self.results)


def _unpickled(_: list[Value], inputs: Inputs, results: dict[str, Value]) -> Program:
    return Program(inputs, results)


def apply(function: str, *operands: Operand) -> Value:
    """An elementwise function. A step that does nothing, such as `+ 0`, is left out."""
    arguments = [part if isinstance(part, Value) else Constant(float(part)) for part in operands]
    first, last = arguments[0], arguments[-1]
    if function in IDENTITY_ELEMENTS and isinstance(last, Constant) and first.size >= last.size:
        function = "identity" if (last.values == IDENTITY_ELEMENTS[function]).all() else function
    return first if function == "identity" else Elementwise(function, *arguments)


def clip(value: Value, low: Operand, high: Operand) -> Value:
    return apply("min", apply("max", value, low), high)


def element(value: Value, index: int) -> tuple[Value, int]:
    """The step that computes an element, and its position there, through any copying."""
    if isinstance(value, Gather):
        return element(value.source, int(value.indices[index]))
    if isinstance(value, Concatenation):
        start, part = next(pair for pair in reversed(value.layout) if pair[0] <= index)
        return element(part, index - start)
    return value, index % value.size


def element_names(value: Value) -> list[str]:
    if value.label and value.label.elements:
        return list(value.label.elements)
    steps = (element(value, index) for index in range(value.size))
    return [
        step.label.elements[at] if step.label and step.label.elements else f"value {number}"
        for number, (step, at) in enumerate(steps, 1)
    ]


def as_result(value: Value, label: Label) -> Value:
    """The value under this label, or a copy if it has another."""
    return (Gather(value, range(value.size)) if value.label else value).named(*label)


def is_missing(inputs: Value) -> Value:
    return apply("indicator", inputs, MISSING, 1)


def concatenate(parts: Iterable[Value]) -> Value:
    first, *rest = parts
    return Concatenation(first, *rest) if rest else first


def repeat(value: Value, times: int) -> Value:
    """Each element so many times, to match the runs of a reduction."""
    return value if value.size == 1 else value[np.repeat(np.arange(value.size), times)]


def tile(value: Value, times: int) -> Value:
    """The whole vector so many times."""
    return value[np.tile(np.arange(value.size), times)]


def distances(point: Value, centers: ArrayLike) -> Value:
    """From a point to each row of a matrix."""
    matrix = np.asarray(centers)
    squares = Affine(point, -2 * matrix.T, (matrix**2).sum(axis=1))
    return apply("sqrt", apply("max", squares + Reduction("add", point * point), 0))


def needed_for(results: Iterable[Value]) -> list[Value]:
    """The results and all that they are computed from, in the order in which they were made."""
    needed: dict[Value, None] = {}
    pending = list(results)
    while pending:
        if (value := pending.pop()) not in needed:
            needed[value] = None
            pending += value.arguments
    return sorted(needed, key=lambda value: value.serial)


def _serial_after(arguments: Sequence[Value]) -> int:
    """An argument may have been numbered by another process's counter."""
    return max([next(_SERIALS), *(argument.serial + 1 for argument in arguments)])


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)
