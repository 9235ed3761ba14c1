"""Lower the error bars of `model/uncertainty.py`, and the unfamiliar flag of `model/support.py`.

Where those add variances, this takes the hypotenuse of deviations. That is the same, in half the
range of sizes, which is what lets fixed point hold it.
"""

from functools import partial, reduce

import numpy as np
from numpy.typing import ArrayLike

from glassnet.encoding.decoder import LARGEST_LOG
from glassnet.encoding.operations import MISSING
from glassnet.exporters.lowering import lower_features, lower_network
from glassnet.exporters.program import (
    Affine,
    Constant,
    Inputs,
    Reduction,
    Value,
    apply,
    clip,
    concatenate,
)
from glassnet.model.blend import Blend
from glassnet.model.state import ModelState
from glassnet.model.support import Support
from glassnet.model.uncertainty import Extrapolation, Matrix, Uncertainty, Version1Uncertainty

_NOISE, _DISTANCE = "Error bars: the noise", "Error bars: the distance from the training rows"
TOTAL, UNFAMILIAR = "Error bars", "Whether the row is unlike the training rows"
_hypot = partial(apply, "hypot")


def lower_spread(blend: Blend, answers: Value, mean: Value) -> Value | None:
    """The members' weighted deviation about their mean. A lone network has none."""
    if (count := len(blend.members)) == 1:
        return None
    gaps = answers - mean[np.repeat(range(mean.size), count)]
    weights = _root([member.share for member in blend.members] * mean.size, "weights")
    return Reduction("hypot", weights * gaps, mean.size).named("spread", TOTAL)


def lower_deviations(
    uncertainty: Uncertainty | Version1Uncertainty,
    inputs: Inputs,
    features: Value,
    mean: Value,
    spread: Value | None,
) -> Value:
    """The root of the variance of an observation."""
    if isinstance(uncertainty, Version1Uncertainty):
        return _version_1_deviations(uncertainty, features, mean, spread)
    if uncertainty.features.stages:
        features = lower_features(uncertainty.features, inputs, "covariates", _NOISE)
    logs = _log_noise(uncertainty, uncertainty.noise_inputs, features, mean)
    low, high = np.transpose(uncertainty.noise_ranges)
    logs = clip(logs, Constant(low, "low"), Constant(high, "high"))
    deviations = apply("exp", logs * 0.5).named("noise", _NOISE)
    if far := uncertainty.extrapolation:
        deviations = _extrapolated(far, uncertainty, deviations, features, mean, spread)
    elif spread:
        deviations = _hypot(deviations, spread * _root(uncertainty.disagreement, "disagreement"))
    if uncertainty.blank_variances:
        unknown = Affine(_blanks(inputs).named("blanks", TOTAL), uncertainty.blank_variances)
        deviations = _hypot(deviations, apply("sqrt", unknown.named("blank_variances", TOTAL)))
    return deviations


def _extrapolated(
    far: Extrapolation,
    uncertainty: Uncertainty,
    noise: Value,
    features: Value,
    mean: Value,
    spread: Value | None,
) -> Value:
    points = (features * Constant(far.stretches, "stretches")).named("point", _DISTANCE)
    gaps = _distances(points, far.centers) - Constant(far.radii, "radii")
    beyond = apply("max", Reduction("min", gaps), 0).named("beyond", _DISTANCE)
    excess = points - clip(points, Constant(far.low, "low"), Constant(far.high, "high"))
    outside = Reduction("hypot", excess).named("outside", _DISTANCE)
    growth = _hypot(outside, 1).named("growth", _DISTANCE)
    rising = beyond * Constant(far.slopes, "slopes")
    parts = [noise, _saturated(rising, growth * far.ceiling**0.5).named("from_distance", TOTAL)]
    if spread:
        near = np.array(uncertainty.disagreement)
        away = beyond / _hypot(beyond, far.onset)
        extra = away * _root(np.maximum(far.disagreement - near, 0), "far")
        weighted = _hypot(extra, _root(near, "near")) * spread
        ceiling = growth * far.disagreement_ceiling**0.5
        parts.append(_saturated(weighted, ceiling).named("from_spread", TOTAL))
    deviations = reduce(_hypot, parts)
    if not far.log_ceilings:
        return deviations
    offsets, rates, floors = np.transpose(far.log_ceilings)
    logs = apply("min", Constant(offsets, "offset") - mean * Constant(rates, "rate"), LARGEST_LOG)
    in_box = apply("max", apply("exp", logs * 0.5), _root(floors, "floor"))
    return apply("min", deviations, _hypot(in_box, outside).named("most", TOTAL))


def _version_1_deviations(
    uncertainty: Version1Uncertainty, features: Value, mean: Value, spread: Value | None
) -> Value:
    logs = _log_noise(uncertainty, uncertainty.inputs, features, mean)
    parts = [apply("exp", logs * 0.5).named("noise", _NOISE)]
    if spread:
        parts.append(spread * _root(uncertainty.disagreement, "disagreement"))
    if support := uncertainty.territory:
        points = features[support.inputs] * Constant(support.stretches, "stretches")
        nearest = Reduction("min", _distances(points.named("point", _DISTANCE), support.anchors))
        beyond = apply("max", nearest - support.reach, 0).named("beyond", _DISTANCE)
        parts.append(beyond * (beyond / (beyond + support.reach)))
    return reduce(_hypot, parts)


def _log_noise(
    uncertainty: Uncertainty | Version1Uncertainty,
    taken: tuple[int, ...],
    features: Value,
    mean: Value,
) -> Value:
    covariates = concatenate([features[taken], mean]) if taken else mean
    return lower_network(uncertainty.noise, covariates, "log_noise", _NOISE)


def _distances(point: Value, centers: Matrix) -> Value:
    """As the root of `squared_distances`."""
    matrix = np.array(centers)
    squares = Affine(point, -2 * matrix.T, (matrix**2).sum(axis=1)).named("centers", _DISTANCE)
    return apply("sqrt", apply("max", squares + Reduction("add", point * point), 0))


def _saturated(deviation: Value, ceiling: Value) -> Value:
    return deviation * (ceiling / _hypot(deviation, ceiling))


def _root(variances: ArrayLike, name: str) -> Value:
    return Constant(np.sqrt(variances), name)


def _blanks(inputs: Value) -> Value:
    return apply("indicator", inputs, MISSING, 1)


def lower_unfamiliar(state: ModelState, inputs: Inputs) -> Value:
    """As `Model.unfamiliar`: 1 or 0."""
    signs = []
    if ranges := {slot: known for slot, known in enumerate(state.ranges) if known}:
        low, high = map(Constant, np.transpose(list(ranges.values())), ("least", "greatest"))
        given = apply("if_missing", inputs[list(ranges)], low)
        is_outside = apply("less", given, low) + apply("less", high, given)
        signs.append(is_outside.named("out_of_range", UNFAMILIAR))
    if support := state.support:
        if support.complete:
            signs.append(_blanks(inputs[support.complete]).named("new_blanks", UNFAMILIAR))
        signs.append(apply("less", support.threshold**0.5, _root_score(support, inputs)))
    if not signs:
        return _blanks(inputs[0]) * 0
    return Reduction("max", concatenate(signs).named("signs", UNFAMILIAR))


def _root_score(support: Support, inputs: Inputs) -> Value:
    """The root of the support's score."""
    features = lower_features(support.features, inputs, "coordinates", UNFAMILIAR)
    point = centered = (features - Constant(support.mean, "mean")).named("centered", UNFAMILIAR)
    if support.components:
        point = Affine(centered, support.components).named("components", UNFAMILIAR)
    whitenings = np.hstack([gaussian.whitening for gaussian in support.gaussians])
    offsets = np.hstack([-np.dot(one.center, one.whitening) for one in support.gaussians])
    whitened = Affine(point, whitenings, offsets).named("whitened", UNFAMILIAR)
    distances = Reduction("hypot", whitened, len(support.gaussians))
    score: Value = Reduction("min", distances.named("mahalanobis", UNFAMILIAR))
    if support.components:
        residual = Reduction("hypot", centered - Affine(point, np.transpose(support.components)))
        score = _hypot(score, residual / support.residual_variance**0.5)
    return score.named("score", UNFAMILIAR)
