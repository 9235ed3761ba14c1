"""The whole recipe: split, search, select, refit, calibrate."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from glassnet.fitting.calibration import calibrate, rough_uncertainty
from glassnet.fitting.candidates import ProblemSize, baselines
from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.holdouts import Holdouts, predict_holdouts
from glassnet.fitting.options import FitOptions
from glassnet.fitting.refit import Ensemble, assemble_blend, refit, simplest_close_fit
from glassnet.fitting.search import SearchResult, estimate_huber_delta, successive_halving
from glassnet.fitting.search_space import list_candidates
from glassnet.fitting.selection import Selection, WeightBudget, select_blend
from glassnet.fitting.splits import SplitPlan, plan_splits
from glassnet.fitting.training import TrainingPool
from glassnet.model.blend import Blend
from glassnet.model.uncertainty import Uncertainty
from glassnet.solvers.run import compile_ahead


class CrossValidation(NamedTuple):
    """All that was learnt from rows held out."""

    search: SearchResult
    selection: Selection
    holdouts: Holdouts


@dataclass(frozen=True)
class RecipeResult:
    plan: SplitPlan
    ensembles: list[Ensemble]
    blend: Blend
    uncertainty: Uncertainty | None
    cross_validation: CrossValidation | None  # None if no row could be held out


def run_recipe(
    data: Dataset, options: FitOptions, config: RecipeConfig, pool: TrainingPool
) -> RecipeResult:
    # Split the rows into folds, and list the kinds of network that suit a table of this size.
    plan = plan_splits(data, config, pool.random)
    size = ProblemSize.of(data, plan, config)
    candidates = list_candidates(size, plan, options, config)
    budget = WeightBudget.of(candidates, size, options, config)
    compile_ahead(
        (one.settings for one in candidates if not one.is_gaussian_process), options.n_jobs
    )
    if not plan.folds:
        ensembles = [simplest_close_fit(data, candidates, budget, config, pool)]
        blend = assemble_blend(data, ensembles)
        return RecipeResult(plan, ensembles, blend, rough_uncertainty(data, blend, config), None)
    if data.loss == "huber":
        delta = estimate_huber_delta(data, candidates, plan.folds[0], config, pool)
        data = replace(data, huber_delta=delta)

    # Search: train them fold by fold, dropping the hopeless, for out-of-fold predictions.
    search = successive_halving(data, candidates, baselines(size, config), plan.folds, config, pool)

    # Select the weights with which those predictions blend best.
    selection = select_blend(search, budget)

    # Refit the selected candidates on every row.
    ensembles = refit(data, selection, plan, budget, config, pool)
    blend = assemble_blend(data, ensembles)

    # Calibrate the error bars, on the folds' residuals and on clusters held out whole.
    holdouts = predict_holdouts(search, selection, config, pool)
    uncertainty = calibrate(blend, search, selection, holdouts.clusters)
    validation = CrossValidation(search, selection, holdouts)
    return RecipeResult(plan, ensembles, blend, uncertainty, validation)
