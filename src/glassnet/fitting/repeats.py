"""Find rows that repeat: exact copies, and several measurements of one specimen."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from glassnet.arrays import Floats, Ints
from glassnet.columns.schema import Schema

_CHANCE_CELLS = 10  # with fewer possible rows than this for each distinct one, copies are natural
_FEW_VALUES = 10  # of a target, so few that two measurements often agree
_MIN_SPECIMENS = 8
_MAX_SPECIMEN_SHARE = 0.7  # of the rows: with more specimens than that, few are measured twice


class Specimens(NamedTuple):
    """Groups of rows that share every input but the one at `varying`, or all if that is None."""

    groups: Ints
    varying: int | None


def first_copies(schema: Schema, slots: Floats, target_slots: Floats, rows: Ints) -> Ints:
    """For each of `rows`, the first of them that has the same inputs and targets.

    A table of a few categories or levels repeats rows by chance, and those are real evidence. It
    is taken to have no copies.
    """
    inputs, targets = _row_hashes(slots, rows), _row_hashes(target_slots, rows)
    _, first, copy_of = np.unique(inputs + _mixed(targets), return_index=True, return_inverse=True)
    if len(first) == len(rows) or all(column.categories for column in schema.inputs):
        return rows
    columns = (*slots.T, *target_slots.T)
    entropy = sum(_entropy(column[rows]) for column in columns)
    disagreements = len(first) - len(np.unique(inputs))
    copied = np.count_nonzero(np.bincount(copy_of) > 1)
    agree_by_chance = len(np.unique(targets)) <= _FEW_VALUES and 4 * disagreements >= copied
    if entropy <= np.log(_CHANCE_CELLS * len(first)) or agree_by_chance:
        return rows
    return rows[first[copy_of]]


def find_specimens(inputs: Floats) -> Specimens | None:
    """The coarsest such grouping of the rows, if there is one in which many rows have company."""
    rows, width = np.arange(len(inputs)), inputs.shape[1]
    whole = _row_hashes(inputs, rows)
    best, fewest = None, _MAX_SPECIMEN_SHARE * len(rows)
    for varying in [None, *range(width if width > 1 else 0)]:
        keys = whole if varying is None else whole - _cell_hashes(inputs[:, varying], varying)
        groups, distinct = pd.factorize(keys)
        if _MIN_SPECIMENS <= len(distinct) < fewest:
            best, fewest = Specimens(groups, varying), len(distinct)
    return best


def _row_hashes(table: Floats, rows: Ints) -> NDArray[np.uint64]:
    """A sum over the columns, so that one column can be taken out again."""
    hashes = np.zeros(len(rows), np.uint64)
    for position, column in enumerate(table.T):
        hashes += _cell_hashes(column[rows], position)
    return hashes


def _cell_hashes(column: Floats, position: int) -> NDArray[np.uint64]:
    one_spelling = np.where(np.isnan(column), np.inf, column + 0.0)  # of NaN, and of zero
    return _mixed(_mixed(one_spelling.view(np.uint64)) + np.uint64(position))


def _mixed(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return np.asarray(pd.util.hash_array(bits))


def _entropy(column: Floats) -> float:
    shares = np.unique(column, return_counts=True)[1] / len(column)
    return float(-shares @ np.log(shares))
