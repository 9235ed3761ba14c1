"""Gaussian process regression (Rasmussen and Williams 2006), which excels on few rows.

The kernel is the sum of a broad and a narrow Gaussian, which together are about as rough as a
Matérn kernel. Its lengths, one for each input, are the likeliest under a prior that holds them
near one another. The posterior mean is stored as a radial basis function network.
"""

from typing import NamedTuple

import numpy as np

from glassnet.arrays import Floats, squared_distances
from glassnet.fitting.config import ProcessConfig
from glassnet.network import Network

LOGISTIC_TAIL = 20.0
_JITTER_RANGE = (1e-8, 1e-2)


class Kernel(NamedTuple):
    """For inputs and targets of about unit variance."""

    inverse_lengths: Floats  # of the broad Gaussian, for each input
    narrowing: float  # the narrow one's squared lengths are this many times smaller
    broad_variance: float
    narrow_variance: float
    noise_variance: float

    def parts(self, first: Floats, second: Floats) -> tuple[Floats, Floats]:
        """The broad and the narrow covariances between two sets of rows."""
        squares = squared_distances(first * self.inverse_lengths, second * self.inverse_lengths)
        broad, narrow = _gaussian(squares, 1.0), _gaussian(squares, self.narrowing)
        broad *= self.broad_variance
        narrow *= self.narrow_variance
        return broad, narrow

    def covariances(self, first: Floats, second: Floats) -> Floats:
        broad, narrow = self.parts(first, second)
        return broad + narrow


def _gaussian(squares: Floats, narrowing: float) -> Floats:
    exponents = -narrowing / 2 * squares
    np.maximum(exponents, -60, out=exponents)  # subnormal numbers are slow
    np.exp(exponents, out=exponents)
    return exponents


class KernelFit(NamedTuple):
    """A kernel, and how it predicts each row from all the others."""

    kernel: Kernel
    residuals: Floats  # (rows, targets)
    variances: Floats  # (rows, 1), that the process expects of those


def fit_kernel(
    inputs: Floats, targets: Floats, weights: Floats | None, config: ProcessConfig
) -> KernelFit:
    """Maximise the marginal likelihood times the prior. All the targets share the kernel."""
    from scipy.optimize import minimize

    width, count = inputs.shape[1], targets.shape[1]
    noise_factors = np.ones(len(inputs)) if weights is None else 1 / weights
    usual = np.append(np.full(width, -np.log(2 * np.sqrt(width))), config.usual_log_variances)
    tried: list[tuple[float, KernelFit]] = []

    def loss_and_gradient(logs: Floats) -> tuple[float, Floats]:
        kernel = Kernel(np.exp(logs[:width]), config.narrowing, *np.exp(logs[width:]))
        broad, narrow = kernel.parts(inputs, inputs)
        covariances = broad + narrow
        covariances.flat[:: len(inputs) + 1] += kernel.noise_variance * noise_factors
        precision, log_determinant = _inverse_and_log_determinant(covariances)
        coefficients = precision @ targets
        loss = ((coefficients * targets).sum() + count * log_determinant) / 2
        variances = 1 / precision.diagonal()[:, None]
        by_covariance = precision  # in place, which is quicker
        by_covariance *= count / 2
        by_covariance -= np.dot(coefficients / 2, coefficients.T)
        broad *= by_covariance
        narrow *= by_covariance
        by_exponent, points = broad + config.narrowing * narrow, inputs * kernel.inverse_lengths
        by_length = ((by_exponent @ points) * points).sum(axis=0)
        by_length -= by_exponent.sum(axis=0) @ points**2
        by_noise = kernel.noise_variance * by_covariance.diagonal() @ noise_factors
        gradient = np.append(2 * by_length, [broad.sum(), narrow.sum(), by_noise])
        penalty, by_prior = _negative_log_prior(logs - usual, config)
        tried.append((loss + penalty, KernelFit(kernel, coefficients * variances, variances)))
        return loss + penalty, gradient + by_prior

    def stop_once_level(_: Floats) -> None:
        losses = [loss for loss, _ in tried]
        if len(losses) >= config.evaluations:
            recent_gain = min(losses[:-3]) - min(losses)
            if recent_gain < config.min_gain * targets.size:
                raise StopIteration

    least = np.log(config.min_noise_variance)
    bounds = [(-7.0, 4.0)] * width + [(-9.0, 4.0), (least - 5, 3.0), (least, 1.0)]
    options = {"maxfun": config.evaluations * config.max_extension, "ftol": 1e-4}
    minimize(
        loss_and_gradient, usual, jac=True, bounds=bounds, callback=stop_once_level, options=options
    )
    return min(tried, key=lambda one: one[0])[1]


def _negative_log_prior(offsets: Floats, config: ProcessConfig) -> tuple[float, Floats]:
    """With its gradient: of the lengths about their mean, of that mean, and of the variances."""
    lengths, variances = offsets[:-3], offsets[-3:] / config.variance_spread
    mean = lengths.mean()
    apart = (lengths - mean) / config.length_spread
    by_length = apart / config.length_spread + mean / len(lengths)
    value = (apart @ apart + mean**2 + variances @ variances) / 2
    return float(value), np.append(by_length, variances / config.variance_spread)


def _inverse_and_log_determinant(matrix: Floats) -> tuple[Floats, float]:
    from scipy.linalg import lapack

    factor, _ = lapack.dpotrf(matrix.T, overwrite_a=True)
    log_determinant = 2 * float(np.log(factor.diagonal()).sum())
    upper, _ = lapack.dpotri(factor, overwrite_c=True)
    inverse = upper + upper.T
    inverse.flat[:: len(inverse) + 1] /= 2
    return inverse, log_determinant


def radial_basis_network(
    kernel: Kernel,
    examples: tuple[Floats, Floats, Floats | None],
    units: int,
    output: str,
    config: ProcessConfig,
    random: np.random.Generator,
) -> Network:
    """The posterior mean, by a subset of regressors (Quiñonero-Candela and Rasmussen 2005).

    The network takes the inputs and then their squares, in which a squared distance is linear.
    """
    from scipy.linalg import block_diag, cho_factor, cho_solve, cholesky, lapack

    inputs, targets, weights = examples
    broad_units = round(units * config.broad_share)
    points, centers, precisions, bases, whitenings = inputs * kernel.inverse_lengths, [], [], [], []
    for count, narrowing, variance in [
        (broad_units, 1.0, kernel.broad_variance),
        (units - broad_units, kernel.narrowing, kernel.narrow_variance),
    ]:
        own = _centers(points, count, config, random)
        among, to_rows = (
            _gaussian(squared_distances(rows, own), narrowing) for rows in (own, points)
        )
        jitter = np.clip(config.jitter_share * kernel.noise_variance / variance, *_JITTER_RANGE)
        factor = cholesky(among + jitter * np.eye(count))
        whitenings.append(np.sqrt(variance) * lapack.dtrtri(factor)[0])
        bases.append(to_rows @ whitenings[-1])
        centers.append(own)
        precisions += [narrowing] * count

    # Each basis function's coefficient now has a standard normal prior: this is ridge regression.
    design = np.hstack(bases)
    unexplained = kernel.broad_variance + kernel.narrow_variance - (design**2).sum(axis=1)
    noise = kernel.noise_variance / (1 if weights is None else weights)
    roots = np.sqrt(noise + config.unexplained_share * unexplained.clip(0))[:, None]
    design /= roots
    normal = design.T @ design + np.eye(units)
    coefficients = cho_solve(cho_factor(normal), design.T @ (targets / roots))

    sizes = (2 * inputs.shape[1], units, targets.shape[1])
    network = Network(sizes, "logistic", output, init="zeros")
    every, lengths = np.vstack(centers).T, kernel.inverse_lengths[:, None]
    network.weights[0][:] = np.vstack([every * lengths, np.repeat(-(lengths**2) / 2, units, 1)])
    network.weights[0][:] *= precisions
    network.biases[0][:] = -(every**2).sum(axis=0) / 2 * precisions - LOGISTIC_TAIL
    network.weights[1][:] = block_diag(*whitenings) @ coefficients * np.exp(LOGISTIC_TAIL)
    return network


def _centers(
    points: Floats, count: int, config: ProcessConfig, random: np.random.Generator
) -> Floats:
    """Each is a random mixture of a row and its two neighbours, so that no row is stored."""
    distinct = np.unique(points[random.permutation(len(points))[: 8 * count]], axis=0)
    chosen = distinct[np.resize(random.permutation(len(distinct)), count)]
    distances, neighbours = squared_distances(chosen, distinct), min(3, len(distinct))
    nearest = np.argpartition(distances, np.arange(neighbours), axis=1)[:, :neighbours]
    shares = random.dirichlet([config.center_concentration, 1, 1][:neighbours], count)
    return np.asarray(np.einsum("cn,cni->ci", shares, distinct[nearest]))
