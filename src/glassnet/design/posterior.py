"""What `suggest` asks of a Gaussian process: an interval, and what a run would teach."""

import numpy as np
from scipy.special import stdtrit

from glassnet.arrays import Floats
from glassnet.fitting.kernel import Kernel, Prior, affordable_rows, fit_kernel
from glassnet.fitting.kernel_machine import Posterior

# Nearly ordinary kriging. The looser prior of `fit` predicts better, but is too sure of a few runs,
# and its response surface has so much variance in the corners that runs are wasted there.
_PRIOR = Prior((3, 1, 1), (-2, 1, 0.7), (-1, -3, -3, -7, -2.5), start=(0, 0, -1))


class FittedPosterior(Posterior):
    def __init__(self, points: Floats, values: Floats) -> None:
        """The rows come in random order, since only the first choose the kernel."""
        some = slice(affordable_rows(points.shape[1]))
        fitted = fit_kernel(points[some], values[some, None], prior=_PRIOR)
        super().__init__(fitted.kernel, points, values)

    def interval(self, points: Floats, level: float) -> tuple[Floats, Floats, Floats]:
        """The means, and the bounds that hold this share of new measurements.

        The same few rows chose the kernel, so Student's t is given few degrees of freedom.
        """
        means, variances = self.means_and_variances(points)
        total = variances + self.kernel.noise
        half = stdtrit(max(1.5, len(self.points) / 4), (1 + level) / 2) * np.sqrt(total)
        return means, means - half, means + half


class Covariance:
    """What is unknown among a pool of points. Running one shrinks it, whatever the result."""

    def __init__(self, kernel: Kernel, points: Floats, basis: Floats) -> None:
        self._kernel, self._points, self._basis = kernel, points, basis
        self.variances = kernel.variances_at(points) - (basis**2).sum(axis=0)
        self.noise = kernel.noise

    def between(self, some: slice) -> Floats:
        """Return (some points, all points)."""
        prior = self._kernel.covariances(self._points, self._points[some]).T
        return np.asarray(prior - self._basis[:, some].T @ self._basis)

    def measured_variances(self) -> Floats:
        return np.asarray(self.variances.clip(0) + self.noise)

    def draws(self, count: int, random: np.random.Generator) -> Floats:
        """Return (count, points): joint deviations of the function from its mean."""
        variances, axes = np.linalg.eigh(self.between(slice(None)))
        normals = random.normal(size=(count, len(variances)))
        return np.asarray((normals * np.sqrt(variances.clip(0))) @ axes.T)

    def condition_on(self, point: int) -> Floats:
        """One step of a Cholesky factorisation. Covariances fall by the result's outer square."""
        step = self.between(slice(point, point + 1))[0] / np.sqrt(self.measured_variances()[point])
        self._basis, self.variances = np.vstack([self._basis, step]), self.variances - step**2
        return np.asarray(step)
