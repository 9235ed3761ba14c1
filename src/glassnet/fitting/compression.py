"""Models under a restriction: a number of weights, a tolerance, or a direction.

The recipe runs first with no limit. Its blends, one for each fold and one for all the rows, then
teach the distilled candidates of a second run, in which those compete with networks that
learn from the rows alone.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.held_out_error import worst_error
from glassnet.fitting.options import FitOptions
from glassnet.fitting.recipe import RecipeResult, run_recipe
from glassnet.fitting.refit import Ensemble, FittedBlend
from glassnet.fitting.training import TrainingPool


def run_within_limits(
    data: Dataset, options: FitOptions, config: RecipeConfig, pool: TrainingPool
) -> RecipeResult:
    """The recipe's result, under the caller's `max_weights` and `max_error` if there are any."""
    least, most = config.distilled_weights
    distils = least <= (options.max_weights or 0) <= most and options.leaves_design_free
    if not distils and options.max_error is None:
        if data.directions.any() and options.leaves_design_free:
            return _run_monotonic(data, options, config, pool)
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
            largest = min(largest, result, key=lambda tried: worst_error(data, tried))
    return largest


def _run_monotonic(
    data: Dataset, options: FitOptions, config: RecipeConfig, pool: TrainingPool
) -> RecipeResult:
    """A kernel machine cannot be held monotonic, but on few rows it is the best teacher."""
    if len(data.rows) <= config.kernel_rows:
        pool.restart(0.3)
        free = replace(data, directions=np.zeros_like(data.directions))
        data = _with_teachers(data, run_recipe(free, options, config, pool))
        config = replace(config, distilled_rows=config.monotonic_distilled_rows)
        pool.restart(1)
    return run_recipe(data, options, config, pool)


def _caps(
    data: Dataset, largest: RecipeResult, options: FitOptions, config: RecipeConfig
) -> Iterator[int]:
    """From a linear model's weights upwards, in steps that grow as the networks get costly."""
    cap = (min(data.standardized.count, config.screened_inputs) + 1) * data.outputs
    cap *= options.networks or 1
    while cap < min(largest.blend.weight_count, config.distilled_weights[1]):
        yield cap
        cap = int(cap * config.cap_growth[cap > config.distilled_weights[0]]) + 3


def _with_teachers(data: Dataset, result: RecipeResult) -> Dataset:
    if not (validation := result.cross_validation):
        return data
    teachers, sharper = [(result.plan.rows, result.blend.mean)], validation.selection.sharpening
    for index, fold in enumerate(validation.search.folds):
        ensembles = [
            Ensemble(
                kind.candidate, kind.networks[index], weight, sharper * kind.inverse_temperature
            )
            for kind, weight, _ in validation.selection.chosen
        ]
        teachers.append((fold.train, FittedBlend(data, ensembles).mean))
    return replace(data, teachers=tuple(teachers))
