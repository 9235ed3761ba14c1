"""Read the runs so far, and any candidates, as slots of one schema.

A campaign starts with few rows or none. So unlike `fit`, this keeps an input that has not varied
yet, and takes categories from the candidates and the bounds too.
"""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from glassnet import limits
from glassnet.arrays import Flags, Floats
from glassnet.design.restrictions import as_dict, as_list, given_name
from glassnet.encoding.alignment import align_rows
from glassnet.encoding.column_types import ColumnProfile, profile_column, profile_labels
from glassnet.encoding.prepare import EXCLUSIONS, marker_spellings, target_columns
from glassnet.encoding.raw import RawColumn, as_raw_table
from glassnet.encoding.schema import Column, Schema
from glassnet.encoding.values import MissingMarkers, holds_numbers, label_counts
from glassnet.errors import InputError
from glassnet.tables.cells import number
from glassnet.tables.names import listed, numbered, positions, prediction_columns, refuse_duplicates
from glassnet.vocabulary import TASKS, one_of

_LOGGER = logging.getLogger("glassnet")


@dataclass(frozen=True)
class Runs:
    schema: Schema
    X: pd.DataFrame  # as given, less any columns of earlier predictions
    y: Any
    slots: Floats
    outputs: Floats  # the targets, or an indicator of each class; NaN where not measured
    candidates: pd.DataFrame | None  # their inputs, as given
    candidate_slots: Floats

    @property
    def under_way(self) -> Flags:
        return np.asarray(np.isnan(self.outputs).all(axis=1))


def read_runs(
    X: Any,
    y: Any,
    goal: Any,
    candidates: Any,
    restricted: tuple[Any, Any],
    task: str | None,
    missing: Sequence[str | float],
) -> Runs:
    """`restricted` holds the arguments `fixed` and `bounds`."""
    spellings = marker_spellings(missing)
    markers, fixed = MissingMarkers(spellings), as_dict("fixed", restricted[0])
    table, options = _tables(X, candidates)
    y = _blank_targets(goal, len(table)) if y is None else align_rows(X, y, "y")
    targets = _targets(y, len(table), task, markers)
    names = [target.name for target in targets]
    table = table.drop(columns=prediction_columns(names, list(table.columns)))
    if not len(table):  # then the inputs are whatever the caller names
        keys = [*([] if options is None else options), *as_dict("bounds", restricted[1]), *fixed]
        for name in (f"x{int(key) + 1}" if isinstance(key, Integral) else str(key) for key in keys):
            if name not in names and _find(name, table) is None:
                table[name] = np.nan

    given = list(table.columns)
    held = {given_name("fixed", key, given): value for key, value in fixed.items()}
    bounded = as_dict("bounds", restricted[1]).items()
    named = {given_name("bounds", key, given): as_list(values) for key, values in bounded}
    if options is not None:
        options = _matched(options, given, held)
    named |= {name: [value] for name, value in held.items()}
    columns = _input_columns(table, options, named, markers)
    schema = Schema(columns, targets, tuple(given), spellings)

    slots, outputs = schema.input_slots(table)[0], _outputs(schema, y)
    if options is None:
        return Runs(schema, table, y, slots, outputs, None, slots[:0])
    try:
        candidate_slots = schema.input_slots(options)[0]
    except InputError as error:
        raise InputError(f"in the candidates, {error}") from None
    options = options[[column.name for column in columns]]
    return Runs(schema, table, y, slots, outputs, options, candidate_slots)


def _tables(X: Any, candidates: Any) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Both as data frames. One that has no names takes the other's."""
    runs = as_raw_table("X", pd.DataFrame() if X is None else X)
    listing = None if candidates is None else as_raw_table("candidates", candidates)
    if listing and not listing.rows * listing.width:
        raise InputError(
            "the list of candidates is empty: give some, or leave it out to use bounds"
        )
    if (
        listing
        and runs.rows
        and None in (runs.names, listing.names)
        and listing.width != runs.width
    ):
        raise InputError(f"the candidates have {listing.width} columns, but X has {runs.width}")
    if not runs.rows and runs.names is None:
        runs = as_raw_table("X", pd.DataFrame())
    frames = []
    for own, other in [(runs, listing or runs), *([(listing, runs)] if listing else [])]:
        borrowed = other.names if other.width == own.width else None
        refuse_duplicates(names := own.names or borrowed or numbered("x", own.width))
        frame = own.data if isinstance(own.data, pd.DataFrame) else pd.DataFrame(own.data)
        frames.append(frame.infer_objects().set_axis(names, axis=1))
    return frames[0], frames[1] if listing else None


def _blank_targets(goal: Any, rows: int) -> pd.DataFrame:
    names = list(map(str, goal)) if isinstance(goal, Mapping) and goal else ["y"]
    return pd.DataFrame(np.nan, range(rows), names)


def _targets(y: Any, rows: int, task: str | None, markers: MissingMarkers) -> tuple[Column, ...]:
    given = as_raw_table("y", y)
    if given.rows != rows:
        raise InputError(
            f"X has {rows:,} rows, but y has {given.rows:,}: a run under way needs a blank"
        )
    if not given.width:
        raise InputError("y has no column: name the target, even if it has no value yet")
    names = given.names or (["y"] if given.width == 1 else numbered("y", given.width))
    columns = [given.column(place, name) for place, name in enumerate(names)]
    task = task and one_of("task", task, TASKS)
    as_labels = [one for one in columns if task == TASKS[1] or not holds_numbers(one, markers)]
    if any(len(label_counts(column, markers)) < 2 for column in as_labels):  # too soon for `fit`
        return tuple(
            Column(one.name, tuple(label_counts(one, markers)) or ("",)) for one in columns
        )
    return target_columns(given, task, markers)[0]


def _outputs(schema: Schema, y: Any) -> Floats:
    slots = schema.target_slots(y)
    if schema.task == "regression":
        return slots
    indicators = [
        np.where(
            np.isnan(own[:, None]), np.nan, own[:, None] == range(len(target.categories or ()))
        )
        for target, own in zip(schema.targets, slots.T, strict=True)
    ]
    return np.hstack(indicators)


def _find(name: str, table: pd.DataFrame) -> int | None:
    with suppress(InputError):
        return positions([name], list(table.columns))[0]
    return None


def _matched(options: pd.DataFrame, names: list[str], held: dict[str, Any]) -> pd.DataFrame:
    """The candidates' columns under the names of X. They need not list an input that is fixed."""
    found = {name: place for name in names if (place := _find(name, options)) is not None}
    matched = options.iloc[:, list(found.values())].set_axis(list(found), axis=1)
    for name in held.keys() - found.keys():
        matched[name] = held[name]
    return matched


def _input_columns(
    table: pd.DataFrame,
    options: pd.DataFrame | None,
    named: dict[str, list[Any]],
    markers: MissingMarkers,
) -> tuple[Column, ...]:
    profiles = []
    for name in table:
        sources = [own for own in (table, options) if own is not None and name in own]
        cells = [as_raw_table("X", own[[name]]).column(0, str(name)) for own in sources]
        found = _profile(cells, named.get(str(name), []) if options is None else [], markers)
        is_listed = options is None or name in options
        if not is_listed and found.exclusion is None:
            raise InputError(
                f"the candidates have no column {name!r}: add it, fix its value, or leave it out "
                "of the runs"
            )
        is_used = is_listed and (name in named or found.exclusion == "constant")
        profiles.append(replace(found, exclusion=None) if is_used else found)
    # A short list of things to try has a new label in every row, as an id has.
    used = [found for found in profiles if found.exclusion is None] or [
        found
        for found in profiles
        if found.exclusion in ("id", "text") and options is not None and found.name in options
    ]
    if not used:
        raise InputError("there is no input to choose: give runs, candidates or bounds")
    for exclusion, reason in EXCLUSIONS.items():
        if names := [
            one.name for one in profiles if one not in used and one.exclusion == exclusion
        ]:
            _LOGGER.warning(f"left out {listed(names, 10)}: {reason}")
    for found in used:
        if len(found.categories or ()) > limits.CATEGORIES:
            raise InputError(f"{found.name!r} has more than {limits.CATEGORIES:,} categories")
    return tuple(Column(found.name, found.categories, found.number_format) for found in used)


def _profile(cells: list[RawColumn], named: list[Any], markers: MissingMarkers) -> ColumnProfile:
    """From a column of the runs, that of the candidates, and the values that the caller `named`."""
    profiles = [profile_column(own, markers) for own in cells]
    first = next((found for found in profiles if found.exclusion != "empty"), profiles[0])
    declared = any(own.declared_labels for own in cells)
    if first.exclusion == "empty" and named:
        is_numeric = len(named) < 3 and all(one is None or number(one) is not None for one in named)
    else:
        is_numeric = first.numeric
    if is_numeric and not declared:
        return first
    known = first.categories or ()
    if known and len(named) < 2:  # a lone unknown label is likelier a slip than a new thing to try
        named = []
    labels = np.concatenate(
        [*(own.values.astype(object) for own in cells), np.array(named, object)]
    )
    found = profile_labels(RawColumn(first.name, labels, range(len(labels)), declared), markers)
    if known and named and (new := [one for one in found.categories or () if one not in known]):
        _LOGGER.warning(f"{first.name!r} has never been {listed(new, 5)}, which is taken as new")
    return found
