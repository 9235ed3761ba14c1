"""How every format writes each elementwise function, be it an activation or part of a feature."""

from collections.abc import Callable
from typing import NamedTuple

from glassnet.exporters.onnx_builder import GraphBuilder


class FunctionSyntax(NamedTuple):
    """{0}, {1} and so on are the arguments. In C, {f} is the suffix of the functions for float."""

    c: str
    python: str
    javascript: str
    spreadsheet: str
    onnx: str | Callable[..., str]  # an operator, or what builds the nodes
    definition: str = ""  # for the equations, if a reader may not know the function
    helper: str = ""  # a function that the code calls, and that each template defines


FUNCTION_SYNTAX = {
    "identity": FunctionSyntax("{0}", "{0}", "{0}", "{0}", lambda graph, z: z),
    "min": FunctionSyntax(
        "fmin{f}({0}, {1})", "min({0}, {1})", "Math.min({0}, {1})", "MIN({0},{1})", "Min"
    ),
    "max": FunctionSyntax(
        "fmax{f}({0}, {1})", "max({0}, {1})", "Math.max({0}, {1})", "MAX({0},{1})", "Max"
    ),
    "exp": FunctionSyntax("exp{f}({0})", "math.exp({0})", "Math.exp({0})", "EXP({0})", "Exp"),
    "log": FunctionSyntax(
        "log{f}({0})",
        "math.log({0})",
        "Math.log({0})",
        "LN({0})",
        "Log",
        "log(z) is the natural logarithm.",
    ),
    "tanh": FunctionSyntax("tanh{f}({0})", "math.tanh({0})", "Math.tanh({0})", "TANH({0})", "Tanh"),
    "sin": FunctionSyntax(
        "sin{f}({0})",
        "math.sin({0})",
        "Math.sin({0})",
        # Excel's SIN fails from 2^27 up, so whole turns are taken off first. 2π is in two parts,
        # of which the first multiplies with no rounding (Cody-Waite range reduction).
        "SIN({0}-6.28125*TRUNC({0}/PI()/2)-0.00193530717958648*TRUNC({0}/PI()/2))",
        "Sin",
    ),
    "relu": FunctionSyntax(
        "{0} > 0 ? {0} : 0",
        "max({0}, 0.0)",
        "Math.max({0}, 0)",
        "MAX({0},0)",
        "Relu",
        "relu(z) = max(z, 0)",
    ),
    "logistic": FunctionSyntax(
        "logistic({0})",
        "_logistic({0})",
        "logistic({0})",
        "1/(1+EXP(MIN(-{0},700)))",  # EXP fails above 709
        GraphBuilder.logistic,
        "logistic(z) = 1 / (1 + exp(-z))",
        helper="logistic",
    ),
    "silu": FunctionSyntax(
        "{0} * logistic({0})",
        "{0} * _logistic({0})",
        "{0} * logistic({0})",
        "{0}/(1+EXP(MIN(-{0},700)))",
        lambda graph, z: graph("Mul", z, graph.logistic(z)),
        "silu(z) = z / (1 + exp(-z))",
        helper="logistic",
    ),
    "soft_clip": FunctionSyntax(
        "soft_clip({0}, {1}, {2}, {3})",
        "_soft_clip({0}, {1}, {2}, {3})",
        "softClip({0}, {1}, {2}, {3})",
        # ASINH loses digits on large negative numbers in some spreadsheets.
        "(MEDIAN({1},{0},{2})+SIGN({0}-MEDIAN({1},{0},{2}))"
        "*{3}*ASINH(ABS({0}-MEDIAN({1},{0},{2}))/{3}))",
        GraphBuilder.soft_clip,
        "clip(u, low, high) = min(max(u, low), high)\n"
        "soft_clip(u, low, high, s) = "
        "clip(u, low, high) + s * asinh((u - clip(u, low, high)) / s)\n"
        "Between low and high, soft_clip leaves u as it is. Beyond them it grows as a logarithm.",
        helper="soft_clip",
    ),
}
