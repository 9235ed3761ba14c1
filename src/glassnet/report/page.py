"""Gather what the page says, and write it."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import matplotlib.style
import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from glassnet import __version__
from glassnet.arrays import Flags
from glassnet.files import replacing
from glassnet.model.model import Model, state_of, trace_of, without_notes
from glassnet.model.summary import formula_lines, hardest_first, other_holdouts, rare_class_text
from glassnet.notes import counted
from glassnet.plot.target_data import RowPredictions, TargetData
from glassnet.report import charts, tables

# These keep the page quick to make, whatever the table.
_MOST_TARGETS_DRAWN = 3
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


def command_line(data: str, flags: Mapping[str, object]) -> str:
    """The `fit` command that these flags came from, quoted for a POSIX shell."""
    words = ["glassnet", "fit", data]
    for name, given in flags.items():
        flag = name.replace("_", "-")
        for value in given if isinstance(given, tuple) else () if given is None else (given,):
            if isinstance(value, bool):
                words.append(f"--{flag}" if value else f"--no-{flag}")
            elif str(value).startswith("-"):
                words.append(f"--{flag}={value}")
            else:
                words += [f"--{flag}", str(value)]
    return shlex.join(words)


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


def _drawn_targets(model: Model) -> list[str]:
    """All of a few, or else the hardest."""
    held_out = state_of(model).summary.held_out
    hardest = (hardest_first(held_out.model) if held_out else model.targets)[:_MOST_TARGETS_DRAWN]
    return [name for name in model.targets if name in hardest]


def _predictions_for(model: Model, X: Any, y: Any, target: str) -> RowPredictions:
    """For the held-out rows that have this target or, if there are none, the training rows."""
    data, trace = TargetData(model, X, y, target), trace_of(model)
    if trace is not None:
        answers = data.select_target(trace.outputs)
        if (known := ~np.isnan(data.actual[trace.rows] + answers[:, 0])).any():
            return RowPredictions(data, trace.rows[known], answers[known], held_out=True)
    return data.predictions("predicted", model.task)


def _rows_used(learnt: int, has_target: Flags, source: str) -> str:
    """How many rows the model learnt from, and what became of the others."""
    given, blank = len(has_target), int(np.count_nonzero(~has_target))
    if learnt in (0, given):
        return f"{counted(given, 'row')} of {source}"
    reasons = {"had no target": blank, "had to be set aside": given - blank - learnt}
    others = " and ".join(f"{count:,} {why}" for why, count in reasons.items() if count > 0)
    return f"{learnt:,} of the {given:,} rows of {source}, since {others}"


def _content(model: Model, X: Any, y: Any, provenance: Provenance) -> dict[str, Any]:
    """The values that page.html is filled with."""
    state, drawn, test = state_of(model), _drawn_targets(model), provenance.test_rows
    evaluated = [_predictions_for(model, X, y, name) for name in drawn]
    tested = [TargetData(model, *test, name) for name in drawn] if test else []
    held_out = state.summary.held_out
    slots: Sequence[int] = range(len(model.inputs))
    row_names = X.index if hasattr(X, "columns") else range(len(evaluated[0].data.slots))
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
            for predictions in evaluated:
                inspection += [
                    charts.interactions(predictions, X),
                    charts.waterfall(predictions.data, row_names),
                ]
    names = [*state.schema.given, *model.targets, *provenance.roles]
    has_target = np.asarray(~np.isnan(state.schema.target_slots(y)).all(axis=1))
    return {
        "title": f"{model.task.capitalize()} of {tables.abbreviated(model.targets, 3)}",
        "inputs": counted(len(model.inputs), "input"),
        "rows": _rows_used(state.summary.rows, has_target, provenance.source),
        "size": f"{counted(len(state.members), 'network')} with "
        f"{counted(state.weight_count, 'weight')} in all",
        "formula": "\n".join(formula_lines(state)),
        "provenance": provenance,
        "version": __version__,
        "summary": state.summary,
        "remarks": _as_typed(list(map(str, state.summary.remarks)), names),
        "notes": _as_typed([*provenance.notes, *model.notes], names),
        "errors": tables.errors(state, drawn, provenance.test),
        "rare_class": rare_class_text(state),
        "other_holdouts": other_holdouts(held_out) if held_out else {},
        "level": f"{tables.LEVEL:.0%}",
        "error_bars": tables.error_bars([predictions.data for predictions in evaluated], tested),
        "unfamiliar": state.has("novelty") and f"{model.unfamiliar(X)[has_target].mean():.1%}",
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
