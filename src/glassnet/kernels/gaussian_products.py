"""The costly part of a Gaussian process's kernel: P = ∏ᵢ (1 − wᵢ + wᵢ exp(−(xᵢ − x′ᵢ)²)).

`fitting/kernel_products.py` has the same in NumPy, whose exponential takes ten times as long.
"""

import numpy as np

from glassnet.arrays import Floats
from glassnet.kernels.block import padded
from glassnet.kernels.compiling import inlined, kernel
from glassnet.kernels.elementary import exp
from glassnet.kernels.vector import (
    WIDE,
    Vector,
    broadcast_wide,
    lane_sum,
    lanes_of,
    load_wide,
    store,
)


def products(points: Floats, centers: Floats, weights: Floats) -> Floats:
    columns = _padded(centers.T)
    result = np.empty((len(points), columns.shape[1]))
    fill_products(np.ascontiguousarray(points), columns, weights, points is centers, result)
    return result[:, : len(centers)]


def product_sums(points: Floats, weights: Floats, by_pair: Floats) -> Floats:
    sums = np.empty((2, len(weights)))
    fill_sums(_padded(points.T), weights, _padded(by_pair), sums)
    return sums


def _padded(matrix: Floats) -> Floats:
    """With zeros, so that its rows are whole wide vectors."""
    result = np.zeros((len(matrix), WIDE * padded(-(-matrix.shape[1] // WIDE), np.float64)))
    result[:, : matrix.shape[1]] = matrix
    return result


@inlined
def _bump(gap: Vector, weight: float) -> Vector:
    return weight * exp(0.0 - gap * gap)


@kernel
def fill_products(
    points: Floats, columns: Floats, weights: Floats, is_symmetric: bool, result: Floats
) -> None:
    """`columns` has a centre in each."""
    for row in range(len(points)):
        end = row + 1 if is_symmetric else columns.shape[1]
        for column in range(0, end, WIDE * lanes_of(columns)):
            product = broadcast_wide(columns, 1.0)
            for axis in range(len(weights)):
                gap = load_wide(columns, (axis, column)) - points[row, axis]
                product *= _bump(gap, weights[axis]) + (1 - weights[axis])
            store(result, (row, column), product)
        for column in range(row if is_symmetric else 0):
            result[column, row] = result[row, column]


@kernel
def fill_sums(columns: Floats, weights: Floats, by_pair: Floats, sums: Floats) -> None:
    """`by_pair` is symmetric, so a vector below its diagonal stands for its mirror image too."""
    lanes = WIDE * lanes_of(columns)
    for axis in range(len(weights)):
        plain = by_square = broadcast_wide(columns, 0.0)
        for row in range(len(by_pair)):
            for column in range(0, row + 1, lanes):
                gap = load_wide(columns, (axis, column)) - columns[axis, row]
                bump = _bump(gap, weights[axis])
                term = load_wide(by_pair, (row, column)) * bump / (bump + (1 - weights[axis]))
                term *= 2.0 if column + lanes <= row else 1.0
                plain, by_square = plain + term, by_square + term * gap * gap
        sums[0, axis], sums[1, axis] = lane_sum(plain), lane_sum(by_square)
