"""The chance that a run gives a result, from a Gaussian process classifier.

It is fitted by expectation propagation (Minka 2001), which stays sharp where a clean boundary
parts the failures from the rest. A few kernels are averaged, by how well each predicts a run from
all the others.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtr, softmax

from glassnet.arrays import Flags, Floats, squared_distances

_MOST_ROWS = 200
_LENGTHS = (0.8, 1.6, 3.2)  # in standard deviations of an input
_VARIANCES = (1.0, 30.0)  # failures that come by luck, and those that the settings cause
_ITERATIONS, _DAMPING = 20, 0.6
_LEAST_WEIGHT = 0.02


class _Classifier(NamedTuple):
    length: float
    variance: float
    weights: Floats
    precision: Floats
    log_likelihood: float  # of each run, when it is left out


class Success:
    def __init__(self, points: Floats, failed: Flags) -> None:
        """The points have about unit variance. Of very many, the latest count."""
        rows = np.flatnonzero(failed)[-_MOST_ROWS // 2 :]
        rows = np.append(rows, np.flatnonzero(~failed)[len(rows) - _MOST_ROWS :])
        self._points, signs = points[rows], np.where(failed[rows], -1.0, 1.0)
        # Where only some runs are used, the odds are put back to those of them all.
        self._odds = np.mean(failed[rows]) / np.mean(failed) * (1 - np.mean(failed) + 1e-9)
        self._odds /= 1 - np.mean(failed[rows]) + 1e-9
        fits = [self._fitted(signs, *kernel) for kernel in product(_LENGTHS, _VARIANCES)]
        shares = softmax([fit.log_likelihood for fit in fits])
        self._fits = [pair for pair in zip(shares, fits, strict=True) if pair[0] > _LEAST_WEIGHT]
        self.best_chance = float(self.chances(self._points).max())

    def chances(self, points: Floats) -> Floats:
        total = np.zeros(len(points))
        for share, fit in self._fits:
            between = _covariances(points, self._points, fit.length, fit.variance)
            prior = fit.variance * (2 + (points**2).mean(axis=1))
            variances = (prior - ((between @ fit.precision) * between).sum(axis=1)).clip(0)
            total += share * ndtr(between @ fit.weights / np.sqrt(1 + variances))
        total /= sum(share for share, _ in self._fits)
        return np.asarray(self._odds * total / (self._odds * total + 1 - total))

    def _fitted(self, signs: Floats, length: float, variance: float) -> _Classifier:
        """Each run stands in as a normal reading, of this precision and this precision × mean."""
        prior = _covariances(self._points, self._points, length, variance)
        precisions, shifts = np.full(len(signs), 1e-6), np.zeros(len(signs))
        for _ in range(_ITERATIONS):
            inverse = np.linalg.inv(prior + np.diag(1 / precisions))
            weights = inverse @ (shifts / precisions)
            variances = (1 / inverse.diagonal() - 1 / precisions).clip(1e-9)
            means = shifts / precisions - weights / inverse.diagonal()
            scores = signs * means / np.sqrt(1 + variances)
            ratios = np.exp(-(scores**2) / 2 - log_ndtr(scores)) / np.sqrt(2 * np.pi)
            slopes = signs * ratios / np.sqrt(1 + variances)
            curvatures = ratios * (scores + ratios) / (1 + variances)
            matched = (curvatures / (1 - curvatures * variances)).clip(1e-6)
            precisions += _DAMPING * (matched - precisions)
            shifts += _DAMPING * (matched * means + slopes * (1 + matched * variances) - shifts)
        return _Classifier(length, variance, weights, inverse, float(log_ndtr(scores).sum()))


def _covariances(points: Floats, others: Floats, length: float, variance: float) -> Floats:
    """A constant, a plane, and bumps."""
    width = points.shape[1]
    bumps = np.exp(-squared_distances(points, others) / (length**2 * width))
    return np.asarray(variance * (1 + points @ others.T / width + bumps))
