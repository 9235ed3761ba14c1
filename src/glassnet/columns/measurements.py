"""What the caller knows of each result: its error, its slopes, or that it is beyond a limit."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glassnet.arrays import Floats
from glassnet.columns.prepare import Prepared
from glassnet.columns.raw import RawTable, align_rows, as_raw_table
from glassnet.columns.schema import Schema
from glassnet.columns.values import Factorized, MissingMarkers, as_numbers
from glassnet.errors import InputError
from glassnet.tables.cells import is_censored
from glassnet.tables.names import listed, numbered, positions

_LEAST_MEASURED = 3


class Measurements(NamedTuple):
    """Each array is (rows that have a target, targets)."""

    sigmas: Floats | None = None
    sides: Floats | None = None  # −1 where the truth is below the target, 1 above, 0 measured
    slopes: Mapping[str, Floats] = {}  # by input, with NaN where unknown

    def of_target(self, position: int) -> "Measurements":
        sigmas, sides = (
            None if part is None else part[:, [position]]
            for part in self[:2]
            if not isinstance(part, Mapping)
        )
        slopes = {name: values[:, [position]] for name, values in self.slopes.items()}
        return Measurements(sigmas, sides if sides is not None and sides.any() else None, slopes)


def without_sigma(X: Any, sigma: Any) -> tuple[Any, Any]:
    """If `sigma` names a column of X, take that out: it is no input."""
    if not isinstance(sigma, str):
        return X, sigma
    if not (names := as_raw_table("X", X).names):
        raise InputError(f"sigma names the column {sigma!r}, but X has no names: give an array")
    place, frame = positions([sigma.strip()], names)[0], pd.DataFrame(X)
    return frame.drop(columns=frame.columns[place]), frame.iloc[:, place]


def measured_slots(schema: Schema, y: Any) -> Floats:
    """The targets, with NaN for a result beyond a limit, which has no error to measure."""
    slots = schema.target_slots(y)
    if schema.task == "regression" and (sides := _stated_sides(y)) is not None:
        names, given = [column.name for column in schema.targets], as_raw_table("y", y).names or []
        sides = sides[:, positions(names, given)] if set(names) <= set(given) else sides
        slots[sides != 0 if sides.shape == slots.shape else sides.any(axis=1)] = np.nan
    return slots


def validation_slots(
    schema: Schema, validation: object, partly_measured: bool = False
) -> tuple[Floats, Floats]:
    """The input and target slots of a pair (X, y), less the rows with no usable target.

    With `partly_measured`, a row needs only one target, and one beyond a limit is not measured.
    """
    if not isinstance(validation, tuple | list) or len(validation) != 2:
        raise InputError("validation must be a pair (X, y), or a fraction of the rows")
    try:
        X, y = validation
        slots = schema.input_slots(X, mark_unseen=True)[0]
        y = align_rows(X, y, "y")
        targets = measured_slots(schema, y) if partly_measured else schema.target_slots(y)
    except InputError as error:
        raise InputError(f"validation: {error}") from None
    if len(slots) != len(targets):
        raise InputError(f"validation: X has {len(slots):,} rows, but y has {len(targets):,}")
    is_regression = schema.task == "regression"
    known = ~np.isnan(targets) if is_regression else targets >= 0
    usable = known.any(axis=1) if partly_measured and is_regression else known.all(axis=1)
    if not usable.any():
        raise InputError("validation: no row has a target that the model could predict")
    return slots[usable], targets[usable]


def _stated_sides(y: Any) -> Floats | None:
    """From cells such as `<0.8`, `>100` and `n.d.`. None if there is no such cell."""
    table, columns = as_raw_table("y", y), []
    for column in (table.column(place, "y") for place in range(table.width)):
        columns.append(np.zeros(table.rows))
        if column.values.dtype.kind == "O":
            cells = Factorized.of(column)
            sides = [
                is_censored(cell) * (1 if str(cell).strip()[:1] in ">≥" else -1)
                for cell in cells.values
            ]
            columns[-1] = np.nan_to_num(cells.spread(sides))
    return np.column_stack(columns) if np.any(columns) else None


def checked_measurements(
    prepared: Prepared, X: Any, y: Any, sigma: Any, slopes: Any, censored: Any
) -> Measurements:
    if prepared.schema.task != "regression":
        for name, given in {"sigma": sigma, "slopes": slopes, "censored": censored}.items():
            if given is not None:
                raise InputError(f"{name} is for a regression, and the target holds classes")
        return Measurements()
    measured = ~np.isnan(prepared.targets)
    sigmas = None if sigma is None else _by_target(prepared, X, sigma, "sigma")
    if sigmas is not None:
        _require(prepared, (sigmas > 0) | ~measured, "sigma must be above 0, and is not")
    stated = _stated_sides(align_rows(X, y, "y", lambda _: None))
    sides = np.zeros(measured.shape) if stated is None else stated[prepared.kept]
    if censored is not None:
        if np.asarray(censored).dtype.kind == "b":
            raise InputError("censored must say which side: -1 if the truth is below y, 1 if above")
        given = np.nan_to_num(_by_target(prepared, X, censored, "censored"))
        _require(prepared, np.isin(given, (-1, 0, 1)), "censored must be -1, 0 or 1, and is not")
        sides = np.where(given, given, sides)
    sides *= measured
    for column, known, hidden in zip(prepared.schema.targets, measured.T, sides.T, strict=True):
        if hidden.any() and (count := np.sum(known & (hidden == 0))) < _LEAST_MEASURED:
            raise InputError(
                f"{column.name!r} is beyond a limit in all but {count} of its rows, which are too "
                "few to learn from"
            )
    by_input = {} if slopes is None else _slopes(prepared, X, slopes)
    return Measurements(sigmas, sides if sides.any() else None, by_input)


def _require(prepared: Prepared, is_sound: Any, fault: str) -> None:
    if len(faulty := np.flatnonzero(~is_sound.all(axis=1))):
        raise InputError(f"{fault} in row {prepared.row_names(faulty[:1])[0]}")


def _numbers(prepared: Prepared, X: Any, given: Any, role: str) -> tuple[RawTable, Floats]:
    table = as_raw_table(role, align_rows(X, given, role, prepared.notes.append))
    if table.rows != len(prepared.kept):
        raise InputError(f"{role} has {table.rows:,} rows, but X has {len(prepared.kept):,}")
    columns = (table.column(place, role, prepared.kept) for place in range(table.width))
    markers = MissingMarkers(prepared.schema.missing * (role != "censored"))
    return table, np.column_stack([as_numbers(column, markers) for column in columns])


def _by_target(prepared: Prepared, X: Any, given: Any, role: str) -> Floats:
    """One number, or one column, serves every target."""
    given = np.full(len(prepared.kept), given) if np.isscalar(given) else given
    (table, numbers), names = (
        _numbers(prepared, X, given, role),
        [c.name for c in prepared.schema.targets],
    )
    if table.width not in (1, len(names)):
        raise InputError(f"{role} has {table.width} columns, but the targets are {listed(names)}")
    if set(table.names or ()) == set(names):
        numbers = numbers[:, positions(names, table.names or [])]
    return np.broadcast_to(numbers, prepared.targets.shape)


def _slopes(prepared: Prepared, X: Any, given: Any) -> dict[str, Floats]:
    schema, targets = prepared.schema, [column.name for column in prepared.schema.targets]
    if not (isinstance(given, Mapping) and set(map(str, given)) <= set(targets)):
        if len(targets) > 1:
            raise InputError(f"slopes must be a dict by target, and those are {listed(targets)}")
        given = {targets[0]: given}
    slopes: dict[str, Floats] = {}
    numeric = {column.name for column in schema.inputs if not column.categories}
    for target, values in given.items():
        table, numbers = _numbers(prepared, X, values, "slopes")
        is_unnamed = not table.names or list(schema.given) == numbered("x", table.width)
        if is_unnamed and table.width != len(schema.given):
            raise InputError(
                f"slopes has {table.width} columns, but X has {len(schema.given)}: give NaN for "
                "a slope that is not known, or name the columns"
            )
        names = list(schema.given)
        if not is_unnamed and not (table.flat and len(names) == 1):
            names = [names[place] for place in positions(table.names or [], names)]
        for name, column in zip(names, numbers.T, strict=True):
            if name in numeric and not np.isnan(column).all():
                by_target = slopes.setdefault(name, np.full(prepared.targets.shape, np.nan))
                by_target[:, targets.index(str(target))] = column
    if not slopes:
        raise InputError("slopes has no number for any input that holds numbers")
    return slopes
