"""Which rows are held out together."""

from dataclasses import dataclass

import numpy as np

from glassnet.arrays import Flags, Floats, Ints
from glassnet.errors import InputError
from glassnet.fitting.effort import Effort

_FEWEST_ROWS = 6
_FEW_ROWS = 100  # so few that a fifth of them would be missed
_NEVER = -1  # the fold of a row that is never held out


@dataclass(frozen=True)
class Fold:
    kept: Ints
    held: Ints


@dataclass(frozen=True)
class Plan:
    rows: Ints  # that the model learns from
    folds: list[Fold]  # none if the rows are too few
    validating: bool = False  # the one fold is the caller's validation
    grouped: bool = False


def plan_folds(
    rows: Ints,
    inputs: Floats,
    strata: Floats,
    groups: Ints | None,
    is_classification: bool,
    effort: Effort,
    random: np.random.Generator,
) -> Plan:
    """Deal the rows, in order of `strata`, so that the folds are alike."""
    sample = np.sort(random.permutation(rows)[: effort.racing_rows])
    inputs, strata = inputs[sample], strata[sample]
    if len(rows) < _FEWEST_ROWS or (is_classification and _is_truth_table(inputs)):
        return Plan(rows, [])
    count = effort.folds * (2 if len(rows) < _FEW_ROWS and effort.work >= 1 else 1)
    if groups is None:
        places = _deal_rows(inputs, strata, is_classification, count, random)
    else:
        places = _deal_groups(groups[sample], count, random)
    used = np.unique(places[places != _NEVER])
    folds = [Fold(sample[places != place], sample[places == place]) for place in used]
    # Rows in a group say little more than one row does, so it is groups that must be many.
    owners = np.arange(rows[-1] + 1) if groups is None else groups
    held = np.cumsum([len(np.unique(owners[fold.held])) for fold in folds])
    enough = int(np.searchsorted(held, effort.held_rows)) + 1
    return Plan(
        rows, [fold for fold in folds[:enough] if len(fold.kept)], grouped=groups is not None
    )


def plan_split(rows: Ints, share: float, groups: Ints | None, random: np.random.Generator) -> Plan:
    """Hold out about this share of the rows for validation: some but not all, in whole groups."""
    owners = np.unique(rows if groups is None else groups[rows], return_inverse=True)[1]
    order = random.permutation(int(owners.max()) + 1)
    if len(order) < 2:
        unit = "rows" if groups is None else "groups"
        raise InputError(f"validation needs at least 2 {unit}: one to train on and one to hold out")
    taken = np.cumsum(np.bincount(owners)[order])[:-1]
    held = np.isin(owners, order[: 1 + int(np.abs(taken - share * len(rows)).argmin())])
    return Plan(rows[~held], [Fold(rows[~held], rows[held])], True, groups is not None)


def _deal_rows(
    inputs: Floats, strata: Floats, is_classification: bool, count: int, random: np.random.Generator
) -> Ints:
    places = np.full(len(inputs), _NEVER)
    free = random.permutation(np.flatnonzero(~_indispensable(inputs, strata, is_classification)))
    ordered = free[np.argsort(strata[free], kind="stable")]
    hands = np.tile(np.arange(count), (-(-len(ordered) // count), 1))
    places[ordered] = (hands if is_classification else random.permuted(hands, axis=1)).ravel()[
        : len(ordered)
    ]
    return places


def _deal_groups(groups: Ints, count: int, random: np.random.Generator) -> Ints:
    _, owners, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) == 1:
        raise InputError("every row is in the same group, so none can be held out: check groups")
    shuffled = random.permutation(len(sizes))
    places = np.empty(len(sizes), np.intp)
    places[shuffled[np.argsort(-sizes[shuffled], kind="stable")]] = np.arange(len(sizes)) % count
    return places[owners]


def _indispensable(inputs: Floats, strata: Floats, is_classification: bool) -> Flags:
    """Rows that nothing could predict without them: an input's extremes, or a class's only row."""
    marked = np.zeros(len(inputs), bool)
    for column in inputs.T:
        for extreme in (np.fmin.reduce(column), np.fmax.reduce(column)):
            if np.count_nonzero(alone := column == extreme) == 1:
                marked |= alone
    if marked.sum() > max(2, len(inputs) // 20):
        marked[:] = False
    if is_classification:
        classes = strata.astype(np.intp)
        marked |= np.bincount(classes)[classes] == 1
    return marked


def _is_truth_table(inputs: Floats) -> bool:
    """Every combination of two-valued inputs, too seldom for one to be held out and still seen."""
    rows, width = inputs.shape
    if width > 6 or rows >= 3 * 2**width or len(np.unique(inputs, axis=0)) != 2**width:
        return False
    return all(len(np.unique(column)) == 2 for column in inputs.T)
