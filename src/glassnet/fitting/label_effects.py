"""Target encoding (Micci-Barreca 2001), for an input with too many labels to give each a weight."""

from typing import NamedTuple

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.fitting.features import LookupFeature

_FOLDS = 10
_MOST_OUTPUTS = 8


class LabelEffects(NamedTuple):
    features: tuple[LookupFeature, ...]
    # (rows, features). A row's own target must not reach its feature, or a network would trust it.
    cross_fitted: Floats


def label_effects(
    slots: Floats,
    lookups: tuple[LookupFeature, ...],
    residuals: Floats,
    random: np.random.Generator,
) -> LabelEffects:
    """What each label adds to what the other inputs explain, for each input of the `lookups`."""
    folds, features, columns = random.integers(_FOLDS, size=len(slots)), [], []
    for output in np.sort(np.argsort(-residuals.var(axis=0))[:_MOST_OUTPUTS]):
        left = residuals[:, output].astype(np.float64)
        for lookup in lookups:
            count = len(lookup.table)
            labels = np.nan_to_num(slots[:, lookup.slot], nan=count).astype(np.intp)
            table, cross_fitted = _shrunk_means(labels, count + 1, left, folds)
            left, scale = left - cross_fitted, 1 / (cross_fitted.std() + 0.1 * left.std() + 1e-12)
            *known, blank = (scale * table).round(5).tolist()
            features.append(LookupFeature(lookup.slot, tuple(known), blank, "effect"))
            columns.append(scale * cross_fitted)
    return LabelEffects(tuple(features), np.column_stack(columns))


def _shrunk_means(labels: Ints, count: int, values: Floats, folds: Ints) -> tuple[Floats, Floats]:
    """By label, and by row without its fold: a random effect's, whose variance is by moments."""
    sizes, sums = (
        np.bincount(labels * _FOLDS + folds, weights, count * _FOLDS).reshape(count, _FOLDS)
        for weights in (None, values - values.mean())
    )
    size, total = sizes.sum(axis=1), sums.sum(axis=1)
    explained, seen = (total**2 / np.maximum(size, 1)).sum(), int(np.count_nonzero(size))
    within = max(len(values) * values.var() - explained, 0) / max(len(values) - seen, 1)
    between = max(explained - seen * within, 1e-12) / len(values)
    prior_rows = within / between + 1e-3
    others = (total[:, None] - sums) / (size[:, None] - sizes + prior_rows)
    return total / (size + prior_rows), others[labels, folds]
