"""A formula's constants by nonlinear least squares, with their standard errors."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from glassnet.arrays import Flags, Floats
from glassnet.fitting.censoring import beyond_limits
from glassnet.fitting.starts import Problem, polish, search_constants

_POOR_FIT = 0.05  # of the targets' variance left: a start that ends there may be in a wrong valley
_SINGULAR = 1e-9  # of the largest singular value of the Jacobian, once its columns have length 1
_CENSORED_ROUNDS = 60

Whitener = Callable[[Floats], Floats]


class Estimate(NamedTuple):
    values: Floats
    root: Floats  # (constants, directions): its product with its transpose is their covariance
    is_determined: Flags  # or others can make up for any change in it
    leverages: Floats
    misfit: float  # the weighted sum of squares, over its degrees of freedom
    freedom: int

    @property
    def standard_errors(self) -> Floats:
        return np.where(self.is_determined, np.linalg.norm(self.root, axis=1), np.nan)


def best_constants(problem: Problem, random: np.random.Generator) -> Floats:
    """From the caller's start if there is one, and by a search if that is not enough."""
    equation = problem.equation

    def loss(constants: Floats) -> float:
        with np.errstate(all="ignore"):
            return float(np.nan_to_num(np.sum(problem.residuals(constants) ** 2), nan=np.inf))

    def projected(start: Floats) -> Floats:
        return refined(problem, polish(problem, start[None], 500)[0][0])

    if not equation.constants:
        return equation.start
    trials = [refined(problem, equation.start)] if np.isfinite(equation.start).all() else []
    if np.isfinite(np.delete(equation.start, equation.linear)).all():
        trials.append(projected(np.nan_to_num(equation.start)))
    spread = np.sum(((problem.targets - problem.targets.mean()) * problem.roots) ** 2)
    if not min(map(loss, trials), default=np.inf) <= _POOR_FIT * spread:
        trials.append(projected(search_constants(problem, equation.start, random)))
    # Of equal fits, the first keeps the caller's own order of peaks or terms.
    least = min(map(loss, trials))
    return next(trial for trial in trials if loss(trial) <= least * (1 + 1e-6))


def refined(problem: Problem, start: Floats, whiten: Whitener = np.asarray) -> Floats:
    """The nearest minimum, to every digit. `whiten` allows for correlated residuals."""
    from scipy.optimize import least_squares

    with np.errstate(all="ignore"):
        residuals = problem.residuals(start)
        if not (len(start) and np.isfinite(residuals @ residuals)):
            return start
        # SciPy's tolerances are partly absolute, so each constant is scaled to about 1.
        units = np.where(start, np.abs(start), 1)
        size = float(np.linalg.norm(whiten(residuals))) + 1e-150
        result = least_squares(
            lambda scaled: whiten(problem.residuals(scaled * units)) / size,
            start / units,
            lambda scaled: whiten(_finite(problem.linearized(scaled * units)[1])) * units / size,
            tuple(problem.equation.bounds / units),
            x_scale="jac",
            ftol=1e-15,
            xtol=1e-15,
            gtol=1e-15,
            max_nfev=400,
        )
    return np.asarray(result.x * units)


def estimate(
    problem: Problem, values: Floats, whiten: Whitener = np.asarray, least_misfit: float = 0
) -> Estimate:
    """By the linear approximation about `values`."""
    residuals, jacobian = map(whiten, map(_finite, problem.linearized(values)))
    norms = np.linalg.norm(jacobian, axis=0) + 1e-300
    left, singular, right = np.linalg.svd(jacobian / norms, full_matrices=False)
    kept = singular > _SINGULAR * singular.max(initial=0)
    freedom = len(residuals) - int(kept.sum())
    misfit = float(residuals @ residuals) / max(freedom, 1)
    root = right[kept].T / singular[kept] * np.sqrt(max(misfit, least_misfit))
    is_determined = np.linalg.norm(right[~kept], axis=0) < 1e-4
    root = np.where(norms[:, None] > 1e-300, root / norms[:, None], 0)
    return Estimate(values, root, is_determined, (left[:, kept] ** 2).sum(axis=1), misfit, freedom)


def with_censored_rows(problem: Problem, values: Floats, sides: Floats) -> tuple[Problem, Floats]:
    """Tobit regression by expectation-maximisation, and a plain problem with the same answer.

    In that problem, each censored row has a target and a weight that stand for what it tells.
    """
    limits, roots, doubts = problem.targets, problem.roots, np.zeros_like(sides)
    for _ in range(_CENSORED_ROUNDS):
        freedom = max(len(limits) - len(values), 1)
        squares = problem.residuals(values) ** 2 + (doubts * roots) ** 2
        deviations = (np.sqrt(squares.sum() / freedom) + 1e-150) / roots
        means = problem.equation.values(problem.columns, values)
        expected, doubts = beyond_limits(means, deviations, limits, sides)
        problem = problem._replace(targets=expected)
        values, earlier = refined(problem, values), values
        if np.allclose(values, earlier, rtol=1e-6, atol=0):
            break
    shares = np.maximum(1 - (doubts / deviations) ** 2, 1e-6)  # of a measured row's information
    targets = means + (expected - means) / shares
    return problem._replace(targets=targets, roots=roots * np.sqrt(shares)), values


def _finite(numbers: Floats) -> Floats:
    """A slope can be undefined at a single row, as that of a root is at 0."""
    return np.where(np.isfinite(numbers), numbers, 0)
