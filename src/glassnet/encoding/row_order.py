"""What the order of a table's rows shows: a log over time, a sweep of an input, or a sorting."""

import numpy as np
import pandas as pd

from glassnet.arrays import Flags, Floats

_SLOW = 0.8  # the correlation of an input with its next value, from which it is no fresh draw
_SORTED = 0.8  # that of an input with the rows' order, from which the order may be by it
_MIN_LEVELS = 0.1  # distinct values for each row: with fewer, an input is a design's setting
_MOST_INPUTS = 100


def lag_correlation(values: Floats, pairs: Flags | slice = slice(None)) -> float:
    """Spearman's correlation of each value with the next, over some of those pairs."""
    ranks = pd.Series(values).rank().to_numpy() - (len(values) + 1) / 2
    earlier, later = ranks[:-1][pairs], ranks[1:][pairs]
    return float(earlier @ later / (np.linalg.norm(earlier) * np.linalg.norm(later) + 1e-300))


def has_wandering_input(inputs: Floats) -> bool:
    """Whether a measured input rises and falls slowly from row to row, as a logger's would."""
    table = pd.DataFrame(inputs[:, :_MOST_INPUTS]).ffill().bfill()
    positions = pd.Series(np.arange(len(table), dtype=float))
    return any(
        column.nunique() > max(2, _MIN_LEVELS * len(table))
        and abs(column.rank().corr(positions)) < _SORTED
        and lag_correlation(column.to_numpy()) > _SLOW
        for _, column in table.items()
    )


def is_sorted_by_target(targets: Floats, are_classes: bool) -> bool:
    if not are_classes:
        return _any_sorted(targets)
    changes = np.count_nonzero(np.diff(targets[:, 0]))
    return bool(changes <= 2 * len(np.unique(targets[:, 0])))


def is_smooth_sweep(inputs: Floats, targets: Floats) -> bool:
    """Whether the rows follow a smooth curve along a sorted input."""
    steps, bends = (np.median(np.abs(np.diff(targets, order, axis=0))) for order in (1, 2))
    return _any_sorted(inputs) and bool(bends <= steps / 2)


def _any_sorted(columns: Floats) -> bool:
    steps = np.diff(columns, axis=0)
    return bool((((steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)) & steps.any(axis=0)).any())
