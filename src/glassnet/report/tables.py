"""The report's tables, as rows of text."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from glassnet.arrays import Floats
from glassnet.columns.schema import Column
from glassnet.model.scores import Figures, nearest_turn, with_means
from glassnet.model.state import ModelState
from glassnet.model.summary import (
    LISTED_TARGETS,
    MEASURES,
    measure_text,
    readable,
    rival_figures,
    shown_measures,
)
from glassnet.plot.style import sample_rows
from glassnet.plot.target_data import RowPredictions, TargetData

LEVEL = 0.95
_WORST_ROWS, _INPUTS_BESIDE_THEM = 10, 5
_MOST_COLUMNS, _MOST_LETTERS = 200, 80


class TextTable(NamedTuple):
    """A table whose cells are already formatted."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[bool]  # for each column
    more: int = 0  # rows left off
    stressed: Sequence[int] = ()  # rows


def errors(
    state: ModelState, drawn: Sequence[str], test: tuple[str, Mapping[str, Any]] | None
) -> TextTable | None:
    """The held-out errors beside the baselines', and the error on a test file.

    Many targets get their mean, and then only those that are drawn.
    """
    held_out = state.summary.held_out
    models: dict[str, Figures] = rival_figures(held_out, state.schema.task) if held_out else {}
    if test:
        path, scores = test
        models[f"this model, on the {scores['rows']:,} rows of {path}"] = scores["targets"]
    if not models:
        return None
    names = [target.name for target in state.schema.targets]
    lines = [
        (name, label, figures[name])
        for name in (names if len(names) <= LISTED_TARGETS else drawn)
        for label, figures in models.items()
        if name in figures
    ]
    if len(names) > LISTED_TARGETS:
        lines[:0] = [
            (f"mean of {len(names):,}", at, with_means(by_target))
            for at, by_target in models.items()
        ]
    measures = [
        key
        for key in shown_measures(state)
        if any(scored.get(key) is not None for *_, scored in lines)
    ]
    header = ["target", "", *(MEASURES[measure][0] for measure in measures)]
    rows = [
        [
            name,
            label[0].upper() + label[1:],
            *(measure_text(key, scored.get(key)) for key in measures),
        ]
        for name, label, scored in lines
    ]
    stressed = [
        place for place, (_, label, _) in enumerate(lines) if label.startswith("this model")
    ]
    first, numeric = int(len(names) == 1), [False, False] + [True] * len(measures)
    return TextTable(
        header[first:], [row[first:] for row in rows], numeric[first:], stressed=stressed
    )


def error_bars(fitted: Sequence[TargetData], tested: Sequence[TargetData]) -> TextTable | None:
    """For each target, half the interval's width at the rows, and what it holds of a test file."""
    rows = []
    for data, test in zip_longest(fitted, tested):
        slots = data.slots[~np.isnan(data.actual)]
        slots = slots[sample_rows(len(slots))]
        if not (band := data.band(slots, LEVEL)):
            return None
        halves, curve = (band.high - band.low) / 2, data.band(slots, LEVEL, noise=False)
        sizes = [np.median(halves), halves.min(), halves.max()]
        of_curve = f"±{_number(np.median(curve.high - curve.low) / 2)}" if curve else "–"
        covered = [_coverage(test)] if test else []
        rows.append([data.name, *(f"±{_number(size)}" for size in sizes), of_curve, *covered])
    header = ["target", "typical", "narrowest", "widest", "typical, of the curve itself"]
    header += ["test rows within it"] * bool(tested)
    return TextTable(header, rows, [False] + [True] * (len(header) - 1))


def _coverage(test: TargetData) -> str:
    known = ~np.isnan(test.actual)
    if not (known.any() and (band := test.band(test.slots[known], LEVEL))):
        return "–"
    actual = nearest_turn(test.actual[known], band.predicted, test.transform.period)
    return f"{np.mean((band.low <= actual) & (actual <= band.high)):.1%} of {known.sum():,}"


def _number(value: float) -> str:
    return readable(value, ".3g")


def worst_rows(
    predictions: RowPredictions, row_names: Sequence[object], slots: Sequence[int]
) -> TextTable:
    """The rows with the largest errors, with the values of the first few of these inputs."""
    data, shown = predictions.data, sorted(slots[:_INPUTS_BESIDE_THEM])
    target, labelled = data.state.schema.targets[data.index], bool(data.classes)
    rows, worst = [], predictions.worst(_WORST_ROWS)
    errors, places = predictions.errors, predictions.rows[worst]
    form, start, period = (
        _residual_format(errors[worst]),
        data.transform.start,
        data.transform.period,
    )
    unfamiliar = data.unfamiliar(data.slots[places])
    for place, row, is_unfamiliar in zip(worst, places, unfamiliar, strict=True):
        actual, answers = data.actual[row], predictions.answers[place]
        if labelled:
            outcome = [_cell(target, answers.argmax()), f"{answers[int(actual)]:.1%}"]
        else:
            predicted = start + (answers[0] - start) % period if period else answers[0]
            outcome = [f"{predicted:{form}}", f"{errors[place]:+{form}}"]
        inputs = [_cell(data.inputs[slot], data.slots[row, slot]) for slot in shown]
        remark = ["unfamiliar" * int(is_unfamiliar)] * int(unfamiliar.any())
        rows.append([str(row_names[row]), _cell(target, actual), *outcome, *inputs, *remark])
    last = "probability of actual" if labelled else "residual"
    header = ["row", "actual", "predicted", last, *(data.inputs[slot].name for slot in shown)]
    header += [""] * int(unfamiliar.any())
    numeric = [data.inputs[slot].categories is None for slot in shown]
    return TextTable(header, rows, [True, not labelled, not labelled, True, *numeric, False])


def _residual_format(errors: Floats) -> str:
    """Enough decimals for three digits of the largest residual, unless the units are extreme."""
    largest = np.abs(errors).max()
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
    sides = [("target", schema.targets, targets), ("input", schema.inputs, data.slots[fitted])]
    for role, used, slots in sides[:: -1 if len(schema.targets) > LISTED_TARGETS else 1]:
        for column, values in zip(used, slots.T, strict=True):
            missing = f"{np.isnan(values).sum():,}"
            if column.categories:
                held = abbreviated(column.categories, 6)
            else:
                held = f"{np.nanmin(values):.6g} to {np.nanmax(values):.6g}"
            rows.append([column.name, role, missing, held])
    unused = dict.fromkeys(schema.given, "left out") | dict(roles)
    unused |= {column.date.source: "date" for column in schema.inputs if column.date}
    taken = {row[0] for row in rows}
    rows += [[name, role, "", ""] for name, role in unused.items() if name not in taken]
    more = max(0, len(rows) - _MOST_COLUMNS)
    header, numeric = ["column", "part", "missing", "values"], [False, False, True, False]
    return TextTable(header, rows[:_MOST_COLUMNS], numeric, more)
