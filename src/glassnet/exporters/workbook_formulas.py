"""A workbook's formulas, and the sheet Weights, which holds the constants that they read."""

from collections.abc import Sequence
from math import isfinite
from types import MappingProxyType

import numpy as np

from glassnet.exporters.expressions import ExpressionPrinter
from glassnet.exporters.schedule import Schedule
from glassnet.exporters.specification import ExportSpec
from glassnet.exporters.worksheet import CellRange, WorksheetWriter
from glassnet.program.functions import FUNCTIONS
from glassnet.program.graph import (
    Affine,
    Concatenation,
    Constant,
    Elementwise,
    Gather,
    Program,
    Reduction,
    Value,
    element_names,
)
from glassnet.tables.cells import folded

_FOLDS = {"add": "SUM({})", "min": "MIN({})", "max": "MAX({})", "hypot": "SQRT(SUMSQ({}))"}


def workbook_schedule(program: Program) -> Schedule:
    """An argument that a formula repeats gets a cell of its own."""
    repeating = [
        name for name, function in FUNCTIONS.items() if function.syntax.spreadsheet.count("{0}") > 1
    ]
    return Schedule(program, repeating)


class WeightsSheet:
    """Writes every constant, and remembers where each is."""

    def __init__(self, spec: ExportSpec, schedule: Schedule, sheet: WorksheetWriter) -> None:
        self.constants: dict[Value, CellRange] = {}
        self.neurons: dict[Value, list[CellRange]] = {}  # a bias, and then the weights
        labelled = {k: given for k, given in enumerate(spec.inputs) if given.categories}
        if labelled:
            sheet.heading(
                "Categories", range(max(len(column.categories) for column in labelled.values()))
            )
        self.categories = {
            slot: sheet.add(given.name, [label for label, _ in given.categories], "right")
            for slot, given in labelled.items()
        }
        targets = [target for target in spec.state.schema.targets if target.categories]
        if targets:
            sheet.heading("Classes")
        self.classes = [
            sheet.add(column.name, column.categories or (), "right") for column in targets
        ]
        held = (value for value in schedule.values if _has_cells(value))
        for title, values in schedule.sections(held):
            sheet.heading(title)
            for value in values:
                name = schedule.owners[value].name.replace("_", " ")
                if isinstance(value, Constant):
                    label = f"{name}: {value.name.replace('_', ' ')}"
                    self.constants[value] = sheet.add(label, value.values.tolist())
                elif isinstance(value, Affine):
                    sheet.add(name, ["bias", *element_names(value.source)], "legend", "remark")
                    rows = enumerate(np.column_stack([value.biases, value.weights.T]).tolist(), 1)
                    self.neurons[value] = [sheet.add(f"neuron {k}", row) for k, row in rows]


def _has_cells(value: Value) -> bool:
    """Small whole numbers are written into the formulas."""
    if isinstance(value, Constant):
        return bool(((value.values % 1 != 0) | (np.abs(value.values) > 1e6)).any())
    return isinstance(value, Affine)


class FormulaPrinter(ExpressionPrinter[int]):
    """`places` says where each earlier step's cells are."""

    operators = MappingProxyType({"add": "+", "subtract": "-", "multiply": "*", "divide": "/"})

    def __init__(self, spec: ExportSpec, schedule: Schedule, weights: WeightsSheet) -> None:
        super().__init__(schedule)
        self._spec, self.weights = spec, weights
        self.places: dict[Value, CellRange] = {}

    def input_formulas(self, typed: Sequence[str]) -> list[str]:
        """A number as it was typed, or a category's index; "" if it is missing."""
        formulas = []
        for slot, cell in enumerate(typed):
            if labels := self.weights.categories.get(slot):
                # Not MATCH, for which * and ? in a label are wildcards.
                known = labels.span()
                same = f"(LOWER(TRIM({known}))=LOWER(TRIM({cell})))"
                spellings = [str(label) for label, _ in self._spec.inputs[slot].categories]
                if len(set(map(folded, spellings))) < len(spellings):
                    # Case tells some labels apart, so another case counts only if one label fits.
                    exact = f"EXACT(TRIM({known}),TRIM({cell}))"
                    same = f"({exact}+{same}*(SUMPRODUCT(1*{same})=1)>0)"
                position = f"SUMPRODUCT(MAX({same}*(COLUMN({known})-1)))"
                unseen = self._spec.state.schema.inputs[slot].unseen
                other = f'IF(TRIM({cell})="","",{unseen})' if unseen else '""'
                formulas.append(f"IF({position}=0,{other},{position}-1)")
            else:
                markers = [f"{cell}={m!r}".upper() for m in self._spec.markers if isfinite(m)]
                gap = ",".join([f'TRIM({cell})=""', *markers])
                gap = f"OR({gap})" if markers else gap
                formulas.append(f'IF({gap},"",IF(ISNUMBER({cell}),{cell},NA()))')
        return formulas

    def formulas(self, step: Value) -> list[str]:
        match step:
            case Affine():
                source, neurons = self.places[step.source].span(), self.weights.neurons[step]
                return [f"{neuron[0]}+SUMPRODUCT({neuron.span(1)},{source})" for neuron in neurons]
            case Reduction():
                cells, starts = self.places[step.source], range(0, step.source.size, step.run)
                return [_FOLDS[step.function].format(cells.span(k, k + step.run)) for k in starts]
            case Concatenation():
                return [self.read(part, k) for part in step.arguments for k in range(part.size)]
            case _:
                return [self.compute(step, k) for k in range(step.size)]

    def likeliest(self, target: int, first: int) -> str:
        """The class with the highest probability, of those from output `first` on."""
        classes, outputs = self.weights.classes[target], self._spec.program.results["outputs"]
        shares = self.places[outputs].span(first, first + classes.count)
        return f"INDEX({classes.span()},MATCH(MAX({shares}),{shares},0))"

    def stored(self, value: Value, index: int) -> str:
        return self.places[value][index % value.size]

    def constant(self, value: Constant, index: int) -> str:
        cells = self.weights.constants.get(value)
        return cells[index % value.size] if cells else str(int(value.values[index % value.size]))

    def gathered(self, value: Gather, index: int) -> str:
        return self.places[value.source][int(value.indices[index % value.size])]

    def call(self, value: Elementwise, index: int) -> str:
        return FUNCTIONS[value.function].syntax.spreadsheet.format(*self.arguments(value, index))
