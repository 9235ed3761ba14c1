"""Print an expression in infix notation, with only the brackets that its order of work needs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping

from glassnet.encoding.operations import Elementwise, Expression, Leaf, Parameter
from glassnet.encoding.program import Stage

PRECEDENCE = {"add": 1, "subtract": 1, "multiply": 2, "divide": 2}
IDENTITY_ELEMENTS = {"add": 0, "subtract": 0, "multiply": 1, "divide": 1}
_OPPOSITES = {"add": "subtract", "subtract": "add"}


class InfixPrinter(ABC):
    """Prints the four arithmetic operators. A subclass says how to print everything else."""

    operators: Mapping[str, str] = {
        "add": " + ",
        "subtract": " - ",
        "multiply": " * ",
        "divide": " / ",
    }

    @abstractmethod
    def leaf(self, node: Leaf) -> str: ...

    def call(self, node: Elementwise) -> str:
        return f"{node.function}({', '.join(map(self.format, node.arguments))})"

    def format(self, node: Expression, least_precedence: int = 0) -> str:
        if not isinstance(node, Elementwise):
            return self.leaf(node)
        if node.function not in PRECEDENCE:
            return self.call(node)
        return operation_text(
            node.function,
            lambda side, precedence: self.format(node.arguments[side], precedence),
            self.operators,
            least_precedence,
        )


def operation_text(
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


def simplified(node: Expression, stage: Stage, row: int) -> Expression:
    """The expression without the steps that do nothing for one feature, such as `+ 0` and `/ 1`."""
    if not isinstance(node, Elementwise):
        return node
    arguments = tuple(simplified(argument, stage, row) for argument in node.arguments)
    last, identity = arguments[-1], IDENTITY_ELEMENTS.get(node.function)
    if isinstance(last, Parameter) and stage.table[last.column][row] == identity:
        return arguments[0]
    return Elementwise(node.function, arguments)
