"""Small models: within a number of weights, or the smallest within a tolerance.

The recipe runs first with no limit. Its blends, one for each fold and one for all the rows, then
teach the distilled candidates of a second run, in which those compete with small networks that
learn from the rows alone.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.options import FitOptions
from glassnet.fitting.recipe import RecipeResult, run_recipe
from glassnet.fitting.refit import Ensemble, assemble_blend
from glassnet.fitting.splits import held_out_rows
from glassnet.fitting.training import TrainingPool


def run_within_limits(
    data: Dataset, options: FitOptions, config: RecipeConfig, pool: TrainingPool
) -> RecipeResult:
    """The recipe's result, under the caller's `max_weights` and `max_error` if there are any."""
    least, most = config.distilled_weights
    distils = least <= (options.max_weights or 0) <= most and options.leaves_design_free
    if not distils and options.max_error is None:
        return run_recipe(data, options, config, pool)
    pool.restart(0.4)
    largest = run_recipe(
        data, replace(options, max_weights=None) if distils else options, config, pool
    )
    data = _with_teachers(data, largest)
    if distils:
        pool.restart(1 if options.max_error is None else 0.4)
        largest = run_recipe(data, options, config, pool)
    if options.max_error is None or options.hidden is not None:
        return largest
    # A small network may have the lesser worst error, but not by much.
    if worst_error(data, largest) <= config.hopeless_error_factor * options.max_error:
        for cap in _caps(data, largest, options, config):
            if pool.stopped:
                break
            pool.restart(0.3)
            result = run_recipe(data, replace(options, max_weights=cap), config, pool)
            if worst_error(data, result) <= options.max_error:
                return result
            largest = min(largest, result, key=lambda one: worst_error(data, one))
    return largest


def worst_error(data: Dataset, result: RecipeResult) -> float:
    """In the user's units: on the held-out rows, or the model's own on its training rows."""
    if not (validation := result.cross_validation):
        return np.inf
    held, targets = held_out_rows(validation.search.folds), data.targets
    trained = result.plan.rows[
        :: 1 + len(result.plan.rows) // validation.search.scorer.config.max_search_rows
    ]
    rows = np.append(held, trained)
    means = np.vstack([validation.selection.predictions, result.blend.mean(data.slots[trained])])
    return float(np.nanmax(np.abs(targets.in_units(means, rows) - targets.slots[rows])))


def _caps(
    data: Dataset, largest: RecipeResult, options: FitOptions, config: RecipeConfig
) -> Iterator[int]:
    """From a linear model's weights upwards, in steps that grow as the networks get costly."""
    weights = sum(member.network.parameters.size for member in largest.blend.members)
    cap = (min(data.standardized.count, config.screened_inputs) + 1) * data.outputs
    cap *= options.networks or 1
    while cap < min(weights, config.distilled_weights[1]):
        yield cap
        cap = int(cap * config.cap_growth[cap > config.distilled_weights[0]]) + 3


def _with_teachers(data: Dataset, result: RecipeResult) -> Dataset:
    if not (validation := result.cross_validation):
        return data
    teachers, sharper = [(result.plan.rows, result.blend)], validation.selection.sharpening
    for index, fold in enumerate(validation.search.folds):
        ensembles = [
            Ensemble(one.candidate, one.networks[index], weight, sharper * one.inverse_temperature)
            for one, weight, _ in validation.selection.chosen
        ]
        teachers.append((fold.train, assemble_blend(data, ensembles)))
    return replace(data, teachers=tuple(teachers))
