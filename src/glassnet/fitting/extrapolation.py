"""Calibrate how the error bars widen away from the data, on clusters that were held out whole."""

import numpy as np
from msgspec.structs import replace

from glassnet.arrays import Floats
from glassnet.encoding.clustering import cluster_means, k_means, squared_distances
from glassnet.fitting.config import RecipeConfig
from glassnet.model.scores import interval_score
from glassnet.model.support import as_matrix
from glassnet.model.uncertainty import Extrapolation, normal_width, saturated


def cover_rows(
    features: Floats, extremes: Floats, effects: Floats, outputs: int, config: RecipeConfig
) -> Extrapolation:
    """Cover the rows with balls, in a space of unit variance where distance counts by `effects`.

    The box also holds the rows of `extremes`, which a sample of the table may have missed.
    """
    stretches = np.hypot(effects, config.min_stretch * np.sqrt(np.mean(effects**2)) + 1e-12)
    stretches /= np.linalg.norm(stretches) * np.maximum(features.std(axis=0), config.min_spread)
    points = np.unique(features, axis=0) * stretches
    count = min(config.balls, len(points) // config.rows_a_ball)
    labels = k_means(points, count, config.min_rows_a_ball)
    centers, sizes = cluster_means(points, labels), np.bincount(labels)
    # As a new row would find them: a row draws its own centre towards itself.
    squares = ((points - centers[labels]) ** 2).sum(axis=1) * (1 + 1 / sizes)[labels] ** 2
    radii = np.sqrt((np.bincount(labels, squares) + 2 * squares.mean()) / (sizes + 2))
    boxed = np.vstack([points, extremes * stretches])
    low, high = as_matrix(np.array([boxed.min(axis=0), boxed.max(axis=0)]))
    return Extrapolation(
        tuple(stretches.tolist()),
        as_matrix(centers),
        tuple(radii.tolist()),
        low,
        high,
        slopes=(config.prior_slope,) * outputs,
        ceiling=config.distance_ceiling**2,
        disagreement=config.far_disagreement,
        disagreement_ceiling=config.disagreement_ceiling**2,
        onset=config.onset,
    )


def distances_to_training(cover: Extrapolation, train: Floats, test: Floats) -> Floats:
    """Return (test rows, balls). A ball that mostly holds test rows is infinitely far."""
    centers = np.array(cover.centers)
    squares = [squared_distances(rows * cover.stretches, centers) for rows in (train, test)]
    kept, lost = (np.bincount(own.argmin(axis=1), minlength=len(centers)) for own in squares)
    share = kept / np.maximum(kept + lost, 1)
    return np.where(share >= min(0.5, share.max()), np.sqrt(squares[1]), np.inf)


def fit_slopes(
    cover: Extrapolation, distances: Floats, residuals: Floats, near: Floats, config: RecipeConfig
) -> Extrapolation:
    """For each target, the slope with the best interval score on the held-out clusters.

    `near` is the variance that the rows would have had among the others. A few clusters are weak
    evidence, so each slope is shrunk towards a prior, which is steeper where the fit is poorer.
    """
    beyond = np.maximum((distances - cover.radii).min(axis=1), 0)
    grid = np.geomspace(*config.slope_range, 30)
    added = saturated(np.outer(grid, beyond) ** 2, cover.ceiling + cover.disagreement_ceiling)
    slopes = []
    for errors, variances in zip(residuals.T, near.T, strict=True):
        halves = normal_width(0.95) * np.sqrt(variances + added)
        scores = np.nansum(interval_score(-halves, halves, errors, 0.95), axis=1)
        prior = config.prior_slope * max(variances.mean(), config.min_prior_variance) ** 0.25
        best = grid[scores.argmin()] if scores.any() else prior
        slopes.append(float(prior**config.prior_weight * best ** (1 - config.prior_weight)))
    return replace(cover, slopes=tuple(slopes))
