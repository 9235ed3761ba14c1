"""Sort a table's columns into targets, inputs, groups and weights, as the flags say."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from glassnet.arrays import Floats
from glassnet.cli.data import named
from glassnet.cli.flags import ColumnFlags, ReadingFlags
from glassnet.cli.terminal import note
from glassnet.columns.prepare import STATED_INPUTS
from glassnet.columns.raw import as_raw_table
from glassnet.columns.values import MissingMarkers, as_numbers
from glassnet.errors import InputError
from glassnet.tables.cells import folded
from glassnet.tables.names import listed, prediction_columns


def training_data(
    frame: pd.DataFrame,
    columns: ColumnFlags,
    reading: ReadingFlags,
    group: Sequence[str] = (),
    weight: str | None = None,
    time: str | None = None,
) -> tuple[Any, Any, dict[str, Any]]:
    """X, y, and the groups, weights and times that go with their rows."""
    frame = frame.astype(dict.fromkeys(named(frame, columns.category), "category"))
    targets, groups = _target_names(frame, columns.target), named(frame, group)
    weights = [] if weight is None else named(frame, [weight])
    expected = [] if columns.use else prediction_columns(targets, list(frame.columns))
    if expected:
        note(f"left out {listed(expected, 3)} as earlier predictions; --use can name any input")
    inputs = _input_names(frame, targets + weights + expected, columns.use, columns.drop, groups)
    by_row: dict[str, Any] = {}
    if groups:
        by_row["groups"] = _group_keys(frame, groups)
    if weights:
        by_row["sample_weight"] = _row_weights(frame, weights[0], reading.missing)
    if time is not None:
        by_row["time"] = _time_argument(frame, time, inputs)
    X = frame[inputs]
    X.attrs = X.attrs | ({STATED_INPUTS: inputs} if columns.use else {})
    return X, frame[targets if len(targets) > 1 else targets[0]], by_row


def measurement_columns(
    frame: pd.DataFrame, sigma: str | None, slopes: Sequence[str]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The table without the columns of known errors and slopes, and those as `fit` takes them."""
    if faulty := [text for text in slopes if "=" not in text]:
        raise InputError(f"--slope must be INPUT=COLUMN, not {faulty[0]!r}")
    by_input = {}
    for text in slopes:
        name, column = (named(frame, [side.strip()])[0] for side in text.split("=", 1))
        by_input[name] = column
    errors = named(frame, [] if sigma is None else [sigma])
    arguments: dict[str, Any] = {"sigma": frame[errors[0]]} if errors else {}
    if by_input:
        arguments["slopes"] = pd.DataFrame(
            {name: frame[column] for name, column in by_input.items()}
        )
    return frame.drop(columns=list({*errors, *by_input.values()})), arguments


def _time_argument(frame: pd.DataFrame, time: str, inputs: Sequence[str]) -> Any:
    """The word `row` means the rows' order, unless a column has that name."""
    if folded(time) == "row" and "row" not in map(folded, frame.columns):
        return True
    (name,) = named(frame, [time])
    return name if name in inputs else frame[name]


def _target_names(frame: pd.DataFrame, target: Sequence[str]) -> list[str]:
    if frame.shape[1] == 1:
        raise InputError(
            f"the table has one column, {frame.columns[0]!r:.80}, but fitting needs an input and a "
            "target: if it should have more, name the --separator"
        )
    if not target:
        raise InputError(f"say which column to predict with --target: {listed(frame.columns, 100)}")
    return named(frame, target)


def _input_names(
    frame: pd.DataFrame,
    reserved: Sequence[str],
    use: Sequence[str],
    drop: Sequence[str],
    groups: Sequence[str],
) -> list[str]:
    """The columns offered to `fit`. The `reserved` ones are the targets and the weights."""
    if use and drop:
        raise InputError("give either --use or --drop, not both")
    if clash := [name for name in named(frame, use) if name in reserved]:
        raise InputError(f"{clash[0]!r} is a target or the weight, so --use cannot name it")
    if use:
        return named(frame, use)
    left_out = {*reserved, *named(frame, drop)}
    ids = [name for name in groups if not _describes(frame, name, groups) and name not in left_out]
    if ids:
        note(f"left out {listed(ids)}, which only names the groups; --use can make it an input")
    inputs = [name for name in frame.columns if name not in left_out and name not in ids]
    if not inputs:
        raise InputError("no column is left to be an input: name fewer with --target or --drop")
    return inputs


def _describes(frame: pd.DataFrame, name: str, groups: Sequence[str]) -> bool:
    """A specimen may be known by its measurements, which are inputs too, or by a mere number."""
    column = frame[name]
    return column.dtype.kind in "if" and (len(groups) > 1 or bool((column % 1 > 0).any()))


def _group_keys(frame: pd.DataFrame, groups: Sequence[str]) -> pd.DataFrame:
    keys = frame[list(groups)]
    return keys.map(lambda cell: folded(cell) if isinstance(cell, str) else cell)


def _row_weights(frame: pd.DataFrame, name: str, missing: Sequence[str]) -> Floats:
    cells = as_raw_table("--weight", frame[name]).column(0, name)
    weights = as_numbers(cells, MissingMarkers(missing))
    if (unusable := ~(weights >= 0)).any():
        place = cells.place(int(np.argmax(unusable)))
        raise InputError(f"the weight {name!r} is missing or negative in {place}: give 0 or more")
    return weights
