"""Calibrate a regression's error bars: noise, disagreement, distance, blanks and widths."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from glassnet.arrays import Flags, Floats, Ints, known_means
from glassnet.encoding.decoder import LARGEST_LOG
from glassnet.encoding.features import select_features
from glassnet.encoding.operations import MISSING
from glassnet.encoding.program import FeatureProgram
from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.extrapolation import cover_rows, distances_to_training, fit_slopes
from glassnet.fitting.holdouts import Holdout
from glassnet.fitting.noise import fit_noise, student_widths
from glassnet.fitting.refit import refit_gain
from glassnet.fitting.search import SearchResult
from glassnet.fitting.selection import Selection
from glassnet.fitting.splits import held_out_rows
from glassnet.model.blend import Blend
from glassnet.model.uncertainty import Uncertainty, constant_uncertainty, normal_width


class _HeldOutRows(NamedTuple):
    rows: Ints
    slots: Floats
    predictions: Floats
    spreads: Floats  # the variance among the networks behind each prediction
    residuals: Floats
    weights: Floats

    def mean(self, values: Floats) -> Floats:
        return known_means(values, self.weights)

    def variances(self, uncertainty: Uncertainty) -> Floats:
        return uncertainty.variances(self.slots, self.slots, self.predictions, self.spreads)[0]


def calibrate(
    blend: Blend, search: SearchResult, selection: Selection, clusters: Holdout | None
) -> Uncertainty | None:
    scorer, data, config = search.scorer, search.scorer.data, search.scorer.config
    if data.is_classification:
        return None
    rows = held_out_rows(search.folds)
    measured = data.targets.measured(rows)
    residuals = _resampled(scorer.residuals(selection.predictions), measured)
    some = np.random.default_rng(0).permutation(len(rows))[: config.calibration_rows]
    by_row = selection.predictions, selection.variances, residuals, scorer.weights
    held = _HeldOutRows(rows[some], data.slots[rows[some]], *(one[some] for one in by_row))
    base, effects = _from_the_inputs(data, blend, config)

    # Under `time` the rows say less than their number, and errors grow with the horizon.
    independent = min(len(some), *map(scorer.effective_rows, residuals.T))
    effective_rows = np.clip(measured.sum(axis=0), 1, independent)
    correlations = np.array([scorer.serial_correlation(column) for column in residuals.T])
    # The model has more networks than those that left these residuals.
    factors = np.clip(1 - selection.surplus / (held.mean(held.residuals**2) + 1e-30), 0.7, 1.5)
    factors *= 1 + config.horizon_growth * correlations

    inputs = np.sort(np.argsort(-effects, kind="stable")[: config.noise_inputs])
    covariates = np.hstack([base.features.values(held.slots)[:, inputs], held.predictions])
    noise = fit_noise(
        covariates, held.residuals, held.spreads, held.weights, effective_rows, config
    )
    uncertainty = _scaled(replace(base, noise_inputs=tuple(inputs.tolist()), **noise), factors)
    uncertainty = _with_extrapolation(uncertainty, data, held, clusters, config)
    uncertainty = _with_log_ceilings(uncertainty, data, config)
    # A longer refit shrinks the usual errors, but not the rare large ones that rule the variance.
    narrowing = np.sqrt(refit_gain(selection, config) if data.validation is None else 1)
    return replace(
        uncertainty,
        widths=tuple(map(tuple, (narrowing * np.array(uncertainty.widths)).tolist())),
        curve_shares=_curve_shares(data, blend, held, search.folds[0].train, config),
        blank_variances=_blank_variances(uncertainty, data, held, config),
    )


def _resampled(residuals: Floats, measured: Flags) -> Floats:
    """Where a target was not measured, a random one of its other residuals, or else 1."""
    random = np.random.default_rng(0)
    for column, known in zip(residuals.T, measured.T, strict=True):
        column[~known] = np.resize(random.permutation(column[known]), (~known).sum()) + (
            not known.any()
        )
    return residuals


def rough_uncertainty(data: Dataset, blend: Blend, config: RecipeConfig) -> Uncertainty | None:
    """With no held-out rows: a linear fit's residuals or, if it has none, the targets' spread."""
    if data.is_classification:
        return None
    design = np.column_stack([data.values(data.standardized, data.rows), np.ones(len(data.rows))])
    targets, freedom = data.targets.values[data.rows], len(design) - design.shape[1]
    uncertainty = _with_log_ceilings(_from_the_inputs(data, blend, config)[0], data, config)
    if freedom > 0 and data.targets.measured(data.rows).all():
        squares = ((design @ np.linalg.lstsq(design, targets)[0] - targets) ** 2).sum(axis=0)
        widths = (tuple(student_widths(freedom).tolist()),) * data.outputs
        uncertainty = replace(_scaled(uncertainty, squares / freedom + 1e-32), widths=widths)
    return replace(uncertainty, curve_shares=(1.0,) * data.outputs)


def _from_the_inputs(
    data: Dataset, blend: Blend, config: RecipeConfig
) -> tuple[Uncertainty, Floats]:
    """What needs no residuals, with a noise of 1; and the effect of each of its features."""
    sample = data.slots[np.random.default_rng(0).permutation(data.rows)[: config.support_rows]]
    blanks = _variances_of_blanking(blend, sample[: config.blanking_rows], config)
    effects = np.sqrt(blanks.mean(axis=1))[data.standardized.slots]
    kept = np.sort(np.argsort(-effects, kind="stable")[: config.distance_features])
    program: FeatureProgram = select_features(data.standardized, kept.tolist()).lower()
    every = data.slots[data.rows]
    extremes = program.values(np.array([np.fmin.reduce(every), np.fmax.reduce(every)]))
    cover = cover_rows(program.values(sample), extremes, effects[kept], data.outputs, config)
    uncertainty = replace(
        constant_uncertainty([1.0] * data.outputs),
        features=program,
        blank_variances=tuple(map(tuple, blanks.tolist())),
        extrapolation=cover,
    )
    return uncertainty, effects[kept]


def _variances_of_blanking(blend: Blend, slots: Floats, config: RecipeConfig) -> Floats:
    """Return (inputs, targets): how far the blend moves when it is not told an input.

    Of many inputs, only those with the steepest slopes are tried, and the rest are linearised.
    """
    known = ~np.isnan(slots)
    variances, tried = np.zeros((slots.shape[1], blend.outputs)), np.unique(blend.features.slots)
    if len(tried) > config.blanked_inputs:
        few = slots[: config.blanking_rows // 8]
        spreads = np.ma.masked_invalid(slots).var(axis=0).filled(0)
        variances = (blend.slopes(few) ** 2).mean(axis=0).T * spreads[:, None]
        has_no_slope = variances[tried].sum(axis=1) == 0  # a category
        tried = tried[np.lexsort((-variances[tried].sum(axis=1), ~has_no_slope))]
        tried = tried[: config.blanked_inputs + has_no_slope.sum()]
    before = blend.mean(slots)
    for slot in tried[known[:, tried].any(axis=0)]:
        blanked = slots[known[:, slot]]
        blanked[:, slot] = np.nan
        moves = np.abs(blend.mean(blanked) - before[known[:, slot]])
        # So few rows give the 95% quantile of a skewed input only roughly, so aim above it.
        tail = np.quantile(moves, 0.975, axis=0) / normal_width(0.95)
        variances[slot] = np.maximum((moves**2).mean(axis=0), tail**2)
    return variances


def _scaled(uncertainty: Uncertainty, factors: Floats) -> Uncertainty:
    """With each target's noise and disagreement multiplied by a factor."""
    noise = uncertainty.noise.copy()
    noise.biases[-1][:] += np.log(factors)
    ranges = tuple(map(tuple, (uncertainty.noise_ranges + np.log(factors)[:, None]).tolist()))
    disagreement = tuple((factors * uncertainty.disagreement).tolist())
    return replace(uncertainty, noise=noise, noise_ranges=ranges, disagreement=disagreement)


def _with_extrapolation(
    uncertainty: Uncertainty,
    data: Dataset,
    held: _HeldOutRows,
    clusters: Holdout | None,
    config: RecipeConfig,
) -> Uncertainty:
    """Begin the widening as near the rows as the shuffled folds allow: with the smallest balls."""
    cover, program = uncertainty.extrapolation, uncertainty.features
    assert cover
    near = replace(uncertainty, extrapolation=None, blank_variances=())
    before = held.variances(near)
    if clusters:
        rows = held_out_rows(clusters.splits)
        pairs = ((data.values(program, own) for own in split) for split in clusters.splits)
        distances = np.vstack([distances_to_training(cover, *pair) for pair in pairs])
        errors = clusters.predictions - data.targets.values[rows]
        noise = near.noise_variances(data.values(program, rows), clusters.predictions)
        noise += held.mean(held.spreads) * near.disagreement
    for factor in config.radius_factors:
        widening = replace(cover, radii=tuple(factor * radius for radius in cover.radii))
        if clusters:
            widening = fit_slopes(widening, distances, errors, noise, config)
        after = held.variances(replace(near, extrapolation=widening))
        if held.mean(np.log(after / before)).max() <= config.max_inner_widening:
            break
    # What the distance now explains among the rows is no longer noise.
    factors = held.mean(held.residuals**2 / after) / (held.mean(held.residuals**2 / before) + 1e-30)
    return _scaled(replace(uncertainty, extrapolation=widening), factors.clip(0.5, 1))


def _with_log_ceilings(
    uncertainty: Uncertainty, data: Dataset, config: RecipeConfig
) -> Uncertainty:
    """Under a log, the deviation in the user's units is prediction × scale × the scaled one."""
    decoder, ceilings = data.targets.decoder, []
    if not (uncertainty.extrapolation and any(one.log for one in decoder.transforms)):
        return uncertainty
    for (transform, outputs), values in zip(decoder.layout, data.targets.slots.T, strict=True):
        center, scale = decoder.centers[outputs.start], decoder.scales[outputs.start]
        ceiling = (LARGEST_LOG, 0.0, 0.0)
        if transform.log:
            most = config.max_log_deviation * np.nanstd(values[data.rows] / np.exp(center)) / scale
            least = config.min_relative_deviation / scale
            ceiling = (2 * float(np.log(most + 1e-30)), 2 * scale, least**2)
        ceilings += [ceiling] * transform.outputs
    extrapolation = replace(uncertainty.extrapolation, log_ceilings=tuple(ceilings))
    return replace(uncertainty, extrapolation=extrapolation)


def _curve_shares(
    data: Dataset, blend: Blend, held: _HeldOutRows, train: Ints, config: RecipeConfig
) -> tuple[float, ...]:
    """For each target, the share of the held-out variance that is the curve's own error.

    For a linear smoother, a row's residual when held out times that when trained on has the
    noise's variance as its mean. The rest of the held-out variance is the curve's.
    """
    total = held.mean(held.residuals**2) + 1e-30
    if data.validation is None:
        noise = held.mean(
            held.residuals * (blend.mean(held.slots) - data.targets.values[held.rows])
        )
    else:  # the held-out rows were never trained on
        train = train[:: 1 + len(train) // config.calibration_rows]
        errors = blend.mean(data.slots[train]) - data.targets.values[train]
        noise = np.sqrt(total * known_means(errors**2))
    rows = np.maximum(data.targets.measured(data.rows).sum(axis=0), 1)
    shares = np.maximum(1 - noise / total, config.min_curve_parameters / rows)
    return tuple(np.minimum(shares * config.curve_margin**2, 1).tolist())


def _blank_variances(
    uncertainty: Uncertainty, data: Dataset, held: _HeldOutRows, config: RecipeConfig
) -> tuple[tuple[float, ...], ...]:
    """Where held-out rows had blanks, add only what their residuals show to be lacking.

    A category's never falls: its blank also stands for every label that training did not show.
    """
    blanks = np.isnan(held.slots)
    excess = held.residuals**2 - held.variances(replace(uncertainty, blank_variances=()))
    totals = blanks.T @ (excess / np.maximum(blanks.sum(axis=1, keepdims=True), 1))
    prior = config.blank_prior_rows * np.array(uncertainty.blank_variances)
    variances = (totals.clip(0) + prior) / (blanks.sum(axis=0)[:, None] + config.blank_prior_rows)
    labelled = [one.slot for one in data.standardized.indicators if one.category != MISSING]
    variances[labelled] = np.maximum(variances, uncertainty.blank_variances)[labelled]
    return tuple(map(tuple, variances.tolist()))
