"""Between the targets in the user's units and the scaled outputs that networks give."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from glassnet.arrays import Floats
from glassnet.columns.schema import Column
from glassnet.program.evaluation import evaluate
from glassnet.program.functions import TINY
from glassnet.program.graph import Constant, Inputs, Reduction, Value, apply, clip, concatenate

LARGEST_LOG = 80.0  # whose exponential is finite in single precision too
_LEAST_RADIUS = 1e-9  # of a cosine and a sine, which give no angle if both are 0

Positive = Annotated[float, Meta(gt=0)]


class TargetTransform(Struct, frozen=True, forbid_unknown_fields=True):
    """How a target follows from u = center + scale × output.

    A number is u or, under `log`, exp(u), held within `low` and `high`. One with a `period` has two
    outputs, the cosine and the sine of its angle, and runs from `start` to `start + period`.
    """

    log: bool = False
    period: Positive | None = None
    start: float = 0.0
    low: float | None = None
    high: float | None = None
    classes: int = 0  # for a label, each of which has an output,
    is_binary: bool = False  # unless one output gives the probability of the second of two

    @property
    def outputs(self) -> int:
        return 2 if self.period else 1 if self.is_binary else self.classes or 1

    @property
    def limits(self) -> tuple[float, float]:
        return -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high

    def encode(self, targets: Floats) -> Floats:
        """Return u, as (rows, outputs)."""
        if self.classes:
            is_class = targets[:, None] == np.arange(self.classes)[-self.outputs :]
            return np.asarray(is_class, np.float32)
        if self.period:
            angles = 2 * np.pi / self.period * targets
            return np.column_stack([np.cos(angles), np.sin(angles)])
        return (np.log(targets) if self.log else targets)[:, None]

    def value(self, u: Value) -> Value:
        """The target, or the probability of each of its classes."""
        if self.is_binary:
            second = clip(u, 0, 1)
            return concatenate([1 - second, second])
        if self.classes:
            positive = apply("max", u, TINY)
            return positive / Reduction("add", positive)
        if period := self.period:
            angle = apply("atan2", u[1], u[0]) * (period / (2 * np.pi))
            # The angle is within half a period of 0, and so is `start` once it loses whole periods.
            whole = period * round(self.start / period)
            return angle + apply("less", angle, self.start - whole) * period + whole
        if self.log:
            u = apply("exp", clip(u, -LARGEST_LOG, LARGEST_LOG))
        u = u if self.low is None else apply("max", u, self.low)
        return u if self.high is None else apply("min", u, self.high)

    def deviation(self, u: Value, deviation: Value) -> Value:
        """The target's, to first order, from that of u. An angle's is at most half a period."""
        if not self.period:
            return deviation * self.value(u) if self.log else deviation
        radius = apply("max", Reduction("hypot", u), _LEAST_RADIUS)
        angle = apply("min", Reduction("hypot", deviation) / radius, np.pi)
        return angle * (self.period / (2 * np.pi))

    def bounds(self, u: Value, half_width: Value) -> tuple[Value, Value]:
        """An angle's bounds do not wrap, so that the low one is always the lower."""
        if not self.period:
            return self.value(u - half_width), self.value(u + half_width)
        middle, half = self.value(u), self.deviation(u, half_width)
        return middle - half, middle + half


class TargetDecoder(Struct, frozen=True, forbid_unknown_fields=True):
    """A transform for each target and, in a regression, a center and a scale for each output."""

    transforms: tuple[TargetTransform, ...]
    centers: tuple[float, ...] = ()
    scales: tuple[Positive, ...] = ()

    @classmethod
    def of_classes(cls, targets: Sequence[Column], outputs: int) -> "TargetDecoder":
        """One output a class or, if there are not that many, one for a pair of classes."""
        counts = [len(target.categories or ()) for target in targets]
        is_short = sum(counts) != outputs
        return cls(tuple(TargetTransform(classes=n, is_binary=is_short and n == 2) for n in counts))

    @classmethod
    def of_numbers(cls, centers: Sequence[float], scales: Sequence[float]) -> "TargetDecoder":
        transforms = (TargetTransform(),) * len(scales)
        return cls(transforms, tuple(map(float, centers)), tuple(map(float, scales)))

    @property
    def layout(self) -> list[tuple[TargetTransform, slice]]:
        """Each target's transform, with the positions of its outputs."""
        places = _slices([transform.outputs for transform in self.transforms])
        return list(zip(self.transforms, places, strict=True))

    @property
    def result_places(self) -> list[slice]:
        """Where each target's number, or its classes' probabilities, are among `values`."""
        return _slices([transform.classes or 1 for transform in self.transforms])

    def encode(self, targets: Floats) -> Floats:
        """From (rows, targets) to (rows, outputs)."""
        pairs = zip(self.transforms, targets.T, strict=True)
        u = np.hstack([transform.encode(column) for transform, column in pairs])
        return np.asarray((u - self.centers) / self.scales) if self.scales else u

    def decode(self, outputs: Floats) -> Floats:
        """`values`, for rows of numbers."""
        return evaluate(self.values(Inputs(outputs.shape[1])), outputs)

    def values(self, outputs: Value) -> Value:
        u = self._unscaled(outputs)
        return concatenate(transform.value(u[place]) for transform, place in self._runs())

    def deviations(self, outputs: Value, deviations: Value) -> Value:
        u, deviations = self._unscaled(outputs), deviations * Constant(self.scales, "scale")
        return concatenate(kind.deviation(u[at], deviations[at]) for kind, at in self._runs())

    def bounds(self, outputs: Value, half_widths: Value) -> tuple[Value, Value]:
        u, half_widths = self._unscaled(outputs), half_widths * Constant(self.scales, "scale")
        pairs = [
            transform.bounds(u[place], half_widths[place]) for transform, place in self._runs()
        ]
        low, high = map(concatenate, zip(*pairs, strict=True))
        return low, high

    def nearest(self, predictions: Floats, targets: Floats) -> Floats:
        """The predictions, each angle moved by whole periods to be nearest to its target."""
        if not any(periods := [transform.period or 0.0 for transform in self.transforms]):
            return predictions
        turns = np.round(np.nan_to_num(targets - predictions) / [period or 1 for period in periods])
        return np.asarray(predictions + turns * periods)

    def _unscaled(self, outputs: Value) -> Value:
        if not self.scales:
            return outputs
        return outputs * Constant(self.scales, "scale") + Constant(self.centers, "center")

    def _runs(self) -> Iterator[tuple[TargetTransform, slice]]:
        """The layout, in which neighbouring numbers that are alike are joined into one vector."""
        for transform, run in groupby(self.layout, lambda pair: pair[0]):
            places = [place for _, place in run]
            if not (transform.period or transform.classes):
                places = [slice(places[0].start, places[-1].stop)]
            yield from ((transform, place) for place in places)


def _slices(sizes: Sequence[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
