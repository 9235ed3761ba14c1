"""A global search by mutation and differential evolution, which keeps every point that it tries."""

from collections.abc import Callable

import numpy as np

from glassnet.arrays import Floats
from glassnet.design.space import Space

_PARENTS, _CHILDREN = 32, 192
_STEP_DECADES = (-2.0, -0.5)  # of a mutation, as a share of each range

Merit = Callable[[Floats, Floats], Floats]  # of slots and their results: more is better


class Population:
    """Points of a space, each with the row of results that `evaluate` gives for it."""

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
        own, first, second = parents[random.integers(len(parents), size=(3, _CHILDREN))]
        mutations = random.normal(size=own.shape) * (random.random(own.shape) < 0.6)
        mutations *= 10 ** random.uniform(*_STEP_DECADES, (_CHILDREN, 1))
        differences = (space.to_unit(first) - space.to_unit(second)) * random.random((_CHILDREN, 1))
        steps = np.where(random.random((_CHILDREN, 1)) < 0.5, mutations, differences)
        moved = np.where(space.numeric, space.from_unit(space.to_unit(own) + steps), own)
        redrawn = random.random(own.shape) < 0.4 / own.shape[1]
        return np.where(redrawn, space.spread(random.random(own.shape)), moved)
