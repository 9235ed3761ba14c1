"""A user's formula: text that is parsed into a graph, and is never executed."""

import ast
import re
from collections.abc import Callable, Mapping
from functools import partial, reduce

import numpy as np

from glassnet import limits
from glassnet.errors import InputError
from glassnet.program.functions import FUNCTIONS, TINY
from glassnet.program.graph import Operand, Value, apply

SECTION = "The formula"  # the title of its steps in an export

# A name in backquotes, or a bare one that is not the exponent of a number.
_NAME = re.compile(r"`([^`]+)`|(?<![\w.])([^\W\d]\w*)")
_OPERATORS = {ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide"}
_WHOLE_POWERS = range(-64, 65)  # which are multiplied out, and so may have a negative base
_LEAST_ARGUMENTS = {"sqrt": 0.0, "log": TINY, "log10": TINY}
_STEP_DEPTH = 6  # an export nests no more operations than this in one expression


def _apply(function: str, *operands: Operand) -> Operand:
    if any(isinstance(operand, Value) for operand in operands):
        return apply(function, *operands)
    with np.errstate(all="ignore"):
        return float(FUNCTIONS[function].value(*np.array(operands, float)[:, None])[0])


def _cos(angle: Operand) -> Operand:
    return _apply("sin", angle + np.pi / 2)


_FUNCTIONS: dict[str, Callable[[Operand], Operand]] = {
    **{name: partial(_apply, name) for name in ("exp", "log", "sqrt", "sin", "tanh")},
    "log10": lambda z: _apply("log", z) / float(np.log(10)),
    "abs": lambda z: _apply("max", z, 0 - z),
    "cos": _cos,
    "tan": lambda z: _apply("divide", _apply("sin", z), _cos(z)),
    "arctan": lambda z: _apply("atan2", z, 1),
}


class Formula:
    """Python's arithmetic, with ^ as a power too. It may start with `target =`."""

    def __init__(self, text: object) -> None:
        if not isinstance(text, str):
            raise InputError(f'formula must be text, such as "a * exp(-b * x)", not {text!r:.80}')
        if len(text) > limits.FORMULA_CHARACTERS:
            raise InputError(f"a formula may have {limits.FORMULA_CHARACTERS:,} characters at most")
        self.text, self.target = text.strip(), None
        self._spellings: list[str] = []
        self._quoted: set[str] = set()
        # With its names replaced, one may be a keyword such as lambda, or have any letters.
        plain = " ".join(_NAME.sub(self._placeholder, text).replace("^", "**").split())
        if "#" in plain:  # Python would drop the rest
            raise InputError("a formula cannot have a comment: put a name that has # in backquotes")
        if assignment := re.match(r"_0 ?=(?!=)", plain):
            self.target, plain = self._spellings[0], plain[assignment.end() :].strip()
        try:
            self._tree = ast.parse(plain.replace("−", "-"), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise InputError(
                f"the formula {self.text!r:.200} cannot be read: match its brackets, write * for "
                "every product, and put a name that has spaces in backquotes"
            ) from None
        self.names: list[str] = []  # of its columns and constants, as they first appear
        self._check(self._tree, 0)

    def is_quoted(self, name: str) -> bool:
        return name in self._quoted

    def graph(self, values: Mapping[str, Operand], label: str = "") -> tuple[Operand, Operand]:
        """From a value or a number for each name. With a `label`, its steps are named.

        Also return what is above 0 wherever a root, power or logarithm has no answer. The formula
        itself stays finite there, since the engines and exports treat NaN each in its own way.
        """
        steps, faults = iter(range(1, limits.FORMULA_CHARACTERS)), list[Operand]()

        def positive(operand: Operand, least: float) -> Operand:
            faults.append(_apply("less", operand, least))
            return _apply("max", operand, TINY)

        def build(node: ast.expr, depth: int) -> Operand:
            match node:
                case ast.Constant(value=int() | float() as number):
                    return float(number)
                case ast.Name():
                    return values.get(self._name(node), np.pi)
                case ast.UnaryOp():
                    operand = build(node.operand, depth + 1)
                    result = operand if isinstance(node.op, ast.UAdd) else operand * -1
                case ast.BinOp():
                    left, right = build(node.left, depth + 1), build(node.right, depth + 1)
                    if operator := _OPERATORS.get(type(node.op)):
                        result = _apply(operator, left, right)
                    elif not isinstance(right, Value) and right in _WHOLE_POWERS:
                        result = _whole_power(left, int(right))
                    else:
                        result = _apply(
                            "exp", _apply("multiply", _apply("log", positive(left, 0)), right)
                        )
                case _:
                    assert isinstance(node, ast.Call)
                    name, operand = self._name(node.func), build(node.args[0], depth + 1)
                    if name in _LEAST_ARGUMENTS:
                        operand = positive(operand, _LEAST_ARGUMENTS[name])
                    result = _FUNCTIONS[name](operand)
            is_step = isinstance(node, ast.Call) or depth % _STEP_DEPTH == 0
            if label and is_step and isinstance(result, Value):
                result.named(f"{label}_{next(steps)}", SECTION, "f")
            return result

        result, fault = build(self._tree, 0), reduce(partial(_apply, "max"), faults or [0.0])
        if label and isinstance(fault, Value):
            fault.named(f"{label}_has_no_answer", SECTION, "f")
        return result, fault

    def is_linear_in(self, names: set[str]) -> bool:
        """Whether it is a sum of terms, each of which has at most one of these, as a factor."""

        def degree(node: ast.AST) -> int:
            match node:
                case ast.Name():
                    return int(self._name(node) in names)
                case ast.UnaryOp():
                    return degree(node.operand)
                case ast.BinOp(op=ast.Add() | ast.Sub()):
                    return max(degree(node.left), degree(node.right))
                case ast.BinOp(op=ast.Mult()):
                    return degree(node.left) + degree(node.right)
                case ast.BinOp(op=ast.Div()):
                    return degree(node.left) + 2 * degree(node.right)
                case ast.BinOp():
                    return 2 * (degree(node.left) + degree(node.right))
                case ast.Call():
                    return 2 * degree(node.args[0])
            return 0

        return degree(self._tree) <= 1

    def _placeholder(self, match: re.Match[str]) -> str:
        self._spellings.append((match[1] or match[2]).strip())
        self._quoted |= {self._spellings[-1]} if match[1] else set()
        return f" _{len(self._spellings) - 1} "

    def _name(self, node: ast.expr) -> str:
        assert isinstance(node, ast.Name)
        return self._spellings[int(node.id[1:])]

    def _check(self, node: ast.expr, depth: int) -> None:
        if depth > limits.FORMULA_DEPTH:
            raise InputError(f"a formula may nest {limits.FORMULA_DEPTH} operations at most")
        parts: list[ast.expr] = []
        match node:
            case ast.Constant(value=int() | float() as number) if abs(number) < 1e300:
                pass
            case ast.Name(id=placeholder) if re.fullmatch(r"_\d+", placeholder):
                name = self._name(node)
                self.names += [name] * (name not in self.names and name != "pi")
            case ast.UnaryOp(op=ast.UAdd() | ast.USub()):
                parts = [node.operand]
            case ast.BinOp() if isinstance(node.op, (*_OPERATORS, ast.Pow)):
                parts = [node.left, node.right]
            case ast.Call(func=ast.Name()):
                if (name := self._name(node.func)) not in _FUNCTIONS:
                    raise InputError(
                        f"the formula calls {name!r}, which is no function that it may use "
                        f"({', '.join(sorted(_FUNCTIONS))}): for a product, write {name} * (...)"
                    )
                if len(parts := node.args) != 1 or node.keywords:
                    raise InputError(f"{name} takes one argument in a formula")
            case _:
                written = re.sub(
                    r"\b_(\d+)\b", lambda match: self._spellings[int(match[1])], ast.unparse(node)
                )
                raise InputError(
                    f"a formula has only numbers, names, + - * / ^ and functions such as exp(x), "
                    f"and not {written!r:.80}"
                )
        for part in parts:
            self._check(part, depth + 1)


def _whole_power(base: Operand, exponent: int) -> Operand:
    if exponent <= 0:
        return _apply("divide", 1, _whole_power(base, -exponent)) if exponent else 1.0
    if exponent == 1:
        return base
    half = _whole_power(base, exponent // 2)
    square = _apply("multiply", half, half)
    return _apply("multiply", square, base) if exponent % 2 else square
