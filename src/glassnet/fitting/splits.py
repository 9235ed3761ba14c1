"""Cross-validation splits: which rows are trained on, and which are held out to test on."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from glassnet.arrays import Flags, Floats, Ints
from glassnet.encoding.clustering import k_means
from glassnet.errors import InputError
from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.dataset import Dataset

_NEVER = -1  # the fold of a row that is never held out


class Split(NamedTuple):
    train: Ints
    test: Ints


@dataclass(frozen=True)
class SplitPlan:
    rows: Ints  # that the final model learns from
    folds: list[Split]  # none if the rows are too few
    validating: bool = False  # the one fold is the caller's validation, and is never learnt from


def held_out_rows(folds: list[Split]) -> Ints:
    return np.concatenate([fold.test for fold in folds])


def plan_splits(data: Dataset, config: RecipeConfig, random: np.random.Generator) -> SplitPlan:
    """The caller's validation, or else folds: forward in time, by group, or stratified."""
    if isinstance(data.validation, float):
        split = _validation_split(data, data.validation, random)
        return SplitPlan(split.train, [split], validating=True)
    if data.validation is not None:
        return SplitPlan(data.rows, [Split(data.rows, data.validation)], validating=True)
    rows = np.sort(random.permutation(data.rows)[: config.max_search_rows])
    count = config.small_table_folds if len(rows) < config.small_table_rows else config.folds
    if len(rows) < config.min_rows_to_split or _is_truth_table(data, config):
        folds = []
    elif data.times is not None:
        folds = forward_splits(rows, data.times, data.groups, config)
    elif data.groups is not None:
        folds = group_splits(rows, data.groups, count, config, random)
    else:
        folds = _stratified_splits(data, rows, count, config, random)
    return SplitPlan(data.rows, folds)


def _stratified_splits(
    data: Dataset, rows: Ints, count: int, config: RecipeConfig, random: np.random.Generator
) -> list[Split]:
    """The rows are dealt in the order of one target, the scarcest, so that the folds are alike."""
    targets = data.targets.slots[rows]
    strata = targets[:, np.isnan(targets).sum(axis=0).argmax()]
    fixed = _always_in_training(data.slots[rows], strata, data.is_classification, config)
    free = random.permutation(np.flatnonzero(~fixed))
    ordered = free[np.argsort(strata[free], kind="stable")]
    rounds = np.tile(np.arange(count), (-(-len(ordered) // count), 1))
    rounds = rounds if data.is_classification else random.permuted(rounds, axis=1)
    fold_of = np.full(len(rows), _NEVER)
    fold_of[ordered] = rounds.ravel()[: len(ordered)]
    return _enough_splits(rows, fold_of, rows, config)


def group_splits(
    rows: Ints, groups: Ints, count: int, config: RecipeConfig, random: np.random.Generator
) -> list[Split]:
    """The groups are dealt largest first, so that the folds are of like size."""
    _, group_of, sizes = np.unique(groups[rows], return_inverse=True, return_counts=True)
    if len(sizes) == 1:
        raise InputError("every row is in the same group, so none can be held out: check groups")
    shuffled = random.permutation(len(sizes))
    fold_of = np.empty(len(sizes), np.intp)
    fold_of[shuffled[np.argsort(-sizes[shuffled], kind="stable")]] = np.arange(len(sizes)) % count
    return _enough_splits(rows, fold_of[group_of], group_of, config)


def _enough_splits(rows: Ints, fold_of: Ints, groups: Ints, config: RecipeConfig) -> list[Split]:
    """Rows in a group say little more than one row does, so it is groups that must be many."""
    tests = [fold_of == fold for fold in np.unique(fold_of[fold_of != _NEVER])]
    tested = np.cumsum([len(np.unique(groups[test])) for test in tests])
    enough = int(np.searchsorted(tested, config.enough_test_rows)) + 1
    return [Split(rows[~test], rows[test]) for test in tests[:enough] if not test.all()]


def cluster_splits(data: Dataset, rows: Ints, config: RecipeConfig) -> list[Split]:
    """Each holds out whole k-means clusters of the inputs."""
    rows = rows[:: 1 + len(rows) // config.max_cluster_rows]
    fold_of = k_means(data.values(data.standardized, rows), config.clusters) % config.cluster_folds
    tests = [fold_of == fold for fold in np.unique(fold_of)]
    return [Split(rows[~test], rows[test]) for test in tests if (~test).sum() >= len(rows) / 3]


def forward_splits(
    rows: Ints, times: Floats, groups: Ints | None, config: RecipeConfig
) -> list[Split]:
    """Forward chaining, latest first: each tests on a period, and trains on all before it."""
    rows = rows[np.argsort(times[rows], kind="stable")]
    shares = np.linspace(config.first_training_share, 1, config.forward_folds + 1)[:-1]
    cut_at = times[rows[(shares * len(rows)).astype(int)]]
    changes = 1 + np.flatnonzero(np.diff(times[rows]))  # rows of one time stay together
    if not len(changes):
        raise InputError("every row has the same time, so none is later: check time")
    starts = np.unique(np.searchsorted(times[rows], cut_at).clip(changes[0]))
    splits = [Split(rows[:start], rows[start:end]) for start, end in pairwise([*starts, len(rows)])]
    if groups is not None:
        splits = [Split(old[~np.isin(groups[old], groups[new])], new) for old, new in splits]
    if not (splits := [split for split in splits if len(split.train)]):
        raise InputError("every group has rows at late times: give time or groups, but not both")
    return splits[::-1]


def later_splits(rows: Ints, config: RecipeConfig) -> list[Split]:
    """Each trains on the first rows of the file, and tests on all the rest."""
    return [Split(*np.split(rows, [int(share * len(rows))])) for share in config.drift_origins]


def _validation_split(data: Dataset, share: float, random: np.random.Generator) -> Split:
    """About this share of the rows, but not all: the latest, or else random whole groups."""
    rows = data.rows
    keys = next(
        keys for keys in (data.times, data.groups, np.arange(rows[-1] + 1)) if keys is not None
    )
    group_of = np.unique(keys[rows], return_inverse=True)[1]
    count = int(group_of.max()) + 1
    order = random.permutation(count) if data.times is None else np.arange(count)[::-1]
    if count < 2:
        unit = "times" if data.times is not None else "rows" if data.groups is None else "groups"
        raise InputError(f"validation needs at least 2 {unit}: one to train on and one to hold out")
    taken = np.cumsum(np.bincount(group_of)[order])[:-1]
    held = np.isin(group_of, order[: 1 + int(np.abs(taken - share * len(rows)).argmin())])
    train, test = rows[~held], rows[held]
    if data.groups is not None and not len(
        train := train[~np.isin(data.groups[train], data.groups[test])]
    ):
        raise InputError("every group has rows at late times: give time or groups, but not both")
    return Split(train, test)


def _always_in_training(
    inputs: Floats, strata: Floats, are_classes: bool, config: RecipeConfig
) -> Flags:
    """Rows that nothing could predict without them: an input's extremes, or a class's only row."""
    marked = np.zeros(len(inputs), bool)
    for column in inputs.T:
        for extreme in (np.fmin.reduce(column), np.fmax.reduce(column)):
            if np.count_nonzero(alone := column == extreme) == 1:
                marked |= alone
    if not config.max_extreme_share or marked.sum() > max(
        2, config.max_extreme_share * len(inputs)
    ):
        marked[:] = False
    if are_classes:
        classes = strata.astype(np.intp)
        marked |= np.bincount(classes)[classes] == 1
    return marked


def _is_truth_table(data: Dataset, config: RecipeConfig) -> bool:
    """Every combination of two-valued inputs, too seldom for one to be held out and still seen."""
    rows, width = len(data.rows), data.slots.shape[1]
    return (
        data.is_classification
        and width <= config.max_truth_table_inputs
        and rows < config.truth_table_repeats * 2**width
        and len(np.unique(data.slots[data.rows], axis=0)) == 2**width
        and all(len(np.unique(column)) == 2 for column in data.slots[data.rows].T)
    )
