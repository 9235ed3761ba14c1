"""The formula of a regression's error bars, in scaled units. `calibration.py` sets its numbers.

An observation's deviation has terms for the noise, the distance from the rows, the networks'
disagreement, and blank inputs. They are joined by `hypot` and never squared, which keeps them in
half the range of sizes, so that fixed point can hold them.
"""

from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from glassnet.arrays import Floats, Ints
from glassnet.columns.schema import Column
from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.features import Features, is_unseen
from glassnet.fitting.support import Support, cluster_means
from glassnet.model.blend import dense_layers
from glassnet.model.intervals import ERROR_BARS
from glassnet.model.targets import LARGEST_LOG
from glassnet.network import Network
from glassnet.program.evaluation import Evaluator
from glassnet.program.graph import (
    Affine,
    Constant,
    Inputs,
    Reduction,
    Value,
    apply,
    clip,
    concatenate,
    distances,
    is_missing,
    tile,
)

_NOISE, _DISTANCE = "Error bars: the noise", "Error bars: the distance from the training rows"
_CURVE_ONSETS = 4  # just beyond the rows, the widening mostly stands for noise
_SAME_SPECIMEN = 2e-5  # a gap between projections that float32 and fixed point can cause
_MOST_SPECIMENS = 2_000  # with more, a new one would often pass for one of them
_hypot = partial(apply, "hypot")


@dataclass(frozen=True)
class Noise:
    """Heteroscedastic noise. Each array has a number for each output."""

    network: Network  # from some features, and then the blend's mean, to log variances
    inputs: tuple[int, ...]
    low: Floats  # an exponential of a network that extrapolates explodes, so it is held to these
    high: Floats
    disagreement: Floats  # what the networks' variance counts for among the rows

    @classmethod
    def even(cls, outputs: int) -> "Noise":
        """With a variance of 1 everywhere."""
        return cls(Network([outputs, outputs], init="zeros"), (), *np.zeros((3, outputs)))

    def times(self, factors: Floats) -> "Noise":
        """With each output's variances multiplied by a factor."""
        network, logs = self.network.copy(), np.log(factors)
        network.biases[-1][:] += logs
        ends = self.low + logs, self.high + logs
        return Noise(network, self.inputs, *ends, self.disagreement * factors)

    def deviation(self, features: Value, mean: Value) -> Value:
        covariates = concatenate([features[self.inputs], mean]) if self.inputs else mean
        logs = dense_layers(self.network, covariates, "log_noise", _NOISE)[1]
        logs = clip(logs, Constant(self.low, "low"), Constant(self.high, "high"))
        return apply("exp", logs * 0.5).named("noise", _NOISE)


@dataclass(frozen=True)
class Extrapolation:
    """The support's clusters as balls, in a space where a feature counts as much as it matters."""

    support: Support
    clusters: Ints
    stretches: Floats  # each feature is multiplied by these
    centers: Floats
    radii: Floats
    low: Floats  # the box of the rows, for each line of `support.measured`
    high: Floats
    slopes: Floats  # for each output, how the deviation first grows with distance

    @classmethod
    def of(
        cls,
        support: Support,
        features: Features,
        extremes: Floats,
        effects: Floats,
        config: RecipeConfig,
    ) -> "Extrapolation":
        """`extremes` has the least and the greatest slots, for each line of `support.measured`."""
        values = features.values(support.slots)
        stretches = np.hypot(effects, config.min_stretch * np.sqrt(np.mean(effects**2)) + 1e-12)
        stretches /= np.linalg.norm(stretches) * np.maximum(values.std(axis=0), config.min_spread)
        points, clusters = values * stretches, support.clusters
        centers, sizes = cluster_means(points, clusters), np.bincount(clusters)
        # As a new row would find them: a row draws its own centre towards itself.
        squares = ((points - centers[clusters]) ** 2).sum(axis=1) * (1 + 1 / sizes)[clusters] ** 2
        radii = np.sqrt((np.bincount(clusters, squares) + 2 * squares.mean()) / (sizes + 2))
        boxes = [
            np.vstack([points[has_output], features.values(ends) * stretches])
            for has_output, ends in zip(support.measured, extremes, strict=True)
        ]
        low, high = np.array([[box.min(axis=0), box.max(axis=0)] for box in boxes]).swapaxes(0, 1)
        slopes = np.array([config.prior_slope])
        return cls(support, clusters, stretches, centers.round(6), radii, low, high, slopes)

    def beyond_and_outside(self, features: Value) -> tuple[Value, Value]:
        """The distance beyond the nearest ball, and that outside the box."""
        point = (features * Constant(self.stretches, "stretches")).named("point", _DISTANCE)
        gaps = distances(point, self.centers) - Constant(self.radii, "radii")
        beyond = apply("max", self.support.nearest(gaps, self.clusters), 0).named(
            "beyond", _DISTANCE
        )
        points = tile(point, len(self.low))
        inside = clip(
            points, Constant(self.low.ravel(), "low"), Constant(self.high.ravel(), "high")
        )
        return beyond, Reduction("hypot", points - inside, len(self.low)).named(
            "outside", _DISTANCE
        )


class KnownSpecimens(NamedTuple):
    """Tells a new specimen from known ones by one projection each, which gives no row away."""

    features: Features  # of the inputs that are the same in all the rows of a specimen
    direction: Floats
    projections: Floats
    deviations: Floats  # for each output, what a new specimen adds

    @classmethod
    def of(cls, features: Features, slots: Floats, deviations: Floats) -> "KnownSpecimens":
        direction = np.random.default_rng(0).normal(size=features.count) / np.sqrt(features.count)
        projections = np.unique((features.values(slots) @ direction).round(6))
        return cls(features, direction, projections[:_MOST_SPECIMENS], deviations)

    def deviation(self, inputs: Value) -> Value:
        section = "Error bars: whether the specimen is new"
        point = self.features.graph(inputs, (), "specimen", section, "t")
        gaps = Affine(point, self.direction[:, None]) - Constant(self.projections, "projections")
        gaps.named("specimen_gaps", section)
        nearest = Reduction("min", apply("max", gaps, 0 - gaps))
        is_new = clip(nearest, _SAME_SPECIMEN, 2 * _SAME_SPECIMEN) / _SAME_SPECIMEN - 1
        return (is_new * Constant(self.deviations, "added")).named("from_specimen", section)


class Deviations(NamedTuple):
    observation: Value  # of a new measurement about the prediction
    curve: Value  # of the prediction about the true mean


@dataclass(frozen=True)
class ErrorBars:
    config: RecipeConfig
    features: Features  # of the inputs that matter most
    noise: Noise
    widths: Floats  # (outputs, LEVELS): an interval's half-width, in deviations
    curve_shares: Floats  # of the variance among the rows, what is not noise
    extrapolation: Extrapolation | None = None
    # Under a logarithm, a modest variance of a large prediction is a huge one in the user's units.
    # So with these (a, b, c) for each output, it is at most max(exp(a − b × mean), c) in the box.
    log_ceilings: Floats | None = None
    blank_variances: Floats | None = None  # (inputs, outputs): what a missing input adds
    specimens: KnownSpecimens | None = None
    unseen_variances: Floats | None = None  # (inputs, outputs): what a label never seen adds,
    columns: tuple[Column, ...] = ()  # in those of these that tell one from a blank

    def deviations(self, inputs: Value, mean: Value, spread: Value | None) -> Deviations:
        """From the networks' mean, and their deviation about it."""
        features = self.features.graph(inputs, (), "covariates", _NOISE, "t")
        noise, near = self.noise.deviation(features, mean), _root(self.noise.disagreement, "near")
        terms, ceiling, curve_terms = [spread * near] if spread else [], None, []
        if far := self.extrapolation:
            beyond, outside = far.beyond_and_outside(features)
            away = beyond / _hypot(beyond, self.config.onset)
            terms = self._away_from_the_rows(
                beyond * Constant(far.slopes, "slopes"), away, outside, spread
            )
            # Among the rows a share of every term is the curve's, and far from them all of these.
            clear = beyond / _hypot(beyond, _CURVE_ONSETS * self.config.onset)
            rest = _root(1 - self.curve_shares, "rest")
            curve_terms = [clear * clear * reduce(_hypot, terms) * rest]
            ceiling = self._ceiling(mean, outside)
        observation = reduce(_hypot, [noise, *terms])
        curve = reduce(_hypot, [observation * _root(self.curve_shares, "share"), *curve_terms])
        both = [apply("min", part, ceiling) if ceiling else part for part in (observation, curve)]
        if self.specimens:
            added = self.specimens.deviation(inputs)
            both = [_hypot(part, added) for part in both]
        if self.blank_variances is not None:
            unknown = Affine(is_missing(inputs).named("blanks", ERROR_BARS), self.blank_variances)
            unknown.named("blank_variances", ERROR_BARS)
            both = [_hypot(part, apply("sqrt", unknown)) for part in both]
        if self.unseen_variances is not None and (unseen := is_unseen(inputs, self.columns)):
            unknown = Affine(unseen.named("new_labels", ERROR_BARS), self.unseen_variances)
            both = [_hypot(part, apply("sqrt", unknown)) for part in both]
        return Deviations(*both)

    def variances(self, slots: Floats, means: Floats, spreads: Floats) -> Floats:
        """Of observations, given the mean and the variance of networks that held these rows out."""
        given = np.hstack([slots, means, np.sqrt(spreads)])
        inputs, ends = Inputs(given.shape[1]), np.cumsum([slots.shape[1], means.shape[1]])
        parts = (inputs[columns] for columns in np.split(np.arange(inputs.size), ends))
        return Evaluator([self.deviations(*parts).observation])(given)[0] ** 2

    def _away_from_the_rows(
        self, rising: Value, away: Value, outside: Value, spread: Value | None
    ) -> list[Value]:
        """Like a Gaussian process's, these level off. Only outside the box do the ceilings rise."""
        config, near = self.config, self.noise.disagreement
        growth = _hypot(outside, 1).named("growth", _DISTANCE)
        terms = [
            _saturated(rising, growth * config.distance_ceiling).named("from_distance", ERROR_BARS)
        ]
        if spread:
            extra = away * _root(np.maximum(config.far_disagreement - near, 0), "far")
            weighted = _hypot(extra, _root(near, "near")) * spread
            saturated = _saturated(weighted, growth * config.disagreement_ceiling)
            terms.append(saturated.named("from_spread", ERROR_BARS))
        return terms

    def _ceiling(self, mean: Value, outside: Value) -> Value | None:
        if self.log_ceilings is None:
            return None
        offsets, rates, floors = self.log_ceilings.T
        logs = apply(
            "min", Constant(offsets, "offset") - mean * Constant(rates, "rate"), LARGEST_LOG
        )
        in_box = apply("max", apply("exp", logs * 0.5), _root(floors, "floor"))
        return _hypot(in_box, outside).named("most", ERROR_BARS)


def _saturated(deviation: Value, ceiling: Value) -> Value:
    """The deviation while it is small, and the ceiling once it is large."""
    return deviation * (ceiling / _hypot(deviation, ceiling))


def _root(variances: ArrayLike, name: str) -> Value:
    return Constant(np.sqrt(variances), name)
