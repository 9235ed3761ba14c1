"""Gather what the page says, and write it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import matplotlib.style
import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from glassnet import __version__
from glassnet.files import replacing
from glassnet.model.model import Model, state_of, without_notes
from glassnet.model.summary import other_holdouts
from glassnet.notes import counted
from glassnet.plot.target_data import TargetData
from glassnet.report import charts, tables
from glassnet.report.predictions import drawn_targets, predictions_for

# These keep the page quick to make, whatever the table.
_MOST_INPUTS_RANKED = 200
_MOST_INPUTS_PAIRED = 60


@dataclass(frozen=True)
class Provenance:
    """Where the data came from and how it was read: what the command knows, and not the model."""

    source: str
    command: str
    how: Mapping[str, object] = field(default_factory=dict)  # the table was read
    notes: Sequence[str] = ()  # the reader's
    roles: Mapping[str, str] = field(default_factory=dict)  # of the columns that are not in X or y
    test: tuple[str, Mapping[str, Any]] | None = None  # a file, and the model's score on it
    test_rows: tuple[Any, Any] | None = None  # that file's X and y


def write_report(
    path: str | os.PathLike[str], model: Model, X: Any, y: Any, provenance: Provenance
) -> None:
    """Write the report of a model that was fitted to X and y."""
    with matplotlib.style.context("default"):  # the user's own style might not suit a white page
        content = _content(without_notes(model), X, y, provenance)  # the fit has given its own
    pages = Environment(
        loader=PackageLoader("glassnet", "report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with replacing(path) as draft:
        draft.write_text(pages.get_template("page.html").render(content), "utf-8", "replace")


def _as_typed(lines: Sequence[str], names: Sequence[str]) -> list[str]:
    """Messages quote a name as Python does, which doubles its backslashes."""
    for name in names:
        if "\\" in name:
            lines = [line.replace(repr(name), f"'{name}'") for line in lines]
    return list(lines)


def _unfamiliar_count(model: Model, X: Any) -> str:
    flags = model.unfamiliar(X)
    return f"{flags.sum():,} of the {counted(len(flags), 'row')}"


def _content(model: Model, X: Any, y: Any, provenance: Provenance) -> dict[str, Any]:
    """The values that page.html is filled with."""
    state, drawn, test = state_of(model), drawn_targets(model), provenance.test_rows
    evaluated = [predictions_for(model, X, y, name) for name in drawn]
    tested = [TargetData(model, *test, name) for name in drawn] if test else []
    held_out = state.summary.held_out
    slots: Sequence[int] = range(len(model.inputs))
    inspection = []
    functions = [
        chart for predictions in evaluated for chart in charts.fitted_function(predictions, X, y)
    ]
    if len(slots) <= _MOST_INPUTS_RANKED and (len(slots) > 1 or not functions):
        rises = model.importance(X, y)
        slots = np.argsort(-rises, kind="stable").tolist()
        inspection = [charts.importance(model, rises)]
        inspection += [charts.effects(predictions, rises) for predictions in evaluated]
        if 1 < len(slots) <= _MOST_INPUTS_PAIRED and len(evaluated[0].data.slots) > 1:
            inspection += [charts.interactions(predictions, X) for predictions in evaluated]
    names = [*state.schema.given, *model.targets, *provenance.roles]
    rows = len(evaluated[0].data.slots)
    row_names = X.index if hasattr(X, "columns") else range(rows)
    return {
        "title": f"{model.task.capitalize()} of {tables.abbreviated(model.targets, 3)}",
        "inputs": counted(len(model.inputs), "input"),
        "rows": counted(state.summary.rows or rows, "row"),
        "size": f"{counted(len(state.members), 'network')} with "
        f"{counted(state.weight_count, 'weight')} in all",
        "provenance": provenance,
        "version": __version__,
        "summary": state.summary,
        "remarks": _as_typed(list(map(str, state.summary.remarks)), names),
        "notes": _as_typed([*provenance.notes, *model.notes], names),
        "errors": tables.errors(state, drawn, provenance.test),
        "other_holdouts": other_holdouts(held_out) if held_out else {},
        "level": f"{tables.LEVEL:.0%}",
        "error_bars": tables.error_bars([one.data for one in evaluated], tested),
        "unfamiliar": _unfamiliar_count(model, X) if state.has("novelty") else None,
        "unfamiliar_in_test": _unfamiliar_count(model, test[0]) if test else None,
        "functions": functions,
        "held_out": all(predictions.held_out for predictions in evaluated),
        "targets": [
            {
                "name": predictions.data.name,
                "errors": charts.errors(predictions),
                "worst": tables.worst_rows(predictions, row_names, slots),
            }
            for predictions in evaluated
        ],
        "targets_left_off": len(model.targets) - len(evaluated),
        "inspection": inspection,
        "too_wide": len(model.inputs) > _MOST_INPUTS_RANKED,
        "columns": tables.columns(evaluated[0].data, y, provenance.roles),
        "losses": charts.losses(model),
    }
