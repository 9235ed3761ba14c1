"""Fit each input's features to its training values: standardised, logged, deskewed or one-hot."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from msgspec.structs import astuple, replace

from glassnet import limits
from glassnet.arrays import Floats, Ints
from glassnet.columns.schema import Column
from glassnet.fitting.features import (
    Features,
    IndicatorFeature,
    LogFeature,
    LookupFeature,
    NumericFeature,
    PeriodicFeature,
)
from glassnet.program.graph import MISSING

_SAMPLE_ROWS = 5_000  # of a long column, enough to judge its shape
_OUTLIER_SPANS = 5  # a rare value this many ranges away from the rest is an outlier
_LINEAR_SPANS = 3  # how far beyond its trained range a feature stays proportional
_LOG_FLOOR = 1e-3  # of the least value trained on


def center_and_scale(values: Floats) -> tuple[float, float]:
    """The mean and standard deviation, whatever the units. The scale of a constant is 0."""
    low, high = float(values.min()), float(values.max())
    middle, half = low / 2 + high / 2, high / 2 - low / 2
    if half <= 4 * np.spacing(abs(middle)):  # no more than rounding
        return middle, 0.0
    unit = (values - middle) / half
    return middle + half * float(unit.mean()), half * float(unit.std())


def standardized_feature(slot: int, column: Floats) -> NumericFeature:
    """Standardise by the inliers, and softly clip outliers so that they do not crowd the rest."""
    values = np.sort(column[~np.isnan(column)]) if not np.isnan(column).all() else np.zeros(1)
    fill, inliers = float(values[len(values) // 2]), without_outliers(values)
    center, scale = center_and_scale(inliers)
    if scale == 0:  # nothing can be learnt of it, so it must have no effect if it ever differs
        return NumericFeature(slot, center, 1.0, fill, (0.0, 0.0), 1e-12)
    low, high = (float(inliers[0]) - center) / scale, (float(inliers[-1]) - center) / scale
    if len(inliers) < len(values):
        return NumericFeature(slot, center, scale, fill, (low, high), 0.1)
    margin = _LINEAR_SPANS * (high - low)
    return NumericFeature(slot, center, scale, fill, (low - margin, high + margin))


def log_feature(slot: int, column: Floats) -> LogFeature:
    """Of a column of positive numbers."""
    plain = standardized_feature(slot, np.log(column))
    floor = _LOG_FLOOR * float(np.fmin.reduce(column, initial=np.exp(plain.fill)))
    return replace(LogFeature(*astuple(plain)), fill=float(np.exp(plain.fill)), floor=floor)


def periodic_features(slot: int, column: Floats, period: float) -> list[PeriodicFeature]:
    """A missing value is taken to be the circular mean."""
    frequency = 2 * np.pi / period
    fill = float(np.angle(np.nansum(np.exp(1j * frequency * column)))) / frequency % period
    return [PeriodicFeature(slot, frequency, phase, fill) for phase in (0.0, np.pi / 2)]


def is_skewed_unless_logged(column: Floats) -> bool:
    """Whether positive numbers are spread clearly more evenly as logarithms."""
    values = np.sort(column[~np.isnan(column)])
    ranks = _doubled_ranks(values)
    plain, logged = (
        _nonuniformity(scale, ranks) for scale in (values / values[-1], np.log(values))
    )
    return plain > 0.1 and logged < 0.7 * plain


def without_outliers(ordered: Floats) -> Floats:
    """Sorted values, less the rare ones that lie far from all the rest."""
    distinct = np.unique(ordered)
    if len(distinct) < 3 or len(ordered) < 6:  # among so few, any two may be close by chance
        return ordered
    trim = max(1, len(distinct) // 100)
    low, high = distinct[trim], distinct[-1 - trim]
    span = high - low if len(distinct) >= 8 else min(high - distinct[0], distinct[-1] - low)
    inliers = ordered[
        (low - _OUTLIER_SPANS * span <= ordered) & (ordered <= high + _OUTLIER_SPANS * span)
    ]
    return inliers if len(ordered) - len(inliers) <= 1 + 0.02 * len(ordered) else ordered


def deskewed_feature(plain: NumericFeature, column: Floats) -> NumericFeature | None:
    """An asinh transform that makes a skewed column nearly uniform. None if it gains little."""
    values = np.sort(column[~np.isnan(column)])
    values = values[np.linspace(0, len(values) - 1, min(len(values), _SAMPLE_ROWS)).astype(np.intp)]
    if len(np.unique(values)) < 4 or plain.linear_range == (0, 0):
        return None
    ranks = _doubled_ranks(values)
    untransformed = _nonuniformity(plain.values(values), ranks)
    if untransformed < 0.1:
        return None
    options = [
        (float(origin), plain.scale * width)
        for origin in values[[0, len(values) // 2, -1]]
        for width in (1, 0.3, 0.1, 0.03, 0.01, 0.001)
    ]
    scores = [
        _nonuniformity(np.arcsinh((values - origin) / width), ranks) for origin, width in options
    ]
    # The mildest transform that gives most of the gain.
    enough = min(scores) + 0.15 * (untransformed - min(scores))
    if enough > 0.7 * untransformed:
        return None
    good = [option for option, score in zip(options, scores, strict=True) if score <= enough]
    origin, width = max(good, key=lambda option: option[1])
    mean, deviation = center_and_scale(np.arcsinh((values - origin) / width))
    # With a linear range of one point, the feature is an offset plus a multiple of asinh.
    offset, scale = -mean / deviation, width * deviation
    return replace(
        plain,
        center=origin - offset * scale,
        scale=scale,
        linear_range=(offset, offset),
        softness=1 / deviation,
    )


def _doubled_ranks(ordered: Floats) -> Ints:
    """Of sorted values. Ties share theirs."""
    return np.searchsorted(ordered, ordered) + np.searchsorted(ordered, ordered, "right")


def _nonuniformity(feature: Floats, ranks: Ints) -> float:
    """1 − R² between values and their ranks, which is 0 for evenly spaced values."""
    offsets, places = feature - feature.mean(), ranks - float(len(ranks))  # their mean
    return float(1 - (offsets @ places) ** 2 / (offsets @ offsets * (places @ places)))


def indicator_features(slot: int, described: Column, column: Floats) -> list[IndicatorFeature]:
    """One indicator a category, or one for a pair, and another if the input was ever missing."""
    missing = np.isnan(column)
    count = len(described.categories or ())
    indicators = [IndicatorFeature(slot, MISSING, 1.0)] if missing.any() else []
    if count:
        shares = np.bincount(column[~missing].astype(np.intp), minlength=count)
        shares, unseen = shares / max(shares.sum(), 1), described.unseen or MISSING
        indicators = [
            IndicatorFeature(slot, category, float(shares[category]), unseen)
            for category in ([1] if count == 2 else range(count))
        ] + indicators
    return indicators


def _frequency_feature(slot: int, count: int, column: Floats) -> LookupFeature:
    """The logarithm of how often a label was seen, about its mean over the rows."""
    sizes = np.bincount(np.nan_to_num(column, nan=count).astype(np.intp), minlength=count + 1)
    logs = np.log1p(sizes.clip(sizes[sizes > 0].min()))  # one never seen is like the rarest
    *table, fill = (logs - np.average(logs, weights=sizes)).round(3).tolist()
    return LookupFeature(slot, tuple(table), fill)


def standardized_features(
    columns: Sequence[Column],
    slots: Floats,
    scale: bool,
    logs: Collection[str] = (),
    periods: Mapping[str, float] | None = None,
    most_indicators: int = limits.CATEGORIES,
) -> Features:
    """Each number, scaled if `scale` or as `logs` and `periods` say, and each category."""
    numbers, logged, periodic, lookups, indicators = [], [], [], [], []
    for slot, column in enumerate(columns):
        values = slots[:, slot]
        if (labels := len(column.categories or ())) > most_indicators:
            lookups.append(_frequency_feature(slot, labels + bool(column.unseen), values))
            continue
        indicators += indicator_features(slot, column, values)
        if periods and column.name in periods:
            periodic += periodic_features(slot, values, periods[column.name])
        elif column.name in logs:
            log = log_feature(slot, values)
            logged.append(log if scale else LogFeature(slot, fill=log.fill, floor=log.floor))
        elif column.categories is None:
            number = standardized_feature(slot, values)
            numbers.append(number if scale else NumericFeature(slot, fill=number.fill))
    return Features(
        tuple(numbers), tuple(logged), tuple(periodic), tuple(lookups), tuple(indicators)
    )


def deskewed_features(plain: Features, slots: Floats) -> Features:
    """The same features, with each skewed input transformed."""
    numbers = (
        deskewed_feature(number, slots[:, number.slot]) or number for number in plain.numeric
    )
    return replace(plain, numeric=tuple(numbers))


def unclipped_features(plain: Features, even_outliers: bool) -> Features:
    """The same features, proportional to their inputs however far those go.

    A constant stays so. An input with outliers still draws them in, unless `even_outliers`.
    """

    def is_clipped(number: NumericFeature) -> bool:
        return number.linear_range == (0, 0) or (number.softness < 1 and not even_outliers)

    numbers = (n if is_clipped(n) else replace(n, linear_range=None) for n in plain.numeric)
    return replace(plain, numeric=tuple(numbers))
