"""Sines and cosines of the inputs, which let a network follow fine detail in a few epochs.

Every network draws frequencies of its own, so that the errors of an ensemble's members differ.
"""

import numpy as np

from glassnet.arrays import Floats
from glassnet.encoding.features import FourierFeature

SLOW, DETAILED = "slow", "detailed"

# The middle of each band, in radians for a standard deviation of the input.
BANDS = {SLOW: (1.0, 2.2, 5.0), DETAILED: (1.5, 4.0, 9.0, 20.0, 45.0)}
_BAND_WIDTH = 0.4  # either way, as a logarithm
_BINS = np.linspace(-6, 6, 601)


def draw_waves(
    kind: str, numbers: Floats, residuals: Floats, most: int, random: np.random.Generator
) -> tuple[tuple[FourierFeature, ...], Floats]:
    """Return up to `most` waves, and how strongly each is fed to the network.

    A wave is strong where a smooth fit's `residuals` have more in its band than noise would.
    """
    bands = np.array(BANDS[kind])
    varied = [k for k, column in enumerate(numbers.T) if len(np.unique(column[:2000])) > 2]
    if not varied:
        return (), np.empty(0)
    excess = np.maximum(_powers(numbers[:, varied], residuals, bands) - 1, 0)
    prior = bands[0] / bands  # with no evidence, slow waves are the likelier
    if kind == SLOW:
        gains = np.sqrt(prior) * np.ones_like(excess)
    else:
        gains = np.sqrt(excess / max(excess.max(), 3) * 0.7 + 0.1 * prior)
    strongest = np.sort(np.argsort(-(gains + 1e-3 * excess), axis=None, kind="stable")[: most // 2])
    columns, places = np.unravel_index(strongest, gains.shape)
    frequencies = bands[places] * np.exp(random.uniform(-_BAND_WIDTH, _BAND_WIDTH, len(places)))
    waves = tuple(
        FourierFeature(varied[column], round(float(frequency), 3), phase)
        for column, frequency in zip(columns, frequencies, strict=True)
        for phase in (0.0, round(np.pi / 2, 4))
    )
    return waves, gains.ravel()[strongest].repeat(2)


def _powers(numbers: Floats, residuals: Floats, bands: Floats) -> Floats:
    """Return (numbers, bands): the residuals' mean periodogram, which is 1 for noise."""
    unit = residuals / (np.linalg.norm(residuals) + 1e-30)
    frequencies = np.outer(bands, np.exp(np.linspace(-_BAND_WIDTH, _BAND_WIDTH, 6)))
    transform = np.exp(1j * np.outer(frequencies, _BINS))
    powers = np.zeros((numbers.shape[1], len(bands)))
    for index, column in enumerate(numbers.T):
        bins = np.clip((column - _BINS[0]) / (_BINS[1] - _BINS[0]), 0, len(_BINS) - 1)
        totals = np.column_stack(
            [np.bincount(bins.astype(np.intp), one, len(_BINS)) for one in unit.T]
        )
        powers[index] = (
            (np.abs(transform @ totals) ** 2).sum(axis=1).reshape(len(bands), -1).mean(1)
        )
    return powers
