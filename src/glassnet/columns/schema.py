"""The columns a model uses, and the way from a user's table to slots.

Slots are a float64 matrix with one column for each input or target, in the user's units.
A category is its index, and NaN is missing.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from glassnet.arrays import Flags, Floats, Ints, is_finite
from glassnet.columns.failures import without_failed
from glassnet.columns.raw import RawTable, as_raw_table
from glassnet.columns.times import DatePart
from glassnet.columns.values import (
    UNSEEN,
    Label,
    MissingMarkers,
    as_indices,
    as_trained_numbers,
    with_undetected,
)
from glassnet.errors import InputError
from glassnet.tables.names import listed, numbered, positions
from glassnet.tables.number_format import NumberFormat

__all__ = ["Column", "Label", "Schema"]


@dataclass(frozen=True)
class Column:
    """An input or a target of a model."""

    name: str
    categories: tuple[Label, ...] | None = None  # sorted; None for a number
    number_format: NumberFormat | None = None  # how its numbers were written, unless plainly
    date: DatePart | None = None  # if it is worked out from a column of dates
    # If training had blanks, they were learnt as a label. Then a label never seen is not a blank,
    # and has the index after the last category's.
    unseen: int | None = None

    def name_among(self, names: Collection[str]) -> str:
        """The column of a table that gives it. A part of a date may also be given as a number."""
        return self.date.source if self.date and self.name not in names else self.name

    @property
    def labels(self) -> tuple[Label, ...]:
        """What each index stands for."""
        return (*(self.categories or ()), *["a new label"] * bool(self.unseen))


@dataclass(frozen=True)
class Schema:
    """The columns of a model, and how to find and read them in new data."""

    inputs: tuple[Column, ...]
    targets: tuple[Column, ...]
    given: tuple[str, ...]  # every column of X at fit time, to match a bare array by position
    missing: tuple[str, ...] = ()
    flat_target: bool = True

    @property
    def task(self) -> str:
        return "regression" if self.targets[0].categories is None else "classification"

    def input_slots(
        self, X: Any, kept: Flags | None = None, copy: bool = True, mark_unseen: bool = False
    ) -> tuple[Floats, list[str]]:
        """Return slots for the rows of X (or those `kept`), and notes on unseen categories.

        Without `copy`, they may be X itself. Without `mark_unseen`, an unseen category is NaN.
        """
        if isinstance(X, pd.Series) and self._is_row(X):
            X = X.to_frame().T  # one row of a data frame
        given = as_raw_table("X", X)
        if given.flat and len(self.inputs) > 1:
            given = RawTable(given.data.T, None)
        slots, unseen = self._slots(given, self.inputs, self._input_positions(given), kept, copy)
        notes = []
        for slot, labels in unseen.items():
            index = self.inputs[slot].unseen if mark_unseen else None
            slots[slots[:, slot] == UNSEEN, slot] = np.nan if index is None else index
            notes.append(
                f"column {self.inputs[slot].name!r} has labels not seen in training, which are "
                f"treated as {'missing' if index is None else 'average'}: {listed(labels, 5)}"
            )
        return slots, notes

    def target_slots(self, y: Any) -> Floats:
        """Return new slots for y: NaN where it is missing, and -1 for a class never seen."""
        given = as_raw_table("y", y)
        names = [column.name for column in self.targets]
        if given.flat and given.rows == len(names) > 1:
            given = RawTable(given.data.T, None)
        by_position = given.names is None or len(names) == 1 or names == numbered("y", len(names))
        if len(names) > 1 and (labels := _integer_labels(given, names, names, "y")):
            places = positions(names, labels)
        elif by_position and given.width == len(names):
            places = list(range(given.width))
        elif given.names is not None:
            places = positions(names, given.names)
        else:
            raise InputError(f"y has {given.width} columns, but the targets are {listed(names)}")
        return self._slots(given, self.targets, places, None, True)[0]

    def outputs(self, target_slots: Floats) -> Floats:
        """The targets, or an indicator of each class. They are NaN where none was measured."""
        if self.task == "regression":
            return target_slots
        indicators = [
            np.where(np.isnan(classes), np.nan, classes == range(len(target.categories or ())))
            for target, classes in zip(self.targets, target_slots.T[:, :, None], strict=True)
        ]
        return np.hstack(indicators)

    def labels(self, indices: Ints) -> NDArray[Any]:
        """Turn (rows, targets) class indices into the user's labels."""
        classes = [np.array(column.categories) for column in self.targets]
        if len({known.dtype.kind for known in classes}) > 1:
            classes = [known.astype(object) for known in classes]
        return np.column_stack([known[indices[:, k]] for k, known in enumerate(classes)])

    def _is_row(self, series: "pd.Series[Any]") -> bool:
        """Whether a Series is indexed by columns, and not by rows."""
        if self.inputs[0].name_among(series.index) in series.index:
            return True
        if not 1 < len(self.inputs) <= len(series) == len(self.given):
            return False
        labels = set(map(str, series.index))
        return labels in (set(self.given), set(map(str, range(len(series)))))

    def _input_positions(self, given: RawTable) -> list[int]:
        is_numeric = not isinstance(given.data, pd.DataFrame) and given.data.dtype.kind in "iuf"
        if is_numeric and given.names is None and given.width == len(self.inputs):
            return list(range(given.width))
        names = [column.name_among(given.names or ()) for column in self.inputs]
        if labels := _integer_labels(given, names, self.given, "x"):
            return positions(names, labels)
        if given.names is not None and not self._only_position_can_match(given.names):
            return positions(names, given.names)
        has_parts = is_numeric and any(column.date for column in self.inputs)
        if given.width == len(self.given) and not has_parts:
            place = {name: position for position, name in enumerate(self.given)}
            return [place[name] for name in names]
        if given.width == len(names):
            return list(range(given.width))
        needed = [column.name for column in self.inputs] if has_parts else self.given
        raise InputError(
            f"X has shape {given.data.shape}, but the model needs (rows, {len(needed)}): "
            f"{listed(needed, 10)}"
        )

    def _only_position_can_match(self, names: list[str]) -> bool:
        """A model fitted on a bare array has no names to find in a data frame."""
        automatic = numbered("x", len(names))
        return list(self.given) == automatic and set(map(str.lower, names)).isdisjoint(automatic)

    def _slots(
        self,
        given: RawTable,
        columns: tuple[Column, ...],
        places: list[int],
        kept: Flags | None,
        copy: bool,
    ) -> tuple[Floats, dict[int, list[str]]]:
        numeric = not self.missing and all(
            c.categories is None and c.number_format is None for c in columns
        )
        if numeric and kept is None and (slots := _plain_numbers(given, places, copy)) is not None:
            return slots, {}
        markers = MissingMarkers(self.missing)
        slots = np.empty((given.rows if kept is None else int(kept.sum()), len(columns)))
        unseen = {}
        for slot, (column, place) in enumerate(zip(columns, places, strict=True)):
            cells = given.column(place, column.name, kept)
            is_part = (
                column.name in given.names if given.names else cells.values.dtype.kind in "iuf"
            )
            if column.date and not is_part:
                slots[:, slot] = column.date.values(cells, markers)
            elif column.categories is None:
                cells = without_failed(cells, markers) if columns is self.targets else cells
                slots[:, slot] = as_trained_numbers(cells, markers, column.number_format)
                if columns is self.targets:
                    slots[:, slot] = with_undetected(slots[:, slot], cells, markers)
            else:
                slots[:, slot], unseen[slot] = as_indices(cells, column.categories, markers)
        return slots, {slot: labels for slot, labels in unseen.items() if labels}


def _integer_labels(
    given: RawTable, used: Sequence[str], fitted: Sequence[str], prefix: str
) -> list[str] | None:
    """The model's names for a data frame's columns 0, 1, ..., in whatever order they come.

    In their own order such columns have no names, and a model calls them x1, x2, ...
    """
    if not isinstance(given.data, pd.DataFrame) or given.flat:
        return None
    labels = given.names or [str(position) for position in range(given.width)]
    if not all(label.isdecimal() for label in labels):
        return None
    if set(fitted) <= set(labels):
        return labels
    automatic = [f"{prefix}{int(label) + 1}" for label in labels]
    in_place = list(fitted) == numbered(prefix, len(fitted))
    return automatic if in_place and set(automatic) in (set(used), set(fitted)) else None


def _plain_numbers(given: RawTable, places: list[int], copy: bool) -> Floats | None:
    """Take a numeric array whole, which is quicker than by columns; None if it needs a look."""
    data = given.data
    if not isinstance(data, np.ndarray) or data.dtype.kind not in "iufb":
        return None
    if places != list(range(given.width)):
        return None
    slots = np.array(data, dtype=np.float64, order="C", copy=copy or None)
    if is_finite(slots):
        return slots
    extremes = (end.reduce(slots, None, initial=0) for end in (np.fmin, np.fmax))
    return None if any(map(math.isinf, extremes)) else slots
