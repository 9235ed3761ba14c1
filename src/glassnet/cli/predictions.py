"""The tables that `predict` and `invert` write, made a block of rows at a time."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from glassnet.arrays import Flags
from glassnet.cli.data import inputs_for
from glassnet.cli.terminal import note
from glassnet.errors import InputError
from glassnet.model.model import Model, state_of, without_notes
from glassnet.model.summary import blank_notes
from glassnet.notes import counted
from glassnet.tables.names import distinct_names
from glassnet.tables.number_format import attached_formats
from glassnet.tables.table import Table
from glassnet.tables.writing import check_fits_a_sheet, with_decimal_points, with_numbers

BLOCK_CELLS = 500_000

NamedColumns = list[tuple[str, Any]]


def predicted_blocks(
    model: Model,
    table: Table,
    level: float | None,
    flag_unfamiliar: bool,
    for_workbook: bool,
    more: pd.DataFrame | None = None,
) -> Iterator[pd.DataFrame]:
    """The table with the predictions, and then any `more` columns."""
    inputs = inputs_for(state_of(model).schema, table)
    unfamiliar = _check_inputs(model, inputs, flag_unfamiliar).astype(int)
    model, last = without_notes(model), pd.DataFrame(index=inputs.index) if more is None else more
    if flag_unfamiliar:
        last.insert(0, "unfamiliar", unfamiliar)

    def columns_for(rows: "pd.Index[Any]") -> NamedColumns:
        return _predicted_columns(model, inputs.loc[rows], level) + _columns(last, rows)

    return _extended_blocks(table, columns_for, for_workbook)


def contribution_columns(
    model: Model, table: Table, background: Table, target: str | None
) -> pd.DataFrame:
    if background is table and len(table.frame) == 1:
        raise InputError("one row differs in nothing from itself: give --background, a table")
    X, others = (inputs_for(state_of(model).schema, rows) for rows in (table, background))
    values = without_notes(model).contributions(X, others, target=target)
    return values.set_axis([*(f"contribution_{name}" for name in model.inputs), "baseline"], axis=1)


def joined_blocks(table: Table, added: pd.DataFrame, for_workbook: bool) -> Iterator[pd.DataFrame]:
    return _extended_blocks(table, partial(_columns, added), for_workbook)


def _columns(frame: pd.DataFrame, rows: "pd.Index[Any]") -> NamedColumns:
    return [(str(name), values) for name, values in frame.loc[rows].items()]


def _extended_blocks(
    table: Table, columns_for: Callable[["pd.Index[Any]"], NamedColumns], for_workbook: bool
) -> Iterator[pd.DataFrame]:
    """The user's cells as they were written, but with decimal points, then the new columns."""
    rows = table.frame.index
    names = _free_names([name for name, _ in columns_for(rows[:1])], table)
    width = table.frame.shape[1] + len(names)
    if for_workbook:
        check_fits_a_sheet(len(rows), width)
    if skipped := int(rows[-1] - rows[0]) + 1 - len(rows):
        note(f"the output lacks the table's {counted(skipped, 'empty or comment row')}")
    formats = attached_formats(table.frame)
    for written, understood in table.blocks(1 + BLOCK_CELLS // width):
        columns = (values for _, values in columns_for(written.index))
        added = dict(zip(names, columns, strict=True))
        if not for_workbook:
            kept = with_decimal_points(written, formats)
        else:
            kept = with_numbers(written, understood) if "separator" in table.how else written
        yield pd.concat([kept, pd.DataFrame(added, index=written.index)], axis=1)


def _check_inputs(model: Model, inputs: pd.DataFrame, flag_unfamiliar: bool) -> Flags:
    """Find any bad cell before a row is written. Note and return the unfamiliar rows."""
    state, count = state_of(model), f"of {len(inputs):,} rows"
    slots, notes = state.schema.input_slots(inputs, mark_unseen=True)
    note(*notes, *blank_notes(state, slots))
    outside = model.outside(inputs)
    unfamiliar = (model if flag_unfamiliar else without_notes(model)).unfamiliar(inputs)
    if outside.any():
        note(
            f"in {outside.sum():,} {count} an input lies outside the range trained on, "
            "so the prediction is less sure; inspect shows a model's ranges"
        )
    if state.has("novelty") and unfamiliar.any():
        note(
            f"{unfamiliar.sum():,} {count} {'is' if unfamiliar.sum() == 1 else 'are'} unfamiliar, "
            "that is, unlike the training rows as a combination of inputs"
            + ("" if flag_unfamiliar else "; --flag-unfamiliar marks them")
        )
    return unfamiliar


def _predicted_columns(model: Model, X: pd.DataFrame, level: float | None) -> NamedColumns:
    def by_target(values: Any) -> Any:
        return np.asarray(values).reshape(len(X), -1).T

    targets = state_of(model).schema.targets
    predicted = by_target(model.predict(X))
    columns = [(f"predicted_{target.name}", predicted[k]) for k, target in enumerate(targets)]
    if level is not None:
        low, high = map(by_target, model.interval(X, level))
        for k, target in enumerate(targets):
            columns += [(f"{target.name}_low", low[k]), (f"{target.name}_high", high[k])]
    if model.task == "classification":
        probabilities: Any = model.predict_proba(X)
        for target, shares in zip(
            targets, probabilities if len(targets) > 1 else [probabilities], strict=True
        ):
            prefix = f"probability_{target.name}" if len(targets) > 1 else "probability"
            columns += [
                (f"{prefix}_{c}", shares[:, k]) for k, c in enumerate(target.categories or ())
            ]
    return columns


def _free_names(wanted: list[str], table: Table) -> list[str]:
    """The table may hold an earlier prediction, which stays as it is."""
    names = distinct_names([*table.frame.columns, *wanted])[-len(wanted) :]
    for name, free in zip(wanted, names, strict=True):
        if free != name:
            note(f"the table has a column {name!r} already, so the new one is {free!r}")
    return names
