"""See whatever a caller passes as X or y as named columns, without copying it."""

import datetime
import logging
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from glassnet import limits
from glassnet.arrays import Flags, Floats
from glassnet.errors import InputError
from glassnet.notes import Note
from glassnet.tables.number_format import FormatRecord, attached_formats

# How pandas and Python write a duration as text.
_DURATION = re.compile(r"-?\d+ days?,? \+?\d+:\d\d:\d\d(\.\d+)?")


@dataclass(frozen=True)
class RawColumn:
    """One column as it was given."""

    name: str
    values: NDArray[Any]
    rows: Sequence[object]  # what the user calls each row
    declared_labels: bool = False  # a pandas categorical
    kept: Flags | None = None  # which of `rows` the values come from, if not all
    from_durations: bool = False  # the values are seconds
    written: FormatRecord | None = None  # how the numbers looked in the file that was read

    def place(self, position: int) -> str:
        """Name the row of a value, for a message."""
        if self.kept is not None:
            position = int(np.flatnonzero(self.kept)[position])
        return f"row {self.rows[position]}"


@dataclass(frozen=True)
class RawTable:
    """X or y as it was given."""

    data: pd.DataFrame | NDArray[Any]  # two-dimensional
    names: list[str] | None  # None if the columns are known only by position
    flat: bool = False

    @property
    def rows(self) -> int:
        return int(self.data.shape[0])

    @property
    def width(self) -> int:
        return int(self.data.shape[1])

    @cached_property
    def _formats(self) -> dict[str, FormatRecord]:
        return attached_formats(self.data) if isinstance(self.data, pd.DataFrame) else {}

    def column(self, position: int, name: str, kept: Flags | None = None) -> RawColumn:
        """The column at this position, or its `kept` rows. Durations become seconds."""
        rows: Any
        if isinstance(self.data, pd.DataFrame):
            series = self.data.iloc[:, position]
            values, rows = _values(series), series.index
            declared = isinstance(series.dtype, pd.CategoricalDtype)
            written = _if_unchanged(self._formats.get(str(series.name)), values)
        else:
            values, rows, declared, written = self.data[:, position], range(self.rows), False, None
        if values.dtype.kind == "c":
            raise InputError(f"column {name!r} is complex: give its two parts as two columns")
        seconds = None if declared else _duration_seconds(values)
        values = values if seconds is None else seconds
        values = values if kept is None else values[kept]
        return RawColumn(name, values, rows, declared, kept, seconds is not None, written)


def as_raw_table(role: str, data: Any) -> RawTable:
    """Wrap an array, nested lists, a Series, a dict of columns or a data frame."""
    try:
        given = _wrap(data)
    except (TypeError, ValueError) as error:
        raise InputError(f"{role} must be a table, with rows of one length: {error}") from None
    if given.width > limits.COLUMNS:
        raise InputError(f"{role} has {given.width:,} columns, and the limit is {limits.COLUMNS:,}")
    return given


def _wrap(data: Any) -> RawTable:
    if data is None or isinstance(data, str | bytes):
        raise TypeError(f"it is {data!r:.60}; glassnet.read_table reads a file")
    if isinstance(data, pd.Categorical):
        data = pd.Series(data)
    if isinstance(data, pd.Series):
        names = [data.name.strip()] if isinstance(data.name, str) else None
        return RawTable(data.to_frame(), names, flat=True)
    if isinstance(data, Mapping):
        data = pd.DataFrame(data if any(np.ndim(part) for part in data.values()) else [data])
    elif _is_records(data):
        data = pd.DataFrame(data)
    elif hasattr(data, "columns") and not isinstance(data, pd.DataFrame):  # polars, Arrow
        columns = getattr(data, "column_names", data.columns)
        data = pd.DataFrame({name: np.asarray(data[name]) for name in columns})
    if isinstance(data, pd.DataFrame):
        unnamed = data.columns.equals(pd.RangeIndex(data.shape[1]))
        return RawTable(data, None if unnamed else [str(name).strip() for name in data.columns])
    array = _array(data)
    if array.ndim > 2:
        raise ValueError(f"it has shape {array.shape}")
    return RawTable(array if array.ndim == 2 else array.reshape(-1, 1), None, flat=array.ndim < 2)


def _is_records(data: Any) -> bool:
    if isinstance(data, np.ndarray):
        return data.dtype.names is not None
    return isinstance(data, list) and bool(data) and isinstance(data[0], Mapping)


def _array(data: Any) -> NDArray[Any]:
    if hasattr(data, "toarray"):
        raise TypeError("it is sparse; pass its .toarray()")
    if isinstance(data, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(data), np.nan, data.data)
    array = np.asarray(data)
    if array.dtype.kind == "S":
        return array.astype(str).astype(object)
    # NumPy turns the numbers in a mixed list into text.
    return np.asarray(data, dtype=object) if array.dtype.kind in "UT" else array


def _if_unchanged(record: FormatRecord | None, values: NDArray[Any]) -> FormatRecord | None:
    """A column that has been rescaled since it was read is no longer in the file's format."""
    if record is None or values.dtype.kind not in "if":
        return record
    return None if ((values < record.low) | (values > record.high)).any() else record


def _duration_seconds(values: NDArray[Any]) -> Floats | None:
    """The values in seconds, or None if they are not durations."""
    if values.dtype.kind not in "mO" or not values.size:
        return None
    first = values[pd.notna(values).argmax()]
    is_text = isinstance(first, str) and _DURATION.fullmatch(first)
    if is_text or isinstance(first, datetime.timedelta | np.timedelta64):
        with suppress(TypeError, ValueError):
            return np.asarray(pd.to_timedelta(values) / pd.Timedelta(seconds=1))
    return None


def _values(series: "pd.Series[Any]") -> NDArray[Any]:
    if isinstance(series.dtype, np.dtype):
        return series.to_numpy()
    if series.dtype.kind in "iuf":
        return series.to_numpy(dtype=np.float64, na_value=np.nan)
    return series.to_numpy(dtype=object)


def is_reordered(X: Any, other: Any) -> bool:
    """Whether both are pandas objects, and their indexes hold the same labels in another order."""
    if not all(isinstance(data, pd.Series | pd.DataFrame) for data in (X, other)):
        return False
    wanted, given = X.index, other.index
    if len(wanted) != len(given) or wanted.nlevels != given.nlevels or wanted.equals(given):
        return False
    return bool(given.isin(wanted).all() and wanted.isin(given).all())


def align_rows(X: Any, other: Any, role: str, note: Callable[[Note], None] | None = None) -> Any:
    """Return `other` in the order of X, if their indexes hold the same labels in another order.

    Anything else, such as an array or an index with other labels, is returned as it is, and is
    paired by position. `role` names `other` in the note, which goes to the logger by default.
    """
    if not is_reordered(X, other):
        return other
    situation = f"the index of {role} has the labels of X in another order"
    by_position = f"to pair the rows by position, pass {role}.to_numpy()"
    if not X.index.is_unique:
        raise InputError(f"{situation}, and some repeat: put both in one order or, {by_position}")
    (note or logging.getLogger("glassnet").warning)(
        Note(f"{situation}, so the rows were paired by label; {by_position}")
    )
    return other.iloc[other.index.get_indexer(X.index)]
