"""From target slots to what the networks are trained to give, and from a logarithm's to a mean."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from glassnet.arrays import Flags, Floats, Ints
from glassnet.columns.schema import Column
from glassnet.errors import InputError
from glassnet.fitting.scaling import center_and_scale, without_outliers
from glassnet.model.targets import TargetDecoder, TargetTransform

_SMEARING_ITERATIONS = 20


@dataclass(frozen=True)
class Targets:
    columns: tuple[Column, ...]
    slots: Floats
    values: Floats  # (rows, outputs), with NaN where a target was not measured
    output: str
    decoder: TargetDecoder
    offsets: Floats | None = None  # a formula's part of the scaled targets, which `values` lack

    @property
    def is_classification(self) -> bool:
        return not self.decoder.scales

    def measured(self, rows: Ints) -> Flags:
        """Return (rows, outputs)."""
        return np.asarray(~np.isnan(self.values[rows]))

    def in_units(self, decoder: TargetDecoder, means: Floats, rows: Ints) -> Floats:
        """Predictions for these rows. An angle is given as near as it can be to the true one."""
        means = means if self.offsets is None else means + self.offsets[rows]
        return decoder.nearest(decoder.decode(means), self.slots[rows])


def encode_targets(
    columns: tuple[Column, ...],
    slots: Floats,
    rows: Ints,
    output: str | None,
    scale: bool,
    *,
    robust: bool = False,
    transforms: tuple[TargetTransform, ...] = (),
) -> Targets:
    """The scaling is that of `rows` or, if `robust`, of those that are not outliers."""
    if columns[0].categories is not None:
        output = _class_output(columns, output)
        counts = [len(column.categories or ()) for column in columns]
        outputs = sum(counts) - counts.count(2) * (output == "logistic")
        decoder = TargetDecoder.of_classes(columns, outputs)
        return Targets(columns, slots, decoder.encode(slots), output, decoder)
    output, scalings = output or "identity", []
    transforms = transforms or (TargetTransform(),) * len(columns)
    for column, transform in zip(slots[rows].T, transforms, strict=True):
        for values in transform.encode(column[~np.isnan(column)]).T:
            if not scale or not len(values):
                scalings.append((0.0, 1.0))
            elif transform.period and output == "identity":  # alike, so a circle stays a circle
                scalings.append((0.0, float(np.sqrt(0.5))))
            else:
                scalings.append(_scaling(values, output, robust))
    centers, scales = zip(*scalings, strict=True)
    decoder = TargetDecoder(transforms, centers, scales)
    with np.errstate(divide="ignore", invalid="ignore"):  # in rows that play no part
        return Targets(columns, slots, decoder.encode(slots), output, decoder)


def _scaling(column: Floats, output: str, robust: bool) -> tuple[float, float]:
    center, scale = center_and_scale(without_outliers(np.sort(column)) if robust else column)
    low, high = float(column.min()), float(column.max())
    if output == "identity":
        return center, scale or 1e-12 * abs(center) or 1e-12
    if output == "exp":
        return 0.0, scale or abs(center) or 1.0
    if 0 <= low <= high <= 1:
        return 0.0, 1.0
    if output == "softmax":
        raise InputError("output 'softmax' gives shares, so the targets must lie from 0 to 1")
    span = high - low or 1.0
    return low - span / 8, span * 1.25  # onto 0.1 to 0.9, which a logistic output can reach


def _class_output(columns: Sequence[Column], requested: str | None) -> str:
    if requested == "identity":
        raise InputError(
            "a classifier gives probabilities, which output 'identity' does not: "
            "use output 'logistic' or 'softmax', or task 'regression'"
        )
    if requested == "softmax" and len(columns) > 1:
        raise InputError("output 'softmax' serves one target: use output 'logistic' for several")
    one_choice_of_many = len(columns) == 1 and len(columns[0].categories or ()) > 2
    return requested or ("softmax" if one_choice_of_many else "logistic")


def smeared(targets: Targets, rows: Ints, means: Floats, weights: Floats) -> TargetDecoder:
    """A decoder that gives a logged target's mean, where the exponential alone gives its median.

    The factor is the mean ratio of held-out targets to their medians (Duan 1983). It may be a power
    of the median, since the noise in a logarithm often changes with its level.
    """
    decoder = targets.decoder
    centers, scales = list(decoder.centers), list(decoder.scales)
    for output in (place.start for transform, place in decoder.layout if transform.log):
        known = ~np.isnan(truth := targets.values[rows, output])
        if known.sum() > 2:
            level, scale = means[known, output], scales[output]
            ratios = scale * (truth[known] - level)
            # A slope would change a formula's powers.
            offset, slope = _log_mean_ratio(
                level * (targets.offsets is None), ratios, weights[known]
            )
            centers[output] += offset
            scales[output] += float(np.clip(slope, -scale / 2, scale / 2))  # so it still rises
    return replace(decoder, centers=tuple(centers), scales=tuple(scales))


def _log_mean_ratio(levels: Floats, log_ratios: Floats, weights: Floats) -> tuple[float, float]:
    """Its intercept and its slope along the levels, by gamma regression.

    Each is shrunk by its standard error, or one badly predicted row would move every prediction.
    """
    weights = weights / weights.sum()
    center, spread = weights @ levels, levels.std() + 1e-12

    def ratios(slope: float) -> Floats:
        return np.asarray(np.exp(np.minimum(log_ratios - slope * (levels - center), 50)))

    def kept(estimate: float, influences: Floats, standard_errors: float) -> float:
        variance = standard_errors**2 * (weights**2 @ influences**2)
        return float(estimate * max(0, 1 - variance / (estimate**2 + 1e-300)))

    slope, along = 0.0, (levels - center) / max(spread, 0.1) ** 2
    for _ in range(_SMEARING_ITERATIONS):
        influences = along * (ratios(slope) / (weights @ ratios(slope)) - 1)
        slope += float(weights @ influences) / 2  # Fisher scoring, in half steps to be safe
    slope = kept(slope, influences, 2)
    mean = float(weights @ ratios(slope))
    return float(np.log1p(kept(mean - 1, ratios(slope) - mean, 1)) - slope * center), slope
