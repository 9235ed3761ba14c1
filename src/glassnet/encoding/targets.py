"""From target slots to what the networks are trained to give."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from glassnet.arrays import Flags, Floats, Ints
from glassnet.encoding.decoder import TargetDecoder, TargetTransform
from glassnet.encoding.scaling import center_and_scale, without_outliers
from glassnet.encoding.schema import Column
from glassnet.errors import InputError


@dataclass(frozen=True)
class Targets:
    columns: tuple[Column, ...]
    slots: Floats
    values: Floats  # (rows, outputs), with NaN where a target was not measured
    output: str
    decoder: TargetDecoder

    @property
    def is_classification(self) -> bool:
        return not self.decoder.scales

    def measured(self, rows: Ints) -> Flags:
        """Return (rows, outputs)."""
        return np.asarray(~np.isnan(self.values[rows]))

    def in_units(self, means: Floats, rows: Ints) -> Floats:
        """Predictions for these rows. An angle is given as near as it can be to the true one."""
        return self.decoder.nearest(self.decoder.values(means), self.slots[rows])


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
        values = _one_hot(columns, slots, output)
        return Targets(columns, slots, values, output, TargetDecoder())
    output, scalings = output or "identity", []
    each = transforms or repeat(TargetTransform())
    for column, transform in zip(slots[rows].T, each, strict=False):
        for values in transform.encode(column[~np.isnan(column)]).T:
            if not scale or not len(values):
                scalings.append((0.0, 1.0))
            elif transform.period and output == "identity":  # alike, so a circle stays a circle
                scalings.append((0.0, float(np.sqrt(0.5))))
            else:
                scalings.append(_scaling(values, output, robust))
    centers, scales = zip(*scalings, strict=True)
    plain = all(transform == TargetTransform() for transform in transforms)
    decoder = TargetDecoder(centers, scales, () if plain else transforms)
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


def _one_hot(columns: Sequence[Column], slots: Floats, output: str) -> Floats:
    counts = [len(column.categories or ()) for column in columns]
    outputs = sum(counts) - counts.count(2) * (output == "logistic")
    values = np.empty((len(slots), outputs), np.float32)
    for classes, place in zip(slots.T, class_outputs(columns, outputs), strict=True):
        width = place.stop - place.start
        values[:, place] = classes[:, None] == (np.arange(width) if width > 1 else 1)
    return values


def class_outputs(targets: Sequence[Column], outputs: int) -> list[slice]:
    """Each target's outputs: one a class or, if there are not that many, one for two classes."""
    counts = [len(target.categories or ()) for target in targets]
    if sum(counts) != outputs:
        counts = [1 if count == 2 else count for count in counts]
    ends = np.cumsum(counts).tolist()
    return [slice(end - count, end) for end, count in zip(ends, counts, strict=True)]
