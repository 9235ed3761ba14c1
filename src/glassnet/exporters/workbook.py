"""A workbook with live formulas and no macros: type the inputs, and read the prediction."""

import io
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name

from glassnet.errors import InputError
from glassnet.exporters.schedule import Schedule
from glassnet.exporters.specification import ExportSpec, InputSpec
from glassnet.exporters.workbook_cases import CasesSheet
from glassnet.exporters.workbook_formulas import FormulaPrinter, WeightsSheet, workbook_schedule
from glassnet.exporters.workbook_results import result_names, shown_results
from glassnet.exporters.worksheet import CellRange, FormulaCell, WorksheetWriter
from glassnet.program.evaluation import Array, every_value
from glassnet.program.graph import Value
from glassnet.tables.writing import SHEET_COLUMNS

_MORE_CASES = "For more cases, copy the last row of the sheet Cases down, and of any Cases_2 too."
_TYPED = {"bg_color": "#FFF8DC", "border": 1, "border_color": "#BFBFBF", "align": "right"}
_HEADING = {"bold": True, "bg_color": "#DDE6F0"}
_RESULT = {"bold": True, "align": "right"}
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 14},
    "remark": {"font_color": "#666666"},
    "legend": {"font_color": "#666666", "align": "right"},
    "warning": {"font_color": "#B00020", "indent": 1},
    "heading": _HEADING,
    "column": _HEADING | {"align": "right"},
    "right": {"align": "right"},
    "typed": _TYPED,
    "typed text": _TYPED | {"num_format": "@"},  # so that a label such as =1+1 or 007 stays text
    "result": _RESULT,
    **{f"{k} decimals": _RESULT | {"num_format": f"0.{'0' * k}".rstrip(".")} for k in range(9)},
    "probability": _RESULT | {"num_format": "0.00%"},
}


def render(spec: ExportSpec, path: Path) -> dict[Path, bytes]:
    schedule = workbook_schedule(spec.program)
    widths = [len(given.categories) for given in spec.inputs]
    if (widest := max(*widths, *(value.size for value in schedule.values))) > SHEET_COLUMNS - 2:
        raise InputError(
            f"the model has {widest:,} numbers side by side, and a sheet has room for "
            f"{SHEET_COLUMNS - 2:,}: fit it again with fewer columns, or with --max-weights"
        )
    slots = np.array([[_example_value(given, spec) for given in spec.inputs]])
    example = [
        given.categories[0].label if given.categories else number
        for given, number in zip(spec.inputs, slots[0].tolist(), strict=True)
    ]
    packed = io.BytesIO()
    with Workbook(packed, {"in_memory": True}) as book:
        styles = {name: book.add_format(look) for name, look in _STYLES.items()}
        new_sheet = partial(WorksheetWriter, book, styles=styles)
        front, steps, constants, many = map(new_sheet, ("Predict", "Steps", "Weights", "Cases"))
        about = new_sheet("About")
        about.title("About", spec.title, *spec.evidence, _MORE_CASES)
        about.page.set_column(0, 0, 100)
        _write_titles(spec, schedule, front, steps, constants)
        weights = WeightsSheet(spec, schedule, constants)

        cases = CasesSheet(many, new_sheet)
        cases.write(spec, FormulaPrinter(spec, schedule, weights), example, slots)
        for slot in range(len(spec.inputs)):
            rule = _input_rule(f"{xl_col_to_name(slot)}2", weights.categories.get(slot))
            many.page.data_validation(1, slot, cases.rows[-1], slot, rule)
        many.page.set_column(0, SHEET_COLUMNS - 1, _column_width(spec, 18, 30))
        many.page.freeze_panes(1, 0)

        printer = FormulaPrinter(spec, schedule, weights)
        _write_one_case(spec, printer, front, steps, example, every_value(spec.program, slots))
    return {path: packed.getvalue()}


def _write_one_case(
    spec: ExportSpec,
    printer: FormulaPrinter,
    front: WorksheetWriter,
    steps: WorksheetWriter,
    example: Sequence[object],
    values: dict[Value, Array],
) -> None:
    def write_step(step: Value, formulas: list[str]) -> None:
        cells = map(FormulaCell, formulas, values[step][0].tolist())
        printer.places[step] = steps.add(schedule.names[step].replace("_", " "), cells)

    # The prediction is on top, where it stays in sight however many inputs there are.
    schedule, inputs, results_row = printer.schedule, spec.program.inputs, front.next_row
    front.next_row += 2 + len(result_names(spec))
    front.heading("Inputs", ["Value", "Least seen", "Greatest seen"])
    typed = [
        _write_input(front, given, value, printer.weights.categories.get(slot))
        for slot, (given, value) in enumerate(zip(spec.inputs, example, strict=True))
    ]
    steps.heading("Inputs", [given.name for given in spec.inputs])
    write_step(inputs, printer.input_formulas([f"{front.prefix}B{row + 1}" for row in typed]))
    for slot, row in enumerate(typed):
        _write_input_warning(front, spec.inputs[slot], row, printer.stored(inputs, slot))
    for title, run in schedule.sections(schedule.steps(spec.program.results.values())):
        steps.heading(title)
        for step in run:
            if step.label and step.label.elements:
                steps.add("", step.label.elements, "legend")
            write_step(step, printer.formulas(step))
    front.page.set_selection(typed[0], 1, typed[0], 1)
    front.next_row = results_row
    front.heading("Prediction", [None] * 3)
    for name, formula, value, style in shown_results(spec, printer, values):
        front.add(name, [FormulaCell(formula, value)], style)


def _write_titles(
    spec: ExportSpec,
    schedule: Schedule,
    front: WorksheetWriter,
    steps: WorksheetWriter,
    weights: WorksheetWriter,
) -> None:
    interval = f" {spec.level_text} of new observations lie from low to high." * bool(spec.level)
    front.title(
        "Predict",
        f"Type the inputs in the yellow cells. An empty cell{spec.markers_text} is missing. "
        f"{spec.blanks_text('#N/A')} The sheet Cases takes many at once.",
        spec.title + interval,
    )
    remarks = ["From the inputs to the prediction. A layer's neurons lie side by side."]
    if "sin" in schedule.needs:
        remarks.append(
            "Each sine first takes whole turns off its angle, since SIN fails on large ones."
        )
    steps.title("Steps", *remarks)
    weights.title("Weights", "The model's constants, which the other sheets read.")
    labels = [len(str(label)) for given in spec.inputs for label, _ in given.categories]
    front.page.set_column(0, 0, _column_width(spec, 26, 60))
    for sheet in (steps, weights):
        sheet.page.set_column(0, 0, 36)
        sheet.page.set_column(1, SHEET_COLUMNS - 1, _column_width(spec, 14, 30))
    front.page.set_column(1, 1, min(max(16, *labels, 0) + 2, 60))
    front.page.set_column(2, 3, 14)
    front.page.set_column(4, 4, 36)
    front.page.hide_gridlines(2)
    front.page.fit_to_pages(1, 0)


def _column_width(spec: ExportSpec, least: int, most: int) -> int:
    longest = max(map(len, [*spec.model.inputs, *result_names(spec)]))
    return min(max(longest + 2, least), most)


def _example_value(given: InputSpec, spec: ExportSpec) -> float:
    """The first category, or a round number in the middle of the range."""
    if given.categories:
        return 0.0
    low, high = given.trained_range or (0.0, 0.0)
    middle = low / 2 + high / 2
    if high > low:
        middle = round(middle, 1 - int(np.floor(np.log10(high - low))))
    return next(value for value in (middle, low, high, 1.0) if value not in spec.markers)


def _write_input(
    front: WorksheetWriter, given: InputSpec, example: object, labels: CellRange | None
) -> int:
    """Return its row."""
    row = front.next_row
    front.add(given.name, [example], "typed text" if isinstance(example, str) else "typed")
    for column, bound in enumerate(given.trained_range or (), 2):
        front.put(row, column, bound, "legend")
    front.page.data_validation(row, 1, row, 1, _input_rule(f"B{row + 1}", labels))
    return row


def _input_rule(cell: str, labels: CellRange | None) -> dict[str, str]:
    if labels:
        return {"validate": "list", "source": f"={labels.span()}"}
    message = "Type a number, or leave the cell empty."
    return {"validate": "custom", "value": f"=ISNUMBER({cell})", "error_message": message}


def _write_input_warning(
    front: WorksheetWriter, given: InputSpec, row: int, understood: str
) -> None:
    """Beside each input, say what is amiss with it."""
    cell, low, high = (f"{column}{row + 1}" for column in "BCD")
    if given.categories:
        formula = f'IF({understood}="",IF({cell}="","missing","unknown, so taken as missing"),"")'
    else:
        outside = f'IF(OR({cell}<{low},{cell}>{high}),"outside the range trained on","")'
        outside = outside if given.trained_range and not given.is_periodic else '""'
        known = f'IF({understood}="","missing",{outside})'
        formula = f'IF(ISERROR({understood}),"not a number",{known})'
    front.put(row, 4, FormulaCell(formula, ""), "warning")
