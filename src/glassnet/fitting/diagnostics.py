"""Findings about the data and the fit, as data. `model/findings.py` has the words for them."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.encoding.leaks import find_leaks
from glassnet.encoding.prepare import Prepared
from glassnet.encoding.scaling import without_outliers
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.holdouts import Holdout
from glassnet.fitting.recipe import CrossValidation, RecipeResult
from glassnet.fitting.splits import Split, held_out_rows
from glassnet.kernels import stopping
from glassnet.model import findings
from glassnet.model.findings import Finding
from glassnet.model.scores import Figures, figures_of
from glassnet.model.state import HeldOut, HoldoutError


def held_out_error(data: Dataset, validation: CrossValidation) -> HeldOut:
    """The errors of the blend and the baselines, in the user's units."""
    targets, (search, selection, holdouts) = data.targets, validation

    def figures(splits: list[Split], predictions: Floats) -> Figures:
        rows, predicted = held_out_rows(splits), targets.in_units(predictions)
        weights = data.weights_at(rows)
        return figures_of(targets.columns, targets.slots[rows], predicted, weights, extremes=True)

    def error(holdout: Holdout | None, kind: str) -> HoldoutError | None:
        if holdout is None:
            return None
        rows = len(np.unique(held_out_rows(holdout.splits)))
        method = findings.holdout_method(kind, rows, len(holdout.splits))
        return HoldoutError(rows, method, figures(holdout.splits, holdout.predictions))

    given = {"validation": data.validation, "time": data.times, "groups": data.groups, "folds": ()}
    kind = next(name for name, value in given.items() if value is not None)
    main = error(Holdout(search.folds, selection.predictions), kind)
    assert main
    linear, constant = (figures(search.folds, one.predictions[0]) for one in search.baselines)
    forward = data.times is not None and not isinstance(data.validation, np.ndarray)
    later = main if forward else error(holdouts.later, "drift")
    grouped = error(holdouts.grouped, "specimens")
    return HeldOut(main.rows, main.method, main.model, linear, constant, grouped, later)


def diagnose(
    prepared: Prepared, data: Dataset, result: RecipeResult, stopped: bool
) -> list[Finding]:
    inputs, targets = prepared.schema.inputs, prepared.schema.targets
    leaks = find_leaks(prepared, data.rows)
    faults: list[Finding] = [findings.Leak(inputs[x].name, targets[y].name) for x, y in leaks]
    outliers = list(_outliers(prepared, data, result))
    ending = findings.Stopped() if stopped else _training_ends(result)
    if not (validation := result.cross_validation):
        return [findings.TooFewRows(data.is_classification), *outliers, ending]
    return [
        *_against_baselines(result, validation, has_outliers=bool(outliers)),
        *faults,
        *_row_structure(prepared, validation),
        *outliers,
        *_badly_fitted_rows(prepared, result, validation),
        ending,
    ]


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
    if np.ptp(scorer.data.targets.slots, axis=0).max() == 0:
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
    if data.is_classification or data.loss == "huber":
        return
    on_trend, off_trend = data.far_rows
    if len(on_trend):
        is_linear = all(one.candidate.is_linear for one in result.ensembles)
        yield findings.FarRowsOnTrend(prepared.row_names(on_trend), is_linear)
    for column, values in zip(data.targets.columns, data.targets.slots.T, strict=True):
        inliers = without_outliers(np.sort(values[data.rows]))
        dominate = values[data.rows].var() > 2 * inliers.var()
        for rows, left_out in [(off_trend, True), (data.rows, False)][: 1 + dominate]:
            beyond = np.maximum(inliers[0] - values[rows], values[rows] - inliers[-1])
            if len(far := rows[beyond > np.ptp(inliers)]):
                farthest, names = values[rows[beyond.argmax()]], prepared.row_names(far)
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
    return rows, (np.abs(predictions - data.targets.values[rows]) / limits).max(axis=1)


def _training_ends(result: RecipeResult) -> Finding:
    networks = [trained for ensemble in result.ensembles for trained in ensemble.networks]
    stops = Counter(int(trained.checkpoint.stopping["stop"][0]) for trained in networks)
    converged = stops[stopping.CONVERGED] + stops[stopping.STUCK]
    early, complete = stops[stopping.EARLY_STOPPING], stops[stopping.RUNNING]
    return findings.TrainingEnded(result.plan.validating, converged, early, complete)
