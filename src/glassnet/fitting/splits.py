"""Cross-validation splits: which rows are trained on, and which are held out to test on."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glassnet.arrays import Flags, Floats, Ints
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
    """The caller's validation if there is one, and otherwise k folds, stratified or by group."""
    if data.validation is None:
        return SplitPlan(data.rows, _k_folds(data, config, random))
    if isinstance(data.validation, float):
        split = _holdout(data.rows, data.validation, data.groups, random)
    else:
        split = Split(data.rows, data.validation)
    return SplitPlan(split.train, [split], validating=True)


def _k_folds(data: Dataset, config: RecipeConfig, random: np.random.Generator) -> list[Split]:
    sample = np.sort(random.permutation(data.rows)[: config.max_search_rows])
    inputs, strata = data.slots[sample], data.targets.slots[sample, 0]
    if len(data.rows) < config.min_rows_to_split:
        return []
    if data.is_classification and _is_truth_table(inputs, config):
        return []
    count = config.small_table_folds if len(data.rows) < config.small_table_rows else config.folds
    if data.groups is None:
        free = np.flatnonzero(~_always_in_training(inputs, strata, data.is_classification, config))
        fold_of = _stratified_folds(free, strata, data.is_classification, count, random)
    else:
        fold_of = _group_folds(data.groups[sample], count, random)
    used = np.unique(fold_of[fold_of != _NEVER])
    folds = [Split(sample[fold_of != fold], sample[fold_of == fold]) for fold in used]
    # Rows in a group say little more than one row does, so it is groups that must be many.
    groups = np.arange(len(data.slots)) if data.groups is None else data.groups
    tested = np.cumsum([len(np.unique(groups[fold.test])) for fold in folds])
    enough = int(np.searchsorted(tested, config.enough_test_rows)) + 1
    return [fold for fold in folds[:enough] if len(fold.train)]


def _holdout(rows: Ints, share: float, groups: Ints | None, random: np.random.Generator) -> Split:
    """Hold out about this share of the rows: some but not all, in whole groups."""
    group_of = np.unique(rows if groups is None else groups[rows], return_inverse=True)[1]
    order = random.permutation(int(group_of.max()) + 1)
    if len(order) < 2:
        unit = "rows" if groups is None else "groups"
        raise InputError(f"validation needs at least 2 {unit}: one to train on and one to hold out")
    taken = np.cumsum(np.bincount(group_of)[order])[:-1]
    held = np.isin(group_of, order[: 1 + int(np.abs(taken - share * len(rows)).argmin())])
    return Split(rows[~held], rows[held])


def _stratified_folds(
    free: Ints, strata: Floats, are_classes: bool, count: int, random: np.random.Generator
) -> Ints:
    """Each row's fold. The `free` rows are dealt in the target's order, so the folds are alike."""
    free = random.permutation(free)
    ordered = free[np.argsort(strata[free], kind="stable")]
    rounds = np.tile(np.arange(count), (-(-len(ordered) // count), 1))
    rounds = rounds if are_classes else random.permuted(rounds, axis=1)
    fold_of = np.full(len(strata), _NEVER)
    fold_of[ordered] = rounds.ravel()[: len(ordered)]
    return fold_of


def _group_folds(groups: Ints, count: int, random: np.random.Generator) -> Ints:
    """Each row's fold. The groups are dealt largest first, so the folds are of like size."""
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) == 1:
        raise InputError("every row is in the same group, so none can be held out: check groups")
    shuffled = random.permutation(len(sizes))
    fold_of = np.empty(len(sizes), np.intp)
    fold_of[shuffled[np.argsort(-sizes[shuffled], kind="stable")]] = np.arange(len(sizes)) % count
    return fold_of[group_of]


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


def _is_truth_table(inputs: Floats, config: RecipeConfig) -> bool:
    """Every combination of two-valued inputs, too seldom for one to be held out and still seen."""
    rows, width = inputs.shape
    return (
        width <= config.max_truth_table_inputs
        and rows < config.truth_table_repeats * 2**width
        and len(np.unique(inputs, axis=0)) == 2**width
        and all(len(np.unique(column)) == 2 for column in inputs.T)
    )
