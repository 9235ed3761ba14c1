"""Ramps at the splits of a few boosted trees, with which a network follows steps in an input.

Only the places of the splits are kept (Gorishniy et al. 2022). Each network has its own trees.
"""

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.fitting.features import RampFeature

_TREES, _DEPTH, _SHRINKAGE = 6, 4, 0.5
_MIN_LEAF_ROWS = 3
_BINS = 2_048  # of all the inputs together, with from 16 to 128 for each


def ramps_at_splits(
    numbers: Floats, targets: Floats, most: int, random: np.random.Generator
) -> tuple[RampFeature, ...]:
    """Up to `most`, where the trees gained most. Each reaches half way to the next on its input."""
    ordered = np.sort(numbers, axis=0)
    count = int(np.clip(min(_BINS // numbers.shape[1], len(numbers) // _MIN_LEAF_ROWS), 16, 128))
    ranks = (np.arange(count) + random.random((numbers.shape[1], count))) * len(numbers) / count
    # A split's left side has the values up to its edge.
    edges = np.take_along_axis(ordered.T, ranks.astype(np.intp), axis=1)
    bins = np.array([np.searchsorted(*pair) for pair in zip(edges, numbers.T, strict=True)])
    gains = _split_gains(bins, count + 1, targets, random)[:, :count]
    gains[np.count_nonzero(np.diff(ordered, axis=0), axis=0) < 2] = 0  # two levels need no ramp
    best = np.argsort(-gains, axis=None, kind="stable")[: min(most, np.count_nonzero(gains))]
    sources, places = np.unravel_index(np.sort(best), gains.shape)
    ramps: list[RampFeature] = []
    for source in np.unique(sources).tolist():
        below, column = np.unique(edges[source, places[sources == source]]), ordered[:, source]
        above = column[np.searchsorted(column, below, "right")]
        middles = (below + above) / 2
        gaps = np.diff([column[0], *middles, column[-1]])
        halves = np.maximum(np.minimum(gaps[:-1], gaps[1:]), above - below) / 2
        ends = zip((middles - halves).tolist(), (middles + halves).tolist(), strict=True)
        ramps += [RampFeature(source, start, end) for start, end in ends if end - start > 1e-6]
    return tuple(ramps)


def _split_gains(bins: Ints, count: int, targets: Floats, random: np.random.Generator) -> Floats:
    """Return (inputs, bins): the squared error that splits after each bin have removed.

    Of several targets, each tree follows a random combination (Iosipoi and Vakhrushev 2022).
    """
    width, rows = bins.shape
    residuals = targets - targets.mean(axis=0)
    residuals /= np.sqrt(residuals.std(axis=0)) + 1e-9  # so that a rare class counts for more
    totals, cells = np.zeros((width, count)), bins + count * np.arange(width)[:, None]
    for _ in range(_TREES):
        followed = np.tile(residuals @ random.normal(size=residuals.shape[1]), width)
        nodes = np.zeros(rows, np.intp)
        for depth in range(_DEPTH):
            places, shape = (cells + nodes * totals.size).ravel(), (2**depth, width, count)
            sizes, sums = (
                np.bincount(places, values, np.prod(shape)).reshape(shape).cumsum(axis=2)
                for values in (None, followed)
            )
            node_sizes, others = sizes[:, :, -1:], sizes[:, :, -1:] - sizes
            excess = sums * node_sizes - sizes * sums[:, :, -1:]
            gains = excess**2 / (node_sizes * sizes * others + 1e-9)
            gains *= np.minimum(sizes, others) >= _MIN_LEAF_ROWS
            best = gains.reshape(len(gains), -1).argmax(axis=1)
            np.add.at(totals.reshape(-1), best, gains.max(axis=(1, 2)))
            inputs, last_bins = np.divmod(best[nodes], count)
            nodes = 2 * nodes + (bins[inputs, np.arange(rows)] > last_bins)
        leaf_sizes = np.maximum(np.bincount(nodes), 1)
        for column in residuals.T:
            column -= _SHRINKAGE * (np.bincount(nodes, column) / leaf_sizes)[nodes]
    return totals
