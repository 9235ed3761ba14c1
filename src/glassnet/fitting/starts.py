"""Search for a formula's constants, from many starts at once.

Those that enter linearly are solved for (variable projection; Golub and Pereyra 1973). The others
are drawn from the scales of the columns, recombined, and polished by Levenberg-Marquardt.
"""

from typing import NamedTuple

import numpy as np

from glassnet.arrays import Floats
from glassnet.fitting.equation import Equation

_ROWS = 200
_DRAWS_PER_CONSTANT, _MOST_DRAWS, _GENERATIONS = 80, 400, 5
_POLISHED, _ITERATIONS = 40, 30
_ROUNDS, _CALM_ROUNDS = 8, 2  # the search ends once so many rounds have gained nothing


class Problem(NamedTuple):
    """Weighted least squares."""

    equation: Equation
    columns: Floats
    targets: Floats
    roots: Floats  # of the rows' weights

    def residuals(self, constants: Floats) -> Floats:
        return (self.equation.values(self.columns, constants) - self.targets) * self.roots

    def linearized(self, constants: Floats) -> tuple[Floats, Floats]:
        """The residuals and their Jacobian."""
        values, slopes = self.equation.values_and_slopes(self.columns, constants)
        return (values - self.targets) * self.roots, slopes * self.roots[:, None]


def search_constants(problem: Problem, start: Floats, random: np.random.Generator) -> Floats:
    """The best that were found. `start` is held in the first draws, where it is not NaN."""
    some = random.permutation(len(problem.targets))[:_ROWS]
    problem = Problem(problem.equation, *(values[some] for values in problem[1:]))
    nonlinear = len(start) - len(problem.equation.linear)
    count = min(_DRAWS_PER_CONSTANT * nonlinear + 1, _MOST_DRAWS)
    best, least, calm = np.nan_to_num(start, nan=1.0), np.inf, 0
    for turn in range(_ROUNDS):
        sets = _draws(problem, count, random)
        kept = np.isfinite(start) if turn == 0 else random.random(sets.shape) < 0.6 * (turn % 2)
        sets, losses = _projected(problem, np.where(kept, best, sets))
        for _ in range(_GENERATIONS * (nonlinear > 1)):
            sets, losses = _next_generation(problem, sets, losses, random)
        # The best, and others by chance, since the best are often in one wrong valley.
        ranked = np.argsort(losses)
        chosen = np.append(ranked[: _POLISHED // 2], random.choice(ranked, _POLISHED // 2))
        sets, losses = polish(problem, sets[chosen], _ITERATIONS)
        calm = 0 if losses.min() < 0.999 * least else calm + 1
        if losses.min() < least:
            best, least = sets[losses.argmin()], float(losses.min())
        if calm >= _CALM_ROUNDS + (nonlinear > 1) or not nonlinear:
            break
    return best


def polish(problem: Problem, sets: Floats, iterations: int) -> tuple[Floats, Floats]:
    """Return (sets, constants) after so many iterations, and each set's sum of squares."""
    (sets, losses), damping = _projected(problem, sets), np.full(len(sets), 1e-2)
    is_damped = ~np.isin(np.arange(sets.shape[1]), problem.equation.linear)
    moving = np.flatnonzero(np.isfinite(losses) & is_damped.any())
    for _ in range(iterations):
        if not len(moving):
            break
        with np.errstate(all="ignore"):
            steps = _steps(*problem.linearized(sets[moving]), damping[moving, None] * is_damped)
        trials, reached = _projected(problem, (sets[moving] + steps).clip(*problem.equation.bounds))
        is_better = reached < losses[moving]
        has_settled = is_better & (reached > (1 - 1e-7) * losses[moving])
        sets[moving[is_better]], losses[moving[is_better]] = trials[is_better], reached[is_better]
        damping[moving] *= np.where(is_better, 0.2, 8)
        moving = moving[~has_settled & (damping[moving] < 1e5)]
    return sets, losses


def _next_generation(
    problem: Problem, sets: Floats, losses: Floats, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Each set tries a child, with some constants drawn anew and some from a good set."""
    mates = sets[random.choice(np.argsort(losses)[: 1 + len(sets) // 5], len(sets))]
    chance = random.random(sets.shape)
    others = np.where(chance < 0.25, _draws(problem, len(sets), random), mates)
    children, reached = _projected(problem, np.where(chance < 0.55, others, sets))
    return np.where((reached < losses)[:, None], children, sets), np.minimum(reached, losses)


def _projected(problem: Problem, sets: Floats) -> tuple[Floats, Floats]:
    """The sets with their linear constants solved for, and their sums of squares."""
    sets, linear = sets.copy(), problem.equation.linear
    with np.errstate(all="ignore"):
        if linear:
            sets[:, linear] = 0
            residuals, jacobians = problem.linearized(sets)
            sets[:, linear] = _steps(residuals, jacobians[:, :, linear], np.zeros(len(linear)))
            residuals += np.einsum("src,sc->sr", jacobians[:, :, linear], sets[:, linear])
        else:
            residuals = problem.residuals(sets)
        losses = np.einsum("sr,sr->s", residuals, residuals)
    return sets, np.where(np.isfinite(losses), losses, np.inf)


def _steps(residuals: Floats, jacobians: Floats, damping: Floats) -> Floats:
    """Gauss-Newton steps, damped in proportion to each constant's own curvature."""
    transposed = jacobians.swapaxes(1, 2)
    grams, gradients = transposed @ jacobians, transposed @ residuals[:, :, None]
    norms = np.sqrt(np.einsum("scc->sc", grams))[:, :, None] + 1e-150
    grams = np.where(np.isfinite(grams := grams / norms / norms.swapaxes(1, 2)), grams, 0)
    grams += (damping[..., None] + 1e-13) * np.eye(grams.shape[1])
    return np.asarray(-np.linalg.solve(grams, gradients / norms) / norms)[:, :, 0]


def _draws(problem: Problem, count: int, random: np.random.Generator) -> Floats:
    """A constant is most often a place along a column, a width, a rate, or a plain number."""
    low, high = problem.equation.bounds
    shape, columns = (count, len(low)), problem.columns
    column = random.integers(columns.shape[1], size=shape)
    sizes = np.abs(columns).max(axis=0)[column] + 1e-100
    spans = np.ptp(columns, axis=0)[column] + 1e-9 * sizes

    def decades(least: float, most: float) -> Floats:
        return 10 ** random.uniform(least, most, shape)

    kinds = [
        columns.min(axis=0)[column] + spans * random.random(shape),
        spans * decades(-2, 0.3),
        decades(-0.7, 1.7) / spans,
        decades(-1, 2) / sizes ** random.integers(1, 4, shape),
        sizes * decades(-1, 3),
        decades(-1, 1),
        np.abs(problem.targets).max() * decades(-1.5, 0.5),
        decades(-9, 9),
    ]
    draws = np.choose(random.integers(len(kinds), size=shape), kinds)
    draws *= np.where(random.random(shape) < 0.2, -1, 1)
    with np.errstate(invalid="ignore"):
        inside = np.where(np.isfinite(low), low + np.abs(draws), high - np.abs(draws))
        inside = np.where(
            np.isfinite(high - low), low + (high - low) * random.random(shape), inside
        )
    return np.where((low < draws) & (draws < high), draws, inside)
