"""Read a command's table, and pick from it the columns that a model needs."""

import re
from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from glassnet.cli.flags import ReadingFlags
from glassnet.cli.terminal import note
from glassnet.encoding.schema import Schema
from glassnet.encoding.values import MissingMarkers
from glassnet.errors import InputError
from glassnet.tables.names import listed, positions
from glassnet.tables.options import Options
from glassnet.tables.table import Table, open_table


def read(path: str, reading: ReadingFlags, labels: Collection[str] = ()) -> Table:
    options = {name: value for name, value in asdict(reading).items() if name != "missing"}
    table = open_table(path, Options(**options), labels)
    note(*table.notes)
    return table


def named(frame: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """The frame's own names for the columns that the user means, each once."""
    columns = list(frame.columns)
    return list(dict.fromkeys(columns[positions([name], columns)[0]] for name in names))


def pick(table: Table, names: Sequence[str]) -> pd.DataFrame:
    """The columns with these names, spelt as asked."""
    places = positions(names, list(table.frame.columns))
    return table.frame.iloc[:, places].set_axis(list(names), axis=1)


def read_for(schema: Schema, path: str, reading: ReadingFlags) -> Table:
    """Read a table for a fitted model, whose labels stay text even if they look like numbers."""
    columns = (*schema.inputs, *schema.targets)
    table = read(
        path, reading, [c.name for c in columns if c.categories and _is_text(c.categories)]
    )
    if reading.missing:
        markers = MissingMarkers(reading.missing)
        table = replace(table, frame=table.frame.apply(lambda column: _erased(column, markers)))
    return table


def _is_text(categories: Sequence[object]) -> bool:
    return isinstance(categories[0], str)


def _erased(column: "pd.Series[Any]", markers: MissingMarkers) -> "pd.Series[Any]":
    if column.dtype.kind in "if":
        return column.mask(column.isin(markers.numbers))
    return column.mask(column.isin([value for value in column.unique() if value in markers]))


def inputs_for(schema: Schema, table: Table) -> pd.DataFrame:
    """The model's inputs: by name or, from a file with no header, by position."""
    names = [column.name for column in schema.inputs]
    width = table.frame.shape[1]
    if table.how["header"] or _has_its_first_layout(schema, width):
        return pick(table, names)
    for order in (schema.given, names):
        if width == len(order):
            note(f"with no header, the columns are taken to be {listed(order, 10)}")
            return table.frame.set_axis(list(order), axis=1)[names]
    raise InputError(
        f"the table has {width} columns and no header, but the model needs {listed(schema.given)}: "
        "add a row of names"
    )


def _has_its_first_layout(schema: Schema, width: int) -> bool:
    """Whether x1, x2, ... are the same columns as at fitting: without the target, they move up."""
    names = [*schema.given, *(column.name for column in schema.targets)]
    numbers = [int(name[1:]) for name in names if re.fullmatch(r"x\d+", name)]
    return len(numbers) == len(names) and width >= max(numbers)


def examples_for(
    schema: Schema, path: str, reading: ReadingFlags
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The inputs and targets of the rows that have every target."""
    table = read_for(schema, path, reading)
    try:
        X, y = inputs_for(schema, table), pick(table, [column.name for column in schema.targets])
        note(*schema.input_slots(X)[1])
        slots = schema.target_slots(y)
    except InputError as error:
        raise InputError(f"in {path}, {error}") from None
    known = np.asarray(~np.isnan(slots).any(axis=1))
    if not known.any():
        raise InputError(f"no row of {path} has a value for {listed(y.columns)}")
    if not known.all():
        note(f"dropped {np.sum(~known):,} of {known.size:,} rows of {path}, which have no target")
    if schema.task == "classification" and (unseen := np.sum((slots < 0).any(axis=1))):
        note(f"{unseen:,} of the rows of {path} have a class that was not seen in training")
    return X.loc[known], y.loc[known]
