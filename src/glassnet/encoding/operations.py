"""The primitive operations that every feature is lowered to, as the nodes of an expression tree.

An expression is evaluated once for each row of a table of parameters (see `program.Stage`), and
its leaves name that table's columns. `+`, `-`, `*` and `/` build larger expressions.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple, cast

import numpy as np
from msgspec import Struct

from glassnet.arrays import Floats

MISSING = -1  # the category of an indicator that says only whether its input is missing


class _Node(Struct, frozen=True):
    def __add__(self, other: "Expression") -> "Elementwise":
        return apply("add", cast("Expression", self), other)

    def __sub__(self, other: "Expression") -> "Elementwise":
        return apply("subtract", cast("Expression", self), other)

    def __mul__(self, other: "Expression") -> "Elementwise":
        return apply("multiply", cast("Expression", self), other)

    def __truediv__(self, other: "Expression") -> "Elementwise":
        return apply("divide", cast("Expression", self), other)


class Parameter(_Node, frozen=True):
    """A constant from the table."""

    column: str


class ReadNumber(_Node, frozen=True):
    """The input at `slot`, or `fill` if it is missing. So no later operation meets a NaN."""

    slot: str
    fill: str


class ReadCategory(_Node, frozen=True):
    """1 if the input at `slot` holds `category`, `fill` if it is missing, and otherwise 0."""

    slot: str
    category: str
    fill: str


class Gather(_Node, frozen=True):
    """The feature at position `source`, which an earlier stage has computed."""

    source: str


class MatrixProduct(_Node, frozen=True):
    """The dot product of a row of `weights` with as many earlier features, from `start` on."""

    weights: str
    start: int


class Elementwise(_Node, frozen=True):
    """One of `FUNCTIONS`, applied to other expressions."""

    function: str
    arguments: "tuple[Expression, ...]"


Leaf = Parameter | ReadNumber | ReadCategory | Gather | MatrixProduct
Expression = Leaf | Elementwise


def apply(function: str, *arguments: Expression) -> Elementwise:
    return Elementwise(function, arguments)


def walk(expression: Expression) -> Iterator[Expression]:
    """Yield every node, each before its arguments."""
    yield expression
    if isinstance(expression, Elementwise):
        for argument in expression.arguments:
            yield from walk(argument)


class ElementwiseFunction(NamedTuple):
    """A function of arrays. Its last `parameters` arguments must be constants from the table."""

    value: Callable[..., Floats]
    slopes: tuple[Callable[..., Floats | float], ...]  # along each of the other arguments
    parameters: int = 0


def _soft_clip(u: Floats, low: Floats, high: Floats, softness: Floats) -> Floats:
    """u from `low` to `high`. Beyond them it goes on smoothly as asinh, so as a logarithm."""
    clipped: Floats = np.maximum(u, low)
    np.minimum(clipped, high, out=clipped)
    if np.count_nonzero(moved := clipped != u):
        beyond = np.flatnonzero(moved.any(axis=0))  # asinh is slow, and few columns need it
        excess = (u[:, beyond] - clipped[:, beyond]) / softness[beyond]
        clipped[:, beyond] += softness[beyond] * np.arcsinh(excess)
    return clipped


def _soft_clip_slope(u: Floats, low: Floats, high: Floats, softness: Floats) -> Floats:
    return np.asarray(1 / np.hypot(1, (u - np.clip(u, low, high)) / softness))


FUNCTIONS = {
    "add": ElementwiseFunction(np.add, (lambda a, b: 1.0, lambda a, b: 1.0)),
    "subtract": ElementwiseFunction(np.subtract, (lambda a, b: 1.0, lambda a, b: -1.0)),
    "multiply": ElementwiseFunction(np.multiply, (lambda a, b: b, lambda a, b: a)),
    "divide": ElementwiseFunction(np.divide, (lambda a, b: 1 / b, lambda a, b: -a / b / b)),
    "min": ElementwiseFunction(np.minimum, (np.less_equal, np.greater)),
    "max": ElementwiseFunction(np.maximum, (np.greater_equal, np.less)),
    "exp": ElementwiseFunction(np.exp, (np.exp,)),
    "log": ElementwiseFunction(np.log, (np.reciprocal,)),
    "sin": ElementwiseFunction(np.sin, (np.cos,)),
    "soft_clip": ElementwiseFunction(_soft_clip, (_soft_clip_slope,), parameters=3),
}
