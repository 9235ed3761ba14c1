"""Find the few rows that lie so far from the rest that least squares would chase them."""

from typing import NamedTuple

import numpy as np

from glassnet.arrays import Flags, Floats, Ints
from glassnet.fitting.scaling import without_outliers

_MIN_ROWS = 12
_MAX_SHARE = 0.01  # of the rows: more than that are a part of the table, and not a slip
_GAP_RANGES = 5  # the gap between a far target and all the others, in their range
_HEAVY_TAIL = 20  # a range of this many interquartile ranges leads one to expect far values
_TREND_TOLERANCE = 0.25  # of the rise that a straight line predicts beyond the other rows
_TREND_ROWS = 2_000


class FarRows(NamedTuple):
    on_trend: Ints  # far in an input, where a straight line through the other rows leads to them
    off_trend: Ints  # far in a target, and nothing in the other rows explains it


def find_far_rows(inputs: Floats, targets: Floats, rows: Ints) -> FarRows:
    if len(rows) < _MIN_ROWS:
        return FarRows(rows[:0], rows[:0])
    most = max(2, _MAX_SHARE * len(rows))
    far = np.zeros(len(rows), bool)
    for column in inputs.T:
        far |= _outliers(column[rows])
    on_trend = rows[far]
    if not (0 < len(on_trend) <= most and _follow_the_trend(inputs, targets, rows[~far], on_trend)):
        on_trend = rows[:0]
    off_trend = [
        rows[far] for column in targets.T if (far := _isolated(column[rows])).sum() <= most
    ]
    return FarRows(on_trend, np.setdiff1d(np.concatenate([rows[:0], *off_trend]), on_trend))


def _outliers(values: Floats) -> Flags:
    known = np.sort(values[~np.isnan(values)])
    inliers = without_outliers(known) if len(known) else [0.0]
    return np.asarray((values < inliers[0]) | (values > inliers[-1]))


def _isolated(values: Floats) -> Flags:
    if not (far := _outliers(values)).any():
        return far
    low, lower_quartile, upper_quartile, high = np.nanquantile(values[~far], [0, 0.25, 0.75, 1])
    gaps = np.maximum(low - values[far], values[far] - high)
    light_tailed = high - low < _HEAVY_TAIL * (upper_quartile - lower_quartile)
    return np.asarray(far & light_tailed & (gaps > _GAP_RANGES * (high - low)).all())


def _follow_the_trend(inputs: Floats, targets: Floats, others: Ints, far: Ints) -> bool:
    targets = targets[:, ~np.isnan(targets[far]).any(axis=0)]
    others = others[~np.isnan(targets[others]).any(axis=1)]
    if not (targets.size and len(others)):
        return False
    others = others[:: 1 + len(others) // _TREND_ROWS]
    known, beyond = np.nan_to_num(inputs[others]), np.nan_to_num(inputs[far])
    center, scale = known.mean(axis=0), np.ptp(known, axis=0)
    scale[scale == 0] = np.inf
    mean = targets[others].mean(axis=0)
    slopes = np.linalg.lstsq((known - center) / scale, targets[others] - mean)[0] / scale[:, None]
    errors = mean + (beyond - center) @ slopes - targets[far]
    rises = (beyond - beyond.clip(known.min(axis=0), known.max(axis=0))) @ slopes
    spreads = np.ptp(targets[others], axis=0)
    close = np.abs(errors) <= _TREND_TOLERANCE * np.abs(rises) + spreads * (np.abs(rises) < spreads)
    return bool(close.all() and (np.abs(rises) > spreads).any(axis=1).all())
