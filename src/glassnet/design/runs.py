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
from glassnet.columns.column_roles import ID, SETTING, RoleFinder
from glassnet.columns.column_types import EXCLUSIONS, ColumnProfile, profile_column, profile_labels
from glassnet.columns.failures import FAILED, blanked, far_mark, marked
from glassnet.columns.prepare import marker_spellings
from glassnet.columns.raw import RawColumn, align_rows, as_raw_table
from glassnet.columns.schema import Column, Schema
from glassnet.columns.target_columns import target_columns
from glassnet.columns.values import MissingMarkers, as_numbers, holds_numbers, label_counts
from glassnet.design.arguments import as_dict, as_list, given_name
from glassnet.design.other_columns import OtherColumns, SheetRoles, non_settings, tell_roles
from glassnet.design.restrictions import Rules
from glassnet.errors import InputError
from glassnet.notes import setting
from glassnet.tables.cells import number
from glassnet.tables.names import listed, numbered, positions, prediction_columns, refuse_duplicates
from glassnet.vocabulary import TASKS, one_of

_VALUED = ("bounds", "levels", "fixed")  # the arguments that give an input its values
_LOGGER = logging.getLogger("glassnet")


@dataclass(frozen=True)
class Runs:
    schema: Schema  # whose inputs are the settings
    X: pd.DataFrame  # as given, less any columns of earlier predictions
    y: Any  # blank where a run failed
    slots: Floats
    outputs: Floats  # the targets, or an indicator of each class; NaN where not measured
    failed: Flags
    others: OtherColumns
    candidates: pd.DataFrame | None  # their inputs, as given
    candidate_slots: Floats

    @property
    def measured(self) -> Flags:
        return np.asarray(~np.isnan(self.outputs).all(axis=1))

    @property
    def under_way(self) -> Flags:
        return ~self.measured & ~self.failed


def read_runs(
    X: Any,
    y: Any,
    goal: Any,
    candidates: Any,
    rules: Rules,
    task: str | None,
    missing: Sequence[str | float],
    failed: Any,
    sheet: SheetRoles | None = None,
) -> Runs:
    spellings = marker_spellings(missing)
    markers = MissingMarkers(spellings)
    table, options = _tables(X, candidates)
    y = _blank_targets(goal, len(table)) if y is None else align_rows(X, y, "y")
    y, has_failed = _without_failures(y, failed, task, markers)
    targets = _targets(y, len(table), task, markers)
    names = [target.name for target in targets]
    table = table.drop(columns=prediction_columns(names, list(table.columns)))
    if not len(table):  # then the inputs are whatever the caller names
        keys = [key for argument in _VALUED for key in as_dict(argument, getattr(rules, argument))]
        spelt = [f"x{int(key) + 1}" if isinstance(key, Integral) else str(key) for key in keys]
        for source in ([] if options is None else list(options.columns), dict.fromkeys(spelt)):
            present = _places(list(source), list(table.columns))
            for name in source:
                if name not in names and name not in present:
                    table[name] = np.nan

    given = list(table.columns)
    bounds, levels, held = (
        {
            given_name(argument, key, given): as_list(values)
            for key, values in as_dict(argument, getattr(rules, argument)).items()
        }
        for argument in _VALUED
    )
    if options is not None:
        options = _matched(options, given, held)
    stated = sheet.stated if sheet else {}
    chosen = {name for name, role in stated.items() if role == SETTING} | rules.named(given)
    # More than a pair of bounds are labels, whatever they look like.
    labels = [name for name, ends in bounds.items() if len(ends) > 2 and table[name].isna().all()]
    table = table.astype(dict.fromkeys(labels, "category"))
    columns, ids = _input_columns(table, options, bounds | levels | held, markers, stated, chosen)
    schema = Schema(columns, targets, tuple(given), spellings)
    slots, outputs = schema.input_slots(table)[0], schema.outputs(schema.target_slots(y))

    chosen |= set(() if options is None else options.columns) - stated.keys()
    barred = {name for name, role in stated.items() if role != SETTING}
    finder = RoleFinder(columns, slots, outputs, chosen, bool(ids), non_settings=barred)
    roles = non_settings(finder, sheet)
    for name in ids:  # a candidate has an id of its own
        roles[name] = replace(ID, numbers="") if name in chosen else ID
    others = OtherColumns(roles, table, [column.name for column in columns])
    kept = [slot for slot, column in enumerate(columns) if column.name not in roles]
    if not kept:
        raise InputError("there is no input to choose: give runs, candidates or bounds")
    schema, slots = replace(schema, inputs=tuple(columns[k] for k in kept)), slots[:, kept]
    tell_roles(roles, settings := [column.name for column in schema.inputs], stated)
    if options is None:
        return Runs(schema, table, y, slots, outputs, has_failed, others, None, slots[:0])
    options, choices = _candidate_slots(schema, options, settings)
    return Runs(schema, table, y, slots, outputs, has_failed, others, options, choices)


def _candidate_slots(
    schema: Schema, options: pd.DataFrame, settings: list[str]
) -> tuple[pd.DataFrame, Floats]:
    if absent := [name for name in settings if name not in options]:
        raise InputError(
            f"the candidates have no column {absent[0]!r}: add it, fix its value, or leave it out "
            "of the runs"
        )
    try:
        return options[settings], schema.input_slots(options)[0]
    except InputError as error:
        raise InputError(f"in the candidates, {error}") from None


def _without_failures(
    y: Any, failed: Any, task: str | None, markers: MissingMarkers
) -> tuple[Any, Flags]:
    """The targets with a blank for each mark of failure, and the runs that have one."""
    given, marks = as_raw_table("y", y), marker_spellings(as_list(failed))
    is_marked = np.zeros(given.data.shape, bool)
    for place, name in enumerate(given.names or numbered("y", given.width)):
        column = given.column(place, name)
        flags = marked(column, MissingMarkers([FAILED, *marks]))
        rest = blanked(column, flags)
        if task == TASKS[1] or not holds_numbers(rest, markers):
            flags = marked(column, MissingMarkers(marks))  # there `failed` may be a class
        elif failed is None:
            results = as_numbers(rest, markers)
            if (mark := far_mark(results)) is not None:
                flags |= results == mark
                _LOGGER.warning(
                    f"took {mark:g} in {name!r} as the mark of a failed run, since it is far from "
                    f"every other result; if it is a measurement, say {setting('failed', FAILED)}"
                )
        is_marked[:, place] = flags
    if is_marked.any():
        frame = pd.DataFrame(given.data).astype(object).mask(is_marked).infer_objects()
        frame.attrs = getattr(given.data, "attrs", {})
        y = frame.iloc[:, 0] if given.flat else frame
    return y, np.asarray(is_marked.any(axis=1))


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


def _places(wanted: Sequence[str], names: Sequence[str]) -> dict[str, int]:
    """Where those `wanted` are that are among the names. `t` is not `T` if both are wanted."""
    places = {}
    for name in wanted:
        with suppress(InputError):
            place = positions([name], names)[0]
            if names[place] == name or names[place] not in wanted:
                places[name] = place
    return places


def _matched(options: pd.DataFrame, names: list[str], held: dict[str, list[Any]]) -> pd.DataFrame:
    """The candidates' columns under the names of X. They need not list an input that is fixed."""
    places = _places(names, list(options.columns))
    matched = options.iloc[:, list(places.values())].set_axis(list(places), axis=1)
    for name in held.keys() - places.keys():
        matched[name] = next(iter(held[name]), None)
    return matched


def _input_columns(
    table: pd.DataFrame,
    options: pd.DataFrame | None,
    named: dict[str, list[Any]],
    markers: MissingMarkers,
    stated: Mapping[str, str],
    chosen: set[str],
) -> tuple[tuple[Column, ...], list[str]]:
    """Those that may be settings or follow from them, and the names of the ids."""
    profiles = []
    for name in map(str, table):
        sources = [frame for frame in (table, options) if frame is not None and name in frame]
        try:
            cells = [as_raw_table("X", frame[[name]]).column(0, name) for frame in sources]
            profile = _profile(cells, named.get(name, []) if options is None else [], markers)
        except InputError:
            if stated.get(name, SETTING) == SETTING:
                raise
            continue  # a column that is only carried along may hold anything
        is_listed = options is None or name in options
        is_chosen = name in named or (name in chosen and profile.exclusion in ("id", "text"))
        is_used = is_listed and (is_chosen or profile.exclusion == "constant")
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
        if exclusion != "id" and (
            names := [
                profile.name
                for profile in profiles
                if profile not in used
                and profile.exclusion == exclusion
                and profile.name not in stated
            ]
        ):
            _LOGGER.warning(f"left out {listed(names, 10)}: {reason}")
    for profile in used:
        if len(profile.categories or ()) > limits.CATEGORIES:
            raise InputError(f"{profile.name!r} has more than {limits.CATEGORIES:,} categories")
    columns = (Column(profile.name, profile.categories, profile.number_format) for profile in used)
    unused = (profile for profile in profiles if profile not in used)
    return tuple(columns), [profile.name for profile in unused if profile.exclusion == "id"]


def _profile(cells: list[RawColumn], named: list[Any], markers: MissingMarkers) -> ColumnProfile:
    """From a column of the runs, that of the candidates, and the values that the caller `named`."""
    profiles = [profile_column(column, markers) for column in cells]
    first = next((profile for profile in profiles if profile.exclusion != "empty"), profiles[0])
    declared = any(column.declared_labels for column in cells)
    if first.exclusion == "empty" and named:
        is_numeric = all(end is None or number(end) is not None for end in named)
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
