"""The sheet Cases: a case a row, with its inputs, its results and then all of its working."""

from collections.abc import Callable, Sequence

import numpy as np

from glassnet.exporters.specification import ExportSpec
from glassnet.exporters.workbook_formulas import FormulaPrinter
from glassnet.exporters.workbook_results import result_names, shown_results
from glassnet.exporters.worksheet import EACH_ROW, CellRange, FormulaCell, WorksheetWriter
from glassnet.program.evaluation import Array, every_value
from glassnet.tables.writing import SHEET_COLUMNS

MOST_CASES, _LEAST_CASES = 100, 5
_FORMULAS = 100_000  # in all the cases together, beyond which a workbook is slow to open


class CasesSheet:
    """The working goes on to further sheets if it needs more columns than one has."""

    def __init__(self, first: WorksheetWriter, new_sheet: Callable[[str], WorksheetWriter]) -> None:
        self._sheets, self._new_sheet, self._next_column = {first.prefix: first}, new_sheet, 0
        self.rows = range(0)

    def write(
        self, spec: ExportSpec, printer: FormulaPrinter, example: Sequence[object], slots: Array
    ) -> None:
        """The first case is the example, and the rest are empty."""
        schedule, inputs = printer.schedule, spec.program.inputs
        steps = schedule.steps(spec.program.results.values())
        ready = _FORMULAS // sum(step.size for step in steps)
        self.rows = range(1, 1 + min(MOST_CASES, max(_LEAST_CASES, ready)))
        values = every_value(spec.program, np.vstack([slots, np.full_like(slots, np.nan)]))

        typed = self._claim([given.name for given in spec.inputs], "column")
        for row in self.rows:
            for k, value in enumerate(example):
                style = "typed text" if isinstance(value, str) else "typed"
                self._put(typed, row, k, value if row == 1 else None, style)
        shown = [self._claim([name], "column") for name in result_names(spec)]
        self._claim([""], None)

        for step in [inputs, *steps]:
            is_inputs = step is inputs
            formulas = (
                printer.input_formulas(typed.cells()) if is_inputs else printer.formulas(step)
            )
            name = schedule.names[step].replace("_", " ")
            place = self._claim([f"{name} {k + 1}" for k in range(step.size)], "legend")
            printer.places[step] = place
            stored = (
                values[step].tolist() if not is_inputs else [slots[0].tolist(), [""] * step.size]
            )
            for k, formula in enumerate(formulas):
                self._fill(place, k, formula, (stored[0][k], stored[1][k]), "remark")
        for place, result in zip(shown, shown_results(spec, printer, values), strict=True):
            formula = f'IF(COUNTA({typed.span()})=0,"",{result.formula})'
            self._fill(place, 0, formula, (result.value, ""), result.style)

    def _claim(self, headings: list[str], style: str | None) -> CellRange:
        """Head the next free columns."""
        if self._next_column + len(headings) > SHEET_COLUMNS:
            sheet = self._new_sheet(f"Cases_{len(self._sheets) + 1}")
            self._sheets[sheet.prefix], self._next_column = sheet, 0
        place = CellRange(list(self._sheets)[-1], None, len(headings), self._next_column)
        self._next_column += len(headings)
        for k, heading in enumerate(headings):
            self._put(place, 0, k, heading, style)
        return place

    def _fill(
        self, place: CellRange, k: int, formula: str, values: tuple[object, object], style: str
    ) -> None:
        """Down a column. `values` are stored for the example, and for the empty cases."""
        for row in self.rows:
            text = formula.replace(EACH_ROW, str(row + 1))
            self._put(place, row, k, FormulaCell(text, values[row > 1]), style)

    def _put(self, place: CellRange, row: int, k: int, cell: object, style: str | None) -> None:
        self._sheets[place.sheet].put(row, place.column + k, cell, style)
