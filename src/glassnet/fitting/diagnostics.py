"""Findings about the data and the fit, as data. `model/findings.py` has the words for them."""

from collections import Counter

import numpy as np

from glassnet.arrays import Floats
from glassnet.encoding.scaling import without_outliers
from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.recipe import RecipeResult
from glassnet.fitting.search import SearchResult
from glassnet.fitting.selection import Selection
from glassnet.fitting.splits import held_out_rows
from glassnet.kernels import stopping
from glassnet.model import findings
from glassnet.model.findings import Finding
from glassnet.model.scores import Figures, figures_of
from glassnet.model.state import HeldOut


def held_out_error(data: Dataset, result: RecipeResult) -> HeldOut | None:
    """The out-of-fold error of the blend and the baselines, in the user's units."""
    if not (result.search and result.selection):
        return None
    folds, targets = result.search.folds, data.targets
    rows = held_out_rows(folds)

    def figures(predictions: Floats) -> Figures:
        predicted = targets.in_units(predictions)
        return figures_of(targets.columns, targets.slots[rows], predicted, data.weights_at(rows))

    method = findings.holdout_method(
        len(rows), len(folds), validating=result.plan.validating, grouped=data.groups is not None
    )
    rivals = (figures(baseline.predictions[0]) for baseline in result.search.baselines)
    return HeldOut(len(rows), method, figures(result.selection.predictions), *rivals)


def diagnose(
    data: Dataset, result: RecipeResult, stopped: bool, config: RecipeConfig
) -> list[Finding]:
    ending = findings.Stopped() if stopped else _training_ends(result)
    if not (result.search and result.selection):
        return [findings.TooFewRows(data.is_classification), ending]
    outliers = _outlying_targets(data, result)
    verdict = _against_baselines(result, result.search, result.selection, bool(outliers), config)
    return [*verdict, *outliers, ending]


def _outlying_targets(data: Dataset, result: RecipeResult) -> list[Finding]:
    found: list[Finding] = []
    if data.is_classification or data.loss == "huber":
        return found
    targets = data.targets
    for column, values in zip(targets.columns, targets.slots[result.plan.rows].T, strict=True):
        inliers = without_outliers(np.sort(values))
        if len(inliers) < len(values) and values.var() > 2 * inliers.var():
            farthest = values[np.abs(values - np.median(inliers)).argmax()]
            found.append(
                findings.OutlyingTargets(column.name, len(values) - len(inliers), farthest)
            )
    return found


def _against_baselines(
    result: RecipeResult,
    search: SearchResult,
    selection: Selection,
    has_outliers: bool,
    config: RecipeConfig,
) -> list[Finding]:
    data, own = search.scorer.data, search.scorer.losses(selection.predictions)

    def beats(rival: Floats) -> bool:
        gains = search.scorer.losses(rival) - own
        luck = min(gains.std() / np.sqrt(len(gains)), own.mean())
        return bool(gains.mean() > max(luck, config.min_real_gain * own.mean(), 1e-26))

    linear, constant = (baseline.predictions[0] for baseline in search.baselines)
    if np.ptp(data.targets.slots, axis=0).max() == 0:
        return [findings.ConstantTarget()]
    if not beats(constant):
        return [findings.NoBetterThanConstant(data.is_classification, is_noise=not has_outliers)]
    if beats(linear) or not result.candidates_had_hidden_units:
        return []
    is_linear = not any(ensemble.candidate.hidden for ensemble in result.ensembles)
    return [findings.NoBetterThanLinear(is_linear)]


def _training_ends(result: RecipeResult) -> Finding:
    networks = [trained for ensemble in result.ensembles for trained in ensemble.networks]
    stops = Counter(int(trained.checkpoint.stopping["stop"][0]) for trained in networks)
    converged = stops[stopping.CONVERGED] + stops[stopping.STUCK]
    early, complete = stops[stopping.EARLY_STOPPING], stops[stopping.RUNNING]
    return findings.Trained(result.plan.validating, converged, early, complete)
