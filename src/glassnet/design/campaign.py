"""One round of a campaign: gather a pool of points, score them, and choose a batch."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from glassnet.arrays import Floats, Ints
from glassnet.design.acquisition import (
    Acquisition,
    ExpectedImprovement,
    PoolImprovement,
    VarianceReduction,
    choose_batch,
    discounted,
)
from glassnet.design.answers import tidy_inputs
from glassnet.design.goal import Goal
from glassnet.design.restrictions import Restrictions
from glassnet.design.runs import Runs
from glassnet.design.sampling import (
    Population,
    feasible_sample,
    latin_hypercube,
    new_rows,
    settable,
    written_decimals,
)
from glassnet.design.space import Space
from glassnet.design.success import Success
from glassnet.design.surrogate import MOST_ROWS, Surrogate, features, prior_covariance
from glassnet.errors import InputError

_SAMPLES, POOL = 2_048, 5_000
_MOST_UNDER_WAY = 200  # that shape the batch; none is ever repeated
_MOST_OUTPUTS = 8  # whose variance is weighed when there is no goal
_GENERATIONS, _WEIGHINGS = 6, 3
_LATEST, _CAUTION = 12, 12
_LEAST_CHANCE = 0.7  # of success, as a share of that at the safest run so far
_LEADERS, _DRAWS = 40, 400  # the best runs, and new points, that are compared, and how often


class Batch(NamedTuple):
    inputs: pd.DataFrame  # as the caller knows them
    slots: Floats
    chance_of_gain: float = np.nan


@dataclass(frozen=True)
class Campaign:
    runs: Runs
    restrictions: Restrictions
    space: Space
    extent: Space
    success: Success | None  # None until a run has failed
    random: np.random.Generator

    def next_runs(
        self,
        surrogate: Surrogate | None,
        goal: Goal | None,
        count: int,
        same: list[int],
        progress: Callable[[float], object],
    ) -> Batch:
        """The inputs that are the `same` in all take the values that suit the best single run."""
        runs, space = self.runs, self.space
        if same:
            _, (point,), chance_of_gain = self._first_run(surrogate, goal, count, same)
            held = {slot: (point[slot], point[slot]) for slot in same}
            restrictions = replace(self.restrictions, bounds=self.restrictions.bounds | held)
            narrowed = replace(self, restrictions=restrictions, space=space.holding(same, point))
            batch = narrowed.next_runs(surrogate, goal, count, [], progress)
            return batch._replace(chance_of_gain=chance_of_gain)
        is_free = runs.candidates is None and not (space.constraints or space.at_most)
        if is_free and not len(runs.slots):
            design = latin_hypercube(space, count, self.random)
            if len(new_rows(space, design, runs.slots)) == count:
                return Batch(tidy_inputs(space.columns, design, space.whole.tolist()), design)
        aim = Aim(surrogate, goal, runs, self.random) if surrogate and goal else None
        rows = self._candidate_rows(aim) if runs.candidates is not None else np.empty(0, int)
        options = runs.candidate_slots[rows] if len(rows) else self._sampled(aim, count)

        under_way = runs.slots[runs.under_way][-_MOST_UNDER_WAY:]
        pool = np.vstack([under_way, options])
        if aim:
            acquisition: Acquisition = aim.over(pool)
        else:
            acquisition = self._learning(surrogate, pool, count)
        from_runs = self.extent.distances(pool, runs.slots[-MOST_ROWS:]).min(axis=1, initial=np.inf)
        discounts = self._discounts(pool)
        chosen = choose_batch(
            acquisition,
            space,
            pool,
            len(under_way),
            from_runs,
            discounts,
            count,
            progress,
        )
        if runs.candidates is None:
            inputs = tidy_inputs(space.columns, pool[chosen], space.whole.tolist())
        else:
            inputs = runs.candidates.iloc[rows[np.subtract(chosen, len(under_way))]]
        fair = pool[discounts >= min(discounts.max(), 1e-300)]
        return Batch(inputs, pool[chosen], aim.chance_of_gain(fair) if aim else np.nan)

    def chances(self, slots: Floats) -> Floats:
        """That each run gives a result."""
        assert self.success is not None
        return self.success.chances(features(self.extent, slots))

    def _first_run(
        self, surrogate: Surrogate | None, goal: Goal | None, count: int, same: list[int]
    ) -> Batch:
        """Of candidates, it is one of those that enough others can join."""
        runs = self.runs
        if runs.candidates is not None:
            rows = self._open_rows()
            shared = runs.candidate_slots[rows][:, same]
            groups, sizes = np.unique(shared, axis=0, return_inverse=True, return_counts=True)[1:]
            rows = rows[sizes[groups.ravel()] >= min(count, sizes.max())]
            options, slots = runs.candidates.iloc[rows], runs.candidate_slots[rows]
            runs = replace(runs, candidates=options, candidate_slots=slots)
        return replace(self, runs=runs).next_runs(surrogate, goal, 1, [], lambda _: None)

    def _merit(self, aim: "Aim", slots: Floats, results: Floats) -> Floats:
        return discounted(aim.improvement.at(*np.hsplit(results, 2)), self._discounts(slots))

    def _discounts(self, slots: Floats) -> Floats:
        """A power of the chance of success, which rises with the share of late runs that failed.

        The chance itself is too little. The model's best hope stays beyond the failures for ever,
        since no result comes from there to correct it.
        """
        if self.success is None:
            return np.ones(len(slots))
        chances, latest = self.chances(slots), self.runs.failed[~self.runs.under_way][-_LATEST:]
        is_fair = chances >= _LEAST_CHANCE * self.success.best_chance
        return np.asarray(is_fair * chances ** (2 + _CAUTION * latest.mean()))

    def _open_rows(self) -> Ints:
        """The candidates that are allowed and new."""
        slots = self.runs.candidate_slots
        rows = np.flatnonzero(self.restrictions.allows(slots))
        if not len(rows):
            raise InputError("no candidate meets what is fixed, bounded or constrained")
        if not len(rows := rows[new_rows(self.extent, slots[rows], self.runs.slots)]):
            raise InputError("every candidate has been run already: add some, or use bounds")
        return rows

    def _candidate_rows(self, aim: "Aim | None") -> Ints:
        """The open ones, in random order. Of too many, the most promising."""
        rows = self.random.permutation(self._open_rows())
        if aim and len(rows) > POOL:
            blocks = np.array_split(self.runs.candidate_slots[rows], 1 + len(rows) // POOL)
            merits = [self._merit(aim, block, aim.evaluate(block)) for block in blocks]
            rows = rows[np.argsort(-np.concatenate(merits))]
        return rows[:POOL]

    def _sampled(self, aim: "Aim | None", count: int) -> Floats:
        """New points of the space, in random order. Many are near what is best for the `aim`."""
        slots = feasible_sample(self.space, _SAMPLES, self.random)
        if aim:
            known = self.runs.slots[~np.isnan(self.runs.slots).any(axis=1)][-MOST_ROWS:]
            starts = np.vstack([slots, self.space.repaired(known)])
            population = Population(self.space, aim.evaluate, starts, self.random)
            for _ in range(_WEIGHINGS if len(aim.goal.objectives) > 1 else 1):
                population.evolve(partial(self._merit, aim), _GENERATIONS)
                aim.improvement.weigh_anew()
            slots = self.random.permutation(population.slots)
        # More digits than the runs have are used only once too few new runs are left without.
        for decimals in (written_decimals(self.space, self.runs.slots), np.inf):
            rounded = settable(self.space, slots, decimals)
            if len(new := new_rows(self.extent, rounded, self.runs.slots)) >= count:
                break
        if not len(new):
            raise InputError(
                "every run that the bounds allow has been made: widen them, give more levels or "
                "finer steps, or free the inputs from whole numbers with integers=False"
            )
        return np.asarray(rounded[new])

    def _learning(self, surrogate: Surrogate | None, pool: Floats, count: int) -> Acquisition:
        weights = np.ones(len(pool))
        if surrogate is None:
            earlier = self.runs.slots[~self.runs.under_way][-_MOST_UNDER_WAY:]
            total = len(self.runs.slots) + count
            return VarianceReduction([prior_covariance(self.extent, pool, earlier, total)], weights)
        if self.runs.schema.task == "classification":  # what is unknown matters near a boundary
            shares = surrogate.model_outputs(pool)
            weights = 0.02 + (shares * (1 - shares)).sum(axis=1)
        last = self.runs.outputs.shape[1] - 1
        outputs = np.unique(np.linspace(0, last, _MOST_OUTPUTS).round().astype(int))
        return VarianceReduction(surrogate.covariances(pool, outputs), weights)


class Aim:
    """A goal, as the surrogate sees it. It deals only in the outputs that the goal names."""

    def __init__(
        self, surrogate: Surrogate, goal: Goal, runs: Runs, random: np.random.Generator
    ) -> None:
        self._surrogate, self._outputs = surrogate, np.union1d(goal.objectives, goal.limited)
        self.goal = goal.only(self._outputs)
        self._measured, self._random = runs.slots[runs.measured][-MOST_ROWS:], random
        self._means = np.hsplit(self.evaluate(self._measured), 2)[0]
        self.improvement = ExpectedImprovement(self.goal, self._means, random)

    def evaluate(self, slots: Floats) -> Floats:
        return self._surrogate.means_and_deviations(slots, self._outputs)

    def chance_of_gain(self, slots: Floats) -> float:
        """That one of these points truly beats the runs so far, going by joint draws of outputs."""
        gains = self.goal.gains(self._means).T if len(self.goal.objectives) else np.zeros((1, 1))
        ranks = np.argsort(np.argsort(self.goal.penalty(self._means) - gains)).min(axis=0)
        leaders = self._measured[np.argsort(ranks)[:_LEADERS]]
        # The most promising are much alike, so they are taken ever more sparsely down the ranking.
        order = np.argsort(-self.improvement.at(*np.hsplit(self.evaluate(slots), 2)))
        places = np.unique(np.geomspace(1, len(slots), _LEADERS).astype(int)) - 1
        points = np.vstack([leaders, slots[order[places]]])
        means = np.hsplit(self.evaluate(points), 2)[0]
        covariances = self._surrogate.covariances(points, self._outputs)
        draws = means + np.dstack([cov.draws(_DRAWS, self._random) for cov in covariances])
        noises = np.sqrt([covariance.noise for covariance in covariances])
        old, new = np.split(draws, [len(leaders)], axis=1)
        return self.improvement.chance_of_gain(old, new, noises)

    def over(self, pool: Floats) -> Acquisition:
        means = np.hsplit(self.evaluate(pool), 2)[0]
        return PoolImprovement(
            self.improvement, means, self._surrogate.covariances(pool, self._outputs)
        )
