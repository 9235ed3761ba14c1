"""What the training rows show about the values that the inputs can take."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from msgspec import Struct

from glassnet.arrays import Flags, Floats, Ints
from glassnet.encoding.clustering import cluster_means, k_means
from glassnet.encoding.schema import Column
from glassnet.model.uncertainty import Matrix

_LOGARITHMIC_RATIO = 30  # of the greatest value to the least
_MOST_COMPONENTS = 100
_SPARE_ROWS = 2  # beyond one for each component, or a constant sum could be chance
_ROUNDING = 0.02  # of a mixture's total, and of the spread of its components
_MOST_CENTERS = 24
_MOST_NUMBERS = 4_000  # in the centres together, to keep the model small
_ROWS_A_CENTER = 10
_LABEL_DISTANCE = 0.3  # what another category counts for, where a number's ranks span 1


class Mixture(Struct, frozen=True):
    """Inputs that add up to the same total in every row."""

    inputs: tuple[int, ...]
    total: float


class Domain(Struct, frozen=True):
    whole: tuple[int, ...] = ()  # the inputs that are whole numbers
    logarithmic: tuple[int, ...] = ()  # those that are spread over decades
    mixtures: tuple[Mixture, ...] = ()
    centers: Matrix = ()  # slots: points in the midst of the rows, the most central first
    target_ranges: tuple[tuple[float, float] | None, ...] = ()  # as measured; None for classes


def find_domain(columns: Sequence[Column], slots: Floats) -> Domain:
    if not len(slots):
        return Domain()
    numeric = np.array([column.categories is None for column in columns])
    values = {int(k): slots[~np.isnan(slots[:, k]), k] for k in np.flatnonzero(numeric)}
    mixtures = tuple(_mixtures(slots, np.flatnonzero(numeric & (slots >= 0).all(axis=0))))
    return Domain(
        tuple(slot for slot, seen in values.items() if _is_whole(seen)),
        tuple(slot for slot, seen in values.items() if _is_logarithmic(seen)),
        mixtures,
        tuple(map(tuple, _centers(slots, numeric).tolist())),
    )


def _is_whole(values: Floats) -> bool:
    """A lone value shows nothing, and levels such as −1, 0 and 1 are codes for a measurement."""
    if not values.size or values.min() in (values.max(), -values.max()):
        return False
    return bool((values == values.round()).all())


def _is_logarithmic(values: Floats) -> bool:
    if not values.size or not 0 < values.min() < values.max() / _LOGARITHMIC_RATIO:
        return False
    return bool(np.median(values) < values.max() / 5)


def _mixtures(slots: Floats, inputs: Ints) -> Iterator[Mixture]:
    """In the least-squares solution of rows × weights = 1, a mixture's inputs weigh the same."""
    inputs = inputs[np.ptp(slots[:, inputs], axis=0) > 0]
    if not 2 <= len(inputs) <= _MOST_COMPONENTS:
        return
    weights = np.linalg.lstsq(slots[:, inputs], np.ones(len(slots)))[0]
    order = np.argsort(weights)
    steps = np.diff(weights[order]) > 0.1 * np.abs(weights[order][1:])
    for alike in np.split(inputs[order], np.flatnonzero(steps) + 1):
        parts = slots[:, alike]
        if len(alike) < 2 or len(np.unique(parts, axis=0)) < len(alike) + _SPARE_ROWS:
            continue
        sums = parts.sum(axis=1)
        total, spread = float(np.median(sums)), np.ptp(parts, axis=0).max()
        if np.abs(sums - total).max() <= _ROUNDING * min(total, spread):
            yield Mixture(tuple(sorted(alike.tolist())), float(f"{total:.12g}"))


def _centers(slots: Floats, numeric: Flags) -> Floats:
    """The means of clusters of rows, with their commonest categories."""
    ranks = pd.DataFrame(slots[:, numeric]).rank(pct=True).fillna(0.5).to_numpy()
    labels = slots[:, ~numeric]
    points = np.hstack(
        [ranks, *(_LABEL_DISTANCE * (own[:, None] == _common(own)) for own in labels.T)]
    )
    count = min(_MOST_CENTERS, _MOST_NUMBERS // slots.shape[1], len(slots) // _ROWS_A_CENTER)
    clusters = k_means(points, count, min_size=_ROWS_A_CENTER // 2)
    centers = pd.DataFrame(slots).groupby(clusters).mean().fillna(pd.DataFrame(slots).min())
    for slot in np.flatnonzero(~numeric):
        own = (_common(slots[clusters == cluster, slot]) for cluster in centers.index)
        centers[slot] = [found[0] if len(found) else 0.0 for found in own]
    off_center = np.abs(cluster_means(ranks, clusters) - 0.5).sum(axis=1)
    return centers.fillna(0).to_numpy()[np.argsort(off_center, kind="stable")]


def _common(labels: Floats) -> Floats:
    """The commonest categories, in that order."""
    return pd.Series(labels).value_counts().index.to_numpy()[:_MOST_CENTERS]
