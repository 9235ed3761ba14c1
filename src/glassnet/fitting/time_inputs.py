"""Keep the time, and the parts of a date, as inputs only where they help to predict later rows."""

from dataclasses import replace
from shlex import quote

import numpy as np

from glassnet.columns.prepare import Prepared
from glassnet.columns.row_roles import RowRoles
from glassnet.fitting.config import CONFIGS
from glassnet.fitting.dataset import make_dataset
from glassnet.fitting.options import FitOptions, checked_options
from glassnet.fitting.recipe import CrossValidation, run_recipe
from glassnet.fitting.training import TrainingPool
from glassnet.notes import Note
from glassnet.tables.names import listed

# Naming a loss keeps every row, so that two fits are scored on the same ones.
_ANY_LOSS = {"regression": "squared_error", "classification": "log_loss"}
# Nobody asked for a date's parts, several are tried, and neighbouring rows err alike.
_DATE_STANDARD_ERRORS = 3


def with_useful_times(
    prepared: Prepared, time: str | None, roles: RowRoles, options: FitOptions
) -> tuple[Prepared, RowRoles]:
    """Add each such input in turn, if a quick fit is clearly better with it.

    A model that follows a date's trend is then judged by predicting forward, as under `time`.
    """
    columns = prepared.schema.inputs
    optional = [slot for slot, column in enumerate(columns) if column.date or column.name == time]
    trends = [slot for slot in optional if (date := columns[slot].date) and date.part == "days"]
    if not optional:
        return prepared, roles
    forward = roles
    if trends and roles.may_be_in_time_order and roles.times is None and roles.groups is None:
        days = prepared.inputs[:, trends[0]]
        forward = roles._replace(times=np.nan_to_num(days, nan=float(np.nanmin(days))))
    kept = [slot for slot in range(len(columns)) if slot not in optional] or optional[-1:]
    untried = [slot for slot in optional if slot not in kept]
    best = _tested(prepared.with_inputs(kept), forward, options) if untried else None
    for slot in untried:
        tried = best and _tested(prepared.with_inputs(sorted([*kept, slot])), forward, options)
        if best and tried:
            gains = best.search.scorer.losses(best.selection.predictions)
            gains -= tried.search.scorer.losses(tried.selection.predictions)
            margin = _DATE_STANDARD_ERRORS if columns[slot].date else 1
            if gains.mean() > margin * tried.search.scorer.standard_error(gains):
                best, kept = tried, sorted([*kept, slot])
    follows_trend = forward is not roles and trends[0] in kept
    has_time = follows_trend or roles.times is not None
    notes = [*prepared.notes, *_notes(prepared, optional, kept, follows_trend, has_time)]
    return replace(prepared.with_inputs(kept), notes=notes), forward if follows_trend else roles


def _tested(table: Prepared, roles: RowRoles, options: FitOptions) -> CrossValidation | None:
    loss, quick = options.loss or _ANY_LOSS[table.schema.task], CONFIGS["low"]
    knowledge = replace(options.knowledge, logs_given=True)  # so that all have the same scale
    options = checked_options(loss=loss, seed=options.seed, n_jobs=options.n_jobs)
    options = replace(options, knowledge=knowledge)
    data = make_dataset(table, options, quick, roles)
    return run_recipe(data, options, quick, TrainingPool(options, quick)).cross_validation


def _notes(
    prepared: Prepared, optional: list[int], kept: list[int], is_forward: bool, has_time: bool
) -> list[Note]:
    columns, notes = prepared.schema.inputs, []
    used = {columns[slot].name_among(()) for slot in kept}
    for name in dict.fromkeys(columns[slot].name_among(()) for slot in optional):
        if name not in used:
            note = Note(f"left out {name!r}: as an input it did not help on held-out rows")
            settings = f"time={name!r}", f"--time {quote(name)}"
            advice = "; to judge the model on later rows, say {}"
            notes.append(note if has_time else note.advising(advice, *settings))
    if parts := [columns[slot].name for slot in kept if columns[slot].date]:
        notes.append(Note(f"worked out the inputs {listed(parts)} from the dates and times"))
    if is_forward:
        note = Note("the target changes with the date, so the model was judged on later rows")
        notes.append(
            note.advising("; to judge it on rows at random, say {}", "time=False", "--no-time")
        )
    return notes
