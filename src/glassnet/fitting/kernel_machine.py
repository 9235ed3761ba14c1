"""A Gaussian process's posterior, and its mean as a network that holds no training row.

The network has one layer of units, each of which is the kernel about a centre (a subset of
regressors; Quiñonero-Candela and Rasmussen 2005). The centres lie near the rows, and not on them.
"""

from typing import NamedTuple

import numpy as np

from glassnet.arrays import Floats, squared_distances
from glassnet.fitting.kernel import Kernel
from glassnet.program.graph import Value

_CENTERS_PER_ROW = 2  # with these, the network is as accurate as the exact mean,
_CENTERS_PER_DEGREE, _MIN_CENTERS = 3, 40  # or with these for each degree of freedom
_NEIGHBOURS, _SHIFTS = 4, (0.15, 0.3)  # a centre is moved this share of the way to one of those
_JITTER_SHARE = 1e-3  # of the noise: with less, huge weights cancel, and float32 fails
_SLOPE_NOISE = 4.0  # the variance of a known slope, over that of a value
_UNEXPLAINED_SHARE = 0.3  # of the variance that the centres miss at a row, counted as noise


class Posterior:
    """Exact, for one target whose prior mean is 0."""

    def __init__(self, kernel: Kernel, points: Floats, values: Floats) -> None:
        self.kernel, self.points = kernel, points
        self._factor = _cholesky(kernel.covariances(points, points), kernel.noise)
        self._weights = _whitened(self._factor, values)

    def basis(self, points: Floats) -> Floats:
        """Return B, such that the covariances are the kernel's less BᵀB."""
        return _whitened(self._factor, self.kernel.covariances(points, self.points).T)

    def means_and_variances(self, points: Floats) -> tuple[Floats, Floats]:
        basis = self.basis(points)
        variances = self.kernel.variances_at(points) - (basis**2).sum(axis=0)
        return self._weights @ basis, variances.clip(0)


class KernelUnits(NamedTuple):
    kernel: Kernel
    centers: Floats

    @classmethod
    def near(
        cls,
        kernel: Kernel,
        points: Floats,
        freedom: float,
        most: int,
        random: np.random.Generator,
        directions: float = 1,
    ) -> "KernelUnits":
        """Enough for a fit with these degrees of freedom, but with at most `most` factors.

        `directions` is how much a row tells: 1 for its value, and 1 more for each known slope.
        """
        distinct = np.unique(points, axis=0)
        count = min(
            round(max(_CENTERS_PER_ROW, directions) * len(distinct)),
            most // max(8, int(np.count_nonzero(kernel.weights))),
        )
        count = min(count, max(_MIN_CENTERS, round(_CENTERS_PER_DEGREE * freedom * directions)))
        chosen = distinct[np.resize(random.permutation(len(distinct)), count)]
        stretches = np.sqrt(kernel.relevances)
        squares = squared_distances(chosen * stretches, distinct * stretches)
        nearest = np.argpartition(squares, np.arange(min(_NEIGHBOURS + 1, len(distinct))), axis=1)
        ranks = random.integers(1, _NEIGHBOURS + 1, count) % len(distinct)
        others = distinct[nearest[np.arange(count), np.maximum(ranks, len(distinct) > 1)]]
        # Each input moves by its own share, or a grid's centres would stay on its lines.
        return cls(kernel, (chosen + random.uniform(*_SHIFTS, chosen.shape) * (others - chosen)))

    @property
    def weight_count(self) -> int:
        return self.centers.size + len(self.centers) * int(np.count_nonzero(self.kernel.weights))

    def graph(self, features: Value, number: int) -> Value:
        name, section = f"units_{number}", f"Kernel units of network {number}"
        names = [f"kernel unit {unit + 1}" for unit in range(len(self.centers))]
        units = self.kernel.graph(features, self.centers, name, section)
        return units.named(name, section, f"k{number}_", names, "The kernel about each centre.")

    def values(self, points: Floats) -> Floats:
        return self.kernel.covariances(points, self.centers)


class SparsePosterior:
    """Over the weights of some units. Each whitened unit's has a standard normal prior."""

    def __init__(
        self,
        units: KernelUnits,
        points: Floats,
        targets: Floats,
        weights: Floats | None,
        slopes: tuple[Floats, Floats] | None = None,
    ) -> None:
        """`slopes` has the units' and the targets', a row for each that is known."""
        from scipy.linalg import solve_triangular

        self._units, count = units, len(units.centers)
        self._factor = _cholesky(
            units.values(units.centers),
            _JITTER_SHARE * units.kernel.noise,
        )
        basis, noise = self._basis_and_noise(points, weights)
        rows = np.hstack([basis, targets]) / np.sqrt(noise)[:, None]
        if slopes:
            more = np.hstack([_whitened(self._factor, slopes[0].T).T, slopes[1]])
            rows = np.vstack([rows, more / np.sqrt(_SLOPE_NOISE * noise.mean())])
        if units.kernel.is_noisy:
            upper = _cholesky(rows.T @ rows, 1).T[:count]
        else:  # the normal equations of this ridge regression would lose an exact function's digits
            ridge = np.eye(count, rows.shape[1])
            upper = np.asarray(np.linalg.qr(np.vstack([rows, ridge]), mode="r"))[:count]
        self._precision_root = upper[:, :count].T
        self._coefficients = solve_triangular(upper[:, :count], upper[:, count:])
        self.weights: Floats = solve_triangular(self._factor, self._coefficients, "T", lower=True)

    def leave_one_out(self, points: Floats, targets: Floats, weights: Floats | None) -> Floats:
        """Predict each of these further rows, having learnt from the others of them too."""
        basis, noise = self._basis_and_noise(points, weights)
        spread = _whitened(self._precision_root, basis.T)
        inverse_root = _whitened(
            _cholesky(spread.T @ spread + np.diag(noise), 0), np.eye(len(noise))
        )
        precision = inverse_root.T @ inverse_root
        errors = precision @ (basis @ self._coefficients - targets) / precision.diagonal()[:, None]
        return np.asarray(targets + errors)

    def _basis_and_noise(self, points: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
        kernel, basis = self._units.kernel, _whitened(self._factor, self._units.values(points).T).T
        unexplained = (kernel.variances_at(points) - (basis**2).sum(axis=1)).clip(0)
        noise = kernel.noise / (1 if weights is None else weights)
        return basis, np.asarray(noise + _UNEXPLAINED_SHARE * unexplained)


def _cholesky(covariances: Floats, diagonal: float) -> Floats:
    """The lower factor, with this added to the diagonal, and more if rounding errors need it."""
    from scipy.linalg import lapack

    diagonal = max(diagonal, 1e-15 * covariances.max(), 1e-300)
    while True:
        factor, has_failed = lapack.dpotrf(
            covariances + diagonal * np.eye(len(covariances)), lower=True
        )
        if not (has_failed and np.isfinite(diagonal)):
            return np.asarray(factor)
        diagonal *= 10


def _whitened(factor: Floats, columns: Floats) -> Floats:
    from scipy.linalg import solve_triangular

    return np.asarray(solve_triangular(factor, columns, lower=True, check_finite=False))
