"""A workbook with live formulas and no macros: type the inputs, and read the prediction."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from xlsxwriter import Workbook

from glassnet import __version__
from glassnet.arrays import Floats
from glassnet.errors import InputError
from glassnet.exporters.specification import ExportSpec, InputSpec
from glassnet.exporters.workbook_formulas import FormulaWriter
from glassnet.exporters.worksheet import CellRange, FormulaCell, WorksheetWriter
from glassnet.tables.writing import SHEET_COLUMNS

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
    if (widest := _widest_row(spec)) > SHEET_COLUMNS - 2:
        raise InputError(
            f"the model has {widest:,} numbers side by side, and a sheet has room for "
            f"{SHEET_COLUMNS - 2:,}: fit it again with fewer columns, or with --max-weights"
        )
    packed = io.BytesIO()
    with Workbook(packed, {"in_memory": True}) as book:
        styles = {name: book.add_format(look) for name, look in _STYLES.items()}
        front = WorksheetWriter(book, "Predict", styles)
        steps, weights = (
            WorksheetWriter(book, "Steps", styles, local=True),
            WorksheetWriter(book, "Weights", styles),
        )
        _write_titles(spec, front, steps, weights)
        formulas = FormulaWriter(spec, steps, weights)
        slots = np.array([[_example_value(given, spec) for given in spec.inputs]])
        labels = formulas.labels()

        # The prediction is on top, where it stays in sight however many inputs there are.
        results_row = front.next_row
        front.next_row += 2 + len(spec.outputs) + len(spec.classes)
        front.heading("Inputs", ["Value", "Least seen", "Greatest seen"])
        typed = [
            _write_input(front, given, slots[0, k], labels.get(k))
            for k, given in enumerate(spec.inputs)
        ]
        inputs = formulas.inputs([place[0] for place in typed], labels, slots)
        for slot, place in enumerate(typed):
            _write_input_warning(front, spec.inputs[slot], place.row, f"Steps!{inputs[slot]}")
        front.page.set_selection(typed[0].row, 1, typed[0].row, 1)
        front.next_row = results_row
        _write_results(spec, front, *formulas.outputs(inputs, slots), weights)
    return {path: packed.getvalue()}


def _widest_row(spec: ExportSpec) -> int:
    """The most numbers that any row of the workbook holds."""
    widths = [len(spec.inputs), len(spec.outputs), spec.blend.features.count]
    widths += [len(given.categories) for given in spec.inputs]
    return max(*widths, *(max(member.network.sizes) for member in spec.blend.members))


def _write_titles(
    spec: ExportSpec, front: WorksheetWriter, steps: WorksheetWriter, weights: WorksheetWriter
) -> None:
    front.title(
        "Predict",
        f"Type the inputs in the yellow cells. An empty cell{spec.markers_text} is missing.",
        f"Exported by glassnet {__version__}: {spec.size}.",
    )
    remarks = ["From the inputs to the prediction. A layer's neurons lie side by side."]
    if "sin" in spec.functions:
        remarks.append(
            "Each sine first takes whole turns off its angle, since SIN fails on large ones."
        )
    steps.title("Steps", *remarks)
    weights.title("Weights", "The model's constants, which the sheet Steps reads.")
    longest = max(map(len, spec.feature_names + [output.name for output in spec.outputs]))
    labels = [len(str(label)) for given in spec.inputs for label, _ in given.categories]
    for sheet in (front, steps, weights):
        sheet.page.set_column(0, 0, min(max(longest + 2, 26), 60))
    for sheet in (steps, weights):
        sheet.page.set_column(1, SHEET_COLUMNS - 1, min(max(longest + 2, 14), 30))
    front.page.set_column(1, 1, min(max(16, *labels, 0) + 2, 60))
    front.page.set_column(2, 3, 14)
    front.page.set_column(4, 4, 36)
    front.page.hide_gridlines(2)
    front.page.fit_to_pages(1, 0)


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
    front: WorksheetWriter, given: InputSpec, example: float, labels: CellRange | None
) -> CellRange:
    if labels is None:
        place = front.add(given.name, [float(example)], "typed")
        for column, bound in enumerate(given.trained_range or (), 2):
            front.put(place.row, column, bound, "legend")
        rule: dict[str, Any] = {"validate": "custom", "value": f"=ISNUMBER(B{place.row + 1})"}
        rule["error_message"] = "Type a number, or leave the cell empty."
    else:
        label = given.categories[0].label
        place = front.add(given.name, [label], "typed text" if isinstance(label, str) else "typed")
        rule = {"validate": "list", "source": f"={labels.span()}"}
    front.page.data_validation(place.row, 1, place.row, 1, rule)
    return place


def _write_input_warning(
    front: WorksheetWriter, given: InputSpec, row: int, understood: str
) -> None:
    """Beside each input, say what is amiss with it."""
    cell, low, high = (f"{column}{row + 1}" for column in "BCD")
    if given.categories:
        formula = f'IF({understood}="",IF({cell}="","missing","unknown, so taken as missing"),"")'
    else:
        outside = f'IF(OR({cell}<{low},{cell}>{high}),"outside the range trained on","")'
        outside = outside if given.trained_range else '""'
        known = f'IF({understood}="","missing",{outside})'
        formula = f'IF(ISERROR({understood}),"not a number",{known})'
    front.put(row, 4, FormulaCell(formula, ""), "warning")


def _write_results(
    spec: ExportSpec,
    front: WorksheetWriter,
    outputs: CellRange,
    values: Floats,
    weights: WorksheetWriter,
) -> None:
    front.heading("Prediction", [None] * 3)
    results = [FormulaCell(f"Steps!{outputs[k]}", value) for k, value in enumerate(values.tolist())]
    if not spec.classes:
        for output, result, scale in zip(spec.outputs, results, spec.blend.scales, strict=True):
            decimals = f"{max(0, 4 - int(np.floor(np.log10(scale))))} decimals"
            front.add(output.name, [result], decimals if decimals in _STYLES else "result")
        return
    weights.heading("Classes", [None])
    for target, _, _, first in spec.classes:
        classes = target.categories or ()
        own = range(first, first + len(classes))
        shares, names = (
            f"Steps!{outputs.span(first, own.stop)}",
            weights.add(target.name, classes, "right"),
        )
        likeliest = f"INDEX({names.span()},MATCH(MAX({shares}),{shares},0))"
        front.add(target.name, [FormulaCell(likeliest, classes[values[own].argmax()])], "result")
        for k in own:
            front.add(spec.outputs[k].name, [results[k]], "probability")
