"""The whole recipe: split, search, select, refit, calibrate."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from glassnet.fitting.calibration import calibrate, rough_error_bars
from glassnet.fitting.candidates import Candidate, ProblemSize, baselines
from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.error_bars import ErrorBars
from glassnet.fitting.holdouts import Holdouts, predict_holdouts
from glassnet.fitting.options import FitOptions
from glassnet.fitting.refit import (
    Ensemble,
    FittedBlend,
    refit,
    simplest_close_fit,
    with_class_totals,
)
from glassnet.fitting.search import SearchResult, estimate_huber_delta, successive_halving
from glassnet.fitting.search_space import list_candidates
from glassnet.fitting.selection import Selection, WeightBudget, select_blend
from glassnet.fitting.splits import SplitPlan, held_out_rows, plan_splits
from glassnet.fitting.support import Support
from glassnet.fitting.targets import smeared
from glassnet.fitting.training import TrainingPool
from glassnet.model.targets import TargetDecoder
from glassnet.solvers.settings import SECOND_ORDER


class CrossValidation(NamedTuple):
    """All that was learnt from rows held out."""

    search: SearchResult
    selection: Selection
    holdouts: Holdouts


@dataclass(frozen=True)
class RecipeResult:
    plan: SplitPlan
    ensembles: list[Ensemble]
    blend: FittedBlend
    decoder: TargetDecoder  # from the blend to predictions, which are means even under a logarithm
    support: Support
    error_bars: ErrorBars | None  # None for a classifier
    cross_validation: CrossValidation | None = None  # None if no row could be held out
    is_formula_alone: bool = False


def run_recipe(
    data: Dataset, options: FitOptions, config: RecipeConfig, pool: TrainingPool
) -> RecipeResult:
    # Split the rows into folds, and list the kinds of network that suit a table of this size.
    plan = plan_splits(data, config, pool.random)
    size = ProblemSize.of(data, plan)
    candidates = list_candidates(size, plan, options, config)
    budget = WeightBudget.of(candidates, size, options, config)
    _compile_solvers(candidates, options.n_jobs)
    support = Support.of(data.deskewed, data.slots, data.rows, data.targets.values)
    if not plan.folds:
        ensembles = [simplest_close_fit(data, candidates, budget, config, pool)]
        blend = FittedBlend(data, ensembles)
        bars = None if data.is_classification else rough_error_bars(data, blend, support, config)
        is_alone = size.is_formula_alone
        return RecipeResult(
            plan, ensembles, blend, data.targets.decoder, support, bars, None, is_alone
        )
    if data.loss == "huber":
        delta = estimate_huber_delta(data, candidates, plan.folds[0], config, pool)
        data = replace(data, huber_delta=delta)

    # Search: train them fold by fold, dropping the hopeless, for out-of-fold predictions.
    sampled = data if plan.weights is None else replace(data, weights=plan.weights)
    search = successive_halving(
        sampled, candidates, baselines(size, config), plan.folds, config, pool
    )

    # Select the weights with which those predictions blend best.
    selection, rows = select_blend(search, budget), held_out_rows(search.folds)
    if data.trend:  # its constants have seen the held-out rows
        errors = selection.predictions - search.scorer.truth
        errors /= 1 - data.trend.leverages[rows, None]
        selection = replace(selection, predictions=search.scorer.truth + errors)

    # Refit the selected candidates on every row.
    ensembles = refit(data, selection, plan, budget, config, pool)
    blend = FittedBlend(data, ensembles, selection.loss)
    if data.is_classification and not plan.validating:
        shifted = with_class_totals(sampled, ensembles, blend, plan)
        blend = FittedBlend(data, shifted, selection.loss)

    # Calibrate, on each kind of new row that the table shows.
    holdouts, bars = predict_holdouts(search, selection, plan.kind, pool), None
    if not data.is_classification:
        bars = calibrate(blend, support, selection, holdouts)
    decoder = smeared(data.targets, rows, selection.predictions, search.scorer.weights)
    is_alone = bool(data.trend) and all(kind.candidate.init == "constant" for kind in ensembles)
    if data.trend and bars and is_alone:  # whose doubt is its constants', and is added with them
        noise = bars.noise.times(1 - data.trend.leverages[rows].mean(keepdims=True))
        decoder, bars = data.targets.decoder, replace(bars, noise=noise, curve_shares=np.zeros(1))
    validation = CrossValidation(search, selection, holdouts)
    return RecipeResult(plan, ensembles, blend, decoder, support, bars, validation, is_alone)


def _compile_solvers(candidates: list[Candidate], n_jobs: int) -> None:
    """The slowest to compile comes first, and one that only exact data will need comes last."""
    wanted = [candidate.settings for candidate in candidates if candidate.needs_solver]
    if not wanted:
        return
    from glassnet.solvers.run import compile_ahead

    wanted.sort(key=lambda settings: settings.solver not in SECOND_ORDER)
    wanted += [replace(settings, dtype="float64") for settings in wanted if settings.target_loss]
    compile_ahead(wanted, n_jobs)
