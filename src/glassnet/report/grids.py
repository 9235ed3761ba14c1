"""The report's tables, as rows of text."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from glassnet.arrays import Floats
from glassnet.encoding.schema import Column
from glassnet.model.scores import Figures
from glassnet.model.state import ModelState
from glassnet.plot.view import View
from glassnet.report.evidence import Evidence

_MEASURES = {
    "rmse": ("RMSE", ".4g"),
    "r2": ("R²", "z.4f"),
    "accuracy": ("accuracy", ".1%"),
    "log_loss": ("log loss", ".3g"),
}
_WORST_ROWS, _INPUTS_BESIDE_THEM = 10, 5
_MOST_COLUMNS, _MOST_LETTERS = 200, 80


class Grid(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[bool]  # for each column
    more: int = 0  # rows left off


def errors(state: ModelState, test: tuple[str, Mapping[str, Any]] | None) -> Grid | None:
    rivals: list[tuple[str, Figures]] = []
    if held_out := state.summary.held_out:
        guess = "the mean" if state.schema.task == "regression" else "the commonest class"
        rivals += [("This model", held_out.model), ("A linear model", held_out.linear)]
        rivals += [(f"Always {guess}", held_out.constant)]
    if test:
        path, scores = test
        rivals.append((f"This model, on the {scores['rows']:,} rows of {path}", scores["targets"]))
    if not rivals:
        return None
    names = [target.name for target in state.schema.targets]
    measures = [measure for measure in _MEASURES if measure in rivals[0][1][names[0]]]
    header = ["target", "", *(_MEASURES[measure][0] for measure in measures)]
    rows = [
        [name, rival, *(_figure(measure, figures[name][measure]) for measure in measures)]
        for name in names[:_MOST_COLUMNS]
        for rival, figures in rivals
    ]
    first = int(len(names) == 1)
    numeric = [False, False, True, True]
    more = len(names) * len(rivals) - len(rows)
    return Grid(header[first:], [row[first:] for row in rows], numeric[first:], more)


def _figure(measure: str, value: float | None) -> str:
    return "–" if value is None else format(value, _MEASURES[measure][1])


def worst_rows(evidence: Evidence, row_names: Sequence[object], slots: Sequence[int]) -> Grid:
    """With the values of the first few of these inputs."""
    view, shown = evidence.view, sorted(slots[:_INPUTS_BESIDE_THEM])
    target, labelled = view.state.schema.targets[view.index], bool(view.classes)
    rows, worst = [], evidence.worst(_WORST_ROWS)
    form = _telling_format(evidence.actual[worst], evidence.answers[worst, 0])
    for place in worst:
        row, actual, answers = evidence.rows[place], evidence.actual[place], evidence.answers[place]
        if labelled:
            outcome = [_cell(target, answers.argmax()), f"{answers[int(actual)]:.1%}"]
        else:
            outcome = [f"{answers[0]:{form}}", f"{actual - answers[0]:+{form}}"]
        inputs = [_cell(view.inputs[slot], view.slots[row, slot]) for slot in shown]
        rows.append([str(row_names[row]), _cell(target, actual), *outcome, *inputs])
    last = "probability of actual" if labelled else "residual"
    header = ["row", "actual", "predicted", last, *(view.inputs[slot].name for slot in shown)]
    numeric = [view.inputs[slot].categories is None for slot in shown]
    return Grid(header, rows, [True, not labelled, not labelled, True, *numeric])


def _telling_format(actual: Floats, predicted: Floats) -> str:
    """Enough decimals for three digits of the largest residual, unless the units are extreme."""
    largest = np.abs(actual - predicted).max()
    if 1e-6 < largest < 1e9:
        return f".{max(0, 2 - int(np.floor(np.log10(largest))))}f"
    return ".8g"


def in_brief(names: Sequence[object], most: int) -> str:
    """Names as they were typed, with no quotes or escapes."""
    texts = [str(name) for name in names[:most]]
    cut = [text if len(text) <= _MOST_LETTERS else f"{text[:_MOST_LETTERS]}…" for text in texts]
    return ", ".join(cut) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _cell(column: Column, slot: Any) -> str:
    if np.isnan(slot):
        return "missing"
    if column.categories is None:
        return f"{slot:.7g}"
    return in_brief([column.categories[int(slot)]], 1)


def columns(view: View, y: Any, roles: Mapping[str, str]) -> Grid:
    """Every column of the table. `roles` names the part of those that `fit` was not given."""
    schema = view.state.schema
    rows = []
    for role, used, slots in (
        ("target", schema.targets, schema.target_slots(y)),
        ("input", schema.inputs, view.slots),
    ):
        for column, values in zip(used, slots.T, strict=True):
            missing = f"{np.isnan(values).sum():,}"
            if column.categories:
                held = in_brief(column.categories, 6)
            else:
                held = f"{np.nanmin(values):.6g} to {np.nanmax(values):.6g}"
            rows.append([column.name, role, missing, held])
    unused = dict.fromkeys(schema.given, "left out") | dict(roles)
    taken = {row[0] for row in rows}
    rows += [[name, role, "", ""] for name, role in unused.items() if name not in taken]
    more = max(0, len(rows) - _MOST_COLUMNS)
    header, numeric = ["column", "part", "missing", "values"], [False, False, True, False]
    return Grid(header, rows[:_MOST_COLUMNS], numeric, more)
