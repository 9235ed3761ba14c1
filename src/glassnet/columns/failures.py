"""Find the runs that gave no result: those marked `failed`, or with a number such as 9999."""

import re
from dataclasses import replace

import numpy as np

from glassnet.arrays import Flags, Floats
from glassnet.columns.raw import RawColumn
from glassnet.columns.values import Factorized, MissingMarkers, holds_numbers

FAILED = "failed"
_NINES = re.compile(r"-99+(\.9+)?|9999*(\.9+)?")
_LEAST_OTHERS = 3
_FAR = 100  # times the largest result


def marked(column: RawColumn, marks: MissingMarkers) -> Flags:
    """Which cells are one of the marks."""
    distinct = Factorized.of(column)
    return np.asarray(distinct.spread([value in marks for value in distinct.values]) == 1)


def blanked(column: RawColumn, rows: Flags) -> RawColumn:
    values = column.values.astype(object)
    values[rows] = None
    return replace(column, values=values) if rows.any() else column


def without_failed(column: RawColumn, markers: MissingMarkers) -> RawColumn:
    """A target with a blank for each `failed`, unless that is one of its classes."""
    if column.values.dtype.kind != "O" or column.declared_labels:
        return column
    is_failed = marked(column, MissingMarkers([FAILED]))
    if not is_failed.any() or is_failed.all():
        return column
    rest = blanked(column, is_failed)
    return rest if holds_numbers(rest, markers) else column


def far_mark(results: Floats) -> float | None:
    """The lowest or highest value, if it is so unlike the others that it is no measurement.

    Distance alone does not show that, since a lone far result may be a discovery. It must also be
    all nines, or be repeated exactly.
    """
    values, counts = np.unique(results[~np.isnan(results)], return_counts=True)
    if len(values) <= _LEAST_OTHERS:
        return None
    for end, rest in [(-1, values[:-1]), (0, values[1:])]:
        value, sizes = float(values[end]), np.abs(rest[rest != 0])
        distance, spread = np.abs(rest - value).min(), rest[-1] - rest[0]
        # Results that are spread over decades may go on over as many more.
        decades = sizes.max() / np.quantile(sizes, 0.25)
        is_nines = _NINES.fullmatch(f"{value:.15g}") and distance > spread
        is_huge = abs(value) > max(_FAR, decades) * sizes.max()
        if is_nines or (is_huge and counts[end] > 1):
            return value
    return None
