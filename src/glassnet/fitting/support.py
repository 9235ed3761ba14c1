"""Where the training rows lie: clusters of them, each of several rows, so that none is given away.

The clusters are a mixture of Gaussians on the leading principal components of the scaled inputs.
They give the unfamiliar flag its novelty, the error bars their distance, and a search its starts.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from glassnet.arrays import Flags, Floats, Ints, squared_distances
from glassnet.columns.schema import Column
from glassnet.fitting.components import leading_components
from glassnet.fitting.features import Features
from glassnet.model.state import UNFAMILIAR
from glassnet.program.evaluation import evaluate
from glassnet.program.graph import (
    Affine,
    Constant,
    Inputs,
    Reduction,
    Value,
    apply,
)

_SAMPLE_ROWS = 2_000  # enough to place the clusters
_MAX_COMPONENTS = 32
_MAX_CLUSTERS = 40
_MAX_NUMBERS = 8_192  # in the Gaussians' matrices together, to keep the model small
_MAX_TYPICAL_ROWS = 24
_ROWS_PER_CLUSTER = 15
_MIN_ROWS_PER_CLUSTER = 5
_PRIOR_ROWS = 1.0  # each covariance is shrunk towards the whole table's, by this many rows' worth
_MIN_VARIANCE = 3e-3  # of a feature's own: a relation between inputs is never taken as more exact
_K_MEANS_ITERATIONS, _MIXTURE_ITERATIONS = 8, 2
_FOLDS, _ENOUGH_SCORES = 4, 750
_MIN_MARGIN = 6.6  # above the median score: evenly spread rows have no tail, and none to flag
_FALSE_ALARMS = 0.03  # the share of held-out rows that the threshold flags
_NO_THRESHOLD = 1e6  # for rows too few to set one


class _Mixture(NamedTuple):
    mean: Floats
    components: Floats  # (features, components), or empty if the features are few enough to use
    residual_variance: float
    centers: Floats
    whitenings: Floats  # (point − center) @ whitening has unit covariance

    def distances(self, features: Value, unit: float = 1.0) -> Value:
        """To each Gaussian: Hotelling's T, together with the residual off the components."""
        whitenings = (self.whitenings / unit).round(6)  # more digits would only swell the file
        offsets = -np.einsum("gi,gij->gj", self.centers, whitenings).ravel()
        point = centered = (features - Constant(self.mean, "mean")).named("centered", UNFAMILIAR)
        if self.components.size:
            point = Affine(centered, self.components).named("components", UNFAMILIAR)
        whitened = Affine(point, np.hstack(list(whitenings)), offsets).named("whitened", UNFAMILIAR)
        distances = Reduction("hypot", whitened, len(self.centers)).named("mahalanobis", UNFAMILIAR)
        if not self.components.size:
            return distances
        residual = Reduction("hypot", centered - Affine(point, self.components.T))
        return apply("hypot", distances, residual / (unit * self.residual_variance**0.5))

    def squares(self, features: Floats) -> Floats:
        """Return (rows, Gaussians)."""
        return evaluate(self.distances(Inputs(features.shape[1])), features) ** 2


@dataclass(frozen=True)
class Support:
    features: Features
    slots: Floats  # a sample of the rows, no two alike, or a cluster's mean could be one of them
    clusters: Ints  # of those rows
    # (outputs, rows): which rows have each output. If they all have every one, it has one line.
    measured: Flags
    _mixture: _Mixture
    _threshold: float = _NO_THRESHOLD

    @classmethod
    def of(cls, features: Features, slots: Floats, rows: Ints, outputs: Floats) -> "Support":
        """The threshold is set by cross-validation."""
        rows = np.random.default_rng(0).permutation(rows)[:_SAMPLE_ROWS]
        points = features.values(slots[rows])
        _, first, copy_of = np.unique(
            pd.util.hash_pandas_object(pd.DataFrame(points), index=False),
            return_index=True,
            return_inverse=True,
        )
        measured = pd.DataFrame(~np.isnan(outputs[rows])).groupby(first[copy_of]).any().to_numpy().T
        measured = measured[:1] if measured.all() else measured | ~measured.any(1, keepdims=True)
        points, sample = points[np.sort(first)], slots[rows[np.sort(first)]]
        resolution = _resolution(points, features.count - len(features.indicators))
        mixture, starts, clusters = _fit_mixture(points, resolution)
        support = cls(features, sample, clusters, measured, mixture)
        if len(points) < _FOLDS:
            return support
        scores = np.empty(0)
        for held in np.arange(len(points)) % _FOLDS == np.arange(_FOLDS)[:, None]:
            without, _, _ = _fit_mixture(points[~held], resolution, starts[~held])
            scores = np.append(scores, without.squares(points[held]).min(axis=1))
            if len(scores) >= _ENOUGH_SCORES:
                break
        rare = np.quantile(scores, 1 - _FALSE_ALARMS, method="weibull")
        return replace(support, _threshold=float(max(rare, np.median(scores) + _MIN_MARGIN)))

    def novelty(self, inputs: Value) -> Value:
        """Above 1 for a row that is far from every cluster that has some target."""
        features = self.features.graph(inputs, (), "coordinates", UNFAMILIAR, "t")
        nearest = self.nearest(
            self._mixture.distances(features, self._threshold**0.5), self.clusters
        )
        return (Reduction("max", nearest) if nearest.size > 1 else nearest).named(
            "novelty", UNFAMILIAR
        )

    def nearest(self, distances: Value, clusters: Ints) -> Value:
        """For each line of `measured`, the least distance to a cluster that has such rows."""
        counts = np.array([np.bincount(clusters, line) for line in self.measured])
        choices = np.where(counts > 0, np.arange(distances.size), counts.argmax(axis=1)[:, None])
        return Reduction("min", distances[choices.ravel()], len(counts))

    def typical_rows(self, columns: tuple[Column, ...]) -> Floats:
        """A mixture of each cluster's rows, with its commonest categories; the most central first.

        The shares are random, since the plain mean of a symmetric design is one of its runs.
        """
        is_known, filled = ~np.isnan(self.slots), np.nan_to_num(self.slots)
        shares = is_known * np.random.default_rng(0).uniform(0.5, 1.5, (len(filled), 1))
        labelled = [slot for slot, column in enumerate(columns) if column.categories is not None]
        means = []
        for cluster in np.unique(self.clusters):
            rows = self.clusters == cluster
            mean = (filled * shares)[rows].sum(axis=0) / (shares[rows].sum(axis=0) + 1e-300)
            mean = mean.clip(np.fmin.reduce(self.slots[rows]), np.fmax.reduce(self.slots[rows]))
            mean[labelled] = [
                np.bincount(filled[rows, k].astype(np.intp)).argmax() for k in labelled
            ]
            means.append(np.where(np.isnan(mean), np.fmin.reduce(self.slots), mean))
        ranks = pd.DataFrame(np.delete(self.slots, labelled, axis=1)).rank(pct=True).fillna(0.5)
        offsets = cluster_means(ranks.to_numpy(np.float64), self.clusters) - 0.5
        order = np.argsort(np.abs(offsets).sum(axis=1), kind="stable")
        most = min(_MAX_TYPICAL_ROWS, max(1, _MAX_NUMBERS // 2 // len(columns)))
        return np.nan_to_num(means)[order[:most]]


def _resolution(features: Floats, numeric: int) -> Floats:
    """The least variance of each feature. A setting between two tested levels is not unfamiliar."""
    gaps = np.diff(np.sort(features[:, :numeric], axis=0), axis=0)
    typical = np.array([np.median(steps[steps > 0]) if steps.any() else 0 for steps in gaps.T])
    variances = np.full(features.shape[1], _MIN_VARIANCE)
    variances[:numeric] += (typical / 4) ** 2
    return variances


def _fit_mixture(
    features: Floats, resolution: Floats, starts: Ints | None = None
) -> tuple[_Mixture, Ints, Ints]:
    """By classification EM (Celeux and Govaert 1992). Also gives the first and last clusters."""
    mean = features.mean(axis=0)
    points, floor, residual_variance = features - mean, np.diag(resolution[:_MAX_COMPONENTS]), 1.0
    components: Floats = np.empty((0, 0))
    if len(mean) > _MAX_COMPONENTS:
        count = min(_MAX_COMPONENTS, len(points) // 4, 4 * _MAX_NUMBERS // len(mean))
        components = leading_components(points, max(1, count)).round(6)
        residuals = points - points @ components @ components.T
        residual_variance = float(np.mean(residuals**2) + resolution.mean())
        points, floor = points @ components, components.T * resolution @ components
    rows, width = points.shape
    if starts is None:
        count = min(rows // _ROWS_PER_CLUSTER, _MAX_CLUSTERS, _MAX_NUMBERS // width**2)
        starts = k_means(points, count)
    labels, prior = starts, _PRIOR_ROWS * points.T @ points / rows
    for _ in range(_MIXTURE_ITERATIONS + 1):
        sizes = np.bincount(labels)
        kept = np.flatnonzero(sizes >= min(_MIN_ROWS_PER_CLUSTER, sizes.max()))
        members, sizes = [points[labels == label] for label in kept], sizes[kept]
        centers = np.array([member.mean(axis=0) for member in members])
        offsets = (member - center for member, center in zip(members, centers, strict=True))
        scatters = np.array([offset.T @ offset for offset in offsets])
        covariances = (scatters + prior) / (sizes + _PRIOR_ROWS)[:, None, None] + floor
        whitenings = np.triu(np.linalg.inv(np.linalg.cholesky(covariances)).mT)
        mixture = _Mixture(mean, components, residual_variance, centers, whitenings)
        log_heights = np.log(sizes) + np.log(whitenings.diagonal(0, 1, 2)).sum(axis=1)
        likeliest = (mixture.squares(features) - 2 * log_heights).argmin(axis=1)
        # A row stays with the Gaussian that it shaped, so that no cluster ends up smaller.
        clusters = np.where(np.isin(labels, kept), np.searchsorted(kept, labels), likeliest)
        labels = likeliest
    return mixture, starts, clusters


def k_means(points: Floats, count: int, min_size: int = 1) -> Ints:
    """Each point's cluster, numbered from 0: Lloyd's algorithm from a seeded k-means++ start.

    A cluster of fewer than `min_size` points is dissolved, so there may be fewer than `count`.
    """
    random = np.random.default_rng(0)
    centers = points[random.integers(len(points), size=1)]
    nearest = ((points - centers) ** 2).sum(axis=1)
    while len(centers) < count and nearest.any():
        center = points[random.choice(len(points), p=nearest / nearest.sum())]
        centers = np.vstack([centers, center])
        nearest = np.minimum(nearest, ((points - center) ** 2).sum(axis=1))
    for _ in range(_K_MEANS_ITERATIONS):
        centers = cluster_means(points, squared_distances(points, centers).argmin(axis=1))
    distances = squared_distances(points, centers)
    while True:
        _, labels, sizes = np.unique(distances.argmin(1), return_inverse=True, return_counts=True)
        if len(sizes) == 1 or sizes.min() >= min_size:
            return labels
        distances[:, distances[labels == sizes.argmin()][0].argmin()] = np.inf


def cluster_means(points: Floats, labels: Ints) -> Floats:
    membership = labels == np.unique(labels)[:, None]
    return np.asarray(membership @ points / membership.sum(axis=1, keepdims=True))
