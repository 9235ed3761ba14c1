"""A worksheet that is filled from the top, a row at a time, and says where each thing went."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import isfinite, isnan
from typing import Any, NamedTuple

from xlsxwriter.utility import xl_col_to_name

from glassnet.tables.writing import write_text_cell

EACH_ROW = "@"  # stands for the number of a formula's own row

# What XML cannot hold or would change, and an underscore that would be read as such an escape.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class FormulaCell(NamedTuple):
    text: str
    value: object  # stored too, for readers that do not calculate


class _FullPrecisionFloat(float):
    """XlsxWriter keeps 16 digits, and an input's center may need all 17."""

    def __format__(self, spec: str) -> str:
        return float.__repr__(self).upper()


@dataclass(frozen=True)
class CellRange:
    """Some cells side by side. With no `row`, they are in that of the formula which reads them."""

    sheet: str  # as a reference to it starts
    row: int | None
    count: int
    column: int = 1

    def __getitem__(self, position: int) -> str:
        if not 0 <= position < self.count:
            raise IndexError(position)
        return self.sheet + self._cell(position)

    def span(self, start: int = 0, stop: int | None = None) -> str:
        return f"{self[start]}:{self._cell((stop or self.count) - 1)}"

    def _cell(self, position: int) -> str:
        column = xl_col_to_name(self.column + position)
        return f"{column}{EACH_ROW}" if self.row is None else f"${column}${self.row + 1}"

    def cells(self) -> list[str]:
        return [self[position] for position in range(self.count)]


class WorksheetWriter:
    """Each row has a label in its first column, and its cells to the right of that."""

    def __init__(self, book: Any, name: str, styles: dict[str, Any]) -> None:
        self.page, self.styles, self.next_row = book.add_worksheet(name), styles, 0
        self.prefix = f"{name}!"

    def title(self, text: str, *remarks: str) -> None:
        self.add(text, label_style="title")
        for remark in remarks:
            self.add(remark, label_style="remark")

    def heading(self, text: str, columns: Sequence[object] = ()) -> None:
        self.next_row += 1
        self.add(text, columns, "column", "heading")

    def add(
        self,
        label: str,
        cells: Iterable[object] = (),
        style: str | None = None,
        label_style: str | None = None,
    ) -> CellRange:
        row, count = self.next_row, 0
        self.put(row, 0, label, label_style)
        for count, cell in enumerate(cells, 1):
            self.put(row, count, cell, style)
        self.next_row += 1
        return CellRange(self.prefix, row, count)

    def put(self, row: int, column: int, cell: object, style: str | None = None) -> None:
        look = self.styles[style] if style else None
        if isinstance(cell, FormulaCell):
            value = cell.value
            if isinstance(value, str):  # XlsxWriter escapes text, but not a formula's result
                value = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
            elif isinstance(value, float) and not isfinite(value):
                value = "#N/A" if isnan(value) else "#NUM!"
            self.page.write_formula(row, column, cell.text.replace(self.prefix, ""), look, value)
        elif isinstance(cell, bool):
            self.page.write_boolean(row, column, cell, look)
        elif isinstance(cell, int | float):
            self.page.write_number(row, column, _FullPrecisionFloat(cell), look)
        elif cell is None:
            self.page.write_blank(row, column, None, look)
        else:
            write_text_cell(self.page, row, column, str(cell), look)
