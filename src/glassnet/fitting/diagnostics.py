"""Findings about the data and the fit, as data. `model/findings.py` has the words for them."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.encoding.leaks import find_leaks
from glassnet.encoding.prepare import Prepared
from glassnet.encoding.scaling import without_outliers
from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.holdouts import Holdout
from glassnet.fitting.recipe import CrossValidation, RecipeResult
from glassnet.fitting.splits import Split, held_out_rows
from glassnet.kernels import stopping
from glassnet.model import findings
from glassnet.model.findings import Finding
from glassnet.model.scores import Figures, figures_of
from glassnet.model.state import HeldOut, HoldoutError

_MOST_OF_A_KIND = 3  # so that a hundred targets do not get a remark each


def held_out_error(data: Dataset, validation: CrossValidation) -> HeldOut | None:
    """The errors of the blend and the baselines in the user's units, if every target has one."""
    targets, (search, selection, holdouts) = data.targets, validation

    def figures(splits: list[Split], predictions: Floats) -> Figures:
        rows = held_out_rows(splits)
        predicted, weights = targets.in_units(predictions, rows), data.weights_at(rows)
        actual, transforms = targets.slots[rows], targets.decoder.transforms
        return figures_of(
            targets.columns, actual, predicted, weights, transforms=transforms, extremes=True
        )

    def error(holdout: Holdout | None, kind: str) -> HoldoutError | None:
        if holdout is None or not targets.measured(held_out_rows(holdout.splits)).any(0).all():
            return None
        rows = len(np.unique(held_out_rows(holdout.splits)))
        method = findings.holdout_method(kind, rows, len(holdout.splits))
        return HoldoutError(rows, method, figures(holdout.splits, holdout.predictions))

    given = {"validation": data.validation, "time": data.times, "groups": data.groups, "folds": ()}
    kind = next(name for name, value in given.items() if value is not None)
    if not (main := error(Holdout(search.folds, selection.predictions), kind)):
        return None
    lines, means = (one.predictions[0] for one in search.baselines)
    if data.knowledge.log_targets:  # the baseline is the mean, and not the logs' mean
        plain = np.nanmean(targets.slots[data.rows], axis=0, keepdims=True)
        logged = [one.log for one, _ in targets.decoder.layout for _ in range(one.outputs)]
        means = np.where(logged, targets.decoder.encode(plain), means)
    linear, constant = figures(search.folds, lines), figures(search.folds, means)
    forward = data.times is not None and not isinstance(data.validation, np.ndarray)
    later = main if forward else error(holdouts.later, "drift")
    grouped = error(holdouts.grouped, "specimens")
    return HeldOut(main.rows, main.method, main.model, linear, constant, grouped, later)


def diagnose(
    prepared: Prepared, data: Dataset, result: RecipeResult, config: RecipeConfig, stopped: bool
) -> list[Finding]:
    inputs, targets = prepared.schema.inputs, prepared.schema.targets
    # A curve may well start at the value of an input. One with gaps has no components to show it.
    is_ragged = len(targets) >= config.min_curve_targets and np.isnan(prepared.targets).any()
    is_curve = data.target_components or is_ragged
    leaks = [] if is_curve else find_leaks(prepared, data.rows)
    faults = [findings.Leak(inputs[x].name, targets[y].name) for x, y in leaks[:_MOST_OF_A_KIND]]
    outliers = list(islice(_outliers(prepared, data, result), _MOST_OF_A_KIND))
    transforms = list(_transforms(prepared, data))
    ending = findings.Stopped() if stopped else _training_ends(result)
    if not (validation := result.cross_validation):
        return [findings.TooFewRows(data.is_classification), *transforms, *outliers, ending]
    return [
        *_against_baselines(result, validation, has_outliers=bool(outliers)),
        *faults,
        *transforms,
        *_row_structure(prepared, validation),
        *outliers,
        *_badly_fitted_rows(prepared, result, validation),
        ending,
    ]


def _transforms(prepared: Prepared, data: Dataset) -> Iterator[Finding]:
    knowledge, schema = data.knowledge, prepared.schema
    inputs = [column.name for column in schema.inputs if column.name in knowledge.log_inputs]
    targets = [column.name for column in schema.targets if column.name in knowledge.log_targets]
    if inputs or targets:
        yield findings.Logarithms(inputs, targets, knowledge.logs_given, data.is_classification)
    if knowledge.monotonic:
        yield findings.Monotonic(dict(knowledge.monotonic))
    if data.target_components:
        yield findings.TargetComponents(len(schema.targets), data.target_components)
    at_zero = []
    each = zip(schema.targets, data.targets.decoder.transforms, data.targets.slots.T, strict=False)
    for column, transform, values in each:
        low, high = transform.limits
        beyond = data.rows[(values[data.rows] < low) | (values[data.rows] > high)]
        if len(beyond):
            yield findings.BeyondLimits(column.name, prepared.row_names(beyond))
        if low == 0 and column.name not in knowledge.limits and data.loss != "poisson":
            at_zero.append(column.name)
    if at_zero:
        yield findings.NeverNegative(at_zero)


def _against_baselines(
    result: RecipeResult, validation: CrossValidation, has_outliers: bool
) -> Iterator[Finding]:
    search, scorer = validation.search, validation.search.scorer
    own = scorer.losses(validation.selection.predictions)

    def beats(rival: Floats) -> bool:
        gains = scorer.losses(rival) - own
        luck = min(scorer.standard_error(gains), own.mean())
        return bool(gains.mean() > max(luck, scorer.config.min_real_gain * own.mean(), 1e-26))

    linear, constant = (baseline.predictions[0] for baseline in search.baselines)
    slots = scorer.data.targets.slots
    if (np.nanmin(slots, axis=0) == np.nanmax(slots, axis=0)).all():
        yield findings.ConstantTarget()
    elif not beats(constant):
        is_noise = not has_outliers and scorer.data.times is None
        yield findings.NoBetterThanConstant(scorer.data.is_classification, is_noise)
    elif search.tried_hidden_units and not beats(linear):
        yield findings.NoBetterThanLinear(not any(one.candidate.hidden for one in result.ensembles))


def _row_structure(prepared: Prepared, validation: CrossValidation) -> Iterator[Finding]:
    """Whether repeated specimens, or a drift, make the shuffled folds too hopeful."""
    scorer, holdouts = validation.search.scorer, validation.holdouts
    if holdouts.specimens and holdouts.grouped:
        groups, varying = holdouts.specimens
        names = [column.name for column in prepared.schema.inputs]
        other = None if varying is None else names.pop(varying)
        ratio = holdouts.grouped.error_ratio(scorer, validation.selection)
        harder = ratio > scorer.config.notable_error_ratio
        yield findings.RepeatedSpecimens(int(groups.max()) + 1, names, other, harder)
    if holdouts.later:
        yield findings.Drift()


def _outliers(prepared: Prepared, data: Dataset, result: RecipeResult) -> Iterator[Finding]:
    if data.is_classification or data.loss in ("huber", "poisson"):
        return
    on_trend, off_trend = data.far_rows
    if len(on_trend):
        is_linear = all(one.candidate.is_linear for one in result.ensembles)
        yield findings.FarRowsOnTrend(prepared.row_names(on_trend), is_linear)
    for column, values in zip(data.targets.columns, data.targets.slots.T, strict=True):
        known = np.sort(values[data.rows][~np.isnan(values[data.rows])])
        if not len(known) or column.name in data.knowledge.target_periods:
            continue
        inliers = without_outliers(known)
        is_logged = column.name in data.knowledge.log_targets
        dominate = not is_logged and known.var() > 2 * inliers.var()
        for rows, left_out in [(off_trend, True), (data.rows, False)][: 1 + dominate]:
            beyond = np.maximum(inliers[0] - values[rows], values[rows] - inliers[-1])
            if len(far := rows[beyond > np.ptp(inliers)]):
                farthest, names = values[rows[np.nanargmax(beyond)]], prepared.row_names(far)
                yield findings.OutlyingTargets(column.name, names, farthest, left_out)


def _badly_fitted_rows(
    prepared: Prepared, result: RecipeResult, validation: CrossValidation
) -> Iterator[Finding]:
    """Rows that hold most of the held-out error, and rows far outside their own error bars."""
    search, selection = validation.search, validation.selection
    scorer, data, config = search.scorer, search.scorer.data, search.scorer.config
    if isinstance(data.validation, np.ndarray):
        return
    held, losses = held_out_rows(search.folds), scorer.losses(selection.predictions)
    count = min(config.named_rows, int(config.dominant_share * len(held)))
    worst = np.argsort(-losses, kind="stable")[:count]
    shares = np.cumsum(losses[worst]) / (losses.sum() + 1e-300)
    if count and shares[-1] > 0.5 and losses[worst[0]] > config.min_suspect_error**2:
        count = 1 + int(np.argmax(shares > 0.5))
        yield findings.DominantRows(prepared.row_names(held[worst[:count]]), shares[count - 1])

    if result.uncertainty is None:
        rows, surprises = held, losses / scorer.weights / -np.log(config.suspect_probability)
    else:
        rows, surprises = _standardized_residuals(result, validation, held)
    if len(suspects := np.argsort(-surprises, kind="stable")[: np.sum(surprises > 1)]):
        yield findings.SuspectRows(prepared.row_names(rows[suspects]), data.is_classification)


def _standardized_residuals(
    result: RecipeResult, validation: CrossValidation, held: Ints
) -> tuple[Ints, Floats]:
    """The search's rows, and each one's largest residual, in units of what would be suspect."""
    search, selection, uncertainty = validation.search, validation.selection, result.uncertainty
    data, config = search.scorer.data, search.scorer.config
    assert uncertainty
    others = np.setdiff1d(np.concatenate(search.folds[0]), held)
    rows = np.append(held, others)
    predictions = np.vstack([selection.predictions, result.blend.mean(data.slots[others])])
    spreads = np.zeros_like(predictions) + np.median(selection.variances, axis=0)
    spreads[: len(held)] = selection.variances
    slots = data.slots[rows]
    deviations = np.sqrt(uncertainty.variances(slots, slots, predictions, spreads).observation)
    limits = np.maximum(config.suspect_deviations * deviations, config.min_suspect_error)
    return rows, np.nanmax(np.abs(predictions - data.targets.values[rows]) / limits, axis=1)


def _training_ends(result: RecipeResult) -> Finding:
    networks = [trained for ensemble in result.ensembles for trained in ensemble.networks]
    stops = Counter(trained.stop for trained in networks)
    converged = stops[stopping.CONVERGED] + stops[stopping.STUCK]
    early, complete = stops[stopping.EARLY_STOPPING], stops[stopping.RUNNING]
    return findings.TrainingEnded(result.plan.validating, converged, early, complete)
