"""Errors that shuffled folds never meet: on unseen clusters, unseen specimens and later rows.

Such structure must be held out whole (Roberts et al. 2017). To keep that cheap, each selected
candidate trains one network a split, for a share of its epochs.
"""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from glassnet.arrays import Flags, Floats
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.drift import may_drift
from glassnet.fitting.repeats import Specimens, find_specimens
from glassnet.fitting.ridge import evidence_ridge
from glassnet.fitting.scoring import OutOfFoldScorer
from glassnet.fitting.search import CandidateResult, SearchResult
from glassnet.fitting.selection import Selection
from glassnet.fitting.splits import Split, cluster_splits, group_splits, held_out_rows, later_splits
from glassnet.fitting.training import TrainingPool, TrainingTask

_CANDIDATES = 2  # the weightiest of the blend stand in for it


@dataclass(frozen=True)
class Holdout:
    """One way of holding rows out, with what was predicted for its splits' test rows, in order."""

    kind: str
    splits: list[Split]
    scorer: OutOfFoldScorer
    predictions: Floats
    spreads: Floats  # the variance among the networks behind each prediction
    baselines: tuple[Floats, ...] = ()  # the predictions of a linear model and of a constant

    @property
    def error(self) -> float:
        """The RMSE in scaled units, or the log loss."""
        loss = float(self.scorer.losses(self.predictions).mean())
        return loss if self.scorer.data.is_classification else loss**0.5

    def where(self, kept: Flags) -> "Holdout":
        """For some of the test rows."""
        ends = np.cumsum([len(split.test) for split in self.splits])[:-1]
        parts = zip(self.splits, np.split(kept, ends), strict=True)
        splits = [Split(split.train, split.test[part]) for split, part in parts]
        scorer = self.scorer.subset(np.flatnonzero(kept))
        baselines = tuple(baseline[kept] for baseline in self.baselines)
        return Holdout(
            self.kind, splits, scorer, self.predictions[kept], self.spreads[kept], baselines
        )


@dataclass(frozen=True)
class Holdouts:
    """Each but the first is None where it does not apply."""

    searched: Holdout  # of rows that have no copy
    repeated: Holdout | None = None  # of those that have
    clusters: Holdout | None = None
    specimens: Specimens | None = None
    grouped: Holdout | None = None
    later: Holdout | None = None  # only where the rows drift, and that raises the error

    def is_harder(self, holdout: Holdout | None) -> bool:
        ratio = self.searched.scorer.config.notable_error_ratio
        return holdout is not None and holdout.error > ratio * self.searched.error


def predict_holdouts(
    search: SearchResult, selection: Selection, kind: str, pool: TrainingPool
) -> Holdouts:
    """`kind` names the search's own folds."""
    scorer, data, config = search.scorer, search.scorer.data, search.scorer.config
    baselines = tuple(baseline.predictions[0] for baseline in search.baselines)
    if data.trend:
        baselines = _plain_baselines(data, search.folds)
    searched = Holdout(
        kind,
        search.folds,
        _as_measured(scorer, search.folds),
        selection.predictions,
        selection.variances,
        baselines,
    )
    held, repeated = held_out_rows(search.folds), None
    if 0 < (is_repeated := data.is_repeated(held)).mean() < 1:
        searched, repeated = searched.where(~is_repeated), searched.where(is_repeated)
    first = search.folds[0]
    rows = np.intersect1d(np.concatenate(first), data.rows) if data.validation is None else first[0]

    def predict(kind: str, splits: list[Split]) -> Holdout | None:
        return _predict(kind, splits, search, selection, pool) if splits else None

    clusters = (
        None if data.is_classification else predict("clusters", cluster_splits(data, rows, config))
    )
    if kind != "folds":  # the caller has said how the rows are to be held out
        return Holdouts(searched, repeated, clusters)
    specimens, grouped = find_specimens(data.slots[rows, : data.given_inputs]), None
    group_of = data.twins.copy()
    if specimens:
        group_of[rows] = -1 - specimens.groups
        splits = group_splits(rows, group_of, config.holdout_folds, config, pool.random)
        grouped = predict("specimens", splits)
    holdouts = Holdouts(searched, repeated, clusters, specimens, grouped)
    residuals, linear = map(
        scorer.residuals, (selection.predictions, search.baselines[0].predictions[0])
    )
    if data.may_be_in_time_order and may_drift(data, held, residuals, linear, group_of, config):
        later = predict("drift", later_splits(rows, config))
        return replace(holdouts, later=later if holdouts.is_harder(later) else None)
    return holdouts


def _predict(
    kind: str, splits: list[Split], search: SearchResult, selection: Selection, pool: TrainingPool
) -> Holdout | None:
    data, config, is_later = search.scorer.data, search.scorer.config, kind == "drift"
    chosen = sorted(selection.chosen, key=lambda member: -member.weight)[
        : 1 if kind == "clusters" else _CANDIDATES
    ]
    results = [member.result for member in chosen] + search.baselines * is_later
    tasks = [_brief_task(result, split, search, kind) for result in results for split in splits]
    trained = pool.train(data, tasks, "testing on unseen regions", 0.95)
    if not all(trained):
        return None
    scorer = replace(OutOfFoldScorer.of(data, splits, config), is_in_time_order=is_later)
    sums = np.split(np.vstack([network.test_sums for network in trained if network]), len(results))
    predictions = [
        scorer.predictions(part[None], result.inverse_temperature)[0]
        for result, part in zip(results, sums, strict=True)
    ]
    predictions = [
        data.bounded(part) if result.candidate.hidden else part
        for result, part in zip(results, predictions, strict=True)
    ]
    blended = np.average(predictions[: len(chosen)], 0, [member.weight for member in chosen])
    # So few networks say little of their spread, so each row keeps the one from the search.
    spreads = np.tile(selection.variances.mean(axis=0), (len(data.slots), 1))
    spreads[held_out_rows(search.folds)] = selection.variances
    baselines = tuple(predictions[len(chosen) :])
    baselines = _plain_baselines(data, splits) if data.trend and is_later else baselines
    return Holdout(
        kind,
        splits,
        _as_measured(scorer, splits),
        blended,
        spreads[held_out_rows(splits)],
        baselines,
    )


def _as_measured(scorer: OutOfFoldScorer, splits: list[Split]) -> OutOfFoldScorer:
    """A precise row counts for more in training, but a new measurement may be like any row."""
    data = scorer.data
    if data.precisions is None or data.weights is None:
        return scorer
    data = replace(data, weights=data.weights / data.precisions, precisions=None)
    return replace(
        scorer, data=data, weights=OutOfFoldScorer.of(data, splits, scorer.config).weights
    )


def _plain_baselines(data: Dataset, splits: list[Split]) -> tuple[Floats, ...]:
    """A line and a constant with no formula, as corrections to the formula."""
    offsets, lines, constants = data.targets.offsets, [], []
    assert offsets is not None
    for train, test in splits:
        targets = data.targets.values[train] + offsets[train]
        mean, size = targets.mean(), targets.std() + 1e-100
        inputs, held = (data.values(data.linear_features, rows) for rows in (train, test))
        slopes, intercepts = evidence_ridge(inputs, (targets - mean) / size, data.weights_at(train))
        lines.append(mean + size * (held @ slopes + intercepts) - offsets[test])
        constants.append(mean - offsets[test])
    return np.vstack(lines), np.vstack(constants)


def _brief_task(
    result: CandidateResult, split: Split, search: SearchResult, kind: str
) -> TrainingTask:
    candidate, config = result.candidate, search.scorer.config
    # The solver bayes adapts its penalties only after 30 iterations.
    epochs, least = candidate.settings.epochs, 15 if candidate.settings.solver == "adam" else 40
    if kind == "clusters" and candidate.settings.solver == "adam":
        least //= 2  # far from the rows, fine detail is of no use
    epochs = min(epochs, max(ceil(epochs * config.holdout_work), least))
    settings = replace(candidate.settings, epochs=epochs)
    # Every teacher has seen these test rows, so Adam's decay must guard the network instead.
    if candidate.distilled_rows and settings.weight_decay:
        settings = replace(settings, weight_decay=config.weight_decay)
    brief = replace(candidate, settings=settings, stops_early=False)
    if candidate.is_kernel_machine:
        share = 2 * config.holdout_work if kind == "clusters" else 1
        return TrainingTask(candidate, split, result.networks[0][0], share)
    return TrainingTask(brief, split)
