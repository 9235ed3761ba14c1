"""Principal components, for columns that are many and correlated, such as a spectrum's."""

import numpy as np

from glassnet.arrays import Floats

_NEGLIGIBLE = 1e-8  # of the variance: what is left of an exact curve
_MOST_LEFT = 0.05  # of the variance: any more may be signal that only one column has


def principal_axes(values: Floats) -> tuple[Floats, Floats]:
    """Return the mean squares along the axes, largest first, and the axes as columns."""
    rows, width = values.shape
    values = values.astype(np.float64, copy=False)
    squares, axes = np.linalg.eigh(values.T @ values if width <= rows else values @ values.T)
    squares, axes = squares[::-1].clip(1e-14 * squares[-1] + 1e-300), axes[:, ::-1]
    return squares / rows, axes if width <= rows else values.T @ axes / np.sqrt(squares)


def whitening(values: Floats, count: int) -> Floats:
    """The matrix that gives up to `count` leading components, each with a mean square of 1."""
    squares, axes = principal_axes(values)
    count = min(count, max(1, int(np.count_nonzero(squares > 1e-12 * squares[0]))))
    return np.asarray(axes[:, :count] / np.sqrt(squares[:count]))


def count_components(values: Floats) -> int:
    """How many components stand above the noise, or 0 if a few cannot stand for the columns.

    The threshold is Gavish and Donoho's (2014), from the median singular value.
    """
    if np.isnan(values).any():
        return 0
    squares, aspect = principal_axes(values)[0], min(values.shape) / max(values.shape)
    noise = np.polyval([0.56, -0.95, 1.82, 1.43], aspect) ** 2 * np.median(squares)
    left = np.cumsum(squares[::-1])[::-1] / squares.sum()
    count = int(np.count_nonzero((squares > noise) & (left > _NEGLIGIBLE)))
    return count if 0 < count < len(squares) and left[count] < _MOST_LEFT else 0


def leading_components(centered: Floats, count: int) -> Floats:
    """An orthonormal basis for them, by subspace iteration (Halko et al. 2011), which is quick."""
    basis: Floats = np.random.default_rng(0).normal(size=(centered.shape[1], count))
    for _ in range(5):
        basis = np.linalg.qr(centered.T @ (centered @ basis))[0]
    return basis
