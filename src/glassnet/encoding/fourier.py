"""Random Fourier features (Tancik et al. 2020), with which a network follows fine detail quickly.

Every network draws frequencies of its own, so that the errors of an ensemble's members differ.
"""

from collections.abc import Sequence

import numpy as np

from glassnet.arrays import Floats
from glassnet.encoding.features import FourierFeature, HatFeature

_BAND_WIDTH = 0.4  # either way, as a logarithm
_BINS = np.linspace(-6, 6, 601)


def draw_fourier_features(
    numbers: Floats,
    residuals: Floats,
    frequencies: Sequence[float],
    most: int,
    by_periodogram: bool,
    gaps_a_wave: float,
    random: np.random.Generator,
) -> tuple[tuple[FourierFeature, ...], Floats]:
    """Return up to `most` sines and cosines of the scaled `numbers`, and a gain for each.

    Each of `frequencies` is the middle of a band. Slow bands get the higher gains or,
    `by_periodogram`, those in which the `residuals` have more power than noise would. No wave is
    shorter than `gaps_a_wave` of the gaps in its number's values, or it could swing between them.
    """
    bands = np.array(frequencies)
    varied = [index for index, column in enumerate(numbers.T) if len(np.unique(column[:2000])) > 2]
    if not varied:
        return (), np.empty(0)
    excess = np.maximum(_periodogram(numbers[:, varied], residuals, bands) - 1, 0)
    prior = bands[0] / bands
    if by_periodogram:
        gains = np.sqrt(excess / max(excess.max(), 3) * 0.7 + 0.1 * prior)
    else:
        gains = np.sqrt(prior) * np.ones_like(excess)
    highest = np.array([2 * np.pi / (gaps_a_wave * _typical_gap(numbers[:, k])) for k in varied])
    allowed = bands * np.exp(-_BAND_WIDTH) < highest[:, None]
    ranked = np.argsort(-(gains + 1e-3 * excess) * allowed, axis=None, kind="stable")
    strongest = np.sort(ranked[: min(most // 2, allowed.sum())])
    columns, band = np.unravel_index(strongest, gains.shape)
    tops = np.minimum(_BAND_WIDTH, np.log(highest[columns] / bands[band]))
    drawn = bands[band] * np.exp(random.uniform(-_BAND_WIDTH, tops))
    features = tuple(
        FourierFeature(varied[column], round(float(frequency), 3), phase)
        for column, frequency in zip(columns, drawn, strict=True)
        for phase in (0.0, round(np.pi / 2, 4))
    )
    return features, gains.ravel()[strongest].repeat(2)


def hats_at_levels(numbers: Floats, most: int, max_levels: int) -> tuple[HatFeature, ...]:
    """For numbers with too few levels for short waves: a hat at each level but the outer two.

    These follow any detail that the levels show, and are straight between them.
    """
    hats: list[HatFeature] = []
    by_source = [np.unique(column.astype(np.float64).round(5)).tolist() for column in numbers.T]
    for source, levels in sorted(enumerate(by_source), key=lambda own: len(own[1])):
        if len(levels) <= max_levels and len(hats) + len(levels) - 2 <= most:
            hats += [HatFeature(source, *levels[k : k + 3]) for k in range(len(levels) - 2)]
    return tuple(hats)


def _typical_gap(values: Floats) -> float:
    """The mean length of the gap in which a point falls, if it is among the middle values."""
    distinct = np.unique(values)
    low, high = np.quantile(values, [0.05, 0.95])
    middle = distinct[(low <= distinct) & (distinct <= high)]
    gaps = np.diff(middle if len(middle) > 1 else distinct).astype(np.float64)
    return float(gaps @ gaps / gaps.sum())


def _periodogram(numbers: Floats, residuals: Floats, bands: Floats) -> Floats:
    """Return (numbers, bands): the residuals' mean power, which is 1 for noise."""
    unit = residuals / (np.linalg.norm(residuals) + 1e-30)
    frequencies = np.outer(bands, np.exp(np.linspace(-_BAND_WIDTH, _BAND_WIDTH, 6)))
    transform = np.exp(1j * np.outer(frequencies, _BINS))
    powers = np.zeros((numbers.shape[1], len(bands)))
    for index, column in enumerate(numbers.T):
        bins = np.clip((column - _BINS[0]) / (_BINS[1] - _BINS[0]), 0, len(_BINS) - 1)
        totals = np.column_stack(
            [np.bincount(bins.astype(np.intp), one, len(_BINS)) for one in unit.T]
        )
        by_frequency = (np.abs(transform @ totals) ** 2).sum(axis=1)
        powers[index] = by_frequency.reshape(len(bands), -1).mean(axis=1)
    return powers
