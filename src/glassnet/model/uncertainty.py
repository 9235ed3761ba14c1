"""A regression's error bars, in scaled units. docs/model-file.md has the formulas."""

from collections.abc import Sequence
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from glassnet.arrays import Floats
from glassnet.encoding.clustering import squared_distances
from glassnet.encoding.decoder import LARGEST_LOG
from glassnet.encoding.program import FeatureProgram
from glassnet.network import Network

# The shares of observations at which the interval's width is calibrated.
LEVELS = (0.5, 0.8, 0.9, 0.95, 0.99)

Matrix = tuple[tuple[float, ...], ...]


def normal_width(level: float) -> float:
    """Half the width, in standard deviations, that holds this share of a normal distribution."""
    return -NormalDist().inv_cdf((1 - level) / 2)


def half_widths(widths: Matrix, level: float) -> Floats:
    """For each target, the deviations on either side that hold this share of observations."""
    known, wanted = np.array([normal_width(known) for known in LEVELS]), normal_width(level)
    return np.array([wanted * np.interp(wanted, known, found / known) for found in widths])


def saturated(variance: Floats, ceiling: Floats | float) -> Floats:
    """The variance while it is small, and the ceiling once it is large."""
    return np.asarray(variance / (1 + variance / ceiling))


class Extrapolation(Struct, frozen=True, dict=True):
    """Where the training rows lie, as balls around k-means centres, and the variance beyond them.

    Like a Gaussian process's, the variance levels off. Only outside the box of the training rows
    do its ceilings rise.
    """

    stretches: tuple[float, ...]  # each feature is multiplied by how much the targets depend on it
    centers: Matrix  # of stretched features, as are the next three
    radii: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]
    slopes: tuple[float, ...]  # for each target, how the deviation first grows with distance
    ceiling: float  # of the variance from distance
    disagreement: float  # the least that the members' variance counts for, away from the rows,
    disagreement_ceiling: float  # and the most that it adds
    onset: float  # the distance at which a row is half way to being away
    # Under a logarithm, a modest variance of a large prediction is a huge one in the user's units.
    # So with these (a, b, c) for each target, it is at most max(exp(a − b × mean), c) in the box.
    log_ceilings: Matrix = ()

    def distances(self, features: Floats) -> tuple[Floats, Floats]:
        """Return two columns: the distance beyond the nearest ball, and that outside the box."""
        points = features * self.stretches
        beyond = squared_distances(self._centers, points)  # NumPy is quicker along the longer axis
        np.sqrt(beyond, out=beyond)
        beyond -= np.array(self.radii)[:, None]
        return np.maximum(beyond.min(axis=0), 0)[:, None], self._outside(points)

    def variances(self, features: Floats, spread: Floats, near: Floats) -> tuple[Floats, Floats]:
        """The variance from distance and from the members' `spread`, and how far away each row is.

        `near` is what the spread counts for among the rows. The second result runs from 0 to 1.
        """
        beyond, outside = self.distances(features)
        away, growth = beyond**2 / (beyond**2 + self.onset**2), 1 + outside**2
        weight = near + np.maximum(self.disagreement - near, 0) * away
        from_distance = saturated((beyond * self.slopes) ** 2, self.ceiling * growth)
        return from_distance + saturated(weight * spread, self.disagreement_ceiling * growth), away

    def most_variance(self, features: Floats, mean: Floats) -> Floats | float:
        if not self.log_ceilings:
            return np.inf
        offsets, rates, floors = np.transpose(self.log_ceilings)
        in_box = np.maximum(np.exp(np.minimum(offsets - rates * mean, LARGEST_LOG)), floors)
        return np.asarray(in_box + self._outside(features * self.stretches) ** 2)

    def _outside(self, points: Floats) -> Floats:
        excess = points - points.clip(self.low, self.high)
        return np.asarray(np.linalg.norm(excess, axis=1, keepdims=True))

    @cached_property
    def _centers(self) -> Floats:
        return np.array(self.centers)


class Variances(NamedTuple):
    observation: Floats  # of a new measurement about the prediction
    curve: Floats | None  # of the prediction about the true mean, if that is known


class Uncertainty(Struct, frozen=True, tag_field="kind", tag="calibrated"):
    """An observation's variance is noise + disagreement + distance + what blanks could change."""

    features: FeatureProgram  # of the inputs that matter most
    noise: Network  # from some of those, and then the blend's mean, to each target's log variance
    noise_inputs: tuple[int, ...]
    noise_ranges: tuple[tuple[float, float], ...]  # its outputs are held to those of the training
    disagreement: tuple[float, ...]  # for each target, what the members' variance is multiplied by
    widths: Matrix  # for each target, `normal_width` as measured at LEVELS
    curve_shares: tuple[float, ...] = ()  # of the variance among the rows, what is not noise
    blank_variances: Matrix = ()  # (inputs, targets): what a missing input adds
    extrapolation: Extrapolation | None = None

    def noise_variances(self, features: Floats, mean: Floats) -> Floats:
        logs = self.noise.predict(np.hstack([features[:, self.noise_inputs], mean]))
        return np.asarray(np.exp(logs.clip(*np.transpose(self.noise_ranges))))

    def variances(self, slots: Floats, _: Floats, mean: Floats, spread: Floats) -> Variances:
        """From the rows' inputs, and the members' mean and variance."""
        features, near = self.features.values(slots), np.array(self.disagreement)
        noise = self.noise_variances(features, mean)
        model: Floats = near * spread
        away: Floats | float = 0.0
        most: Floats | float = np.inf
        if self.extrapolation:
            model, away = self.extrapolation.variances(features, spread, near)
            most = self.extrapolation.most_variance(features, mean)
        blanks = np.isnan(slots)
        unknown = blanks @ self.blank_variances if self.blank_variances and blanks.any() else 0.0
        observation = np.minimum(noise + model, most) + unknown
        if not self.curve_shares:
            return Variances(observation, None)
        share = np.array(self.curve_shares)
        curve = share * (noise + model) + (1 - share) * away**2 * model
        return Variances(observation, np.minimum(curve, most) + unknown)


def constant_uncertainty(deviations: Sequence[float]) -> Uncertainty:
    """Normal noise of the same size everywhere, given for each target."""
    count, logs = len(deviations), (2 * np.log(np.maximum(deviations, 1e-16))).tolist()
    noise, widths = Network([count, count], init="zeros"), (tuple(map(normal_width, LEVELS)),)
    ranges = tuple(zip(logs, logs, strict=True))
    return Uncertainty(FeatureProgram(()), noise, (), ranges, (0.0,) * count, widths * count)


class Version1Support(Struct, frozen=True):
    """Where the training rows were: within `reach` of an anchor."""

    inputs: tuple[int, ...]  # which of the blend's features span the space
    stretches: tuple[float, ...]
    anchors: Matrix  # stretched
    reach: float


class Version1Uncertainty(Struct, frozen=True, tag_field="kind", tag="version 1"):
    """The error bars of a version 1 file, which stay as they were saved. They have no ceiling."""

    noise: Network  # from the blend's features at `inputs`, then its mean, to log variances
    inputs: tuple[int, ...]
    disagreement: tuple[float, ...]
    widths: Matrix
    territory: Version1Support | None = None

    def variances(self, _: Floats, features: Floats, mean: Floats, spread: Floats) -> Variances:
        noise = np.exp(self.noise.predict(np.hstack([features[:, self.inputs], mean])))
        variance = noise + spread * self.disagreement
        if support := self.territory:
            points = features[:, support.inputs] * support.stretches
            nearest = np.sqrt(squared_distances(points, np.array(support.anchors)).min(axis=1))
            beyond = np.maximum(nearest - support.reach, 0)[:, None]
            variance += (beyond * (beyond / (beyond + support.reach))) ** 2
        return Variances(variance, None)
