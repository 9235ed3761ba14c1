"""Results beyond a detection limit (Tobin 1958): what each is likely to have been.

A Gaussian process learns from the limits and the measured rows by expectation propagation
(Minka 2001). The recipe then learns from the values that it expects.
"""

import numpy as np

from glassnet.arrays import Floats
from glassnet.fitting.kernel import affordable_rows, fit_kernel

_BLOCK_ROWS = 600  # that inform one another: a sweep costs their cube
_SWEEPS, _DAMPING = 8, 0.7
_LEAST_NOISE = 1e-7  # of the variance, which keeps the sweeps stable on an exact function


def beyond_limits(
    means: Floats, deviations: Floats, limits: Floats, sides: Floats
) -> tuple[Floats, Floats]:
    """The mean and deviation of each normal variable, given the side of its limit that it is on.

    A side of 0 means that it equals the limit.
    """
    from scipy.special import erfcx

    z = (sides * (means - limits) / deviations).clip(-1e4, 30)
    hazards = np.sqrt(2 / np.pi) / erfcx(-z / np.sqrt(2))
    spreads = deviations * np.sqrt((1 - hazards * (hazards + z)).clip(1e-12, 1))
    expected = means + sides * deviations * hazards
    return np.where(sides * (expected - limits) > 0, expected, limits), spreads * np.abs(sides)


def imputed(
    points: Floats, limits: Floats, sides: Floats, weights: Floats, random: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Return each row's value, the truth's deviation about it, and that of its usual noise.

    The kernel is fitted to the measured rows, and again once the others have been drawn from it.
    """
    order, most = random.permutation(len(limits)), affordable_rows(points.shape[1])
    blocks = np.array_split(order, -(-len(order) // _BLOCK_ROWS))
    values, doubts = limits.copy(), np.zeros(len(limits))
    for sample, is_last in [(order[sides[order] == 0][:most], False), (blocks[0][:most], True)]:
        center = values[sample].mean()
        kernel = fit_kernel(points[sample], values[sample, None] - center, weights[sample]).kernel
        level = max(kernel.noise, _LEAST_NOISE * float(kernel.variances.sum()))
        noise = level * weights[sample].mean() / weights
        for rows in (rows for rows in blocks[: None if is_last else 1] if sides[rows].any()):
            hidden, prior = rows[sides[rows] != 0], kernel.covariances(points[rows], points[rows])
            means, covariances = _posterior(prior, noise[rows], limits[rows] - center, sides[rows])
            doubts[hidden] = np.sqrt(covariances.diagonal().clip(0))
            if not is_last:  # a kernel that was fitted to the means would be too smooth
                means = random.multivariate_normal(means, covariances, check_valid="ignore")
            known = noise[hidden], limits[hidden], sides[hidden]
            values[hidden] = _with_noise(center + means, *known, random)
    return values, doubts, np.sqrt(noise)


def _with_noise(
    curve: Floats, variances: Floats, limits: Floats, sides: Floats, random: np.random.Generator
) -> Floats:
    """A draw for each row, on its side of its limit."""
    from scipy.special import log_ndtr, ndtri_exp

    deviations = sides * np.sqrt(variances)
    chances = log_ndtr((curve - limits) / deviations) + np.log(random.random(len(curve)))
    return np.asarray(curve - deviations * ndtri_exp(chances))


def _posterior(
    prior: Floats, noise: Floats, limits: Floats, sides: Floats
) -> tuple[Floats, Floats]:
    """The means and covariances of the curve at the censored rows."""
    hidden, known = np.flatnonzero(sides), np.flatnonzero(sides == 0)
    between = prior[np.ix_(known, hidden)]
    gains = np.linalg.solve(prior[np.ix_(known, known)] + np.diag(noise[known]), between)
    start, before = limits[known] @ gains, prior[np.ix_(hidden, hidden)] - between.T @ gains
    limits, sides, noise = limits[hidden] - start, sides[hidden], noise[hidden]
    # Each limit is approximated by a normal measurement: its precision, and that times its value.
    sites, means, covariances = np.zeros((2, len(hidden))), np.zeros(len(hidden)), before
    for _ in range(_SWEEPS):
        variances = np.maximum(covariances.diagonal(), 1e-6 * noise)
        cavity = 1 / np.maximum(1 / variances - sites[0], 1e-6 / variances)
        center, total = cavity * (means / variances - sites[1]), cavity + noise
        expected, spreads = beyond_limits(center, np.sqrt(total), limits, sides)
        shrinkage = (total - spreads**2).clip(0) / total**2
        precisions = shrinkage / (1 - cavity * shrinkage)
        pulls = (expected - center) / total * (1 + cavity * precisions) + precisions * center
        sites += _DAMPING * (np.array([precisions, pulls]) - sites)
        scaled = np.sqrt(sites[0])[:, None] * before
        inner = np.eye(len(hidden)) + scaled * np.sqrt(sites[0])
        covariances = before - scaled.T @ np.linalg.solve(inner, scaled)
        means = covariances @ sites[1]
    return start + means, covariances
