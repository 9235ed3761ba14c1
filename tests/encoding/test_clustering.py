import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from glassnet.encoding.clustering import cluster_means, k_means, squared_distances


def test_squared_distances_are_euclids_and_never_negative():
    points = 1e4 + np.random.default_rng(0).normal(size=(30, 3))
    found = squared_distances(points, points[:5])
    np.testing.assert_allclose(found, cdist(points, points[:5], "sqeuclidean"), atol=1e-6)
    assert found.min() >= 0


def test_separate_blobs_are_found():
    centers = np.array([[0, 0], [0, 10], [10, 0]])
    points = np.repeat(centers, 20, axis=0) + np.random.default_rng(0).normal(0, 0.1, (60, 2))
    labels = k_means(points, 3)
    np.testing.assert_allclose(
        cluster_means(points, labels)[labels], np.repeat(centers, 20, axis=0), atol=0.1
    )


@given(st.integers(1, 40), st.integers(0, 12), st.integers(1, 6), st.integers(0, 99))
def test_no_cluster_is_too_small_even_among_equal_points(rows, count, min_size, seed):
    points = np.random.default_rng(seed).integers(0, 4, (rows, 2)).astype(float)
    sizes = np.bincount(k_means(points, count, min_size))
    assert len(sizes) <= max(count, 1)
    assert sizes.min() >= min(min_size, rows)
