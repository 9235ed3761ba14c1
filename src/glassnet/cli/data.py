"""Read a command's table, and pick from it the columns that a model needs."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from glassnet.cli.flags import ReadingFlags
from glassnet.cli.terminal import note
from glassnet.columns.schema import Column, Schema
from glassnet.columns.values import MissingMarkers
from glassnet.errors import InputError
from glassnet.tables.names import listed, numbered, positions
from glassnet.tables.number_format import NumberFormat, attach_formats, attached_formats
from glassnet.tables.options import Options
from glassnet.tables.table import Table, open_table


def read(
    path: str,
    reading: ReadingFlags,
    labels: Collection[str] = (),
    trained: Mapping[str, NumberFormat] | None = None,
) -> Table:
    """Read a table as the flags say, and show the reader's notes."""
    options = {name: value for name, value in asdict(reading).items() if name != "missing"}
    table = open_table(path, Options(**options), labels, trained)
    note(*table.notes)
    return table


def named(frame: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """The frame's own names for the columns that the user means, each once."""
    columns = list(frame.columns)
    return list(dict.fromkeys(columns[positions([name], columns)[0]] for name in names))


def read_for(schema: Schema, path: str, reading: ReadingFlags) -> Table:
    """Read a table for a fitted model, whose labels stay text even if they look like numbers."""
    columns = (*schema.inputs, *schema.targets)
    labels = [c.name for c in columns if c.categories and _is_text(c.categories)]
    table = read(
        path, reading, labels, {c.name: c.number_format for c in columns if c.number_format}
    )
    if reading.missing:
        markers = MissingMarkers(reading.missing)
        erased = table.frame.apply(lambda column: _erased(column, markers))
        table = replace(table, frame=attach_formats(erased, attached_formats(table.frame)))
    return table


def _is_text(categories: Sequence[object]) -> bool:
    return isinstance(categories[0], str)


def _erased(column: "pd.Series[Any]", markers: MissingMarkers) -> "pd.Series[Any]":
    if column.dtype.kind in "if":
        return column.mask(column.isin(markers.numbers))
    return column.mask(column.isin([value for value in column.unique() if value in markers]))


def inputs_for(schema: Schema, table: Table) -> pd.DataFrame:
    """The model's inputs: by name or, where either has no names, by position."""
    return _pick(table, _model_names(schema, table), schema.inputs)


def _model_names(schema: Schema, table: Table) -> list[str]:
    """What the model calls each of the table's columns."""
    names, width = list(table.frame.columns), table.frame.shape[1]
    as_fitted = _has_its_first_layout(schema, width)
    if table.how["header"]:
        if not as_fitted or any(re.fullmatch(r"[xX]\d+", name) for name in names):
            return names
        note("the model was fitted on columns with no names, so they are matched by position")
    if as_fitted:
        return numbered("x", width)
    for order in (schema.given, [column.name for column in schema.inputs]):
        if width == len(order):
            note(f"with no header, the columns are taken to be {listed(order, 10)}")
            return list(order)
    raise InputError(
        f"the table has {width} columns and no header, but the model needs {listed(schema.given)}: "
        "add a row of names"
    )


def _pick(table: Table, names: list[str], columns: Sequence[Column]) -> pd.DataFrame:
    """These columns of a model, under its names and with the formats that they were written in."""
    by_name = {column.name_among(names): column for column in columns}
    wanted, columns = list(by_name), list(by_name.values())
    picked = table.frame.iloc[:, positions(wanted, names)]
    in_file, formats = attached_formats(table.frame), {}
    for column, name in zip(columns, picked.columns, strict=True):
        if name in in_file:
            formats[column.name] = in_file[name]
        if column.categories is None and not column.date:
            unit = in_file[name].format.unit if name in in_file else ""
            _check_unit(column, unit, picked[name])
    return attach_formats(picked.set_axis(wanted, axis=1), formats)


def _check_unit(column: Column, unit: str, values: "pd.Series[Any]") -> None:
    """In a file, unlike a data frame, it is certain whether the cells had a unit."""
    trained = column.number_format.unit if column.number_format else ""
    stated = column.number_format and column.number_format.stated_unit
    in_name = re.search(rf"[_(\[ ]{re.escape(unit)}[)\]]?$", column.name)  # as in `power_W`
    if unit not in ("", "%") and not (trained or in_name or stated):
        raise InputError(
            f"column {column.name!r} was trained on bare numbers, but is now in {unit!r}: "
            "write its numbers as they were in training"
        )
    if trained == "%" and not unit and values.dtype.kind in "if" and values.abs().max() <= 1:
        note(f"{column.name!r} had % in training, so its bare numbers are fractions: 0.15 is 15%")


def _has_its_first_layout(schema: Schema, width: int) -> bool:
    """Whether x1, x2, ... are the same columns as at fitting: without the target, they move up."""
    names = [*schema.given, *(column.name for column in schema.targets)]
    numbers = [int(name[1:]) for name in names if re.fullmatch(r"x\d+", name)]
    return len(numbers) == len(names) and width >= max(numbers)


def examples_for(
    schema: Schema, path: str, reading: ReadingFlags
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The inputs and targets of the rows that have any target."""
    table = read_for(schema, path, reading)
    try:
        names = _model_names(schema, table)
        X, y = _pick(table, names, schema.inputs), _pick(table, names, schema.targets)
        schema.input_slots(X)  # to find any bad cell now
        slots = schema.target_slots(y)
    except InputError as error:
        raise InputError(f"in {path}, {error}") from None
    known = np.asarray(~np.isnan(slots).all(axis=1))
    if not known.any():
        raise InputError(f"no row of {path} has a value for {listed(y.columns)}")
    if not known.all():
        note(f"dropped {np.sum(~known):,} of {known.size:,} rows of {path}, which have no target")
    if schema.task == "classification" and (unseen := np.sum((slots < 0).any(axis=1))):
        note(f"{unseen:,} of the rows of {path} have a class that was not seen in training")
    return X.loc[known], y.loc[known]
