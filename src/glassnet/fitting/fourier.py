"""Random Fourier features (Tancik et al. 2020), with which a network follows fine detail quickly.

Every network draws frequencies of its own, so that the errors of an ensemble's members differ.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from glassnet.arrays import Floats
from glassnet.fitting.features import FourierFeature

_BAND_WIDTH = 0.4  # either way, as a logarithm
_FREQUENCIES_PER_BAND = 6
_GAPS_PER_WAVE = 2.5  # a wave that spans fewer gaps in the data can swing between them
_BINS = np.linspace(-6, 6, 601)


def draw_fourier_features(
    numbers: Floats,
    residuals: Floats,
    frequencies: Sequence[float],
    most: int,
    random: np.random.Generator,
) -> tuple[tuple[FourierFeature, ...], Floats]:
    """Return up to `most` sines and cosines of the scaled `numbers`, and a gain for each.

    Each of `frequencies` is the middle of a band. Those in which the `residuals` have more power
    than noise would get the higher gains.
    """
    bands = np.array(frequencies)
    ordered = np.sort(numbers, axis=0)
    varied = np.flatnonzero(np.count_nonzero(ordered[1:] > ordered[:-1], axis=0) > 1)
    if not len(varied):
        return (), np.empty(0)
    excess = np.maximum(_periodogram(numbers[:, varied], residuals, tuple(frequencies)) - 1, 0)
    gains = np.sqrt(excess / max(excess.max(), 3) * 0.7 + 0.1 * bands[0] / bands)
    highest = 2 * np.pi / (_GAPS_PER_WAVE * _typical_gaps(ordered[:, varied]))
    allowed = bands * np.exp(-_BAND_WIDTH) < highest[:, None]
    ranked = np.argsort(-(gains + 1e-3 * excess) * allowed, axis=None, kind="stable")
    strongest = np.sort(ranked[: min(most // 2, allowed.sum())])
    columns, band = np.unravel_index(strongest, gains.shape)
    tops = np.minimum(_BAND_WIDTH, np.log(highest[columns] / bands[band]))
    drawn = bands[band] * np.exp(random.uniform(-_BAND_WIDTH, tops))
    features = tuple(
        FourierFeature(int(varied[column]), round(float(frequency), 3), phase)
        for column, frequency in zip(columns, drawn, strict=True)
        for phase in (0.0, round(np.pi / 2, 4))
    )
    return features, gains.ravel()[strongest].repeat(2)


def _typical_gaps(ordered: Floats) -> Floats:
    """For each sorted column, the mean length of the gap in which a middling point falls."""
    gaps, tail = np.diff(ordered, axis=0), int(np.ceil(0.05 * (len(ordered) - 1)))
    middle = gaps[tail : len(gaps) - tail]
    totals, squares = (
        np.where(middle.any(axis=0), (middle**power).sum(axis=0), (gaps**power).sum(axis=0))
        for power in (1, 2)
    )
    return np.asarray(squares / totals, np.float64)


def _periodogram(numbers: Floats, residuals: Floats, bands: tuple[float, ...]) -> Floats:
    """Return (numbers, bands): the residuals' mean power, which is 1 for noise."""
    unit = residuals / (np.linalg.norm(residuals) + 1e-30)
    powers = np.zeros((numbers.shape[1], len(bands)))
    for index, column in enumerate(numbers.T):
        places = (column - _BINS[0]) / (_BINS[1] - _BINS[0])
        bins = places.clip(0, len(_BINS) - 1).astype(np.intp)
        totals = np.column_stack([np.bincount(bins, output, len(_BINS)) for output in unit.T])
        by_wave = (_waves(bands) @ totals) ** 2
        powers[index] = by_wave.reshape(len(bands), -1).sum(axis=1) / _FREQUENCIES_PER_BAND
    return powers


@cache
def _waves(bands: tuple[float, ...]) -> Floats:
    """Sines and cosines over the bins, band by band."""
    within = np.exp(np.linspace(-_BAND_WIDTH, _BAND_WIDTH, _FREQUENCIES_PER_BAND))
    angles = np.outer(np.outer(bands, within), _BINS)
    return np.hstack([np.sin(angles), np.cos(angles)]).reshape(-1, len(_BINS))
