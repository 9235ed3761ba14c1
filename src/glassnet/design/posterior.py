"""The exact posterior of a Gaussian process (Rasmussen and Williams 2006), for one output."""

from dataclasses import replace

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.special import stdtrit

from glassnet.arrays import Floats
from glassnet.fitting.config import ProcessConfig
from glassnet.fitting.gaussian_process import Kernel, fit_kernel

# A few dozen runs cannot tell very narrow bumps from noise. One kernel is fitted, and not one
# a fold, so it can have more rows and evaluations than in `fit`.
CONFIG = replace(ProcessConfig(), narrowing=6.0, kernel_rows=300, evaluations=16)


class Posterior:
    """The prior mean is the constant that fits best, so a cluster of good runs counts only once."""

    def __init__(
        self, kernel: Kernel, points: Floats, values: Floats, inflation: float = 1
    ) -> None:
        self.kernel, self._points, self._inflation = kernel, points, inflation
        noise = kernel.noise_variance * np.eye(len(points))
        self._factor = cholesky(kernel.covariances(points, points) + noise, lower=True)
        self._ones, whitened = self._whitened(np.column_stack([np.ones(len(values)), values])).T
        self._level = self._ones @ whitened / (self._ones @ self._ones)
        self._weights = whitened - self._level * self._ones

    @classmethod
    def fitted(cls, points: Floats, values: Floats) -> "Posterior":
        """The rows come in random order, since only the first choose the kernel."""
        some = slice(CONFIG.kernel_rows)
        result = fit_kernel(points[some], (values - values.mean())[some, None], None, CONFIG)
        return cls(
            result.kernel,
            points,
            values,
            max(1, float(np.mean(result.residuals**2 / result.variances))),
        )

    def basis(self, points: Floats) -> Floats:
        """Return B, such that the covariances are the kernel's less BᵀB."""
        return self._whitened(self.kernel.covariances(self._points, points))

    def means_and_variances(self, basis: Floats) -> tuple[Floats, Floats]:
        return self._level + self._weights @ basis, prior_variance(self.kernel) - (basis**2).sum(0)

    def interval(self, points: Floats, level: float) -> tuple[Floats, Floats, Floats]:
        """The means, and the bounds that hold this share of new measurements.

        The same few rows chose the kernel, so Student's t is given few degrees of freedom.
        """
        basis = self.basis(points)
        means, variances = self.means_and_variances(basis)
        of_level = (1 - self._ones @ basis) ** 2 / (self._ones @ self._ones)
        total = self._inflation * (variances.clip(0) + of_level + self.kernel.noise_variance)
        half = stdtrit(max(1.5, len(self._points) / 4), (1 + level) / 2) * np.sqrt(total)
        return means, means - half, means + half

    def _whitened(self, columns: Floats) -> Floats:
        return np.asarray(solve_triangular(self._factor, columns, lower=True, check_finite=False))


class Covariance:
    """What is unknown among a pool of points. Running one shrinks it, whatever the result."""

    def __init__(self, kernel: Kernel, points: Floats, basis: Floats) -> None:
        self._kernel, self._points, self._basis = kernel, points, basis
        self.variances = prior_variance(kernel) - (basis**2).sum(axis=0)

    def between(self, some: slice) -> Floats:
        """Return (some points, all points)."""
        prior = self._kernel.covariances(self._points[some], self._points)
        return np.asarray(prior - self._basis[:, some].T @ self._basis)

    def measured_variances(self) -> Floats:
        return np.asarray(self.variances.clip(0) + self._kernel.noise_variance)

    def condition_on(self, point: int) -> Floats:
        """One step of a Cholesky factorisation. Covariances fall by the result's outer square."""
        step = self.between(slice(point, point + 1))[0] / np.sqrt(self.measured_variances()[point])
        self._basis, self.variances = np.vstack([self._basis, step]), self.variances - step**2
        return np.asarray(step)


def prior_variance(kernel: Kernel) -> float:
    return kernel.broad_variance + kernel.narrow_variance
