"""Draw points from a space: evenly, or by a global search for the best."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.stats import qmc

from glassnet.arrays import Floats, Ints
from glassnet.design.feasibility import feasible_point
from glassnet.design.space import Space

_DIGITS = 3  # across an input's range: a finer setting is hard to make, and no better
_MOST_DECIMALS, _FEW_STEPS, _MANY_STEPS = 9, 4, 20
_PARENTS, _CHILDREN = 32, 192
_STEP_DECADES = (-2.0, -0.5)  # of a mutation, as a share of each range

Merit = Callable[[Floats, Floats], Floats]  # of slots and their results: more is better


def feasible_sample(space: Space, count: int, random: np.random.Generator) -> Floats:
    """At least one point, which integer programming finds if sampling does not."""
    return slots if len(slots := space.sample(count, random)) else feasible_point(space)[None]


def new_rows(space: Space, slots: Floats, runs: Floats) -> Ints:
    """The positions of the rows that repeat no run, and no row before them."""
    every = np.vstack([runs, slots])
    coordinates = np.where(space.numeric, space.to_unit(every).round(7), every)
    return np.flatnonzero(~pd.DataFrame(coordinates).duplicated().to_numpy()[len(runs) :])


def settable(space: Space, slots: Floats, most_decimals: Floats | float = np.inf) -> Floats:
    """Rounded, unless hardly any would then meet the constraints."""
    rounded = space.rounded(slots, _DIGITS, most_decimals)
    allowed = space.contains(rounded)
    return rounded[allowed] if allowed.mean() > 0.1 else slots


def written_decimals(space: Space, runs: Floats) -> Floats:
    """The decimals that each input has in the runs and its bounds, if they are a fair precision.

    They are infinite for whole numbers, which have a rule of their own, and where they would leave
    only a few steps. A Latin hypercube, which stays off the bounds, may be round by accident.
    """
    values, decimals = np.vstack([runs, space.low, space.high]), np.full(len(space.low), np.inf)
    for count in range(_MOST_DECIMALS, -1, -1):
        is_exact = np.isclose(values.round(count), values, rtol=1e-12, atol=0) | np.isnan(values)
        decimals[is_exact.all(axis=0)] = count
    has_ends = (runs <= space.low).any(axis=0) & (runs >= space.high).any(axis=0)
    least = np.where(has_ends, _FEW_STEPS, _MANY_STEPS) - 0.5
    is_fair = (decimals > 0) & (space.high - space.low > least * 0.1**decimals)
    return np.where(is_fair & ~np.isnan(runs).all(axis=0), decimals, np.inf)


def latin_hypercube(space: Space, count: int, random: np.random.Generator) -> Floats:
    """With its discrepancy lowered, so that it fills the space as well as each input's range."""
    free = space.low < space.high
    unit = np.zeros((count, len(free)))
    if free.any():
        improvement = "random-cd" if min(count, free.sum()) > 1 else None
        design = qmc.LatinHypercube(free.sum(), optimization=improvement, seed=random)
        # Centred only afterwards, since ties would keep the improvement from ever settling.
        unit[:, free] = (np.floor(count * design.random(count)) + 0.5) / count
    return settable(space, space.spread(unit))


class Population:
    """A search by mutation and differential evolution, which keeps every point that it tries.

    Each has the row of results that `evaluate` gives for it.
    """

    def __init__(
        self,
        space: Space,
        evaluate: Callable[[Floats], Floats],
        slots: Floats,
        random: np.random.Generator,
    ) -> None:
        self.space, self.evaluate, self._random = space, evaluate, random
        self.slots, self.results = slots, evaluate(slots)

    def add(self, slots: Floats) -> None:
        if len(slots):
            self.slots = np.vstack([self.slots, slots])
            self.results = np.vstack([self.results, self.evaluate(slots)])

    def evolve(self, merit: Merit, generations: int) -> Floats:
        """Return the merit of every point, old and new."""
        merits = merit(self.slots, self.results)
        for _ in range(generations):
            levels, firsts = np.unique(-merits, return_index=True)  # copies are one parent
            parents = firsts[:_PARENTS] if len(levels) > 1 else slice(_PARENTS)
            self.add(self.space.repaired(self._children(self.slots[parents])))
            new = slice(len(merits), None)
            merits = np.append(merits, merit(self.slots[new], self.results[new]))
        return merits

    def _children(self, parents: Floats) -> Floats:
        """Half move at random. Half move by the difference of two parents, so along any ridge."""
        space, random = self.space, self._random
        base, first, second = parents[random.integers(len(parents), size=(3, _CHILDREN))]
        mutations = random.normal(size=base.shape) * (random.random(base.shape) < 0.6)
        mutations *= 10 ** random.uniform(*_STEP_DECADES, (_CHILDREN, 1))
        differences = (space.to_unit(first) - space.to_unit(second)) * random.random((_CHILDREN, 1))
        steps = np.where(random.random((_CHILDREN, 1)) < 0.5, mutations, differences)
        moved = np.where(space.numeric, space.from_unit(space.to_unit(base) + steps), base)
        redrawn = random.random(base.shape) < 0.4 / base.shape[1]
        return np.where(redrawn, space.spread(random.random(base.shape)), moved)
