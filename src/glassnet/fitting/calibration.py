"""Calibrate a regression's error bars on its out-of-fold residuals."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from glassnet.arrays import Floats, Ints
from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.search import SearchResult
from glassnet.fitting.selection import Selection
from glassnet.fitting.splits import SplitPlan, held_out_rows
from glassnet.model.blend import Blend
from glassnet.model.uncertainty import LEVELS, Territory, Uncertainty, distances, even_uncertainty
from glassnet.network import Network
from glassnet.network.network import layers_of
from glassnet.solvers.run import Run
from glassnet.solvers.settings import Settings

_PROBE_ROWS = 32


class _VarianceModel(NamedTuple):
    """The variance is `scale` × (exp(`shrinkage` × log noise) + `disagreement` × the members')."""

    shrinkage: float
    disagreement: float
    scale: float
    widths: tuple[float, ...]


def calibrate(
    data: Dataset,
    blend: Blend,
    plan: SplitPlan,
    search: SearchResult,
    selection: Selection,
    config: RecipeConfig,
) -> Uncertainty | None:
    if data.is_classification:
        return None
    sample = _sample(data, plan.rows, config)
    influence = _influences(blend, sample)
    inputs, direct = (
        _most_influential(influence, config.noise_inputs),
        blend.features.direct(),
    )
    values = data.values(direct, held_out_rows(search.folds))[:, inputs]
    all_residuals = search.scorer.residuals(selection.predictions)

    rows = np.random.default_rng(0).permutation(len(values))[: config.calibration_rows]
    weights = search.scorer.weights[rows]
    variances = np.average(all_residuals[rows] ** 2, axis=0, weights=weights) + 1e-30
    residuals = all_residuals[rows] / np.sqrt(variances)
    covariates = np.hstack([values, selection.predictions])[rows]
    noise = Network((covariates.shape[1], data.outputs), init="zeros")
    logs: Floats = np.zeros_like(residuals)
    if len(rows) >= config.noise_min_rows and data.outputs <= config.noise_max_targets:
        noise, logs = _noise_network(covariates, np.abs(residuals), weights, config)
    spreads = selection.variances[rows] / variances
    found = [
        _fit_variance(*own, weights) for own in zip(residuals.T, logs.T, spreads.T, strict=True)
    ]

    # The model has more networks than those that left these residuals.
    scales = [one.scale for one in found] * np.clip(1 - selection.surplus / variances, 0.7, 1.5)
    noise.weights[-1][:] *= [one.shrinkage for one in found]
    noise.biases[-1][:] *= [one.shrinkage for one in found]
    noise.biases[-1][:] += np.log(scales * variances)
    disagreement = tuple((scales * [one.disagreement for one in found]).tolist())
    error = float(np.sqrt(np.mean(all_residuals**2)))
    support = _support(replace(blend, features=direct), sample, influence, error, config)
    return Uncertainty(noise, inputs, disagreement, tuple(one.widths for one in found), support)


def rough_uncertainty(
    data: Dataset, blend: Blend, linear_fit: Floats, config: RecipeConfig
) -> Uncertainty | None:
    """With no held-out rows: a linear fit's residuals or, if it has none, the targets' spread."""
    if data.is_classification:
        return None
    sample, freedom = _sample(data, data.rows, config), len(data.rows) - data.standardized.count - 1
    support = _support(blend, sample, _influences(blend, sample), 1.0, config)
    if freedom < 1:
        return replace(even_uncertainty([1.0] * data.outputs), territory=support)
    squares = ((linear_fit - data.targets.values[data.rows]) ** 2).sum(axis=0)
    widths = (tuple(_student_widths(freedom).tolist()),) * data.outputs
    even = even_uncertainty(np.sqrt(squares / freedom).tolist())
    return replace(even, widths=widths, territory=support)


def _noise_network(
    covariates: Floats, sizes: Floats, weights: Floats, config: RecipeConfig
) -> tuple[Network, Floats]:
    """Return a network for the log variance, and its out-of-fold predictions.

    This is gamma regression of the residuals' sizes by Fisher scoring. Their squares would be
    ruled by a few rows.
    """
    center, scale = covariates.mean(axis=0), covariates.std(axis=0) + 1e-3
    covariates, sizes = (covariates - center) / scale, sizes / (sizes.mean(axis=0) + 1e-30)
    fold_of, logs = np.arange(len(sizes)) % config.noise_folds, np.empty_like(sizes)
    networks = []
    for fold in range(config.noise_folds):
        train, checkpoint = fold_of != fold, None
        network = Network((covariates.shape[1], config.noise_units, sizes.shape[1]), seed=fold)
        network.weights[-1][:] *= config.output_weight_scale
        settings = Settings("bayes", epochs=6, initial_penalty=5)
        for _ in range(config.noise_rounds):
            now = network.predict(covariates[train])
            working = now + np.minimum(sizes[train] / np.exp(now), 5) - 1
            examples = covariates[train], working, weights[train]
            checkpoint = Run(network, examples, settings, None, checkpoint).complete()
        logs[~train] = 2 * network.predict(covariates[~train])
        networks.append(network)

    # One network that takes unscaled covariates, and gives twice the mean of them all.
    firsts, lasts = zip(*map(layers_of, networks), strict=True)
    merged = Network(
        (len(center), config.noise_units * len(networks), sizes.shape[1]), init="zeros"
    )
    first, last = layers_of(merged)
    first.weights[:] = np.hstack([layer.weights for layer in firsts]) / scale[:, None]
    first.biases[:] = np.hstack([layer.biases for layer in firsts]) - center @ first.weights
    last.weights[:] = 2 * np.vstack([layer.weights for layer in lasts]) / len(networks)
    last.biases[:] = 2 * np.mean([layer.biases for layer in lasts], axis=0)
    return merged, logs


def _fit_variance(
    residuals: Floats, logs: Floats, spreads: Floats, weights: Floats
) -> _VarianceModel:
    """The likeliest of a small grid, under a mild prior for even noise and some disagreement."""
    shrinkages, disagreements = (
        grid.reshape(-1, 1) for grid in np.meshgrid(np.linspace(0, 1.2, 7), [0.1, 0.3, 1, 2, 4])
    )
    variances = np.exp(shrinkages * logs) + disagreements * spreads
    scales = (residuals**2 / variances) @ weights / weights.sum() + 1e-6
    deviance = np.log(variances) @ weights + weights.sum() * np.log(scales)
    best = int((deviance + (3 * shrinkages + np.log(disagreements) ** 2).ravel()).argmin())

    sizes = np.abs(residuals) / np.sqrt(scales[best] * variances[best])
    measured = np.quantile(sizes, LEVELS, weights=weights, method="inverted_cdf")
    beyond = len(sizes) * (1 - np.array(LEVELS))  # the rows that each quantile rests on
    widths = (beyond * measured + 10 * _student_widths(len(sizes))) / (beyond + 10)
    shrinkage, disagreement = float(shrinkages[best, 0]), float(disagreements[best, 0])
    widths = tuple(np.maximum.accumulate(widths).tolist())
    return _VarianceModel(shrinkage, disagreement, float(scales[best]), widths)


def _student_widths(freedom: int) -> Floats:
    from scipy.special import stdtrit

    return np.asarray(stdtrit(freedom, (1 + np.array(LEVELS)) / 2))


def _sample(data: Dataset, rows: Ints, config: RecipeConfig) -> Floats:
    return data.slots.take(np.random.default_rng(0).permutation(rows)[: config.support_rows], 0)


def _influences(blend: Blend, slots: Floats) -> Floats:
    """For each number and flag, how far the blend moves when it is swapped between rows."""
    pairs = min(_PROBE_ROWS, len(slots))
    varied = np.unique(blend.features.slots)
    probes = np.tile(slots[:pairs], (len(varied) + 1, 1, 1))
    for place, slot in enumerate(varied):
        probes[place, :, slot] = np.roll(slots[:, slot], 1 + len(slots) // 3)[:pairs]
    means = blend.mean(probes.reshape(-1, slots.shape[1])).reshape(len(probes), -1)
    moves = np.zeros(slots.shape[1])
    moves[varied] = np.sqrt(((means[:-1] - means[-1]) ** 2).mean(axis=1) / 2)
    direct = blend.features.direct().count
    owners = blend.features.slots[:direct]
    # A slot can have two numbers, standardized and deskewed, and one of them is enough.
    repeated = np.ones(direct, bool)
    repeated[np.unique(owners, return_index=True)[1]] = False
    repeated[blend.features.count_of("numeric") :] = False
    return np.where(repeated, -1, moves[owners])


def _most_influential(influence: Floats, count: int) -> tuple[int, ...]:
    order = np.argsort(-influence, kind="stable")[:count]
    return tuple(sorted(order[influence[order] >= 0].tolist()))


def _support(
    blend: Blend, slots: Floats, influence: Floats, error: float, config: RecipeConfig
) -> Territory:
    """Choose each anchor as the row farthest from those before it (Gonzalez 1985)."""
    inputs = _most_influential(influence, config.support_inputs)
    values = blend.features.values(slots)[:, inputs]
    stretches = np.hypot(influence[list(inputs)], 0.3 * error) / np.maximum(values.std(axis=0), 0.3)
    points = values * stretches
    nearest, anchors = np.full(len(points), np.inf), [0]
    while len(anchors) < config.support_anchors:
        nearest = np.minimum(nearest, np.linalg.norm(points - points[anchors[-1]], axis=1))
        if nearest.max() == 0:
            break
        anchors.append(int(nearest.argmax()))
    # A new row from the same source is about as far from the anchors as they are from each other.
    apart = distances(points[anchors], points[anchors]) + np.diag([np.inf] * len(anchors))
    reach = float(np.quantile(apart.min(axis=1), 0.75)) if len(anchors) > 1 else 0.0
    rows = tuple(map(tuple, points[anchors].tolist()))
    return Territory(inputs, tuple(stretches.tolist()), rows, max(reach, 1e-12))
