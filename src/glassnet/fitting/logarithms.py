"""Choose which columns to take logarithms of, and settle each target's transform.

Small Gaussian processes are the pilots. They give each row's leave-one-out residual in closed
form, so a few options can be compared for the cost of one network.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from glassnet.arrays import Floats
from glassnet.columns.schema import Column, Schema
from glassnet.errors import InputError
from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.gaussian_process import fit_kernel
from glassnet.fitting.options import FitOptions
from glassnet.fitting.prior_knowledge import PriorKnowledge
from glassnet.fitting.scaling import is_skewed_unless_logged, standardized_features
from glassnet.fitting.targets import encode_targets
from glassnet.model.targets import TargetTransform

_MIN_RATIO = 8.0  # greatest over least: with less, a logarithm is nearly a straight line
_MIN_BULK_RATIO = 15.0  # of the outer deciles: even draws from 0 to 1 have 9

Names = frozenset[str]


def check_logs(schema: Schema, inputs: Floats, targets: Floats, knowledge: PriorKnowledge) -> None:
    for columns, values, logged in [
        (schema.inputs, inputs, knowledge.log_inputs),
        (schema.targets, targets, knowledge.log_targets),
    ]:
        for column, own in zip(columns, values.T, strict=True):
            if column.name in logged and (own <= 0).any():
                raise InputError(
                    f"log names {column.name!r}, but it goes down to {np.nanmin(own):g}, and only "
                    "a number above 0 has a logarithm: add a constant to it, or leave it out of log"
                )
    for column, own in zip(schema.targets, targets.T, strict=True):
        if column.name in knowledge.log_targets and not _is_of_usual_size(own):
            raise InputError(
                f"under a log, {column.name!r} must lie from 1e-30 to 1e30: change its units"
            )


def _is_of_usual_size(targets: Floats) -> bool:
    """Whether the decoder's exponential, which is held within e^±80, can give them all."""
    return not ((targets < 1e-30) | (targets > 1e30)).any()


def is_logarithmic(values: Floats) -> bool:
    """Whether numbers are best seen on a log scale, going by themselves alone."""
    low, high = np.quantile(values, [0.1, 0.9])
    is_spread = _is_wide_ranging(values) and high > _MIN_BULK_RATIO * low
    return bool(is_spread) and is_skewed_unless_logged(values)


def choose_logs(
    schema: Schema, inputs: Floats, targets: Floats, options: FitOptions, config: RecipeConfig
) -> PriorKnowledge:
    """Try the targets' logs, then those of no input, of the skewed ones and of all that can be."""
    knowledge = options.knowledge
    complete = np.flatnonzero(~np.isnan(targets).any(axis=1))
    if knowledge.logs_given or not options.may_transform or len(complete) < config.log_min_rows:
        return knowledge
    sample = np.random.default_rng(0).permutation(complete)[: config.log_pilot_rows]
    wide_inputs = _wide_ranging(schema.inputs, inputs, config) - {*knowledge.input_periods}
    wide_targets = _wide_ranging(schema.targets, targets, config) - {*knowledge.target_periods}
    pairs = zip(schema.targets, targets.T, strict=True)
    wide_targets &= {column.name for column, own in pairs if _is_of_usual_size(own)}
    one_curve = len(schema.targets) >= config.min_curve_targets
    if options.loss in ("huber", "poisson") or (one_curve and len(wide_targets) < targets.shape[1]):
        wide_targets = frozenset()
    skewed = frozenset(
        column.name
        for column, values in zip(schema.inputs, inputs.T, strict=True)
        if column.name in wide_inputs and is_skewed_unless_logged(values)
    )

    @cache
    def pilot(log_inputs: Names, log_targets: Names) -> tuple[Floats, Floats]:
        trial = replace(knowledge, log_inputs=log_inputs, log_targets=log_targets)
        return _leave_one_out(schema, inputs[sample], targets[sample], trial, config)

    log_targets: Names = frozenset()
    if wide_targets:
        before, after = pilot(skewed, log_targets), pilot(skewed, wide_targets)
        better = _logs_are_better(before, after, one_curve, config)
        names = [one.name for one in schema.targets if one.name not in knowledge.target_periods]
        log_targets = wide_targets & {name for name, own in zip(names, better, strict=True) if own}
    # A skewed input keeps its log unless the pilots object, and any other must earn one.
    choices = list(dict.fromkeys([skewed, frozenset(), wide_inputs]))

    def merit(logs: Names) -> float:
        likelihoods, _ = pilot(logs, log_targets)
        return float(likelihoods.mean()) - config.log_input_margin * (logs != skewed)

    can_compare = len(choices) > 1 and any(
        column.name not in knowledge.target_periods for column in schema.targets
    )
    log_inputs = max(choices, key=merit) if can_compare else skewed
    return replace(knowledge, log_inputs=log_inputs, log_targets=log_targets)


def _is_wide_ranging(values: Floats) -> bool:
    """Whether they are positive, and have three levels over a good part of a decade at least."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return bool(0 < low <= high / _MIN_RATIO and ((low < values) & (values < high)).any())


def _wide_ranging(columns: tuple[Column, ...], table: Floats, config: RecipeConfig) -> Names:
    pairs = zip(columns, table.T, strict=True) if len(columns) <= config.max_log_columns else ()
    return frozenset(
        column.name
        for column, values in pairs
        if not column.categories and _is_wide_ranging(values)
    )


def _leave_one_out(
    schema: Schema, inputs: Floats, targets: Floats, knowledge: PriorKnowledge, config: RecipeConfig
) -> tuple[Floats, Floats]:
    """Return the rows' log-likelihoods and squared errors, both in the user's units."""
    kept = [one.name not in knowledge.target_periods for one in schema.targets]
    scored = tuple(column for column, own in zip(schema.targets, kept, strict=True) if own)
    logged = np.array([column.name in knowledge.log_targets for column in scored])
    transforms, targets = tuple(TargetTransform(bool(own)) for own in logged), targets[:, kept]
    rows = np.arange(len(inputs))
    encoded = encode_targets(scored, targets, rows, None, True, transforms=transforms)
    features = standardized_features(
        schema.inputs, inputs, True, knowledge.log_inputs, knowledge.input_periods
    )
    process = replace(config.process, evaluations=config.log_pilot_evaluations)
    values = encoded.values - encoded.values.mean(axis=0, dtype=np.float64)
    _, residuals, variances = fit_kernel(features.values(inputs), values, None, process)
    # The model's noise will vary with its prediction, so uneven noise alone is no case for a log.
    order = np.argsort(values - residuals, axis=0)
    variances, columns = variances + 0 * residuals, np.arange(values.shape[1])
    for band in np.array_split(order, max(1, min(config.log_noise_bands, len(order) // 15))):
        own = variances[band, columns]
        variances[band, columns] = own * (residuals[band, columns] ** 2 / own).mean(axis=0) + 1e-30
    likelihoods = -np.log(variances) / 2 - residuals**2 / variances / 2
    if encoded.is_classification:
        return likelihoods, residuals**2
    likelihoods -= np.log(encoded.decoder.scales) + np.log(np.where(logged, targets, 1))
    errors = encoded.decoder.decode(encoded.values - residuals) - targets
    return likelihoods, (errors / (np.abs(targets).max(axis=0) + 1e-300)) ** 2


def _logs_are_better(
    before: tuple[Floats, Floats], after: tuple[Floats, Floats], alike: bool, config: RecipeConfig
) -> list[bool]:
    """For each target, or if `alike` for all: likelier, and the more so if its error is larger."""
    gains, losses = after[0] - before[0], after[1] - before[1]
    if alike:
        gains, losses = (one.mean(axis=1)[:, None] + 0 * one for one in (gains, losses))
    harm = losses.mean(axis=0) * np.sqrt(len(losses)) / (losses.std(axis=0) + 1e-300)
    needed = config.log_target_gain + config.log_gain_a_standard_error * harm.clip(0, 3)
    return list(gains.mean(axis=0) > needed)


def target_transforms(
    columns: tuple[Column, ...], targets: Floats, options: FitOptions, config: RecipeConfig
) -> tuple[TargetTransform, ...]:
    """Those that the caller gave or the pilots chose, and a limit at 0 where values crowd there."""
    knowledge, transforms = options.knowledge, []
    for column, values in zip(columns, targets.T, strict=True):
        name, values = column.name, values[~np.isnan(values)]
        is_logged, period = name in knowledge.log_targets, knowledge.target_periods.get(name)
        if period:
            start = -period / 2 if (values < 0).any() else 0.0
            transforms.append(TargetTransform(period=period, start=start))
            continue
        near_zero = values < config.near_zero * values.max(initial=0)
        crowded = (values >= 0).all() and near_zero.sum() > config.crowded_share * len(values) + 2
        at_zero = crowded and options.may_transform and not is_logged
        low, high = knowledge.limits.get(name, (0.0 if at_zero else None, None))
        low = 0.0 if low is None and options.loss == "poisson" else low
        transforms.append(TargetTransform(is_logged, low=low, high=high))
        beyond = values != values.clip(*transforms[-1].limits)
        if name in knowledge.limits and 2 * beyond.sum() > len(values):
            raise InputError(
                f"most values of {name!r} are outside its limits: they run from "
                f"{values.min():g} to {values.max():g}, so check the limits and their units"
            )
    return tuple(transforms)
