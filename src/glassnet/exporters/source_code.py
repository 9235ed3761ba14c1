"""What the printers of C, Python, JavaScript and MATLAB share: numbers, tables and indexing."""

from math import isinf, isnan
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from glassnet.exporters.expressions import ExpressionPrinter
from glassnet.exporters.schedule import Schedule
from glassnet.program.functions import FUNCTIONS
from glassnet.program.graph import Constant, Elementwise, Gather, Value


class CodePrinter(ExpressionPrinter[str]):
    """Prints element `i` of a step, and collects the tables of constants that it reads."""

    language: ClassVar[str]  # its field of `Syntax`
    infinity: ClassVar[str]
    nan: ClassVar[str]
    float_suffix = ""

    def __init__(self, schedule: Schedule) -> None:
        super().__init__(schedule)
        self.tables: dict[str, NDArray[Any]] = {}
        self._table_names: dict[object, str] = {}

    def literal(self, number: float) -> str:
        """With every digit, whatever the locale."""
        if isinstance(number, int | np.integer):
            return str(number)
        if self.float_suffix:
            with np.errstate(over="ignore"):
                single = np.float32(number)
            number, text = float(single), f"{single!s}{self.float_suffix}"
        else:
            text = repr(float(number))
        if isnan(number):
            return self.nan
        return f"{'-' * int(number < 0)}{self.infinity}" if isinf(number) else text

    def literals(self, numbers: NDArray[Any]) -> list[str]:
        return [self.literal(number) for number in np.ravel(numbers).tolist()]

    def table(self, owner: Value, name: str, numbers: NDArray[Any]) -> str:
        """The identifier of a table of these numbers. Equal tables are stored once."""
        key = numbers.dtype.str, numbers.shape, numbers.tobytes()
        if key not in self._table_names:
            wanted = self.schedule.identifiers.new(self.schedule.owners[owner].name, name)
            self._table_names[key] = self.table_identifier(wanted)
            self.tables[self._table_names[key]] = numbers
        return self._table_names[key]

    def table_identifier(self, name: str) -> str:
        return name

    def element(self, array: str, index: str) -> str:
        return f"{array}[{index}]"

    def name(self, value: Value) -> str:
        return self.schedule.names[value]

    def stored(self, value: Value, index: str) -> str:
        return self.element(self.name(value), index if value.size > 1 else "0")

    def constant(self, value: Constant, index: str) -> str:
        if value.is_uniform:
            return self.literal(value.values[0])
        return self.element(self.table(value, value.name, value.values), index)

    def gathered(self, value: Gather, index: str) -> str:
        first, steps = value.indices[0], np.diff(value.indices)
        if not steps.any():
            position = str(first)
        elif (steps == 1).all():
            position = f"{first} + {index}" if first else index
        else:
            position = self.element(self.table(value, "sources", value.indices), index)
        return self.element(self.name(value.source), position)

    def call(self, value: Elementwise, index: str) -> str:
        return self.call_text(value.function, *self.arguments(value, index))

    def call_text(self, function: str, *arguments: str) -> str:
        syntax: str = getattr(FUNCTIONS[function].syntax, self.language)
        return syntax.format(*arguments, f=self.float_suffix)
