"""The table that `predict` writes, made a block of rows at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from glassnet.cli.data import inputs_for
from glassnet.cli.terminal import note
from glassnet.encoding.schema import Schema
from glassnet.model.model import Model, state_of
from glassnet.model.summary import counted
from glassnet.tables.names import distinct_names, listed
from glassnet.tables.number_format import attached_formats
from glassnet.tables.table import Table
from glassnet.tables.writing import check_fits_a_sheet, with_decimal_points, with_numbers

BLOCK_CELLS = 500_000


def predicted_blocks(
    model: Model, table: Table, level: float | None, for_workbook: bool
) -> Iterator[pd.DataFrame]:
    """The user's cells as they were written, but with decimal points, then the predictions."""
    schema = state_of(model).schema
    inputs = inputs_for(schema, table)
    _check_inputs(schema, inputs)
    names = _free_names([name for name, _ in _predicted_columns(model, inputs[:1], level)], table)
    width = table.frame.shape[1] + len(names)
    if for_workbook:
        check_fits_a_sheet(len(inputs), width)
    if skipped := int(inputs.index[-1] - inputs.index[0]) + 1 - len(inputs):
        note(f"the output lacks the table's {counted(skipped, 'empty or comment row')}")
    outside, formats = 0, attached_formats(table.frame)
    for written, understood in table.blocks(1 + BLOCK_CELLS // width):
        X = inputs.loc[written.index]
        outside += int(model.outside(X).sum())
        added = dict(
            zip(names, (values for _, values in _predicted_columns(model, X, level)), strict=True)
        )
        if not for_workbook:
            kept = with_decimal_points(written, formats)
        else:
            kept = with_numbers(written, understood) if "separator" in table.how else written
        yield pd.concat([kept, pd.DataFrame(added, index=written.index)], axis=1)
    if outside:
        note(
            f"in {outside:,} of {len(inputs):,} rows an input lies outside the range trained on, "
            "so the prediction is less sure; inspect shows a model's ranges"
        )


def _check_inputs(schema: Schema, inputs: pd.DataFrame) -> None:
    """Find any bad cell before a row is written, and say which inputs have to be filled in."""
    slots, notes = schema.input_slots(inputs)
    note(*notes)
    missing = np.isnan(slots)
    if missing.any():
        names = listed(inputs.columns[np.flatnonzero(missing.any(axis=0))], 10)
        note(f"the model fills in {counted(int(missing.sum()), 'missing value')} in {names}")


def _predicted_columns(model: Model, X: pd.DataFrame, level: float | None) -> list[tuple[str, Any]]:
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
        found: Any = model.predict_proba(X)
        for target, shares in zip(targets, found if len(targets) > 1 else [found], strict=True):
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
