"""The whole recipe: split, search, select, refit, calibrate."""

from dataclasses import dataclass, replace

import numpy as np

from glassnet.fitting.calibration import calibrate, rough_uncertainty
from glassnet.fitting.candidates import ProblemSize, baselines, list_candidates
from glassnet.fitting.config import FitOptions, RecipeConfig
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.refit import Ensemble, assemble_blend, refit, simplest_close_fit
from glassnet.fitting.search import SearchResult, estimate_huber_delta, successive_halving
from glassnet.fitting.selection import Selection, WeightBudget, select_blend
from glassnet.fitting.splits import SplitPlan, plan_splits
from glassnet.fitting.training import TrainingPool
from glassnet.model.blend import Blend
from glassnet.model.uncertainty import Uncertainty


@dataclass(frozen=True)
class RecipeResult:
    plan: SplitPlan
    candidates_had_hidden_units: bool
    ensembles: list[Ensemble]
    blend: Blend
    uncertainty: Uncertainty | None
    search: SearchResult | None = None  # these two are None if no row could be held out
    selection: Selection | None = None


def run_recipe(
    data: Dataset, options: FitOptions, config: RecipeConfig, pool: TrainingPool
) -> RecipeResult:
    # Split the rows into folds, and list the kinds of network that suit a table of this size.
    plan = plan_splits(data, config, pool.random)
    size = ProblemSize.of(data, plan)
    candidates = list_candidates(size, plan, options, config)
    budget = WeightBudget.of(candidates, size, options, config)
    hidden = any(candidate.hidden for candidate in candidates)
    if not plan.folds:
        linear = baselines(size, config)[0]
        line = simplest_close_fit(
            data,
            [linear],
            replace(
                budget,
                costs={
                    linear: min(budget.weights, linear.weight_count(size.features, size.outputs))
                },
            ),
            config,
            pool,
        )
        ensembles = [simplest_close_fit(data, candidates, budget, config, pool)]
        blend = assemble_blend(data, ensembles)
        return RecipeResult(
            plan,
            hidden,
            ensembles,
            blend,
            rough_uncertainty(
                data, blend, np.mean([one.test_sums for one in line.networks], axis=0), config
            ),
        )
    if data.loss == "huber":
        delta = estimate_huber_delta(data, candidates, plan.folds[0], config, pool)
        data = replace(data, huber_delta=delta)

    # Search: train them on the folds, dropping the hopeless, to get out-of-fold predictions.
    search = successive_halving(data, candidates, baselines(size, config), plan.folds, config, pool)

    # Select the weights with which those predictions blend best.
    selection = select_blend(search, budget)

    # Refit the selected candidates on every row.
    ensembles = refit(data, selection, plan, budget, config, pool)
    blend = assemble_blend(data, ensembles)

    # Calibrate the error bars on the out-of-fold residuals.
    uncertainty = calibrate(data, blend, plan, search, selection, config)
    return RecipeResult(plan, hidden, ensembles, blend, uncertainty, search, selection)
