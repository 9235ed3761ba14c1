"""P = ∏ᵢ (1 − wᵢ + wᵢ exp(−(xᵢ − x′ᵢ)²)) in NumPy, so that a small table needs no compiler.

`kernels/gaussian_products.py` has the same two functions, compiled.
"""

import numpy as np

from glassnet.arrays import Floats


def products(points: Floats, centers: Floats, weights: Floats) -> Floats:
    """Return (points, centers)."""
    bumps = _bumps(_squares(points, centers), weights)
    bumps += 1 - weights[:, None, None]
    return np.asarray(bumps.prod(axis=0))


def product_sums(points: Floats, weights: Floats, by_pair: Floats) -> Floats:
    """What P's gradient needs, for each input: two sums over the pairs of points.

    The first is of `by_pair` × the exponential's share of its factor. The second is of that ×
    the squared gap.
    """
    bumps = _bumps(squares := _squares(points, points), weights)
    terms = by_pair * bumps / (bumps + (1 - weights[:, None, None]))
    return np.array([terms.sum(axis=(1, 2)), np.einsum("ijk,ijk->i", terms, squares)])


def _squares(points: Floats, centers: Floats) -> Floats:
    return np.square(points.T[:, :, None] - centers.T[:, None], order="C")


def _bumps(squares: Floats, weights: Floats) -> Floats:
    return np.asarray(weights[:, None, None] * np.exp(-squares.clip(0, 50)))
