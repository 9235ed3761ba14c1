"""Fit the variance among the rows to out-of-fold residuals: heteroscedastic noise, and widths."""

import numpy as np

from glassnet.arrays import Floats
from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.error_bars import Noise
from glassnet.fitting.initialization import OUTPUT_WEIGHT_SCALE
from glassnet.model.intervals import LEVELS
from glassnet.network import Network
from glassnet.network.network import layers_of
from glassnet.solvers.settings import Settings

_FOLDS, _UNITS, _MOST_TARGETS = 4, 4, 10


def fit_noise(
    covariates: Floats,
    residuals: Floats,
    spreads: Floats,
    weights: Floats,
    effective_rows: Floats,
    config: RecipeConfig,
) -> tuple[Noise, Floats]:
    """Return the noise, which takes every covariate, and the widths of intervals under it."""
    totals = np.average(residuals**2, axis=0, weights=weights) + 1e-30
    residuals, spreads = residuals / np.sqrt(totals), spreads / totals
    noise = Network((covariates.shape[1], len(totals)), init="zeros")
    logs: Floats = np.zeros_like(residuals)
    if effective_rows.min() >= config.noise_min_rows and len(totals) <= _MOST_TARGETS:
        noise, logs = _noise_network(covariates, np.abs(residuals), weights, config)
    by_target = zip(residuals.T, logs.T, spreads.T, strict=True)
    powers, disagreements, scales = np.transpose(
        [_likeliest(*parts, weights) for parts in by_target]
    )

    sizes = np.abs(residuals) / np.sqrt(scales * (np.exp(powers * logs) + disagreements * spreads))
    # Too small a variance is the worse mistake, so it is raised by its own standard error.
    margins = 1 + (sizes**2).std(axis=0) / np.sqrt(len(sizes))
    scales, sizes = scales * margins, sizes / np.sqrt(margins)
    noise.weights[-1][:] *= powers
    noise.biases[-1][:] = noise.biases[-1] * powers + np.log(scales * totals)
    given = noise.predict(covariates)
    ceilings = np.log(np.maximum(config.noise_ceiling**2, totals))
    low, high = np.minimum([given.min(axis=0), given.max(axis=0)], ceilings)
    widths = [_widths(*pair, weights, config) for pair in zip(sizes.T, effective_rows, strict=True)]
    return Noise(noise, (), low, high, scales * disagreements), np.array(widths)


def _noise_network(
    covariates: Floats, sizes: Floats, weights: Floats, config: RecipeConfig
) -> tuple[Network, Floats]:
    """Return a network for the log variance, and its out-of-fold predictions.

    This is gamma regression of the residuals' sizes by Fisher scoring. Their squares would be
    ruled by a few rows.
    """
    from glassnet.solvers.run import Run

    center, scale = covariates.mean(axis=0), covariates.std(axis=0) + 1e-3
    covariates, sizes = (covariates - center) / scale, sizes / (sizes.mean(axis=0) + 1e-30)
    fold_of, logs = np.arange(len(sizes)) % _FOLDS, np.empty_like(sizes)
    networks = []
    for fold in range(_FOLDS):
        train, checkpoint = fold_of != fold, None
        network = Network((covariates.shape[1], _UNITS, sizes.shape[1]), seed=fold)
        network.weights[-1][:] *= OUTPUT_WEIGHT_SCALE
        settings = Settings("bayes", epochs=12, initial_penalty=5, dtype="float32")
        for _ in range(config.noise_rounds):
            now = network.predict(covariates[train])
            working = now + np.minimum(sizes[train] / np.exp(now), 5) - 1
            examples = covariates[train], working, weights[train]
            checkpoint = Run(network, examples, settings, None, checkpoint).complete()
        logs[~train] = 2 * network.predict(covariates[~train])
        networks.append(network)

    # One network that takes unscaled covariates, and gives twice the mean of them all.
    firsts, lasts = zip(*map(layers_of, networks), strict=True)
    merged = Network((len(center), _UNITS * len(networks), sizes.shape[1]), init="zeros")
    first, last = layers_of(merged)
    first.weights[:] = np.hstack([layer.weights for layer in firsts]) / scale[:, None]
    first.biases[:] = np.hstack([layer.biases for layer in firsts]) - center @ first.weights
    last.weights[:] = 2 * np.vstack([layer.weights for layer in lasts]) / len(networks)
    last.biases[:] = 2 * np.mean([layer.biases for layer in lasts], axis=0)
    return merged, logs


def _likeliest(residuals: Floats, logs: Floats, spreads: Floats, weights: Floats) -> list[float]:
    """The best variance of the form scale × (exp(power × logs) + disagreement × spreads).

    It is the likeliest of a small grid, under a mild prior for even noise and a disagreement of 1.
    """
    powers, disagreements = (
        grid.reshape(-1, 1) for grid in np.meshgrid(np.linspace(0, 1.2, 7), [0.1, 0.3, 1, 2, 4])
    )
    variances = np.exp(powers * logs) + disagreements * spreads
    scales = (residuals**2 / variances) @ weights / weights.sum() + 1e-6
    deviance = np.log(variances) @ weights + weights.sum() * np.log(scales)
    best = (deviance + (3 * powers + np.log(disagreements) ** 2).ravel()).argmin()
    return [powers[best, 0], disagreements[best, 0], scales[best]]


def _widths(sizes: Floats, rows: float, weights: Floats, config: RecipeConfig) -> Floats:
    """Quantiles of the normalised conformal scores (Lei et al. 2018), shrunk towards Student's."""
    measured = np.quantile(sizes, LEVELS, weights=weights, method="inverted_cdf")
    beyond, prior = rows * (1 - np.array(LEVELS)), config.width_prior_rows
    widths = (beyond * measured + prior * student_widths(rows)) / (beyond + prior)
    return np.maximum.accumulate(widths)


def student_widths(freedom: float) -> Floats:
    from scipy.special import stdtrit

    return np.asarray(stdtrit(freedom, (1 + np.array(LEVELS)) / 2))
