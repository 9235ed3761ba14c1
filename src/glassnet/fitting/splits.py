"""Cross-validation splits. Strata, groups, clusters and time all come down to one question: which
rows are held out together. Each gives every row a fold, and `hold_out` makes the splits.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glassnet.arrays import Flags, Floats, Ints
from glassnet.errors import InputError
from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.support import k_means

_NEVER = -1  # the fold of a row that is never held out
_RARE_ROWS = 1_000  # of a class, which a sample for the search keeps


class Split(NamedTuple):
    train: Ints
    test: Ints


@dataclass(frozen=True)
class SplitPlan:
    rows: Ints  # that the final model learns from
    folds: list[Split]  # none if the rows are too few
    kind: str = "folds"  # or "groups", "time" or "validation", if the caller gave those
    weights: Floats | None = None  # of the rows in the folds, if not their own

    @property
    def validating(self) -> bool:
        """The one fold is the caller's validation, and is never learnt from."""
        return self.kind == "validation"


def hold_out(
    rows: Ints, fold_of: Ints, forward: bool = False, groups: Ints | None = None
) -> list[Split]:
    """Test on each fold in turn, and train on the others or, if `forward`, on the earlier ones.

    No row of a tested group is trained on.
    """
    splits = []
    for fold in np.unique(fold_of[fold_of != _NEVER]):
        train, test = rows[fold_of < fold if forward else fold_of != fold], rows[fold_of == fold]
        train = train if groups is None else train[~np.isin(groups[train], groups[test])]
        splits += [Split(train, test)] * bool(len(train))
    if groups is not None and not splits:
        raise InputError("every group has rows at late times: give time or groups, but not both")
    return splits


def held_out_rows(folds: list[Split]) -> Ints:
    return np.concatenate([fold.test for fold in folds])


def plan_splits(data: Dataset, config: RecipeConfig, random: np.random.Generator) -> SplitPlan:
    """The caller's validation, or else folds: forward in time, by group, or stratified."""
    if isinstance(data.validation, float):
        folds = _validation_fold(data, data.validation, random)
        (split,) = hold_out(data.rows, folds, groups=data.groups)
        return SplitPlan(split.train, [split], "validation")
    if data.validation is not None:
        return SplitPlan(data.rows, [Split(data.rows, data.validation)], "validation")
    rows, weights = _search_sample(data, config.max_search_rows, random)
    if len(rows) < config.min_rows_to_split or _is_truth_table(data):
        return SplitPlan(data.rows, [])
    if data.times is not None:
        rows = rows[np.argsort(data.times[rows], kind="stable")]
        splits = hold_out(rows, _periods(data.times[rows], config), True, data.groups)
        return SplitPlan(data.rows, splits[::-1], "time", weights)
    count = config.folds[len(rows) >= config.fewer_folds_rows]
    if data.groups is not None:
        return SplitPlan(
            data.rows,
            group_splits(rows, data.groups, count, config, random),
            "groups",
            weights,
        )
    splits = hold_out(rows, _stratified_folds(data, rows, count, config, random))
    enough = config.enough_test_rows
    if data.is_classification:  # once one class is nearly all, only the others' rows tell much
        others = len(rows) - np.unique(data.targets.slots[rows, 0], return_counts=True)[1].max()
        enough = round(enough * max(1, len(rows) / (5 * others + 1)))
    return SplitPlan(
        data.rows, _enough(splits, np.arange(len(data.slots)), enough), "folds", weights
    )


def _search_sample(
    data: Dataset, most: int, random: np.random.Generator
) -> tuple[Ints, Floats | None]:
    """It keeps all of a rare class. Also return the rows' weights, which make up for that."""
    rows = random.permutation(data.rows)
    if len(rows) <= most or not data.is_classification:
        return np.sort(rows[:most]), data.weights
    labels = np.nan_to_num(data.targets.slots[:, 0]).clip(0).astype(np.intp)
    counts = np.bincount(labels[rows], minlength=labels.max() + 1)
    shares = np.clip(_RARE_ROWS / np.maximum(counts, 1), most / len(rows), 1)[labels]
    kept = rows[random.random(len(rows)) < shares[rows]]
    if np.ptp(shares[rows]) == 0:
        return np.sort(kept), data.weights
    return np.sort(kept), (1 if data.weights is None else data.weights) / shares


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
    return _enough(hold_out(rows, fold_of[group_of]), groups, config.enough_test_rows)


def cluster_splits(data: Dataset, rows: Ints, config: RecipeConfig) -> list[Split]:
    """Each holds out whole k-means clusters of the inputs."""
    rows = rows[:: 1 + len(rows) // config.max_cluster_rows]
    fold_of = (
        k_means(data.values(data.standardized, rows), 2 * config.holdout_folds)
        % config.holdout_folds
    )
    return [split for split in hold_out(rows, fold_of) if len(split.train) >= len(rows) / 3]


def later_splits(rows: Ints, config: RecipeConfig) -> list[Split]:
    """Each trains on the first rows of the file, and tests on all the rest."""
    places, starts = (
        np.arange(len(rows)),
        (int(share * len(rows)) for share in config.drift_origins),
    )
    return [
        split for start in starts for split in hold_out(rows, np.where(places < start, _NEVER, 0))
    ]


def _enough(splits: list[Split], groups: Ints, enough: int) -> list[Split]:
    """Rows in a group say little more than one row does, so it is groups that must be many."""
    tested = np.cumsum([len(np.unique(groups[split.test])) for split in splits])
    return splits[: int(np.searchsorted(tested, enough)) + 1]


def _stratified_folds(
    data: Dataset, rows: Ints, count: int, config: RecipeConfig, random: np.random.Generator
) -> Ints:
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
    return fold_of


def _periods(times: Floats, config: RecipeConfig) -> Ints:
    """Of sorted times, for forward chaining. Rows of one time stay together."""
    if times[0] == times[-1]:
        raise InputError("every row has the same time, so none is later: check time")
    shares = np.linspace(config.first_training_share, 1, config.forward_folds + 1)[:-1]
    starts = np.unique(times[(shares * len(times)).astype(int)].clip(times[times > times[0]][0]))
    return np.searchsorted(starts, times, "right") + _NEVER


def _validation_fold(data: Dataset, share: float, random: np.random.Generator) -> Ints:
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
    return np.where(held, 0, _NEVER)


def _always_in_training(
    inputs: Floats, strata: Floats, are_classes: bool, config: RecipeConfig
) -> Flags:
    """Rows that nothing could predict without them: an input's extremes, or a class's only row."""
    marked = np.zeros(len(inputs), bool)
    for column in inputs.T:
        for extreme in (np.fmin.reduce(column), np.fmax.reduce(column)):
            if np.count_nonzero(alone := column == extreme) == 1:
                marked |= alone
    if marked.sum() > max(2, config.max_extreme_share * len(inputs)):
        marked[:] = False
    if are_classes:
        classes = strata.astype(np.intp)
        marked |= np.bincount(classes)[classes] == 1
    return marked


def _is_truth_table(data: Dataset) -> bool:
    """Every combination of two-valued inputs, too seldom for one to be held out and still seen."""
    rows, width = len(data.rows), data.slots.shape[1]
    return (
        data.is_classification
        and width <= 6  # a larger one has rows to spare
        and rows < 3 * 2**width
        and len(np.unique(data.slots[data.rows], axis=0)) == 2**width
        and all(len(np.unique(column)) == 2 for column in data.slots[data.rows].T)
    )
