"""Find target leakage: an input that gives a target away by itself."""

import numpy as np
import pandas as pd

from glassnet.arrays import Flags, Floats, Ints, known_means
from glassnet.columns.schema import Schema

_MIN_ROWS = 20  # on fewer, a close match may be chance
_MAX_ROWS = 2_000
_EXPLAINED = 0.999  # the squared correlation, of values or of ranks, that no measurement reaches
_ROWS_PER_CATEGORY = 10


def find_leaks(schema: Schema, slots: Floats, targets: Floats, rows: Ints) -> list[tuple[int, int]]:
    """Return an input's and a target's position, for each target that one input gives away.

    With a single input nothing is found, since that is just a precise curve. Nor is anything where
    several inputs match, as the channels of a spectrum may.
    """
    rows = rows[:: 1 + len(rows) // _MAX_ROWS]
    inputs, columns = slots[rows], schema.inputs
    if len(rows) < _MIN_ROWS or len(columns) < 2:
        return []
    is_category = np.array([column.categories is not None for column in columns])
    table = pd.DataFrame(inputs)
    ranks = table.rank().to_numpy()
    leaks = []
    for position, target in enumerate(targets[rows].T):
        if schema.task == "regression":
            by_rank = _explains(ranks, pd.Series(target).rank().to_numpy())
            matches = (_explains(inputs, target) | by_rank) & ~is_category
        else:
            matches = _separates(inputs, target, is_category)
        if 0 < matches.sum() <= min(3, len(columns) - 1):
            leaks += [(int(slot), position) for slot in np.flatnonzero(matches)]
    return leaks


def _explains(inputs: Floats, target: Floats) -> Flags:
    both = np.column_stack([inputs, target])
    both = both - known_means(both)
    both = np.nan_to_num(both / (np.fmax.reduce(np.abs(both), axis=0) + 1e-300))
    squares = (both**2).sum(axis=0)
    return np.asarray((both[:, -1] @ both[:, :-1]) ** 2 > _EXPLAINED * squares[:-1] * squares[-1])


def _separates(inputs: Floats, classes: Floats, is_category: Flags) -> Flags:
    """Each class has a range of the number to itself, or each category has one class."""
    order = np.argsort(inputs, axis=0, kind="stable")
    steps = np.diff(np.take_along_axis(inputs, order, axis=0), axis=0) > 0
    changes = np.diff(classes[order], axis=0) != 0
    count = len(np.unique(classes))
    few = np.where(
        is_category, steps.sum(0) < len(inputs) / _ROWS_PER_CATEGORY, changes.sum(0) < count
    )
    common = np.unique(classes, return_counts=True)[1].min() >= _ROWS_PER_CATEGORY
    return np.asarray(few & ~(changes & ~steps).any(axis=0) & (count > 1) & common)
