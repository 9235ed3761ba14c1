"""From a regression's scaled outputs to its targets in the user's units, with slopes and bounds."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from msgspec import Struct

from glassnet.arrays import Floats

LARGEST_LOG = 80.0  # whose exponential is finite in single precision too
LEAST_RADIUS = 1e-9  # of a cosine and a sine, which give no angle if both are 0


class TargetTransform(Struct, frozen=True):
    """How a target follows from u = center + scale × output.

    It is u or, under `log`, exp(u). One with a `period` has two outputs, which are the cosine and
    the sine of its angle, and it runs from `start` to `start + period`. Either of the first two
    kinds is then held within `low` and `high`.
    """

    log: bool = False
    period: float | None = None
    start: float = 0.0
    low: float | None = None
    high: float | None = None

    @property
    def outputs(self) -> int:
        return 2 if self.period else 1

    def encode(self, targets: Floats) -> Floats:
        """Return u, as (rows, outputs)."""
        if self.period:
            angles = 2 * np.pi / self.period * targets
            return np.column_stack([np.cos(angles), np.sin(angles)])
        return (np.log(targets) if self.log else targets)[:, None]

    def values(self, u: Floats) -> Floats:
        if self.period:
            turned = np.arctan2(u[:, 1], u[:, 0]) * self.period / (2 * np.pi)
            return np.asarray(self.start + (turned - self.start) % self.period)
        return np.clip(self._unlimited(u), *self.limits)

    def slopes(self, u: Floats) -> Floats:
        """∂target/∂u, as (rows, outputs). It is 0 where a limit holds the target."""
        if self.period:
            tangents = np.column_stack([-u[:, 1], u[:, 0]]) / self._radii(u)[:, None] ** 2
            return np.asarray(tangents * self.period / (2 * np.pi))
        free = self._unlimited(u)
        return np.asarray((free if self.log else 1.0) * (free == self.values(u)))[:, None]

    def deviations(self, u: Floats, deviations: Floats) -> Floats:
        """The target's deviation, to first order, from those of u. An angle's is at most 180°."""
        if self.period:
            angles = np.minimum(np.hypot(*deviations.T) / self._radii(u), np.pi)
            return np.asarray(angles * self.period / (2 * np.pi))
        return deviations[:, 0] * (self.values(u) if self.log else 1)

    def bounds(self, u: Floats, half_widths: Floats) -> tuple[Floats, Floats]:
        """An angle's bounds do not wrap, so that the low one is always the lower."""
        if self.period:
            middle, half = self.values(u), self.deviations(u, half_widths)
            return middle - half, middle + half
        return self.values(u - half_widths), self.values(u + half_widths)

    def _unlimited(self, u: Floats) -> Floats:
        return np.exp(u[:, 0].clip(-LARGEST_LOG, LARGEST_LOG)) if self.log else u[:, 0]

    @property
    def limits(self) -> tuple[float, float]:
        return -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high

    @staticmethod
    def _radii(u: Floats) -> Floats:
        return np.asarray(np.maximum(np.hypot(*u.T), LEAST_RADIUS))


class TargetDecoder(Struct, frozen=True, dict=True):
    """Its methods take scaled outputs, as (rows, outputs), and give (rows, targets).

    A classifier's has no centers, and leaves the outputs as they are.
    """

    centers: tuple[float, ...] = ()  # one for each output, as are the scales
    scales: tuple[float, ...] = ()
    transforms: tuple[TargetTransform, ...] = ()  # one for each target, or none if all are plain

    @cached_property
    def layout(self) -> list[tuple[TargetTransform, slice]]:
        """Each target's transform, with the positions of its outputs."""
        transforms = self.transforms or (TargetTransform(),) * len(self.scales)
        ends = np.cumsum([transform.outputs for transform in transforms]).tolist()
        pairs = zip(transforms, ends, strict=True)
        return [(transform, slice(end - transform.outputs, end)) for transform, end in pairs]

    def encode(self, targets: Floats) -> Floats:
        """The inverse of `values`."""
        pairs = zip(self.layout, targets.T, strict=True)
        u = np.hstack([transform.encode(column) for (transform, _), column in pairs])
        return np.asarray((u - self.centers) / self.scales)

    def values(self, outputs: Floats) -> Floats:
        if not self.transforms:
            return outputs * self.scales + self.centers if self.scales else outputs
        return np.column_stack([transform.values(u) for transform, u, _ in self._each(outputs)])

    def slopes(self, outputs: Floats, slopes: Floats) -> Floats:
        """Turn ∂output/∂input into ∂target/∂input. Both are (rows, ·, inputs)."""
        slopes = slopes * np.array(self.scales)[:, None]
        chained = [
            np.einsum("ro,roi->ri", transform.slopes(u), slopes[:, place])
            for transform, u, place in self._each(outputs)
        ]
        return np.stack(chained, axis=1)

    def deviations(self, outputs: Floats, deviations: Floats) -> Floats:
        deviations = deviations * self.scales
        each = self._each(outputs)
        return np.column_stack([one.deviations(u, deviations[:, place]) for one, u, place in each])

    def bounds(self, outputs: Floats, half_widths: Floats) -> tuple[Floats, Floats]:
        half_widths = half_widths * self.scales
        pairs = [one.bounds(u, half_widths[:, place]) for one, u, place in self._each(outputs)]
        low, high = map(np.column_stack, zip(*pairs, strict=True))
        return low, high

    def nearest(self, predictions: Floats, targets: Floats) -> Floats:
        """The predictions, each angle moved by whole periods to be nearest to its target."""
        if not any(periods := [transform.period or 0.0 for transform in self.transforms]):
            return predictions
        turns = np.round(np.nan_to_num(targets - predictions) / [one or 1 for one in periods])
        return np.asarray(predictions + turns * periods)

    def _each(self, outputs: Floats) -> Iterator[tuple[TargetTransform, Floats, slice]]:
        u = outputs * self.scales + self.centers
        return ((transform, u[:, place], place) for transform, place in self.layout)
