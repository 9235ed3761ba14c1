"""Choose which columns to take logarithms of, and settle each target's transform.

Small Gaussian processes are the pilots. Each gives the likelihood of the rows in the user's own
units, so a few options can be compared for the cost of one network.
"""

from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from glassnet.arrays import Floats
from glassnet.columns.schema import Column, Schema
from glassnet.errors import InputError
from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.kernel import fit_kernel
from glassnet.fitting.options import FitOptions
from glassnet.fitting.prior_knowledge import PriorKnowledge
from glassnet.fitting.scaling import is_skewed_unless_logged, standardized_features
from glassnet.fitting.targets import encode_targets
from glassnet.model.targets import TargetTransform

_MIN_RATIO = 1.2  # greatest over least: with less, a logarithm is nearly a straight line
_MIN_BULK_RATIO = 15.0  # of the outer deciles: even draws from 0 to 1 have 9
_MOST_ERROR = 0.9  # under a target's logarithm, over that without it
_PILOT_EVALUATIONS = 20

Names = frozenset[str]


def check_logs(schema: Schema, inputs: Floats, targets: Floats, knowledge: PriorKnowledge) -> None:
    for columns, values, logged in [
        (schema.inputs, inputs, knowledge.log_inputs),
        (schema.targets, targets, knowledge.log_targets),
    ]:
        for column, given in zip(columns, values.T, strict=True):
            if column.name in logged and (given <= 0).any():
                raise InputError(
                    f"log names {column.name!r}, but it goes down to {np.nanmin(given):g}. Only "
                    "a number above 0 has a logarithm: add a constant to it, or leave it out of log"
                )
    for column, given in zip(schema.targets, targets.T, strict=True):
        if column.name in knowledge.log_targets and not _is_of_usual_size(given):
            raise InputError(
                f"under a log, {column.name!r} must lie from 1e-30 to 1e30: change its units"
            )


def _is_of_usual_size(targets: Floats) -> bool:
    """Whether the decoder's exponential, which is held within e^±80, can give them all."""
    return not ((targets < 1e-30) | (targets > 1e30)).any()


def is_logarithmic(values: Floats) -> bool:
    """Whether numbers are best seen on a log scale, going by themselves alone."""
    low, high = np.quantile(values, [0.1, 0.9])
    is_spread = values.min() > 0 and high > _MIN_BULK_RATIO * low and len(np.unique(values)) > 2
    return bool(is_spread) and is_skewed_unless_logged(values)


def choose_logs(
    schema: Schema,
    inputs: Floats,
    targets: Floats,
    options: FitOptions,
    config: RecipeConfig,
    keeps_targets: bool = False,
) -> PriorKnowledge:
    """Of the inputs that can have one, take the logarithms of none, the skewed ones, or all."""
    knowledge = options.knowledge
    complete = np.flatnonzero(~np.isnan(targets).any(axis=1))
    is_plain = any(column.name not in knowledge.target_periods for column in schema.targets)
    if (
        knowledge.logs_given
        or not (options.may_transform and is_plain)
        or len(complete) < config.log_min_rows
    ):
        return knowledge
    sample = np.random.default_rng(0).permutation(complete)[: config.log_pilot_rows]
    positive = _positive(schema.inputs, inputs) - {*knowledge.input_periods}
    skewed = frozenset(
        column.name
        for column, values in zip(schema.inputs, inputs.T, strict=True)
        if column.name in positive and is_logarithmic(values[~np.isnan(values)])
    )
    log_targets = _positive(schema.targets, targets) - {*knowledge.target_periods}
    is_uniform = len(log_targets) == targets.shape[1] or targets.shape[1] < config.min_curve_targets
    if (
        keeps_targets
        or options.loss in ("huber", "poisson")
        or not (
            is_uniform
            and _is_of_usual_size(targets[:, [c.name in log_targets for c in schema.targets]])
        )
    ):
        log_targets = frozenset()
    width = standardized_features(
        schema.inputs, inputs[sample], False, (), None, config.most_indicators
    ).count
    choices = list(dict.fromkeys([skewed, frozenset(), positive]))
    if (
        options.equation
        or width > config.max_log_features
        or (len(choices) == 1 and not log_targets)
    ):
        return replace(knowledge, log_inputs=skewed)

    needed = config.log_evidence * max(len(sample), 30)

    def likeliest(log_targets: Names) -> _Pilot:
        trials = (replace(knowledge, log_inputs=logs, log_targets=log_targets) for logs in choices)
        pilots = (
            _pilot(schema, inputs[sample], targets[sample], trial, config) for trial in trials
        )
        # The choice that the inputs themselves suggest stands, unless the evidence is against it.
        return max(
            pilots,
            key=lambda pilot: pilot.evidence + needed * (pilot.knowledge.log_inputs == skewed),
        )

    plain = likeliest(frozenset())
    logged = likeliest(log_targets) if log_targets else plain
    # Noise that grows with the target makes its logarithm likely, even where the error then rises.
    is_likelier = logged.evidence > plain.evidence + needed
    return (logged if is_likelier and logged.error < _MOST_ERROR * plain.error else plain).knowledge


def _positive(columns: tuple[Column, ...], table: Floats) -> Names:
    """Those that have three levels at least: two are the same on any scale."""
    lows, highs = np.fmin.reduce(table), np.fmax.reduce(table)
    return frozenset(
        column.name
        for column, values, low, high in zip(columns, table.T, lows, highs, strict=True)
        if not column.categories
        and 0 < _MIN_RATIO * low <= high
        and ((low < values) & (values < high)).any()
    )


class _Pilot(NamedTuple):
    knowledge: PriorKnowledge
    evidence: float  # the log-likelihood of the targets, in the user's units
    error: float  # the mean square when each row is left out, but for the worst, which may be luck


def _pilot(
    schema: Schema, inputs: Floats, targets: Floats, knowledge: PriorKnowledge, config: RecipeConfig
) -> _Pilot:
    kept = [column.name not in knowledge.target_periods for column in schema.targets]
    columns, targets = tuple(compress(schema.targets, kept)), targets[:, kept]
    is_logged = [column.name in knowledge.log_targets for column in columns]
    transforms, rows = tuple(map(TargetTransform, is_logged)), np.arange(len(inputs))
    encoded = encode_targets(columns, targets, rows, None, True, transforms=transforms)
    features = standardized_features(
        schema.inputs,
        inputs,
        True,
        knowledge.log_inputs,
        knowledge.input_periods,
        config.most_indicators,
    )
    values = encoded.values - encoded.values.mean(axis=0, dtype=np.float64)
    fitted = fit_kernel(features.values(inputs), values, evaluations=_PILOT_EVALUATIONS)
    if encoded.is_classification:
        return _Pilot(knowledge, fitted.log_posterior, 0.0)
    slopes = np.log(encoded.decoder.scales) + np.log(np.where(is_logged, targets, 1))
    errors = encoded.decoder.decode(encoded.values - fitted.residuals) - targets
    error = np.sort(np.square(errors / (np.ptp(targets, axis=0) + 1e-300)), axis=0)[:-1].mean()
    return _Pilot(knowledge, fitted.log_posterior - float(slopes.sum()), float(error))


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
