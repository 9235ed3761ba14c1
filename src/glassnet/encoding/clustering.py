"""k-means clustering, with no cluster so small that its centre would give a row away."""

import numpy as np

from glassnet.arrays import Floats, Ints

_ITERATIONS = 8


def squared_distances(points: Floats, centers: Floats) -> Floats:
    """Return (points, centers)."""
    squares: Floats = -2 * points @ centers.T
    squares += (points**2).sum(axis=1)[:, None]
    squares += (centers**2).sum(axis=1)
    return np.maximum(squares, 0, out=squares)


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
    for _ in range(_ITERATIONS):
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
