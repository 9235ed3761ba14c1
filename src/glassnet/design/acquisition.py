"""Acquisition functions, which score the points of a pool, and the greedy choice of a batch."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np
from scipy.stats import qmc

from glassnet.arrays import Floats
from glassnet.design.goal import Goal
from glassnet.design.posterior import Covariance
from glassnet.design.space import Space

_DRAWS = 128
# Improvement is counted from the run that is this far down the ranking, and no further than the
# best fifth. Counting from the very best spends runs on long shots, and trusts one lucky reading.
_INCUMBENT_RANK = 6
_LEAST_TO_GAIN = 0.1  # where a goal is only to be met, or a run that meets it would end the search
_LEAST_GAIN = 0.02  # that is worth a round, in standard deviations of the results
_REFERENCES = 400
_LAST_RESORT = -1e9
_SEPARATION, _RUN_SEPARATION = 0.08, 0.01  # from the batch and from earlier runs, in ranges


class Acquisition(Protocol):
    def scores(self) -> Floats: ...

    def assume_run(self, point: int) -> None: ...


class ExpectedImprovement:
    """By quasi-Monte Carlo, so that it serves any goal.

    A chosen run is believed to give its mean (Ginsbourger et al. 2010), and several objectives
    are weighed anew for each choice (Knowles 2006).
    """

    def __init__(self, goal: Goal, known: Floats, random: np.random.Generator) -> None:
        """`known` has the means at the runs so far."""
        width, gains = known.shape[1], goal.gains(known)
        self._goal, self._known, self._random = goal, known, random
        self._normals = qmc.MultivariateNormalQMC(np.zeros(width), seed=random).random(_DRAWS)
        self._corners = gains[gains.argmax(axis=0)]
        self.weigh_anew()

    def weigh_anew(self) -> None:
        if len(self._corners) > 1:
            shares = self._random.dirichlet(np.ones(len(self._corners)))
            self._goal = replace(
                self._goal, reference=(1.4 * shares - 0.4 / len(shares)) @ self._corners
            )

    def believe(self, means: Floats) -> None:
        self._known = np.vstack([self._known, means])

    def at(self, means: Floats, deviations: Floats) -> Floats:
        ranked = np.sort(self._utility(self._known))[::-1]
        incumbent = ranked[min(_INCUMBENT_RANK - 1, len(ranked) // 5)]
        if not len(self._goal.objectives):
            incumbent = min(incumbent, -_LEAST_TO_GAIN)
        gains = self._utility(means + deviations * self._normals[:, None]) - incumbent
        # Where no draw improves, the one that comes nearest ranks the points.
        return np.asarray(np.maximum(gains, 0).mean(axis=0) + np.minimum(gains.max(axis=0), 0))

    def chance_of_gain(self, old: Floats, new: Floats, noises: Floats) -> float:
        """That a new point beats every old one in some objective, by more than the noise.

        `old` and `new` are joint draws, as (draws, points, outputs).
        """
        goal, margins = self._goal, np.maximum(noises, _LEAST_GAIN)

        def merits(outputs: Floats) -> Floats:
            gains = goal.gains(outputs) if len(goal.objectives) else 0 * outputs[..., :1]
            return np.asarray(gains - goal.penalty(outputs)[..., None])

        margin = margins[goal.objectives] if len(goal.objectives) else margins.max()
        leads = merits(new)[:, :, None] - merits(old)[:, None] > margin
        return float(np.mean(np.any(np.all(np.any(leads, axis=3), axis=2), axis=1)))

    def _utility(self, outputs: Floats) -> Floats:
        return self._goal.gain(outputs) - self._goal.penalty(outputs)


class PoolImprovement:
    """`ExpectedImprovement` over a pool."""

    def __init__(
        self, improvement: ExpectedImprovement, means: Floats, covariances: Sequence[Covariance]
    ) -> None:
        self._improvement, self._means, self._covariances = improvement, means, covariances

    def scores(self) -> Floats:
        variances = np.column_stack([covariance.variances for covariance in self._covariances])
        return self._improvement.at(self._means, np.sqrt(variances.clip(0)))

    def assume_run(self, point: int) -> None:
        self._improvement.believe(self._means[point])
        self._improvement.weigh_anew()
        for covariance in self._covariances:
            covariance.condition_on(point)


class VarianceReduction:
    """How much a run would lower the variance over the last points of the pool (Cohn 1996)."""

    def __init__(self, covariances: Sequence[Covariance], weights: Floats) -> None:
        self._covariances, self._references = covariances, slice(-_REFERENCES, None)
        self._weights = weights[self._references]
        self._between = [covariance.between(self._references) for covariance in covariances]

    def scores(self) -> Floats:
        pairs = zip(self._between, self._covariances, strict=True)
        return np.asarray(
            sum(
                self._weights @ between**2 / covariance.measured_variances()
                for between, covariance in pairs
            )
        )

    def assume_run(self, point: int) -> None:
        for between, covariance in zip(self._between, self._covariances, strict=True):
            step = covariance.condition_on(point)
            between -= np.outer(step[self._references], step)


def discounted(scores: Floats, discounts: Floats) -> Floats:
    """Each discount is from 0, which makes a point the last resort, to 1."""
    lowered = np.where(scores > 0, scores * discounts, scores + discounts - 1)
    return np.asarray(np.where(discounts > 0, lowered, _LAST_RESORT))


def choose_batch(
    acquisition: Acquisition,
    space: Space,
    pool: Floats,
    under_way: int,
    from_runs: Floats,
    discounts: Floats,
    count: int,
    progress: Callable[[float], object],
) -> list[int]:
    """The pool starts with the runs `under_way`. `from_runs` is each point's distance to any run.

    The choices keep apart from each other and from the runs, as far as the pool allows.
    """
    points, room, chosen = space.points(pool), from_runs / _RUN_SEPARATION, []
    for turn in range(min(under_way + count, len(pool))):
        point = turn
        if turn >= under_way:
            scores = discounted(acquisition.scores(), discounts)
            point = int(np.where(room >= min(1, room.max() / 2), scores, -np.inf).argmax())
            chosen.append(point)
            progress(len(chosen) / count)
        acquisition.assume_run(point)
        room = np.minimum(room, np.linalg.norm(points - points[point], axis=1) / _SEPARATION)
        room[point] = -1
    return chosen
