"""The report's tables, as rows of text."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from glassnet.arrays import Floats
from glassnet.encoding.schema import Column
from glassnet.model.scores import Figures
from glassnet.model.state import ModelState
from glassnet.plot.target_data import TargetData
from glassnet.report.predictions import RowPredictions

_MEASURES = {
    "rmse": ("RMSE", ".4g"),
    "r2": ("R²", "z.4f"),
    "accuracy": ("accuracy", ".1%"),
    "log_loss": ("log loss", ".3g"),
}
_WORST_ROWS, _INPUTS_BESIDE_THEM = 10, 5
_MOST_COLUMNS, _MOST_LETTERS = 200, 80


class TextTable(NamedTuple):
    """A table whose cells are already formatted."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[bool]  # for each column
    more: int = 0  # rows left off


def errors(state: ModelState, test: tuple[str, Mapping[str, Any]] | None) -> TextTable | None:
    """The held-out error beside the baselines', and the error on a test file."""
    models: list[tuple[str, Figures]] = []
    if held_out := state.summary.held_out:
        guess = "the mean" if state.schema.task == "regression" else "the commonest class"
        models += [("This model", held_out.model), ("A linear model", held_out.linear)]
        models += [(f"Always {guess}", held_out.constant)]
    if test:
        path, scores = test
        models.append((f"This model, on the {scores['rows']:,} rows of {path}", scores["targets"]))
    if not models:
        return None
    names = [target.name for target in state.schema.targets]
    measures = [measure for measure in _MEASURES if measure in models[0][1][names[0]]]
    header = ["target", "", *(_MEASURES[measure][0] for measure in measures)]
    rows = [
        [name, label, *(_formatted(measure, figures[name][measure]) for measure in measures)]
        for name in names[:_MOST_COLUMNS]
        for label, figures in models
    ]
    first = int(len(names) == 1)
    numeric = [False, False, True, True]
    more = len(names) * len(models) - len(rows)
    return TextTable(header[first:], [row[first:] for row in rows], numeric[first:], more)


def _formatted(measure: str, value: float | None) -> str:
    return "–" if value is None else format(value, _MEASURES[measure][1])


def worst_rows(
    predictions: RowPredictions, row_names: Sequence[object], slots: Sequence[int]
) -> TextTable:
    """The rows with the largest errors, with the values of the first few of these inputs."""
    data, shown = predictions.data, sorted(slots[:_INPUTS_BESIDE_THEM])
    target, labelled = data.state.schema.targets[data.index], bool(data.classes)
    rows, worst = [], predictions.worst(_WORST_ROWS)
    form = _residual_format(predictions.actual[worst], predictions.answers[worst, 0])
    for place in worst:
        row, actual, answers = (
            predictions.rows[place],
            predictions.actual[place],
            predictions.answers[place],
        )
        if labelled:
            outcome = [_cell(target, answers.argmax()), f"{answers[int(actual)]:.1%}"]
        else:
            outcome = [f"{answers[0]:{form}}", f"{actual - answers[0]:+{form}}"]
        inputs = [_cell(data.inputs[slot], data.slots[row, slot]) for slot in shown]
        rows.append([str(row_names[row]), _cell(target, actual), *outcome, *inputs])
    last = "probability of actual" if labelled else "residual"
    header = ["row", "actual", "predicted", last, *(data.inputs[slot].name for slot in shown)]
    numeric = [data.inputs[slot].categories is None for slot in shown]
    return TextTable(header, rows, [True, not labelled, not labelled, True, *numeric])


def _residual_format(actual: Floats, predicted: Floats) -> str:
    """Enough decimals for three digits of the largest residual, unless the units are extreme."""
    largest = np.abs(actual - predicted).max()
    if 1e-6 < largest < 1e9:
        return f".{max(0, 2 - int(np.floor(np.log10(largest))))}f"
    return ".8g"


def abbreviated(names: Sequence[object], most: int) -> str:
    """Names as they were typed, with no quotes or escapes."""
    texts = [str(name) for name in names[:most]]
    cut = [text if len(text) <= _MOST_LETTERS else f"{text[:_MOST_LETTERS]}…" for text in texts]
    return ", ".join(cut) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _cell(column: Column, slot: Any) -> str:
    if np.isnan(slot):
        return "missing"
    if column.categories is None:
        return f"{slot:.7g}"
    return abbreviated([column.categories[int(slot)]], 1)


def columns(data: TargetData, y: Any, roles: Mapping[str, str]) -> TextTable:
    """Every column of the table. `roles` names the part of those that `fit` was not given."""
    schema = data.state.schema
    targets, rows = schema.target_slots(y), []
    fitted = ~np.isnan(targets).all(axis=1)
    for role, used, slots in (
        ("target", schema.targets, targets),
        ("input", schema.inputs, data.slots[fitted]),
    ):
        for column, values in zip(used, slots.T, strict=True):
            missing = f"{np.isnan(values).sum():,}"
            if column.categories:
                held = abbreviated(column.categories, 6)
            else:
                held = f"{np.nanmin(values):.6g} to {np.nanmax(values):.6g}"
            rows.append([column.name, role, missing, held])
    unused = dict.fromkeys(schema.given, "left out") | dict(roles)
    taken = {row[0] for row in rows}
    rows += [[name, role, "", ""] for name, role in unused.items() if name not in taken]
    more = max(0, len(rows) - _MOST_COLUMNS)
    header, numeric = ["column", "part", "missing", "values"], [False, False, True, False]
    return TextTable(header, rows[:_MOST_COLUMNS], numeric, more)
