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
from glassnet.columns.column_types import ColumnProfile, profile_column, profile_labels
from glassnet.columns.prepare import EXCLUSIONS, marker_spellings, target_columns
from glassnet.columns.raw import RawColumn, align_rows, as_raw_table
from glassnet.columns.schema import Column, Schema
from glassnet.columns.values import MissingMarkers, holds_numbers, label_counts
from glassnet.design.arguments import as_dict, as_list, given_name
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
        keys = [*as_dict("bounds", restricted[1]), *fixed]
        spelt = [f"x{int(key) + 1}" if isinstance(key, Integral) else str(key) for key in keys]
        for source in ([] if options is None else list(options.columns), spelt):
            present = _places(source, list(table.columns))
            for name in source:
                if name not in names and name not in present:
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
    for table, other in [(runs, listing or runs), *([(listing, runs)] if listing else [])]:
        borrowed = other.names if other.width == table.width else None
        refuse_duplicates(names := table.names or borrowed or numbered("x", table.width))
        frame = table.data if isinstance(table.data, pd.DataFrame) else pd.DataFrame(table.data)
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
    as_labels = [
        column for column in columns if task == TASKS[1] or not holds_numbers(column, markers)
    ]
    if any(len(label_counts(column, markers)) < 2 for column in as_labels):  # too soon for `fit`
        return tuple(
            Column(column.name, tuple(label_counts(column, markers)) or ("",)) for column in columns
        )
    return target_columns(given, task, markers)[0]


def _outputs(schema: Schema, y: Any) -> Floats:
    slots = schema.target_slots(y)
    if schema.task == "regression":
        return slots
    indicators = [
        np.where(
            np.isnan(classes[:, None]),
            np.nan,
            classes[:, None] == range(len(target.categories or ())),
        )
        for target, classes in zip(schema.targets, slots.T, strict=True)
    ]
    return np.hstack(indicators)


def _places(wanted: Sequence[str], names: Sequence[str]) -> dict[str, int]:
    """Where those `wanted` are that are among the names. `t` is not `T` if both are wanted."""
    places = {}
    for name in wanted:
        with suppress(InputError):
            place = positions([name], names)[0]
            if names[place] == name or names[place] not in wanted:
                places[name] = place
    return places


def _matched(options: pd.DataFrame, names: list[str], held: dict[str, Any]) -> pd.DataFrame:
    """The candidates' columns under the names of X. They need not list an input that is fixed."""
    places = _places(names, list(options.columns))
    matched = options.iloc[:, list(places.values())].set_axis(list(places), axis=1)
    for name in held.keys() - places.keys():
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
        sources = [frame for frame in (table, options) if frame is not None and name in frame]
        cells = [as_raw_table("X", frame[[name]]).column(0, str(name)) for frame in sources]
        profile = _profile(cells, named.get(str(name), []) if options is None else [], markers)
        is_listed = options is None or name in options
        if not is_listed and profile.exclusion is None:
            raise InputError(
                f"the candidates have no column {name!r}: add it, fix its value, or leave it out "
                "of the runs"
            )
        is_used = is_listed and (name in named or profile.exclusion == "constant")
        profiles.append(replace(profile, exclusion=None) if is_used else profile)
    # A short list of things to try has a new label in every row, as an id has.
    used = [profile for profile in profiles if profile.exclusion is None] or [
        profile
        for profile in profiles
        if profile.exclusion in ("id", "text") and options is not None and profile.name in options
    ]
    if not used:
        raise InputError("there is no input to choose: give runs, candidates or bounds")
    for exclusion, reason in EXCLUSIONS.items():
        if names := [
            profile.name
            for profile in profiles
            if profile not in used and profile.exclusion == exclusion
        ]:
            _LOGGER.warning(f"left out {listed(names, 10)}: {reason}")
    for profile in used:
        if len(profile.categories or ()) > limits.CATEGORIES:
            raise InputError(f"{profile.name!r} has more than {limits.CATEGORIES:,} categories")
    return tuple(
        Column(profile.name, profile.categories, profile.number_format) for profile in used
    )


def _profile(cells: list[RawColumn], named: list[Any], markers: MissingMarkers) -> ColumnProfile:
    """From a column of the runs, that of the candidates, and the values that the caller `named`."""
    profiles = [profile_column(column, markers) for column in cells]
    first = next((profile for profile in profiles if profile.exclusion != "empty"), profiles[0])
    declared = any(column.declared_labels for column in cells)
    if first.exclusion == "empty" and named:
        is_numeric = len(named) < 3 and all(end is None or number(end) is not None for end in named)
    else:
        is_numeric = first.numeric
    if is_numeric and not declared:
        return first
    known = first.categories or ()
    if known and len(named) < 2:  # a lone unknown label is likelier a slip than a new thing to try
        named = []
    labels = np.concatenate(
        [*(column.values.astype(object) for column in cells), np.array(named, object)]
    )
    profile = profile_labels(RawColumn(first.name, labels, range(len(labels)), declared), markers)
    if (
        known
        and named
        and (new := [label for label in profile.categories or () if label not in known])
    ):
        _LOGGER.warning(f"{first.name!r} has never been {listed(new, 5)}, which is taken as new")
    return profile
