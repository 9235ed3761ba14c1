"""Every elementwise function: its value, its slopes, and how each export writes it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from glassnet.arrays import Floats
from glassnet.network.activations import ACTIVATIONS
from glassnet.program.graph import Operand, Value, apply, clip, is_missing

TINY = 1e-300  # a floor that guards a division
PRECEDENCE = {"add": 1, "subtract": 1, "multiply": 2, "divide": 2}
_OPPOSITES = {"add": "subtract", "subtract": "add"}


class Syntax(NamedTuple):
    """{0}, {1} and so on are the arguments. In C, {f} is the suffix of the functions for float.

    What a language lacks, its template defines.
    """

    c: str
    python: str
    javascript: str
    matlab: str
    spreadsheet: str
    onnx: str | Callable[..., str]  # an operator, or what adds the nodes to an ONNX builder
    definition: str = ""  # for the equations, if a reader may not know the function


class Function(NamedTuple):
    arity: int
    value: Callable[..., Floats]
    # From the result and the arguments, the slope along each leading argument that has one.
    slopes: Callable[..., Sequence[Operand]]
    syntax: Syntax


def infix(
    operator: str,
    operand: Callable[[int, int], str],
    symbols: Mapping[str, str],
    least_precedence: int,
) -> str:
    """`operand` prints side 0 or 1, in brackets if it binds less tightly than a precedence."""
    precedence = PRECEDENCE[operator]
    # Rounding makes a + (b + c) differ from a + b + c, so the right side keeps its brackets.
    left, right = operand(0, precedence), operand(1, precedence + 1)
    if operator in _OPPOSITES and right.startswith("-"):
        operator, right = _OPPOSITES[operator], right[1:]
    text = left + symbols[operator] + right
    return f"({text})" if precedence < least_precedence else text


def _operator(sign: str, onnx: str) -> Syntax:
    text = f"({{0}} {sign} {{1}})"
    return Syntax(text, text, text, text, text, onnx)


def _standard(
    name: str, arguments: str, spreadsheet: str, onnx: str | Callable[..., str], words: str = ""
) -> Syntax:
    """A function that every language's maths library has."""
    call = f"{name}({arguments})"
    return Syntax(
        f"{name}{{f}}({arguments})", f"math.{call}", f"Math.{call}", call, spreadsheet, onnx, words
    )


def _extreme(name: str, other: str, onnx: str, words: str = "") -> Syntax:
    call = f"{name}({{0}}, {other})"
    spreadsheet = call.upper().replace(" ", "")
    return Syntax(
        f"{name}imum({{0}}, {other})", call, f"Math.{call}", call, spreadsheet, onnx, words
    )


def _helper(call: str, spreadsheet: str, onnx: Callable[..., str], words: str = "") -> Syntax:
    """A function that every template defines."""
    return Syntax(call, f"_{call}", call, call, spreadsheet, onnx, words)


def _soft_clip(u: Floats, low: Floats, high: Floats, softness: Floats) -> Floats:
    """u from `low` to `high`. Beyond them it goes on smoothly as asinh, so as a logarithm."""
    clipped: Floats = np.minimum(np.maximum(u, low), high)
    if np.count_nonzero(is_beyond := clipped != u):  # asinh is slow, and few numbers need it
        excess = (u - clipped) / softness
        clipped += softness * np.arcsinh(excess, out=excess, where=is_beyond)
    return clipped


def _soft_clip_slope(_: Value, u: Value, low: Value, high: Value, softness: Value) -> list[Value]:
    return [softness / apply("hypot", u - clip(u, low, high), softness)]


def _gaussian(z: Floats) -> Floats:
    exponents = np.negative(z * z)
    np.maximum(exponents, -80, out=exponents)  # a subnormal number would be slow
    return np.exp(exponents, out=exponents)


def _silu_slope(result: Value, z: Value) -> list[Value]:
    gate = apply("logistic", z)
    return [gate + result * (1 - gate)]


def _atan2_slopes(_: Value, y: Value, x: Value) -> list[Value]:
    square = apply("max", x * x + y * y, TINY)
    return [x / square, (0 - y) / square]


def _either(second_is_taken: Value) -> list[Value]:
    return [1 - second_is_taken, second_is_taken]


def _no_slope(*_: Value) -> list[Value]:
    return []


def _onnx_less(graph: Any, a: str, b: str) -> str:
    return str(graph("Cast", graph("Less", a, b), to=graph.real))


FUNCTIONS = {
    "add": Function(2, np.add, lambda _, a, b: [1, 1], _operator("+", "Add")),
    "subtract": Function(2, np.subtract, lambda _, a, b: [1, -1], _operator("-", "Sub")),
    "multiply": Function(2, np.multiply, lambda _, a, b: [b, a], _operator("*", "Mul")),
    "divide": Function(
        2, np.divide, lambda ratio, a, b: [1 / b, (0 - ratio) / b], _operator("/", "Div")
    ),
    "min": Function(
        2, np.minimum, lambda _, a, b: _either(apply("less", b, a)), _extreme("min", "{1}", "Min")
    ),
    "max": Function(
        2, np.maximum, lambda _, a, b: _either(apply("less", a, b)), _extreme("max", "{1}", "Max")
    ),
    "less": Function(
        2,
        lambda a, b: (a < b).astype(a.dtype),
        _no_slope,
        Syntax(
            "less({0}, {1})",
            "float({0} < {1})",
            "Number({0} < {1})",
            "double({0} < {1})",
            "IF({0}<{1},1,0)",
            _onnx_less,
            "less(a, b) = 1 if a < b else 0",
        ),
    ),
    "exp": Function(
        1,
        np.exp,
        lambda result, _: [result],
        # Python and the spreadsheets raise an error where the others give infinity.
        _standard("exp", "{0}", "EXP(MAX(MIN({0},709),-700))", "Exp")._replace(
            python="math.exp(min({0}, 709))"
        ),
    ),
    "gaussian": Function(
        1,
        _gaussian,
        lambda result, z: [result * z * -2],
        Syntax(
            "exp{f}(-({0}) * ({0}))",
            "math.exp(-({0}) * ({0}))",
            "Math.exp(-(({0}) ** 2))",
            "exp(-({0}) .^ 2)",
            "EXP(-MIN(({0})^2,700))",
            lambda graph, z: graph("Exp", graph("Neg", graph("Mul", z, z))),
            "gaussian(z) = exp(-z * z)",
        ),
    ),
    "log": Function(
        1,
        np.log,
        lambda _, z: [1 / z],
        _standard("log", "{0}", "LN({0})", "Log", "log(z) is the natural logarithm."),
    ),
    "sqrt": Function(
        1,
        np.sqrt,
        lambda root, _: [0.5 / apply("max", root, TINY)],
        _standard("sqrt", "{0}", "SQRT({0})", "Sqrt"),
    ),
    "tanh": Function(
        1,
        np.tanh,
        lambda result, _: [1 - result * result],
        _standard("tanh", "{0}", "TANH({0})", "Tanh"),
    ),
    "sin": Function(
        1,
        np.sin,
        lambda _, z: [apply("sin", z + np.pi / 2)],
        _standard(
            "sin",
            "{0}",
            # Excel's SIN fails from 2^27 up, so whole turns are taken off first. 2π is in two
            # parts, of which the first multiplies with no rounding (Cody-Waite range reduction).
            "SIN({0}-6.28125*TRUNC({0}/PI()/2)-0.00193530717958648*TRUNC({0}/PI()/2))",
            "Sin",
        ),
    ),
    "hypot": Function(
        2,
        np.hypot,
        lambda length, *sides: [side / apply("max", length, TINY) for side in sides],
        _standard(
            "hypot",
            "{0}, {1}",
            "SQRT(SUMSQ({0},{1}))",
            lambda graph, a, b: graph("Sqrt", graph("Add", graph("Mul", a, a), graph("Mul", b, b))),
            "hypot(a, b, ...) is the square root of the sum of the squares.",
        ),
    ),
    "atan2": Function(
        2,
        np.arctan2,
        _atan2_slopes,
        _standard(
            "atan2",
            "{0}, {1}",
            "IF(AND({0}=0,{1}=0),0,ATAN2({1},{0}))",
            lambda graph, y, x: graph.atan2(y, x),
            "atan2(b, a) is the angle of the point (a, b), from -pi to pi.",
        ),
    ),
    "relu": Function(
        1,
        ACTIVATIONS["relu"].value,
        lambda _, z: [apply("less", 0, z)],
        _extreme("max", "0", "Relu", "relu(z) = max(z, 0)")._replace(python="max({0}, 0.0)"),
    ),
    "logistic": Function(
        1,
        ACTIVATIONS["logistic"].value,
        lambda result, _: [result * (1 - result)],
        _helper(
            "logistic({0})",
            "(1/(1+EXP(MIN(-({0}),700))))",
            lambda graph, z: graph.logistic(z),
            "logistic(z) = 1 / (1 + exp(-z))",
        ),
    ),
    "silu": Function(
        1,
        lambda z: z / (1 + np.exp(-z)),  # an overflow gives the right limit, 0
        _silu_slope,
        _helper(
            "silu({0})",
            "({0}/(1+EXP(MIN(-{0},700))))",
            lambda graph, z: graph("Mul", z, graph.logistic(z)),
            "silu(z) = z / (1 + exp(-z))",
        ),
    ),
    "soft_clip": Function(
        4,
        _soft_clip,
        _soft_clip_slope,
        _helper(
            "soft_clip({0}, {1}, {2}, {3})",
            # ASINH loses digits on large negative numbers in some spreadsheets.
            "(MEDIAN({1},{0},{2})+SIGN({0}-MEDIAN({1},{0},{2}))"
            "*{3}*ASINH(ABS({0}-MEDIAN({1},{0},{2}))/{3}))",
            lambda graph, *arguments: graph.soft_clip(*arguments),
            "clip(u, low, high) = min(max(u, low), high)\n"
            "soft_clip(u, low, high, s) = "
            "clip(u, low, high) + s * asinh((u - clip(u, low, high)) / s)\n"
            "Between low and high, soft_clip leaves u as it is. "
            "Beyond them it grows as a logarithm.",
        ),
    ),
    "if_missing": Function(
        2,
        lambda x, fill: np.asarray(np.where(np.isnan(x), fill, x)),
        lambda _, x, fill: [1 - is_missing(x)],
        _helper(
            "if_missing({0}, {1})",
            'IF({0}="",{1},{0})',
            lambda graph, x, fill: graph("Where", graph("Equal", x, x), x, fill),
        ),
    ),
    # Of an input, a category and what stands for a missing input. No input holds category -1.
    "indicator": Function(
        3,
        lambda x, category, fill: np.where(np.isnan(x), fill, (x == category) & (category >= 0)),
        _no_slope,
        _helper(
            "indicator({0}, {1}, {2})",
            'IF({0}="",{2},IF(AND({0}={1},{1}>=0),1,0))',
            lambda graph, *arguments: graph.indicator(*arguments),
        ),
    ),
    "missing_if": Function(
        2,
        lambda x, flag: np.where(flag > 0, np.nan, x),
        lambda _, x, flag: [1],
        Syntax(
            "missing_if({0}, {1})",
            "(math.nan if {1} else {0})",
            "({1} ? NaN : {0})",
            "({0} + 0 ./ ({1} == 0))",  # 0 / 0 is NaN
            "IF({1}>0,NA(),{0})",
            lambda graph, x, flag: graph("Where", graph("Less", 0, flag), np.nan, x),
            "missing_if(y, flag) = nan if flag else y\nnan means that there is no answer.",
        ),
    ),
}
