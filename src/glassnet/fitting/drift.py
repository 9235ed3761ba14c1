"""What the order of a table's rows shows: a log over time, a sweep of an input, or a sorting."""

import numpy as np
import pandas as pd

from glassnet.arrays import Flags, Floats, Ints
from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.dataset import Dataset

_SLOW = 0.8  # the correlation of an input with its next value, from which it is no fresh draw
_SORTED = 0.8  # that of an input with the rows' order, from which the order may be by it
_MIN_LEVELS = 0.1  # distinct values for each row: with fewer, an input is a design's setting
_JUMP_SHARE = 0.75  # of the squared steps, in the largest twentieth: normal steps have 0.28
_MOST_INPUTS = 100


def may_drift(
    data: Dataset,
    held: Ints,
    residuals: Floats,
    linear_residuals: Floats,
    group_of: Ints,
    config: RecipeConfig,
) -> bool:
    """Whether a held-out row's residual tells of the next row, for no plainer cause than time.

    It may be like the next residual. Where the inputs wander slowly, as in a log, a network can
    hide that by recognising each row's neighbours, and it shows only in a linear model's residuals.
    Or it may move the next row's inputs, as where one is computed from the target's earlier values.
    """
    order = np.argsort(held)
    rows, residuals, linear_residuals = held[order], residuals[order], linear_residuals[order]
    apart = np.diff(group_of[rows]) != 0  # one specimen's rows are alike in any order
    least = max(config.drift_correlation, config.drift_standard_errors / np.sqrt(1 + apart.sum()))

    def are_correlated(values: Floats) -> bool:
        return bool((lag_correlations(values, apart) > least).any())

    inputs = data.slots[data.rows[: config.max_cluster_rows], :_MOST_INPUTS]
    targets = data.targets.slots[data.rows]
    if _is_sorted_by_target(targets, data.is_classification):
        return False
    slow = _slow_inputs(inputs)
    steps = (
        data.slots[np.ix_(np.minimum(rows + 1, len(data.slots) - 1), slow)]
        - data.slots[np.ix_(rows, slow)]
    )
    if (rank_correlations(residuals, steps) ** 2 > least**2).any():
        return True
    if _wander(inputs[:, slow]).any() and are_correlated(linear_residuals):
        return True
    return are_correlated(residuals) and not _is_smooth_sweep(inputs, targets)


def lag_correlations(columns: Floats, pairs: Flags | slice = slice(None)) -> Floats:
    """For each column, Spearman's correlation of a value with the next, over some such pairs."""
    ranks = _centered_ranks(columns)
    earlier, later = ranks[:-1][pairs], ranks[1:][pairs]
    norms = np.linalg.norm(earlier, axis=0) * np.linalg.norm(later, axis=0)
    return np.asarray((earlier * later).sum(axis=0) / (norms + 1e-300))


def _centered_ranks(columns: Floats | Ints) -> Floats:
    """A missing value gets 0."""
    ranks = pd.DataFrame(columns).rank().to_numpy(np.float64)
    centered: Floats = ranks - (np.count_nonzero(~np.isnan(ranks), axis=0) + 1) / 2
    return np.nan_to_num(centered)


def rank_correlations(first: Floats | Ints, second: Floats) -> Floats:
    """Spearman's, of each column of one with each of the other."""
    ranks = map(_centered_ranks, (first, second))
    left, right = (part / (np.linalg.norm(part, axis=0) + 1e-300) for part in ranks)
    return np.asarray(left.T @ right)


def _slow_inputs(inputs: Floats) -> Ints:
    """Those that are measured, and change little from row to row, as a logger's would."""
    table = pd.DataFrame(inputs).ffill().bfill()
    is_measured = table.nunique().to_numpy() > max(2, _MIN_LEVELS * len(table))
    return np.flatnonzero(is_measured & (lag_correlations(table.to_numpy()) > _SLOW))


def _wander(inputs: Floats) -> Flags:
    """Unlike one that the rows are sorted by, as a whole or in runs with jumps between them."""
    is_sorted = np.abs(rank_correlations(np.arange(len(inputs))[:, None], inputs))[0] >= _SORTED
    squares = np.sort(np.nan_to_num(np.diff(inputs, axis=0)) ** 2, axis=0)
    jumps = squares[-max(1, len(squares) // 20) :].sum(axis=0)
    return np.asarray(~is_sorted & (jumps < _JUMP_SHARE * squares.sum(axis=0)))


def _is_sorted_by_target(targets: Floats, are_classes: bool) -> bool:
    if not are_classes:
        return _any_sorted(targets)
    changes = np.count_nonzero(np.diff(targets[:, 0]))
    return bool(changes <= 2 * len(np.unique(targets[:, 0])))


def _is_smooth_sweep(inputs: Floats, targets: Floats) -> bool:
    """Whether the rows follow a smooth curve along a sorted input."""
    steps, bends = (np.median(np.abs(np.diff(targets, order, axis=0))) for order in (1, 2))
    return _any_sorted(inputs) and bool(bends <= steps / 2)


def _any_sorted(columns: Floats) -> bool:
    steps = np.diff(columns, axis=0)
    return bool((((steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)) & steps.any(axis=0)).any())
