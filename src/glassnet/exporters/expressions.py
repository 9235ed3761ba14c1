"""Print one element of a step in infix notation, with only the brackets that it needs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from types import MappingProxyType
from typing import Generic, TypeVar

from glassnet.exporters.schedule import Schedule
from glassnet.program.functions import PRECEDENCE, infix
from glassnet.program.graph import Constant, Elementwise, Gather, Value

Index = TypeVar("Index")  # which element: a number, or code such as the counter of a loop


class ExpressionPrinter(ABC, Generic[Index]):
    """A subclass says how its format reads a stored value or a constant, and calls a function."""

    operators: Mapping[str, str] = MappingProxyType(
        {"add": " + ", "subtract": " - ", "multiply": " * ", "divide": " / "}
    )

    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule

    @abstractmethod
    def stored(self, value: Value, index: Index) -> str: ...

    @abstractmethod
    def constant(self, value: Constant, index: Index) -> str: ...

    @abstractmethod
    def gathered(self, value: Gather, index: Index) -> str: ...

    @abstractmethod
    def call(self, value: Elementwise, index: Index) -> str: ...

    def read(self, value: Value, index: Index, least_precedence: int = 0) -> str:
        """An element, as a later step reads it."""
        if value in self.schedule.names:
            return self.stored(value, index)
        return self.compute(value, index, least_precedence)

    def compute(self, value: Value, index: Index, least_precedence: int = 0) -> str:
        """An element of a constant, a gather or an elementwise function."""
        if isinstance(value, Constant):
            return self.constant(value, index)
        if isinstance(value, Gather):
            return self.gathered(value, index)
        assert isinstance(value, Elementwise)
        if value.function not in PRECEDENCE:
            return self.call(value, index)
        return infix(
            value.function,
            lambda side, precedence: self.read(value.arguments[side], index, precedence),
            self.operators,
            least_precedence,
        )

    def arguments(self, value: Value, index: Index) -> list[str]:
        return [self.read(argument, index) for argument in value.arguments]
