"""From the X and y given to `fit` to a schema and slots, with a note for every decision."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from shlex import quote
from typing import Any

import numpy as np

from glassnet import limits
from glassnet.arrays import Flags, Floats, Ints
from glassnet.columns.column_roles import MOST_ROWS, RoleFinder
from glassnet.columns.column_types import EXCLUSIONS, ColumnProfile, profile_column
from glassnet.columns.failures import far_mark
from glassnet.columns.raw import RawTable, align_rows, as_raw_table
from glassnet.columns.schema import Column, Schema
from glassnet.columns.target_columns import target_columns
from glassnet.columns.times import date_parts
from glassnet.columns.values import MissingMarkers
from glassnet.errors import InputError
from glassnet.notes import Note, counted, warning
from glassnet.tables.cells import folded
from glassnet.tables.names import listed, numbered, refuse_duplicates
from glassnet.vocabulary import TASKS, one_of

# In a frame's `attrs`, this lists the columns that are inputs, whatever they look like.
STATED_INPUTS = "glassnet_inputs"
_DATE_AS_INPUT = "to use a date as an input, turn it into a number, such as days since the start"


@dataclass(frozen=True)
class Prepared:
    """Training data as slots, with the schema that turns new data into the same slots."""

    schema: Schema
    inputs: Floats  # of the kept rows only. It may be a view of X, so it is read-only.
    targets: Floats
    kept: Flags  # which of the given rows had a target
    notes: list[Note]
    index: Sequence[object] = ()  # what the user calls each of the given rows

    def row_names(self, rows: Ints) -> list[object]:
        return [self.index[position] for position in np.flatnonzero(self.kept)[rows].tolist()]

    def with_target(self, position: int) -> "Prepared":
        schema = replace(self.schema, targets=(self.schema.targets[position],))
        return replace(self, schema=schema, targets=self.targets[:, [position]])

    def with_blanks_as_labels(self) -> "Prepared":
        columns = (
            replace(column, unseen=len(column.categories))
            if column.categories and np.isnan(values).any()
            else column
            for column, values in zip(self.schema.inputs, self.inputs.T, strict=True)
        )
        return replace(self, schema=replace(self.schema, inputs=tuple(columns)))

    def with_inputs(self, slots: list[int]) -> "Prepared":
        schema = replace(self.schema, inputs=tuple(self.schema.inputs[slot] for slot in slots))
        return replace(self, schema=schema, inputs=self.inputs[:, slots])


def prepare(
    X: Any,
    y: Any,
    *,
    task: str | None = None,
    missing: Sequence[str | float] = (),
    keep_all: bool = False,
    partly_measured: bool = False,
    censors: bool = False,
    has_time: bool = False,
    dates: bool = False,
    named: Sequence[Any] = (),
    needed: Collection[str] = (),
) -> Prepared:
    """Work out the columns and the task. With `keep_all`, no numeric input is left out.

    With `partly_measured`, a regression keeps every row that has any of its targets. With
    `has_time` the caller has said what orders the rows, so no note suggests it. With `dates`, the
    parts of each date are inputs too. `named` has the caller's other arguments that name columns,
    which are then never taken for bookkeeping or copies. A `needed` column of numbers is an input,
    whatever it looks like. With `censors`, the caller will treat a target such as `<0.8` as that.
    """
    notes: list[Note] = []
    given_x, given_y = as_raw_table("X", X), as_raw_table("y", align_rows(X, y, "y", notes.append))
    notes += _check_shapes(given_x, given_y)
    spellings = marker_spellings(missing)
    markers = MissingMarkers(spellings)
    names = given_x.names or numbered("x", given_x.width)
    refuse_duplicates(names)

    targets, target_profiles = target_columns(
        given_y, task and one_of("task", task, TASKS), markers, censors
    )
    schema = Schema((), targets, tuple(names), spellings, given_y.flat)
    target_slots = schema.target_slots(given_y.data)
    if schema.task == "regression":
        notes += _erase_far_marks(targets, target_slots)
    known = ~np.isnan(target_slots)
    is_partial = partly_measured and schema.task == "regression"
    kept = np.asarray(known.any(axis=1) if is_partial else known.all(axis=1))
    empty = [
        column.name
        for column, has_value in zip(targets, known.T, strict=True)
        if not has_value.any()
    ]
    if empty or not kept.any():
        raise InputError(
            f"no row has a value for {listed(empty or (target.name for target in targets))}"
        )
    if gappy := [
        f"{column.name!r} from {has_value.sum():,}"
        for column, has_value in zip(targets, known[kept].T, strict=True)
        if not has_value.all()
    ]:
        some = ", ".join(gappy[:5] + ["..."] * (len(gappy) > 5))
        notes.append(
            Note(f"each target is learnt from the rows that have it: {some} of {kept.sum():,}")
        )
    subset = None if kept.all() else kept

    profiles = [
        profile_column(given_x.column(k, name, subset), markers) for k, name in enumerate(names)
    ]
    dated = {
        profile.name: parts
        for k, profile in enumerate(profiles)
        if dates and profile.exclusion == "date" and not profile.numeric
        if (parts := date_parts(given_x.column(k, profile.name, subset), markers))
    }
    stated = getattr(given_x.data, "attrs", {}).get(STATED_INPUTS, ())
    kept_as = {**dict.fromkeys(stated, ("id",)), **dict.fromkeys(needed, ("id", "constant"))}
    profiles = [
        replace(profile, exclusion=None)
        if profile.numeric and profile.exclusion in kept_as.get(profile.name, ())
        else profile
        for profile in profiles
        if profile.name not in dated
    ]
    parts_of_dates = [Column(p.name, date=p) for parts in dated.values() for p in parts]
    parts_of_dates = [column for column in parts_of_dates if column.name not in names]
    is_enough = parts_of_dates and all(profile.exclusion for profile in profiles)
    used = [] if is_enough else _usable(profiles, keep_all)
    schema = replace(schema, inputs=(*map(_column, used), *parts_of_dates))
    notes += _notes(profiles, used, kept, has_time) + reading_notes(used + target_profiles)
    inputs = schema.input_slots(X, subset, copy=False)[0].view()
    inputs.flags.writeable, index = False, given_x.column(0, names[0]).rows
    prepared = Prepared(schema, inputs, target_slots[kept], kept, notes, index)
    if keep_all or given_x.names is None or len(inputs) > MOST_ROWS:
        return prepared
    wanted = {*kept_as, *_names_in(named, names), *(column.name for column in parts_of_dates)}
    has_ids = any(profile.exclusion == "id" for profile in profiles)
    return _without_needless(prepared, wanted, has_ids)


def _names_in(arguments: Sequence[Any], names: Sequence[str]) -> list[str]:
    """Each argument is a name or a position, or a list or a dict of them."""
    keys = [
        folded(key) if isinstance(key, str) else key
        for given in arguments
        for key in (
            given if isinstance(given, Collection) and not isinstance(given, str) else [given]
        )
        if isinstance(key, str | Integral) and not isinstance(key, bool)
    ]
    return [name for place, name in enumerate(names) if place in keys or folded(name) in keys]


def _erase_far_marks(targets: Sequence[Column], slots: Floats) -> list[Note]:
    notes = []
    for column, values in zip(targets, slots.T, strict=True):
        if (mark := far_mark(values)) is not None:
            rows = counted(int(np.sum(values == mark)), "row")
            values[values == mark] = np.nan
            text = f"took {mark:g} in {rows} of {column.name!r} as the mark of a failed run"
            notes.append(warning(f"{text}, since it is far from every other result"))
    return notes


def _without_needless(prepared: Prepared, named: Collection[str], has_ids: bool) -> Prepared:
    """Leave out the bookkeeping, remarks and coded copies of a sheet of runs."""
    columns, outputs = prepared.schema.inputs, prepared.schema.outputs(prepared.targets)
    finder = RoleFinder(columns, prepared.inputs, outputs, named, has_ids, len(prepared.kept))
    if len(needless := finder.needless()) in (0, len(columns)):
        return prepared
    for slot, role in needless.items():
        also = "" if role.is_redundant else ", and adds nothing to the other inputs"
        note = Note(f"left out {columns[slot].name!r}: {role.reason}{also}")
        prepared.notes.append(replace(note, command_line="; --use can name any input"))
    return prepared.with_inputs([slot for slot in range(len(columns)) if slot not in needless])


def marker_spellings(missing: Sequence[str | float]) -> tuple[str, ...]:
    """The argument `missing` as the text that a model stores."""
    return tuple(str(marker).strip() for marker in np.ravel(np.array(missing, dtype=object)))


def _check_shapes(X: RawTable, y: RawTable) -> list[Note]:
    """Refuse shapes that cannot be fitted. Return a note if they look transposed."""
    transpose = "if each case is a column, as in MATLAB, transpose"
    if X.rows != y.rows:
        remedy = "give one target a row"
        sides = [(X.width, y.rows, "X"), (X.rows, y.width, "y"), (X.width, y.width, "both")]
        for size, other, side in sides:
            if size == other > 1:
                remedy = f"{transpose} {side} with .T"
        raise InputError(f"X has {X.rows:,} rows, but y has {y.rows:,}: {remedy}")
    if X.rows == 0:
        raise InputError("there are no rows to learn from")
    if X.width == 0 or y.width == 0:
        raise InputError("fitting needs at least one input column and one target column")
    if X.names is None and X.width == y.width > X.rows:
        message = f"X and y both have shape {X.data.shape}: {transpose} both with .T"
        if X.rows == 1:
            raise InputError(message)
        return [warning(message)]
    return []


def _usable(profiles: list[ColumnProfile], keep_all: bool) -> list[ColumnProfile]:
    """The columns to learn from: the sound ones or, if there are none, the best of the rest."""
    used = (
        [
            profile
            for profile in profiles
            if profile.exclusion is None or (keep_all and profile.numeric)
        ]
        or [
            profile
            for profile in profiles
            if profile.exclusion in ("id", "date") and profile.numeric
        ]
        or [profile for profile in profiles if profile.exclusion == "constant"]
    )
    if not used:
        reasons = "; ".join(
            f"{profile.name!r}: {EXCLUSIONS[str(profile.exclusion)]}" for profile in profiles[:5]
        )
        has_dates = any(profile.exclusion == "date" for profile in profiles)
        remedy = _DATE_AS_INPUT if has_dates else "add numbers or categories"
        raise InputError(f"no column can be an input ({reasons}): {remedy}")
    return used


def _column(profile: ColumnProfile) -> Column:
    if profile.categories is not None and len(profile.categories) > limits.INPUT_LABELS:
        raise InputError(
            f"column {profile.name!r} has {len(profile.categories):,} categories, and the limit is "
            f"{limits.INPUT_LABELS:,}: merge the rare ones, or leave it out"
        )
    return Column(profile.name, profile.categories, profile.number_format)


def _notes(
    profiles: list[ColumnProfile], used: list[ColumnProfile], kept: Flags, has_time: bool
) -> list[Note]:
    notes = []
    if dropped := kept.size - int(np.count_nonzero(kept)):
        notes.append(warning(f"dropped {dropped:,} of {kept.size:,} rows, which have no target"))
    in_use = {profile.name for profile in used}
    left_out = [profile for profile in profiles if profile.name not in in_use]
    for exclusion, reason in EXCLUSIONS.items():
        if names := [profile.name for profile in left_out if profile.exclusion == exclusion]:
            why = reason if len(names) == 1 else reason.replace("it ", "each ", 1)
            why += f"; {_DATE_AS_INPUT}" * (exclusion == "date")
            note = Note(f"left out {listed(names, 10)}: {why}")
            if exclusion == "date" and not has_time:
                settings = f"time={names[0]!r}", f"--time {quote(names[0])}"
                note = note.advising(", or order the rows by it with {}", *settings)
            notes.append(note)
    if gappy := [profile for profile in used if profile.missing]:
        gaps = sum(profile.missing for profile in gappy)
        names = [profile.name for profile in gappy]
        notes.append(
            Note(f"the model fills in {counted(gaps, 'missing value')} in {listed(names, 10)}")
        )
    return notes


def reading_notes(profiles: list[ColumnProfile]) -> list[Note]:
    """Notes on how the columns were read, and on values that may be markers for "missing"."""
    columns = defaultdict(list)
    for profile in profiles:
        if profile.suspect is not None:
            columns[f"{profile.suspect:.15g}"].append(profile.name)
    return [note for profile in profiles for note in profile.notes] + [
        warning(
            f"{value} is repeated often, far from the other values, in {listed(names, 5)}"
        ).advising(": if it means missing, say {}", f"missing=[{value}]", f"--missing {value}")
        for value, names in columns.items()
    ]
