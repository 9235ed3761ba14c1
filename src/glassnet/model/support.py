"""Novelty detection: whether a row lies where the training rows did, as a combination of inputs.

The support is a mixture of Gaussians on the leading principal components of the scaled inputs. A
row's score is its least squared Mahalanobis distance to one of them (Hotelling's T²), plus its
squared residual off the components (the Q statistic). Each Gaussian stands for several rows, so
none of them can be read back.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec import Struct

from glassnet.arrays import Flags, Floats, Ints
from glassnet.encoding.clustering import k_means
from glassnet.encoding.program import FeatureProgram
from glassnet.model.uncertainty import Matrix

_BLOCK_NUMBERS = 1_000_000
_MAX_COMPONENTS = 32
_MAX_GAUSSIANS = 40
_MAX_NUMBERS = 8_192  # in the Gaussians' matrices together, to keep the model small
_ROWS_A_GAUSSIAN = 15
_MIN_ROWS_A_GAUSSIAN = 5
_PRIOR_ROWS = 1.0  # each covariance is shrunk towards the whole table's, by this many rows' worth
_MIN_VARIANCE = 3e-3  # of a feature's own: a relation between inputs is never taken as more exact
_ITERATIONS = 2
_FOLDS = 4
_MIN_MARGIN = 6.6  # above the median score: evenly spread rows have no tail, and none to flag
_FALSE_ALARMS = 0.03  # the share of held-out rows that the threshold flags


class _Mixture(NamedTuple):
    mean: Floats
    components: Floats
    residual_variance: float
    centers: Floats
    whitenings: Floats

    def distances(self, points: Floats) -> Floats:
        """Squared Mahalanobis distances, as (points, Gaussians)."""
        whitened = points @ np.hstack(list(self.whitenings))
        whitened = whitened.reshape(len(points), *self.centers.shape)
        whitened -= np.einsum("gi,gij->gj", self.centers, self.whitenings)
        return np.asarray(np.einsum("pgj,pgj->pg", whitened, whitened))

    def scores(self, features: Floats) -> Floats:
        centered = features - self.mean
        if not self.components.size:
            return np.asarray(self.distances(centered).min(axis=1))
        points = centered @ self.components
        residuals = ((centered - points @ self.components.T) ** 2).sum(axis=1)
        return np.asarray(self.distances(points).min(axis=1) + residuals / self.residual_variance)


class Gaussian(Struct, frozen=True):
    center: tuple[float, ...]
    whitening: Matrix  # triangular: (point − center) @ whitening has unit covariance


class Support(Struct, frozen=True, dict=True):
    features: FeatureProgram
    mean: tuple[float, ...]
    components: Matrix  # (features, components), or empty if the features are few enough to use
    residual_variance: float
    gaussians: tuple[Gaussian, ...]
    threshold: float  # a row with a higher score is unfamiliar
    complete: tuple[int, ...] = ()  # the inputs that were never missing in training

    def excludes(self, slots: Floats) -> Flags:
        """For each row, whether it is unlike the training rows."""
        blank = np.isnan(slots[:, self.complete]).any(axis=1)
        return np.asarray(~(self.scores(slots) <= self.threshold) | blank)

    def scores(self, slots: Floats) -> Floats:
        numbers = max(self.features.count, len(self.gaussians) * len(self.gaussians[0].center))
        blocks = np.array_split(slots, 1 + len(slots) * numbers // _BLOCK_NUMBERS)
        return np.concatenate([self._mixture.scores(self.features.values(one)) for one in blocks])

    @cached_property
    def _mixture(self) -> _Mixture:
        centers = np.array([gaussian.center for gaussian in self.gaussians])
        whitenings = np.array([gaussian.whitening for gaussian in self.gaussians])
        mean, components = np.array(self.mean), np.array(self.components)
        return _Mixture(mean, components, self.residual_variance, centers, whitenings)


def fit_support(program: FeatureProgram, slots: Floats, complete: tuple[int, ...]) -> Support:
    """`slots` come in random order. The threshold is set by cross-validation."""
    features = program.values(slots)
    features = features[~pd.DataFrame(features).duplicated().to_numpy()]
    resolution = _resolution(features, program.count - program.count_of("indicator"))
    mixture, clusters = _fit_mixture(features, resolution)
    fold_of, threshold = np.arange(len(features)) % _FOLDS, np.finfo(float).max
    if len(features) >= _FOLDS:
        scores = np.empty(len(features))
        for held in fold_of == np.arange(_FOLDS)[:, None]:
            without, _ = _fit_mixture(features[~held], resolution, clusters[~held])
            scores[held] = without.scores(features[held])
        measured = np.quantile(scores, 1 - _FALSE_ALARMS, method="weibull")
        threshold = max(measured, np.median(scores) + _MIN_MARGIN)
    mean, components, residual_variance, centers, whitenings = mixture
    gaussians = tuple(map(Gaussian, as_matrix(centers), map(as_matrix, whitenings)))
    stored = as_matrix(mean[None])[0], as_matrix(components), residual_variance
    return Support(program, *stored, gaussians, float(threshold), complete)


def _resolution(features: Floats, numeric: int) -> Floats:
    """The least variance of each feature. A setting between two tested levels is not unfamiliar."""
    gaps = np.diff(np.sort(features[:, :numeric], axis=0), axis=0)
    typical = np.array([np.median(own[own > 0]) if own.any() else 0 for own in gaps.T])
    variances = np.full(features.shape[1], _MIN_VARIANCE)
    variances[:numeric] += (typical / 4) ** 2
    return variances


def _fit_mixture(
    features: Floats, resolution: Floats, clusters: Ints | None = None
) -> tuple[_Mixture, Ints]:
    """By classification EM (Celeux and Govaert 1992) from k-means clusters, which it returns."""
    mean = features.mean(axis=0)
    points, floor, residual_variance = features - mean, np.diag(resolution[:_MAX_COMPONENTS]), 1.0
    components: Floats = np.empty((0, 0))
    if len(mean) > _MAX_COMPONENTS:
        components = _principal_components(points)
        residuals = points - points @ components @ components.T
        residual_variance = float(np.mean(residuals**2) + resolution.mean())
        points, floor = points @ components, components.T * resolution @ components
    rows, width = points.shape
    if clusters is None:
        count = min(rows // _ROWS_A_GAUSSIAN, _MAX_GAUSSIANS, _MAX_NUMBERS // width**2)
        clusters = k_means(points, count)
    labels, prior = clusters, _PRIOR_ROWS * points.T @ points / rows
    for iteration in range(_ITERATIONS + 1):
        sizes = np.bincount(labels)
        kept = np.flatnonzero(sizes >= min(_MIN_ROWS_A_GAUSSIAN, sizes.max()))
        members, sizes = [points[labels == label] for label in kept], sizes[kept]
        centers = np.array([own.mean(axis=0) for own in members])
        scatters = [(own - at).T @ (own - at) for own, at in zip(members, centers, strict=True)]
        covariances = (scatters + prior) / (sizes + _PRIOR_ROWS)[:, None, None] + floor
        whitenings = np.triu(np.linalg.inv(np.linalg.cholesky(covariances)).mT)
        mixture = _Mixture(mean, components, residual_variance, centers, whitenings)
        if iteration < _ITERATIONS:
            log_heights = np.log(sizes) + np.log(whitenings.diagonal(0, 1, 2)).sum(axis=1)
            labels = (mixture.distances(points) - 2 * log_heights).argmin(axis=1)
    return mixture, clusters


def _principal_components(centered: Floats) -> Floats:
    """An orthonormal basis for the leading ones, by subspace iteration (Halko et al. 2011)."""
    rows, width = centered.shape
    count = max(1, min(_MAX_COMPONENTS, rows // 4, 4 * _MAX_NUMBERS // width))
    basis: Floats = np.random.default_rng(0).normal(size=(width, count))
    for _ in range(5):
        basis = np.linalg.qr(centered.T @ (centered @ basis))[0]
    return basis


def as_matrix(numbers: Floats) -> Matrix:
    """With six decimals: more would only swell the model's file."""
    return tuple(map(tuple, numbers.round(6).tolist()))
