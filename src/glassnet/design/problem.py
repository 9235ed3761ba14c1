"""Find one answer: a global search, and then sequential quadratic programming from its best.

A point's results are its encoded outputs, and then its novelty, which is above 0 if the point is
unfamiliar.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from glassnet.arrays import Flags, Floats
from glassnet.design.goal import Goal
from glassnet.design.sampling import Population

SEPARATION = 0.15  # between answers, where an input's whole range counts for 1
_START_SEPARATION = 0.3
_TOLERANCE = 1e-3  # of a value to hit, in standard deviations of its output
_ROOM = 5e-4  # kept inside each limit, so that rounding the inputs does not break it
_BREACH_WEIGHT, _SLACK_WEIGHT, _NOVELTY_WEIGHT = 20.0, 20.0, 0.1
_STEP = 1e-4  # of the central differences
_LENGTH = 4.0  # of each range: curvatures are then about 1, as SLSQP first assumes
_REPAIR_ITERATIONS = 8
_CORRECTIONS, _SPARE = 4, 0.1
_CLOSE = 0.01  # in standard deviations: rough results this near the exact ones need no correction
_DIGITS = 5
_BREAKDOWNS = range(2, 8)  # of SLSQP. After its other exits, the last point is still a sound one.


class Effort(NamedTuple):
    generations: int
    starts: int  # of local searches
    iterations: int  # of each


@dataclass(frozen=True)
class Problem:
    """Meet a goal at a familiar point that is apart from the `earlier` answers."""

    goal: Goal
    population: Population
    earlier: Floats
    exactly: Callable[[Floats], Floats] | None = None  # if the population's results are rough

    def solve(self, effort: Effort) -> int:
        """Return the best point's position in the population."""
        best = self._search(effort)
        return self._corrected(best, self.exactly, effort.iterations) if self.exactly else best

    def _search(self, effort: Effort) -> int:
        population, space = self.population, self.population.space
        merits = population.evolve(self._merit, effort.generations)
        leaders = population.slots[np.argsort(-merits)[: 256 * effort.starts]]
        for _ in range(effort.starts):
            if len(leaders):
                self._refine(leaders[0], effort.iterations)
                leaders = leaders[space.distances(leaders, leaders[:1])[:, 0] > _START_SEPARATION]
        slots, results = population.slots, population.results
        best = self._best(slots, results)
        tidy = space.rounded(slots[[best]], _DIGITS)
        if (tidy != slots[best]).any() and self._add(slots[best]):
            return len(population.slots) - 1
        return best

    def _corrected(self, best: int, exactly: Callable[[Floats], Floats], iterations: int) -> int:
        """Move the limits by the error of the rough results at the answer, and refine it again.

        Each point that is tried keeps its exact results.
        """
        population, goal, tried = self.population, self.goal, [best]
        while True:
            point = population.slots[tried[-1:]]
            exact = population.results[tried[-1:]] = exactly(point)
            if len(tried) > _CORRECTIONS or not len(goal.limited):
                break
            errors = (exact - population.evaluate(point))[0, :-1]
            # A limit is aimed at with a little to spare, since the error moves with the point.
            spare = _SPARE * np.abs(errors) * (goal.lows < goal.highs)
            is_close = np.abs(errors[goal.limited]).max() < _CLOSE or len(tried) > 1
            if self.is_met(exact)[0] and (is_close or not len(goal.objectives)):
                break
            moved = replace(
                goal, lows=goal.lows - errors + spare, highs=goal.highs - errors - spare
            )
            replace(self, goal=moved)._refine(point[0], min(iterations, _REPAIR_ITERATIONS))
            tried.append(len(population.slots) - 1)
            if population.space.distances(population.slots[-1:], point)[0, 0] < _STEP:
                tried.pop()
                break
        slots, results = population.slots[tried], population.results[tried]
        return tried[self._best(slots, results)]

    def sort_keys(self, results: Floats) -> list[Floats]:
        """For `lexsort`: first by how far the goal is missed, and then by the objective."""
        misses = np.where(self.is_met(results), 0, self.goal.misses(results).sum(axis=1))
        return [-self._objective(results), misses]

    def is_met(self, results: Floats) -> Flags:
        return np.asarray(
            (self.goal.misses(results) <= _TOLERANCE * self.goal.is_exact).all(axis=1)
        )

    def is_allowed(self, slots: Floats, results: Floats) -> Flags:
        return np.asarray(self._breaches(slots, results) == 0)

    def _best(self, slots: Floats, results: Floats) -> int:
        return int(np.lexsort([*self.sort_keys(results), self._breaches(slots, results)])[0])

    def _objective(self, results: Floats) -> Floats:
        """With nothing to maximise, a point is better if well inside the limits, and familiar."""
        if len(self.goal.objectives):
            return self.goal.gain(results)
        depths = (np.tanh(2 * side[:, ~self.goal.is_exact]) for side in self.goal.margins(results))
        return np.asarray(np.hstack([*depths, -_NOVELTY_WEIGHT * np.exp(results[:, -1:])]).sum(1))

    def _clearances(self, slots: Floats, results: Floats) -> Floats:
        """Each must be at least 0."""
        apart = self.population.space.distances(slots, self.earlier) / SEPARATION - 1
        return np.hstack([-results[:, -1:], apart])

    def _breaches(self, slots: Floats, results: Floats) -> Floats:
        return np.asarray(np.maximum(-self._clearances(slots, results), 0).sum(axis=1))

    def _merit(self, slots: Floats, results: Floats) -> Floats:
        breaches = self._breaches(slots, results)
        penalties = self.goal.penalty(results) + _BREACH_WEIGHT * (breaches + (breaches > 0))
        return np.asarray(self._objective(results) - penalties)

    def _add(self, point: Floats) -> bool:
        """Add it, rounded if the constraints allow. Return whether it meets all that is asked."""
        population = self.population
        tidy = population.space.rounded(point[None], _DIGITS)
        population.add(tidy if population.space.contains(tidy).all() else point[None])
        slots, results = population.slots[-1:], population.results[-1:]
        return bool((self.is_met(results) & self.is_allowed(slots, results)).all())

    def _refine(self, start: Floats, iterations: int) -> None:
        """Discrete numbers first move freely. The rest make up for their rounding."""
        space = self.population.space
        movable = space.movable(start)
        continuous = movable & ~space.discrete

        def moved(
            point: Floats, free: Flags, iterations: int, improve: bool
        ) -> tuple[Floats, bool]:
            """The new point, and whether rounding shifted it much."""
            optimum = self._local_optimum(point, free, iterations, improve) if free.any() else point
            nearest = next(iter(space.repaired(optimum[None])), point)
            return nearest, np.abs(space.to_unit(nearest) - space.to_unit(optimum)).max() > 0.02

        if len(self.goal.objectives):
            start, shifted = moved(start, movable, iterations, improve=True)
            if shifted:
                start, _ = moved(start, continuous, iterations // 2, improve=True)
        if not self._add(start):
            self._add(moved(start, continuous, _REPAIR_ITERATIONS, improve=False)[0])

    def _local_optimum(self, start: Floats, free: Flags, iterations: int, improve: bool) -> Floats:
        """Unless it is to `improve` the objective, it only goes to where the constraints are met.

        Each limit has a slack with a price, so a goal that cannot be met is approached.
        """
        space, goal, width = self.population.space, self.goal, int(free.sum())
        binds = space.matrix[:, free].any(axis=1)
        equal = np.array(
            [constraint.low == constraint.high for constraint in space.constraints], bool
        )
        # SLSQP fails on equalities that repeat each other, and crashes on too many.
        held = _independent(space.matrix[:, free], equal)
        if len(held) >= width:
            return start

        def slots_at(units: Floats) -> Floats:
            every = np.zeros((len(units), len(start)))
            every[:, free] = units / _LENGTH
            return np.where(free, space.from_unit(every), start)

        def functions(variables: Floats) -> tuple[Floats, Floats, Floats]:
            """For each row: the cost, the inequalities and the equalities."""
            slots, slacks = slots_at(variables[:, :width]), variables[:, width:]
            results, sums = self.population.evaluate(slots), space.margins(slots)
            inequalities = np.hstack(
                [
                    self._clearances(slots, results) - 2 * _ROOM,
                    *(side + slacks - _ROOM * ~goal.is_exact for side in goal.margins(results)),
                    *(side[:, binds & ~equal] for side in sums),
                ]
            )
            costs = _SLACK_WEIGHT * slacks.sum(axis=1) - improve * self._objective(results)
            finite = inequalities[:, ~np.isposinf(inequalities[0])]
            return costs[:, None], finite, sums[0][:, held]

        @lru_cache(1)
        def linearized(packed: bytes) -> list[tuple[Floats, Floats]]:
            """Values and slopes, from one call of the model."""
            at = np.frombuffer(packed).clip(0, most)
            steps = _STEP * np.eye(len(at))
            above, below = np.minimum(at + steps, most), np.maximum(at - steps, 0)
            if self.exactly:  # each result is then costly, so one side must do
                above, below = np.where((at < most - _STEP)[:, None], above, below), at[None]
            spans = (above - below).diagonal()
            return [
                (rows[0], (rows[1 : len(at) + 1] - rows[len(at) + 1 :]).T / spans)
                for rows in functions(np.vstack([at, above, below]))
            ]

        def part(which: int, order: int) -> object:
            return lambda variables: linearized(variables.tobytes())[which][order].copy()

        slacks = goal.misses(self.population.evaluate(start[None]))[0]
        most = np.append(np.full(width, _LENGTH), np.full(len(slacks), np.inf))
        solution = minimize(
            part(0, 0),
            np.append(_LENGTH * space.to_unit(start)[free].clip(0, 1), slacks),
            jac=lambda variables: linearized(variables.tobytes())[0][1][0].copy(),
            method="SLSQP",
            bounds=[(0, end) for end in most],
            constraints=[
                {"type": kind, "fun": part(which, 0), "jac": part(which, 1)}
                for which, kind in [(1, "ineq"), (2, "eq")]
            ],
            options={"maxiter": iterations, "ftol": 1e-4},
        )
        units = solution.x[None, :width].round(9)  # so that a bound is reached exactly
        has_failed = solution.status in _BREAKDOWNS or not np.isfinite(units).all()
        return start if has_failed else slots_at(units)[0]


def _independent(matrix: Floats, wanted: Flags) -> list[int]:
    """Those of the wanted rows that are no combination of the ones before."""
    rows: list[int] = []
    for row in np.flatnonzero(wanted).tolist():
        rows += [row] * bool(np.linalg.matrix_rank(matrix[[*rows, row]]) > len(rows))
    return rows
