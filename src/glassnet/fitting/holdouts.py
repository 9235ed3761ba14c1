"""Errors that shuffled folds never meet: on unseen clusters, unseen specimens and later rows.

Such structure must be held out whole (Roberts et al. 2017). To keep that cheap, each selected
candidate trains one network a split, for a share of its epochs.
"""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.encoding.repeats import Specimens, find_specimens
from glassnet.encoding.row_order import (
    has_wandering_input,
    is_smooth_sweep,
    is_sorted_by_target,
    lag_correlation,
)
from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.scoring import OutOfFoldScorer
from glassnet.fitting.search import SearchResult
from glassnet.fitting.selection import Selection
from glassnet.fitting.splits import Split, cluster_splits, group_splits, held_out_rows, later_splits
from glassnet.fitting.training import TrainingPool, TrainingTask


@dataclass(frozen=True)
class Holdout:
    splits: list[Split]
    predictions: Floats  # for the splits' test rows, in order

    def error_ratio(self, scorer: OutOfFoldScorer, selection: Selection) -> float:
        """Its RMSE, or its log loss, over that of the search's folds."""
        own = OutOfFoldScorer.of(scorer.data, self.splits, scorer.config)
        ratio = own.losses(self.predictions).mean() / (selection.loss + 1e-300)
        return float(ratio if scorer.data.is_classification else np.sqrt(ratio))


@dataclass(frozen=True)
class Holdouts:
    """Each is None where it does not apply."""

    clusters: Holdout | None = None
    grouped: Holdout | None = None
    specimens: Specimens | None = None
    later: Holdout | None = None  # only where the rows drift, and that raises the error


def predict_holdouts(
    search: SearchResult, selection: Selection, config: RecipeConfig, pool: TrainingPool
) -> Holdouts:
    data, first = search.scorer.data, search.folds[0]
    rows = np.intersect1d(np.concatenate(first), data.rows) if data.validation is None else first[0]

    def predict(splits: list[Split]) -> Holdout | None:
        return _predict(search, selection, splits, config, pool) if splits else None

    clusters = None if data.is_classification else predict(cluster_splits(data, rows, config))
    if data.times is not None or data.groups is not None or data.validation is not None:
        return Holdouts(clusters)  # the caller has said how the rows are to be held out
    specimens, grouped = find_specimens(data.slots[rows]), None
    group_of = np.arange(len(data.slots))
    if specimens:
        group_of[rows] = -1 - specimens.groups
        folds = group_splits(rows, group_of, config.specimen_folds, config, pool.random)
        grouped = predict(folds)
    drifts = _may_drift(search, selection, group_of, config)
    later = predict(later_splits(rows, config)) if drifts else None
    harmful = later and later.error_ratio(search.scorer, selection) > config.notable_error_ratio
    return Holdouts(clusters, grouped, specimens, later if harmful else None)


def _predict(
    search: SearchResult,
    selection: Selection,
    splits: list[Split],
    config: RecipeConfig,
    pool: TrainingPool,
) -> Holdout | None:
    chosen = sorted(selection.chosen, key=lambda one: -one.weight)[: config.holdout_candidates]
    tasks = []
    for one in chosen:
        candidate, epochs = one.result.candidate, one.result.candidate.settings.epochs
        least = config.holdout_min_epochs[candidate.settings.solver != "adam"]
        epochs = min(epochs, max(ceil(epochs * config.holdout_work), least))
        settings = replace(candidate.settings, epochs=epochs)
        # Every teacher has seen these test rows, so Adam's decay must guard the network instead.
        if candidate.distilled_rows and settings.weight_decay:
            settings = replace(settings, weight_decay=config.weight_decay)
        brief = replace(candidate, settings=settings, stops_early=False)
        kernel = one.result.networks[0][0].kernel
        tasks += [TrainingTask(brief, split, kernel=kernel) for split in splits]
    trained = pool.train(search.scorer.data, tasks, "testing on unseen regions", 0.95)
    if not all(trained):
        return None
    sums = np.vstack([one.test_sums for one in trained if one])
    predictions = [
        search.scorer.predictions(own[None], one.result.inverse_temperature)[0]
        for one, own in zip(chosen, np.split(sums, len(chosen)), strict=True)
    ]
    bounded = search.scorer.data.bounded(np.array(predictions))
    return Holdout(splits, np.average(bounded, axis=0, weights=[one.weight for one in chosen]))


def _may_drift(
    search: SearchResult, selection: Selection, group_of: Ints, config: RecipeConfig
) -> bool:
    """Whether out-of-fold residuals are correlated along the file, for no plainer cause.

    Where the inputs wander slowly, as in a log, a network can absorb a drift by recognising each
    row's neighbours. It then shows only in the residuals of the linear model.
    """
    data, held = search.scorer.data, held_out_rows(search.folds)
    order = np.argsort(held)
    apart = np.diff(group_of[held[order]]) != 0  # one specimen's rows are alike in any order
    least = max(config.drift_correlation, config.drift_standard_errors / np.sqrt(1 + apart.sum()))

    def correlated(predictions: Floats) -> bool:
        residuals = search.scorer.residuals(predictions)[order]
        return any(lag_correlation(column, apart) > least for column in residuals.T)

    rows = data.rows[: config.max_cluster_rows]
    inputs, targets = data.slots[rows], data.targets.slots[data.rows]
    if is_sorted_by_target(targets, data.is_classification):
        return False
    if correlated(search.baselines[0].predictions[0]) and has_wandering_input(inputs):
        return True
    return correlated(selection.predictions) and not is_smooth_sweep(inputs, targets)
