"""Calibrate a regression's error bars on held-out rows: noise, distance, blanks and widths."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glassnet.arrays import Flags, Floats, Ints, known_means, squared_distances
from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.error_bars import ErrorBars, Extrapolation, KnownSpecimens, Noise
from glassnet.fitting.features import select_features
from glassnet.fitting.holdouts import Holdout, Holdouts
from glassnet.fitting.noise import fit_noise, student_widths
from glassnet.fitting.refit import FittedBlend, refit_gain
from glassnet.fitting.selection import Selection
from glassnet.fitting.splits import held_out_rows
from glassnet.fitting.support import Support
from glassnet.model.intervals import NORMAL_WIDTHS, normal_width
from glassnet.model.scores import interval_score
from glassnet.model.targets import LARGEST_LOG
from glassnet.program.differentiation import jacobian
from glassnet.program.evaluation import evaluate

_DIFFERENTIATED_OUTPUTS = 8  # of more, each of these stands for its neighbours
_RADIUS_FACTORS = (0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 3)


class _HeldOutRows(NamedTuple):
    rows: Ints
    slots: Floats
    predictions: Floats
    spreads: Floats  # the variance among the networks behind each prediction
    residuals: Floats
    weights: Floats

    def mean(self, values: Floats) -> Floats:
        return known_means(values, self.weights)

    def variances(self, bars: ErrorBars) -> Floats:
        return bars.variances(self.slots, self.predictions, self.spreads)


def calibrate(
    blend: FittedBlend,
    support: Support,
    selection: Selection,
    holdouts: Holdouts,
) -> ErrorBars:
    """For later rows if they drift, else shuffled ones; then for new clusters and specimens."""
    holdout, clusters = holdouts.later or holdouts.searched, holdouts.clusters
    scorer, data, config = holdout.scorer, holdout.scorer.data, holdout.scorer.config
    rows = held_out_rows(holdout.splits)
    measured = data.targets.measured(rows)
    residuals = _resampled(scorer.residuals(holdout.predictions), measured)
    if data.doubts is not None:
        residuals += data.doubts[rows] * np.random.default_rng(0).normal(size=residuals.shape)
    some = np.random.default_rng(0).permutation(len(rows))[: config.calibration_rows]
    by_row = holdout.predictions, holdout.spreads, residuals, scorer.weights
    held = _HeldOutRows(rows[some], data.slots[rows[some]], *(values[some] for values in by_row))
    bars, effects = _from_the_inputs(data, blend, support, config)

    # Rows in time order say less than their number, and errors grow with the horizon.
    independent = min(len(some), *map(scorer.effective_rows, residuals.T))
    effective_rows = np.clip(measured.sum(axis=0), 1, independent)
    correlations = np.array([scorer.serial_correlation(column) for column in residuals.T])
    factors = 1 + config.horizon_growth * correlations

    inputs = np.sort(np.argsort(-effects, kind="stable")[: config.noise_inputs])
    covariates = np.hstack([bars.features.values(held.slots)[:, inputs], held.predictions])
    noise, widths = fit_noise(
        covariates, held.residuals, held.spreads, held.weights, effective_rows, config
    )
    bars = replace(bars, noise=replace(noise, inputs=tuple(inputs.tolist())).times(factors))
    bars = _with_extrapolation(bars, data, held, clusters) if bars.extrapolation else bars
    bars = replace(bars, log_ceilings=_log_ceilings(data, config))
    # A longer refit shrinks the usual errors, but not the rare large ones that rule the variance.
    narrowing = np.sqrt(refit_gain(selection, config) if data.validation is None else 1)
    bars = replace(
        bars,
        widths=narrowing * widths,
        curve_shares=_curve_shares(data, blend, held, holdout.splits[0].train, config),
        blank_variances=_blank_variances(bars, data, held),
    )
    return replace(bars, specimens=_known_specimens(bars, holdouts))


def _known_specimens(bars: ErrorBars, holdouts: Holdouts) -> KnownSpecimens | None:
    """With the variance that the bars lacked on specimens that were held out whole."""
    specimens, grouped = holdouts.specimens, holdouts.grouped
    if holdouts.later or not (specimens and grouped and holdouts.is_harder(grouped)):
        return None
    data, rows = grouped.scorer.data, held_out_rows(grouped.splits)
    allowed = bars.variances(data.slots[rows], grouped.predictions, grouped.spreads)
    squares = grouped.scorer.residuals(grouped.predictions) ** 2
    excess = (squares - allowed).mean(axis=0)
    if specimens.varying is None:
        # Replicated settings: holding some out leaves gaps in a curve, which would rule the mean.
        excess = np.median(squares / normal_width(0.5) ** 2 - allowed, axis=0)
    fixed = np.flatnonzero(
        (data.standardized.slots != specimens.varying)
        & (data.standardized.slots < data.given_inputs)
    )
    features = select_features(data.standardized, fixed.tolist())
    return KnownSpecimens.of(features, data.slots[data.rows], np.sqrt(excess.clip(0)))


def _resampled(residuals: Floats, measured: Flags) -> Floats:
    """Where a target was not measured, a random one of its other residuals, or else 1."""
    random = np.random.default_rng(0)
    for column, known in zip(residuals.T, measured.T, strict=True):
        column[~known] = np.resize(random.permutation(column[known]), (~known).sum()) + (
            not known.any()
        )
    return residuals


def rough_error_bars(
    data: Dataset, blend: FittedBlend, support: Support, config: RecipeConfig
) -> ErrorBars:
    """With no held-out rows: a linear fit's residuals or, if it has none, the targets' spread."""
    design = np.column_stack([data.values(data.standardized, data.rows), np.ones(len(data.rows))])
    targets, freedom = data.targets.values[data.rows], len(design) - design.shape[1]
    bars, _ = _from_the_inputs(data, blend, support, config)
    if data.trend:
        freedom = max(data.trend.estimate.freedom, 1)
        noise = bars.noise.times(np.array([len(design) / freedom]))
        bars = replace(
            bars, noise=noise, widths=student_widths(freedom)[None], curve_shares=np.zeros(1)
        )
    elif freedom > 0 and data.targets.measured(data.rows).all():
        squares = ((design @ np.linalg.lstsq(design, targets)[0] - targets) ** 2).sum(axis=0)
        widths = np.tile(student_widths(freedom), (data.outputs, 1))
        bars = replace(bars, noise=bars.noise.times(squares / freedom + 1e-32), widths=widths)
    return replace(bars, log_ceilings=_log_ceilings(data, config))


def _from_the_inputs(
    data: Dataset, blend: FittedBlend, support: Support, config: RecipeConfig
) -> tuple[ErrorBars, Floats]:
    """What needs no residuals, with a noise of 1; and the effect of each of its features."""
    blanks = _variances_of_blanking(blend.thinned(), support.slots[: config.blanking_rows], config)
    effects = np.sqrt(blanks.mean(axis=1))[data.standardized.slots]
    kept = np.sort(np.argsort(-effects, kind="stable")[: config.distance_features])
    features = select_features(data.standardized, kept.tolist())
    # The support has only a sample, which may have missed the ends of a range.
    measured = data.targets.measured(data.rows).T
    lines = [data.rows] if len(support.measured) == 1 else [data.rows[has] for has in measured]
    extremes = np.array([data.extremes(rows) for rows in lines])
    bars = ErrorBars(
        config,
        features,
        Noise.even(data.outputs),
        widths=np.tile(NORMAL_WIDTHS, (data.outputs, 1)),
        curve_shares=np.ones(data.outputs),
        extrapolation=Extrapolation.of(support, features, extremes, effects[kept], config),
        blank_variances=blanks,
        unseen_variances=blanks,
        columns=data.columns,
    )
    if data.trend and data.trend.is_alone:  # which the caller trusts however far it goes
        bars = replace(bars, extrapolation=None)
    return bars, effects[kept]


def _variances_of_blanking(blend: FittedBlend, slots: Floats, config: RecipeConfig) -> Floats:
    """Return (inputs, outputs): how far the blend moves when it is not told an input.

    Of many inputs, only those with the steepest slopes are tried, and the rest are linearised.
    """
    known, outputs = ~np.isnan(slots), (before := blend.predict(slots)).shape[1]
    variances, tried = np.zeros((slots.shape[1], outputs)), np.unique(blend.features.slots)
    if len(tried) > config.blanked_inputs:
        few, step = slots[: config.blanking_rows // 8], -(-outputs // _DIFFERENTIATED_OUTPUTS)
        slopes = evaluate(jacobian(blend.mean[::step], blend.inputs), few)
        squares = (slopes**2).mean(axis=0).reshape(-1, slots.shape[1]).repeat(step, axis=0)
        variances = squares[:outputs].T * np.ma.masked_invalid(slots).var(axis=0).filled(0)[:, None]
        has_no_slope = variances[tried].sum(axis=1) == 0  # a category
        tried = tried[np.lexsort((-variances[tried].sum(axis=1), ~has_no_slope))]
        tried = tried[: config.blanked_inputs + has_no_slope.sum()]
    for slot in tried[known[:, tried].any(axis=0)]:
        blanked = slots[known[:, slot]]
        blanked[:, slot] = np.nan
        moves = blend.predict(blanked) - before[known[:, slot]]
        if not known[:, slot].all():  # what a blank adds on average was learnt, and is no error
            moves -= moves.mean(axis=0)
        # So few rows give the 95% quantile of a skewed input only roughly, so aim above it.
        tail = np.quantile(np.abs(moves), 0.975, axis=0) / normal_width(0.95)
        variances[slot] = np.maximum((moves**2).mean(axis=0), tail**2)
    return variances


def _with_extrapolation(
    bars: ErrorBars, data: Dataset, held: _HeldOutRows, clusters: Holdout | None
) -> ErrorBars:
    """Begin the widening as near the rows as the shuffled folds allow: with the smallest balls."""
    balls, config = bars.extrapolation, bars.config
    assert balls
    near = replace(bars, extrapolation=None, blank_variances=None)
    before = held.variances(near)
    if clusters:
        rows = held_out_rows(clusters.splits)
        pairs = ((data.values(bars.features, part) for part in split) for split in clusters.splits)
        distances = np.vstack([_distances_to_training(balls, *pair) for pair in pairs])
        errors = clusters.predictions - data.targets.values[rows]
        spreads = np.broadcast_to(held.mean(held.spreads), errors.shape)
        variances = near.variances(data.slots[rows], clusters.predictions, spreads)
    for factor in _RADIUS_FACTORS:
        widening = replace(balls, radii=factor * balls.radii)
        if clusters:
            beyond = np.maximum((distances - widening.radii).min(axis=1), 0)
            widening = replace(widening, slopes=_best_slopes(beyond, errors, variances, config))
        after = held.variances(replace(near, extrapolation=widening))
        if held.mean(np.log(after / before)).max() <= config.max_inner_widening:
            break
    # What the distance now explains among the rows is no longer noise.
    factors = held.mean(held.residuals**2 / after) / (held.mean(held.residuals**2 / before) + 1e-30)
    return replace(bars, extrapolation=widening, noise=bars.noise.times(factors.clip(0.5, 1)))


def _distances_to_training(balls: Extrapolation, train: Floats, test: Floats) -> Floats:
    """Return (test rows, balls). A ball that mostly holds test rows is infinitely far."""
    squares = [squared_distances(rows * balls.stretches, balls.centers) for rows in (train, test)]
    kept, lost = (np.bincount(part.argmin(axis=1), minlength=len(balls.radii)) for part in squares)
    share = kept / np.maximum(kept + lost, 1)
    return np.where(share >= min(0.5, share.max()), np.sqrt(squares[1]), np.inf)


def _best_slopes(beyond: Floats, residuals: Floats, near: Floats, config: RecipeConfig) -> Floats:
    """For each output, the slope with the best interval score on the held-out clusters.

    `near` is the variance that the rows would have had among the others. A few clusters are weak
    evidence, so each slope is shrunk towards a prior, which is steeper where the fit is poorer.
    """
    grid = np.geomspace(0.02, 10, 30)
    rising = np.outer(grid, beyond) ** 2
    added = rising / (1 + rising / (config.distance_ceiling**2 + config.disagreement_ceiling**2))
    slopes = []
    for errors, variances in zip(residuals.T, near.T, strict=True):
        halves = normal_width(0.95) * np.sqrt(variances + added)
        scores = np.nansum(interval_score(-halves, halves, errors, 0.95), axis=1)
        prior = config.prior_slope * max(variances.mean(), config.min_prior_variance) ** 0.25
        best = grid[scores.argmin()] if scores.any() else prior
        slopes.append(prior**config.prior_weight * best ** (1 - config.prior_weight))
    return np.array(slopes)


def _log_ceilings(data: Dataset, config: RecipeConfig) -> Floats | None:
    """Under a log, the deviation in the user's units is prediction × scale × the scaled one."""
    decoder, ceilings = data.targets.decoder, []
    if data.trend or not any(transform.log for transform in decoder.transforms):
        return None
    for (transform, outputs), values in zip(decoder.layout, data.targets.slots.T, strict=True):
        center, scale = decoder.centers[outputs.start], decoder.scales[outputs.start]
        ceiling = (LARGEST_LOG, 0.0, 0.0)
        if transform.log:
            most = config.max_log_deviation * np.nanstd(values[data.rows] / np.exp(center)) / scale
            least = config.min_relative_deviation / scale
            ceiling = (2 * float(np.log(most + 1e-30)), 2 * scale, least**2)
        ceilings += [ceiling] * transform.outputs
    return np.array(ceilings)


def _curve_shares(
    data: Dataset, blend: FittedBlend, held: _HeldOutRows, train: Ints, config: RecipeConfig
) -> Floats:
    """For each output, the share of the held-out variance that is the curve's own error.

    For a linear smoother, a row's residual when held out times that when trained on has the
    noise's variance as its mean. The rest of the held-out variance is the curve's.
    """
    total = held.mean(held.residuals**2) + 1e-30
    if data.validation is None:
        errors = blend.predict(held.slots) - data.targets.values[held.rows]
        noise = held.mean(held.residuals * errors)
    else:  # the held-out rows were never trained on
        train = train[:: 1 + len(train) // config.calibration_rows]
        errors = blend.predict(data.slots[train]) - data.targets.values[train]
        noise = np.sqrt(total * known_means(errors**2))
    rows = np.maximum(data.targets.measured(data.rows).sum(axis=0), 1)
    shares = np.maximum(1 - noise / total, config.min_curve_parameters / rows)
    return np.asarray(np.minimum(shares, 1))


def _blank_variances(bars: ErrorBars, data: Dataset, held: _HeldOutRows) -> Floats:
    """Where held-out rows had blanks, add only what their residuals show to be lacking."""
    blanks, guessed = np.isnan(held.slots), bars.blank_variances
    prior_rows = bars.config.blank_prior_rows
    assert guessed is not None
    excess = held.residuals**2 - held.variances(replace(bars, blank_variances=None))
    totals = blanks.T @ (excess / np.maximum(blanks.sum(axis=1, keepdims=True), 1))
    variances = (totals.clip(0) + prior_rows * guessed) / (blanks.sum(axis=0)[:, None] + prior_rows)
    return np.asarray(variances)
