"""How every format writes each elementwise function, be it an activation or part of a feature."""

from collections.abc import Callable
from typing import NamedTuple

from glassnet.exporters.onnx_builder import GraphBuilder


class FunctionSyntax(NamedTuple):
    """{0}, {1} and so on are the arguments. In C, {f} is the suffix of the functions for float.

    What a language lacks, its template defines.
    """

    c: str
    python: str
    javascript: str
    matlab: str
    spreadsheet: str
    onnx: str | Callable[..., str]  # an operator, or what builds the nodes
    definition: str = ""  # for the equations, if a reader may not know the function


def _standard(
    name: str, arguments: str, spreadsheet: str, onnx: str | Callable[..., str], words: str = ""
) -> FunctionSyntax:
    """A function that every language's maths library has."""
    call = f"{name}({arguments})"
    return FunctionSyntax(
        f"{name}{{f}}({arguments})", f"math.{call}", f"Math.{call}", call, spreadsheet, onnx, words
    )


def _helper(call: str, spreadsheet: str, onnx: Callable[..., str], words: str) -> FunctionSyntax:
    """A function that every template defines."""
    return FunctionSyntax(call, f"_{call}", call, call, spreadsheet, onnx, words)


FUNCTION_SYNTAX = {
    "min": FunctionSyntax(
        "minimum({0}, {1})",
        "min({0}, {1})",
        "Math.min({0}, {1})",
        "min({0}, {1})",
        "MIN({0},{1})",
        "Min",
    ),
    "max": FunctionSyntax(
        "maximum({0}, {1})",
        "max({0}, {1})",
        "Math.max({0}, {1})",
        "max({0}, {1})",
        "MAX({0},{1})",
        "Max",
    ),
    "less": FunctionSyntax(
        "less({0}, {1})",
        "float({0} < {1})",
        "Number({0} < {1})",
        "double({0} < {1})",
        "IF({0}<{1},1,0)",
        lambda graph, a, b: graph("Cast", graph("Less", a, b), to=graph.real),
        "less(a, b) = 1 if a < b else 0",
    ),
    # Python and the spreadsheets raise an error where the others give infinity.
    "exp": _standard("exp", "{0}", "EXP(MAX(MIN({0},709),-700))", "Exp")._replace(
        python="math.exp(min({0}, 709))"
    ),
    "log": _standard("log", "{0}", "LN({0})", "Log", "log(z) is the natural logarithm."),
    "sqrt": _standard("sqrt", "{0}", "SQRT({0})", "Sqrt"),
    "tanh": _standard("tanh", "{0}", "TANH({0})", "Tanh"),
    "sin": _standard(
        "sin",
        "{0}",
        # Excel's SIN fails from 2^27 up, so whole turns are taken off first. 2π is in two parts,
        # of which the first multiplies with no rounding (Cody-Waite range reduction).
        "SIN({0}-6.28125*TRUNC({0}/PI()/2)-0.00193530717958648*TRUNC({0}/PI()/2))",
        "Sin",
    ),
    "hypot": _standard(
        "hypot",
        "{0}, {1}",
        "SQRT(SUMSQ({0},{1}))",
        lambda graph, a, b: graph("Sqrt", graph("Add", graph("Mul", a, a), graph("Mul", b, b))),
        "hypot(a, b, ...) is the square root of the sum of the squares.",
    ),
    "atan2": _standard(
        "atan2",
        "{0}, {1}",
        "IF(AND({0}=0,{1}=0),0,ATAN2({1},{0}))",
        GraphBuilder.atan2,
        "atan2(b, a) is the angle of the point (a, b), from -pi to pi.",
    ),
    "relu": FunctionSyntax(
        "maximum({0}, 0)",
        "max({0}, 0.0)",
        "Math.max({0}, 0)",
        "max({0}, 0)",
        "MAX({0},0)",
        "Relu",
        "relu(z) = max(z, 0)",
    ),
    "logistic": _helper(
        "logistic({0})",
        "(1/(1+EXP(MIN(-({0}),700))))",
        GraphBuilder.logistic,
        "logistic(z) = 1 / (1 + exp(-z))",
    ),
    "silu": _helper(
        "silu({0})",
        "({0}/(1+EXP(MIN(-{0},700))))",
        lambda graph, z: graph("Mul", z, graph.logistic(z)),
        "silu(z) = z / (1 + exp(-z))",
    ),
    "soft_clip": _helper(
        "soft_clip({0}, {1}, {2}, {3})",
        # ASINH loses digits on large negative numbers in some spreadsheets.
        "(MEDIAN({1},{0},{2})+SIGN({0}-MEDIAN({1},{0},{2}))"
        "*{3}*ASINH(ABS({0}-MEDIAN({1},{0},{2}))/{3}))",
        GraphBuilder.soft_clip,
        "clip(u, low, high) = min(max(u, low), high)\n"
        "soft_clip(u, low, high, s) = "
        "clip(u, low, high) + s * asinh((u - clip(u, low, high)) / s)\n"
        "Between low and high, soft_clip leaves u as it is. Beyond them it grows as a logarithm.",
    ),
    "if_missing": _helper(
        "if_missing({0}, {1})",
        'IF({0}="",{1},{0})',
        lambda graph, x, fill: graph("Where", graph("Equal", x, x), x, fill),
        "",
    ),
    # Of an input, a category and what stands for a missing input. No input holds category -1.
    "indicator": _helper(
        "indicator({0}, {1}, {2})",
        'IF({0}="",{2},IF(AND({0}={1},{1}>=0),1,0))',
        GraphBuilder.indicator,
        "",
    ),
}
