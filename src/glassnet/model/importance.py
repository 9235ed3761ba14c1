"""Permutation importance (Breiman 2001), with correlated inputs shuffled together.

Shuffling one of two nearly equal inputs makes rows that could never occur, and what a model does
there says nothing about either input.
"""

from collections.abc import Callable

import numpy as np

from glassnet.arrays import Floats, Ints

_TWINS = 0.95  # the correlation from which two inputs carry the same information


def permutation_importance(
    slots: Floats, loss: Callable[[Floats], float], random: np.random.Generator
) -> Floats:
    """How much `loss` rises for each input. A group shares its rise as its members' own suggest."""

    def rise(inputs: Ints) -> float:
        original = slots[:, inputs]
        slots[:, inputs] = random.permutation(original)
        found = loss(slots) - before
        slots[:, inputs] = original
        return found

    before, groups = loss(slots), _correlated_groups(slots)
    rises = np.array([rise(np.array([slot])) for slot in range(slots.shape[1])])
    for group in np.flatnonzero(np.bincount(groups) > 1):
        members = np.flatnonzero(groups == group)
        shares = np.maximum(rises[members], 1e-300)
        rises[members] = rise(members) * shares / shares.sum()
    return rises


def _correlated_groups(slots: Floats) -> Ints:
    from scipy.sparse.csgraph import connected_components

    columns = np.ma.masked_invalid(slots).anom(axis=0).filled(0)
    columns = columns / (np.abs(columns).max(axis=0) + 1e-300)
    columns = (columns / (np.linalg.norm(columns, axis=0) + 1e-300)).astype(np.float32)
    return np.asarray(connected_components(np.abs(columns.T @ columns) > _TWINS)[1])
