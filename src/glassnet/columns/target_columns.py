"""The columns of y: whether they hold numbers or classes, and how they are read."""

from collections.abc import Iterator
from dataclasses import replace
from shlex import quote

import numpy as np

from glassnet import limits
from glassnet.columns.column_types import EXCLUSIONS, ColumnProfile, profile_column, profile_labels
from glassnet.columns.failures import without_failed
from glassnet.columns.raw import RawColumn, RawTable
from glassnet.columns.schema import Column
from glassnet.columns.values import MissingMarkers, as_numbers, holds_numbers, with_undetected
from glassnet.errors import InputError
from glassnet.notes import Note, counted, setting, warning
from glassnet.tables.names import numbered, refuse_duplicates


def target_columns(
    y: RawTable, task: str | None, markers: MissingMarkers, censors: bool = False
) -> tuple[tuple[Column, ...], list[ColumnProfile]]:
    names = y.names or (["y"] if y.width == 1 else numbered("y", y.width))
    refuse_duplicates(names)
    columns = [y.column(position, name) for position, name in enumerate(names)]
    if task != "classification":
        columns = [without_failed(column, markers) for column in columns]
    if (task or _infer_task(columns, markers)) == "classification":
        profiles = [_class_profile(column, markers) for column in columns]
        return tuple(Column(profile.name, profile.categories) for profile in profiles), profiles
    profiles = [profile_column(column, markers) for column in columns]
    for place, (profile, column) in enumerate(zip(profiles, columns, strict=True)):
        # The only warning so far is that a result beyond a limit is taken as the limit itself.
        notes = (note for note in profile.notes if not (censors and note.is_warning))
        profiles[place] = replace(profile, notes=(*notes, *_undetected_notes(column, markers)))
    targets = (Column(profile.name, None, profile.number_format) for profile in profiles)
    return tuple(targets), profiles


def _undetected_notes(column: RawColumn, markers: MissingMarkers) -> Iterator[Note]:
    if column.values.dtype.kind == "O" and holds_numbers(column, markers):
        numbers = as_numbers(column, markers)
        filled = with_undetected(numbers, column, markers)
        if len(rows := np.flatnonzero(np.isnan(numbers) & ~np.isnan(filled))):
            word = str(column.values[rows[0]]).strip()
            yield warning(
                f"took {word!r} in {counted(len(rows), 'row')} of {column.name!r} as "
                f"at most {filled[rows[0]]:g}, its least value"
            ).advising(
                "; if it means not measured, say {}",
                f"missing=[{word!r}]",
                f"--missing {quote(word)}",
            )


def _infer_task(columns: list[RawColumn], markers: MissingMarkers) -> str:
    labelled, measured, only_0_and_1, both_seen = [], [], True, False
    for column in columns:
        if holds_numbers(column, markers):
            numbers = as_numbers(column, markers)
            zeros, ones = numbers == 0, numbers == 1
            both_seen |= bool(zeros.any() and ones.any())
            if not (zeros | ones | np.isnan(numbers)).all():
                measured.append(column.name)
                only_0_and_1 = False
        elif (exclusion := profile_column(column, markers).exclusion) in ("date", "id", "text"):
            raise InputError(
                f"the target {column.name!r} cannot be learnt, because {EXCLUSIONS[exclusion]}: "
                f"choose another, or insist with {setting('task', 'classification')}"
            )
        else:
            labelled.append(column.name)
    if labelled and measured:
        raise InputError(
            f"the target {labelled[0]!r} holds labels and {measured[0]!r} holds numbers: "
            "fit them one at a time, or treat both as labels with "
            f"{setting('task', 'classification')}"
        )
    return "classification" if labelled or (only_0_and_1 and both_seen) else "regression"


def _class_profile(column: RawColumn, markers: MissingMarkers) -> ColumnProfile:
    if column.values.dtype.kind == "f":
        as_numbers(column, markers)  # refuses an infinity
    profile = profile_labels(column, markers)
    classes = profile.categories or ()
    if len(classes) == 1:
        raise InputError(
            f"the target {column.name!r} has only one class, {classes[0]!r}: "
            "a classifier needs rows of at least two"
        )
    if len(classes) > limits.CATEGORIES:
        raise InputError(
            f"the target {column.name!r} has {len(classes):,} classes, and the limit is "
            f"{limits.CATEGORIES:,}: merge the rare ones, or use "
            f"{setting('task', 'regression')} for numbers"
        )
    return profile
