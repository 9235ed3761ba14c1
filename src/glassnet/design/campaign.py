"""One round of a campaign: gather a pool of points, score them, and choose a batch."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassnet.arrays import Floats, Ints
from glassnet.design.acquisition import (
    Acquisition,
    ExpectedImprovement,
    PoolImprovement,
    VarianceReduction,
    choose_batch,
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
)
from glassnet.design.space import Space
from glassnet.design.surrogate import MOST_ROWS, Surrogate, prior_covariance
from glassnet.errors import InputError

_SAMPLES, POOL = 2_048, 5_000
_MOST_UNDER_WAY = 200  # that shape the batch; none is ever repeated
_MOST_OUTPUTS = 8  # whose variance is weighed when there is no goal
_GENERATIONS, _WEIGHINGS = 6, 3


@dataclass(frozen=True)
class Campaign:
    runs: Runs
    restrictions: Restrictions
    space: Space
    extent: Space
    random: np.random.Generator

    def next_runs(
        self,
        surrogate: Surrogate | None,
        goal: Goal | None,
        count: int,
        progress: Callable[[float], object],
    ) -> tuple[pd.DataFrame, Floats]:
        """Their inputs, as the caller knows them and as slots."""
        runs, space = self.runs, self.space
        if runs.candidates is None and not len(runs.slots) and not space.constraints:
            design = latin_hypercube(space, count, self.random)
            if len(new_rows(space, design, runs.slots)) == count:
                return tidy_inputs(space.columns, design, space.whole.tolist()), design
        aim = Aim(surrogate, goal, runs, self.random) if surrogate and goal else None
        rows = self._candidate_rows(aim) if runs.candidates is not None else np.empty(0, int)
        options = runs.candidate_slots[rows] if len(rows) else self._sampled(aim)

        under_way = runs.slots[runs.under_way][-_MOST_UNDER_WAY:]
        pool = np.vstack([under_way, options])
        if aim:
            acquisition: Acquisition = aim.over(pool)
        else:
            acquisition = self._learning(surrogate, pool, count)
        from_runs = self.extent.distances(pool, runs.slots[-MOST_ROWS:]).min(axis=1, initial=np.inf)
        chosen = choose_batch(acquisition, space, pool, len(under_way), from_runs, count, progress)
        if runs.candidates is None:
            return tidy_inputs(space.columns, pool[chosen], space.whole.tolist()), pool[chosen]
        return runs.candidates.iloc[rows[np.subtract(chosen, len(under_way))]], pool[chosen]

    def _candidate_rows(self, aim: "Aim | None") -> Ints:
        """Those that are allowed and new, in random order. Of too many, the most promising."""
        slots = self.runs.candidate_slots
        rows = np.flatnonzero(self.restrictions.allows(slots))
        if not len(rows):
            raise InputError("no candidate meets what is fixed, bounded or constrained")
        rows = self.random.permutation(rows[new_rows(self.extent, slots[rows], self.runs.slots)])
        if not len(rows):
            raise InputError("every candidate has been run already: add some, or use bounds")
        if aim and len(rows) > POOL:
            blocks = np.array_split(slots[rows], 1 + len(rows) // POOL)
            merits = np.concatenate([aim.merit(block, aim.evaluate(block)) for block in blocks])
            rows = rows[np.argsort(-merits)]
        return rows[:POOL]

    def _sampled(self, aim: "Aim | None") -> Floats:
        """New points of the space, in random order. Many are near what is best for the `aim`."""
        slots = feasible_sample(self.space, _SAMPLES, self.random)
        if aim:
            known = self.runs.slots[~np.isnan(self.runs.slots).any(axis=1)][-MOST_ROWS:]
            starts = np.vstack([slots, self.space.repaired(known)])
            population = Population(self.space, aim.evaluate, starts, self.random)
            for _ in range(_WEIGHINGS if len(aim.goal.objectives) > 1 else 1):
                population.evolve(aim.merit, _GENERATIONS)
                aim.improvement.weigh_anew()
            slots = self.random.permutation(population.slots)
        slots = settable(self.space, slots)
        if not len(slots := slots[new_rows(self.extent, slots, self.runs.slots)]):
            raise InputError(
                "every run within the bounds has been made: widen them, or free the inputs from "
                "whole numbers with integers=False"
            )
        return slots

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
        measured = self.evaluate(runs.slots[~runs.under_way][-MOST_ROWS:])
        self.improvement = ExpectedImprovement(self.goal, np.hsplit(measured, 2)[0], random)

    def evaluate(self, slots: Floats) -> Floats:
        return self._surrogate.means_and_deviations(slots, self._outputs)

    def merit(self, _: Floats, results: Floats) -> Floats:
        return self.improvement.at(*np.hsplit(results, 2))

    def over(self, pool: Floats) -> Acquisition:
        means = np.hsplit(self.evaluate(pool), 2)[0]
        return PoolImprovement(
            self.improvement, means, self._surrogate.covariances(pool, self._outputs)
        )
