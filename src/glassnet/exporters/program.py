"""The program that every format prints: a graph of operations on vectors, for one row of inputs.

`+`, `-`, `*`, `/` and indexing build larger values. A value of size 1 is broadcast.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate, count
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from glassnet.encoding.infix import IDENTITY_ELEMENTS

_SERIALS = count()


class Label(NamedTuple):
    """What the formats call a value."""

    name: str  # in code and in the workbook
    section: str  # the title of the steps that it belongs with
    symbol: str = "t"  # in the equations, where its elements are numbered
    elements: Sequence[str] = ()  # in the workbook
    remark: str = ""  # a comment in code


class Value:
    """A vector of `size` numbers."""

    __array_ufunc__ = None  # so that an array on the left of an operator defers to this class

    def __init__(self, size: int, *arguments: "Value") -> None:
        self.size, self.arguments = size, arguments
        self.serial = next(_SERIALS)  # values are computed in the order in which they were made
        self.label: Label | None = None

    def named(
        self,
        name: str,
        section: str,
        symbol: str = "t",
        elements: Sequence[str] = (),
        remark: str = "",
    ) -> "Value":
        """Make this value a step of its own, unless it is one already."""
        self.label = self.label or Label(name, section, symbol, elements, remark)
        return self

    def __add__(self, other: "Operand") -> "Value":
        return apply("add", self, other)

    def __sub__(self, other: "Operand") -> "Value":
        return apply("subtract", self, other)

    def __mul__(self, other: "Operand") -> "Value":
        return apply("multiply", self, other)

    def __truediv__(self, other: "Operand") -> "Value":
        return apply("divide", self, other)

    def __getitem__(self, chosen: ArrayLike | slice) -> "Value":
        indices = np.atleast_1d(
            np.arange(self.size)[chosen if isinstance(chosen, slice) else np.array(chosen, np.intp)]
        )
        if np.array_equal(indices, range(self.size)):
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


class Constant(Value):
    def __init__(self, values: ArrayLike, name: str = "constant") -> None:
        self.values, self.name = np.atleast_1d(values), name
        super().__init__(len(self.values))

    @property
    def is_uniform(self) -> bool:
        return bool((self.values == self.values[0]).all())


class Elementwise(Value):
    """An arithmetic operator, or one of `functions.FUNCTION_SYNTAX`."""

    def __init__(self, function: str, *arguments: Value) -> None:
        super().__init__(max(argument.size for argument in arguments), *arguments)
        self.function = function


class Gather(Value):
    """Some elements of `source`, in any order."""

    def __init__(self, source: Value, indices: ArrayLike) -> None:
        self.source, self.indices = source, np.asarray(indices, np.intp)
        super().__init__(len(self.indices), source)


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
        self.source, self.weights = source, np.asarray(weights)
        super().__init__(self.weights.shape[1], source)
        self.biases = np.broadcast_to(biases, self.size)


class Reduction(Value):
    """Each of `size` equal runs of `source`, folded by "add", "min", "max" or "hypot"."""

    def __init__(self, function: str, source: Value, size: int = 1) -> None:
        super().__init__(size, source)
        self.function, self.source, self.run = function, source, source.size // size


class Program(NamedTuple):
    """`results` has "outputs", and may have "low", "high" and "unfamiliar"."""

    inputs: Inputs
    results: dict[str, Value]

    @property
    def values(self) -> list[Value]:
        return needed_for(self.results.values())


def apply(function: str, *operands: Operand) -> Value:
    """An elementwise function. A step that does nothing, such as `+ 0`, is left out."""
    arguments = [one if isinstance(one, Value) else Constant(float(one)) for one in operands]
    first, last = arguments[0], arguments[-1]
    is_idle = isinstance(last, Constant) and (last.values == IDENTITY_ELEMENTS.get(function)).all()
    if function == "identity" or (is_idle and first.size >= last.size):
        return first
    return Elementwise(function, *arguments)


def as_result(value: Value, label: Label) -> Value:
    """The value under this label, or a copy if it has another."""
    return (Gather(value, range(value.size)) if value.label else value).named(*label)


def clip(value: Value, low: Operand, high: Operand) -> Value:
    return apply("min", apply("max", value, low), high)


def concatenate(parts: Iterable[Value]) -> Value:
    first, *rest = parts
    return Concatenation(first, *rest) if rest else first


def needed_for(results: Iterable[Value]) -> list[Value]:
    """The results and all that they are computed from, each after its arguments."""
    found, pending = set(), list(results)
    while pending:
        if (value := pending.pop()) not in found:
            found.add(value)
            pending += value.arguments
    return sorted(found, key=lambda value: value.serial)
