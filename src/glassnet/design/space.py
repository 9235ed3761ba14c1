"""The search space, on slots: bounds, categories, the values that can be set, and constraints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.stats import qmc

from glassnet.arrays import Flags, Floats, Ints, squared_distances
from glassnet.columns.schema import Column
from glassnet.design.constraints import Constraint

_PROJECTIONS = 60
_BLANK_DISTANCE = 3.0  # a run with a blank says little about any one value
_TOLERANCE = 1e-10  # of a constraint, as a share of the size of its terms


class AtMost(NamedTuple):
    """Only so many of these inputs may be other than zero."""

    most: int
    slots: list[int]
    text: str

    def allows(self, slots: Floats) -> Flags:
        return np.asarray((np.nan_to_num(slots[:, self.slots]) != 0).sum(axis=1) <= self.most)


@dataclass(frozen=True)
class Space:
    """A fixed input has equal bounds. A category's bounds are its least and greatest index."""

    columns: tuple[Column, ...]
    low: Floats
    high: Floats
    choices: Mapping[int, Ints]  # for each input that is a category, those that it may take
    whole: Flags
    logarithmic: Flags
    constraints: tuple[Constraint, ...] = ()
    with_blanks: tuple[int, ...] = ()  # the numbers that are missing in some runs
    offsets: Floats | float = 0.0  # added before a logarithm is taken, so that 0 has one
    steps: Mapping[int, float] = field(default_factory=dict)  # such an input is a multiple of it
    levels: Mapping[int, Floats] = field(default_factory=dict)  # sorted
    at_most: tuple[AtMost, ...] = ()

    def with_logarithms(self, slots: Sequence[int], smallest: Sequence[float]) -> "Space":
        """Take these inputs by their logarithms, unless they may be negative.

        For one that may be 0, that is log(x + c), where c is its `smallest` positive value.
        """
        offsets = np.where(self.low == 0, smallest, 0.0)
        is_named = np.isin(np.arange(len(self.columns)), slots)
        logarithmic = is_named & self.numeric & (self.low + offsets > 0)
        return replace(self, logarithmic=logarithmic, offsets=offsets * logarithmic)

    @cached_property
    def numeric(self) -> Flags:
        return np.array([column.categories is None for column in self.columns])

    @property
    def adjustable(self) -> Flags:
        """The numbers that are not fixed."""
        return self.numeric & (self.low < self.high)

    @cached_property
    def discrete(self) -> Flags:
        """The numbers that are whole, or have steps or levels."""
        return self.whole | np.isin(np.arange(len(self.columns)), [*self.steps, *self.levels])

    def movable(self, slots: Floats) -> Flags:
        """The numbers that are not fixed, nor held at zero by those that fill an `at_most`."""
        return self.adjustable & ~self._absent(slots, np.abs(slots))

    def holding(self, held: Sequence[int], point: Floats) -> "Space":
        """With these inputs fixed as they are in `point`."""
        is_held = np.isin(np.arange(len(point)), held)
        low, high = np.where(is_held, point, self.low), np.where(is_held, point, self.high)
        chosen = {slot: point[[slot]].astype(np.intp) for slot in held if slot in self.choices}
        return replace(self, low=low, high=high, choices={**self.choices, **chosen})

    @cached_property
    def matrix(self) -> Floats:
        rows = [constraint.coefficients for constraint in self.constraints]
        return np.reshape(rows, (len(rows), len(self.columns)))

    def to_unit(self, slots: Floats) -> Floats:
        """From 0 at an input's low bound to 1 at its high one."""
        low, high = self._warped(self.low), self._warped(self.high)
        return np.asarray((self._warped(slots) - low) / np.where(high > low, high - low, np.inf))

    def from_unit(self, unit: Floats) -> Floats:
        low, high = self._warped(self.low), self._warped(self.high)
        slots = low + unit * (high - low)
        slots[..., self.logarithmic] = np.exp(slots[..., self.logarithmic])
        slots = np.where(unit <= 0, self.low, slots - self.offsets)
        return np.asarray(slots.clip(self.low, self.high))

    def points(self, slots: Floats) -> Floats:
        """Numbers from 0 to 1, then indicators of blank numbers and of the categories."""
        parts = [np.nan_to_num(self.to_unit(slots)[:, self.numeric], nan=0.5)]
        parts.append(_BLANK_DISTANCE * np.isnan(slots[:, list(self.with_blanks)]))
        for slot in self.choices:
            count = len(self.columns[slot].categories or ())
            parts.append(np.nan_to_num(slots[:, [slot]], nan=count) == np.arange(count + 1))
        return np.hstack(parts)

    def distances(self, slots: Floats, others: Floats) -> Floats:
        """Return (slots, others), where crossing an input's whole range counts for 1."""
        return np.sqrt(squared_distances(self.points(slots), self.points(others)))

    def spread(self, unit: Floats) -> Floats:
        """Slots for points of the unit cube, with each category, level and step equally likely."""
        steps = np.array([self.steps.get(slot, 1.0) for slot in range(len(self.columns))])
        even = self.low + steps * np.floor(unit * ((self.high - self.low) / steps + 1))
        slots = np.where(self.discrete & ~self.logarithmic, even, self.from_unit(unit))
        for slot, values in {**self.choices, **self.levels}.items():
            slots[:, slot] = values.take((unit[:, slot] * len(values)).astype(int), mode="clip")
        return self._snapped(slots)

    def sample(self, count: int, random: np.random.Generator) -> Floats:
        """Up to `count` points, a power of two, from a Sobol sequence."""
        slots = self.spread(qmc.Sobol(len(self.columns), seed=random).random(count))
        present = ~self._absent(slots, random.random(slots.shape)) if self.at_most else True
        slots = slots * present
        if self.constraints:
            # Projection crowds points onto the boundary, so those are drawn inwards.
            movable = self.adjustable & present
            projected = self._projected(slots, movable)
            moved = (projected != slots).any(axis=1, keepdims=True) & movable
            middle = projected.mean(axis=0)
            depths = (1.2 * random.random((count, 1))) ** (1 / max(1, self.adjustable.sum()))
            slots = np.where(moved, middle + depths.clip(0, 1) * (projected - middle), projected)
        return self.repaired(slots)

    def repaired(self, slots: Floats) -> Floats:
        """A point of the space near each of `slots`, less those for which none was found."""
        slots = slots.clip(self.low, self.high)
        absent = self._absent(slots, np.abs(slots) / np.maximum(self.high - self.low, 1e-300))
        movable = self.adjustable & ~absent
        relaxed = self._projected(np.where(absent, 0, slots), movable)
        slots = self._projected(self._snapped(relaxed), movable & ~self.discrete)
        if (missed := ~self.contains(slots) & self.contains(relaxed)).any():
            slots[missed] = self._snapped_in_turn(relaxed[missed], movable[missed])
        for slot, choices in self.choices.items():
            slots[~np.isin(slots[:, slot], choices), slot] = choices[0]
        return slots[self.contains(slots)]

    def rounded(self, slots: Floats, digits: int, most_decimals: Floats | float = np.inf) -> Floats:
        """With this many digits across each range. That may break a constraint."""
        sizes = np.where(self.logarithmic, slots + self.offsets, self.high - self.low)
        decimals = digits - np.ceil(np.log10(np.where(self.adjustable, sizes, 1)))
        decimals = np.minimum(decimals, most_decimals).astype(int)
        tidy = np.frompyfunc(round, 2, 1)(slots, decimals).astype(float) + 0.0
        is_set = (slots == self.low) | (slots == self.high)
        is_set[..., [*self.steps, *self.levels]] = True
        return np.where(self.adjustable & ~is_set, tidy.clip(self.low, self.high), slots)

    def margins(self, slots: Floats) -> tuple[Floats, Floats]:
        """How far each constraint's sum is above its low limit and below its high one, scaled."""
        sizes = np.abs(self.matrix) @ np.maximum(np.abs(self.low), np.abs(self.high)) + 1e-300
        lows, highs = np.reshape(
            [(constraint.low, constraint.high) for constraint in self.constraints], (-1, 2)
        ).T
        sums = np.nan_to_num(slots) @ self.matrix.T
        return (sums - lows) / sizes, (highs - sums) / sizes

    def contains(self, slots: Floats) -> Flags:
        """Whether each row meets the constraints. Bounds are not checked."""
        met = (np.minimum(*self.margins(slots)) >= -_TOLERANCE).all(axis=1)
        return np.asarray(np.all([met, *(rule.allows(slots) for rule in self.at_most)], axis=0))

    def _absent(self, slots: Floats, priorities: Floats) -> Flags:
        """The inputs to set to zero, so that each `at_most` keeps those of highest priority."""
        absent, is_needed = np.zeros(slots.shape, bool), (self.low > 0) | (self.high < 0)
        for slot, levels in self.levels.items():
            is_needed[slot] |= 0 not in levels
        for most, group, _ in self.at_most:
            keys = np.where(is_needed, np.inf, np.where(absent | (slots == 0), -1, priorities))
            ranks = np.argsort(np.argsort(-keys[..., group], kind="stable"))
            absent[..., group] |= (ranks >= most) & ~is_needed[group]
        return absent

    def _snapped(self, slots: Floats) -> Floats:
        """At the nearest values that can be set."""
        snapped = np.where(self.whole, slots.round(), slots)
        for slot, step in self.steps.items():
            snapped[:, slot] = multiples(np.round(slots[:, slot] / step), step)
        for slot, levels in self.levels.items():
            snapped[:, slot] = levels[np.abs(slots[:, [slot]] - levels).argmin(axis=1)]
        return np.asarray(snapped.clip(self.low, self.high))

    def _snapped_in_turn(self, slots: Floats, movable: Flags) -> Floats:
        """One input at a time, while the later ones make up for it."""
        for slot in np.flatnonzero(self.discrete & self.matrix.any(axis=0)):
            slots[:, slot], movable[:, slot] = self._snapped(slots)[:, slot], False
            slots = self._projected(slots, movable, _PROJECTIONS // 10)
        return self._projected(self._snapped(slots), movable & ~self.discrete)

    def _warped(self, slots: Floats) -> Floats:
        return np.where(self.logarithmic, np.log(np.maximum(slots + self.offsets, 1e-300)), slots)

    def _projected(self, slots: Floats, movable: Flags, rounds: int = _PROJECTIONS) -> Floats:
        """By alternating projections, each of which moves only the inputs that have room."""
        weights = movable * (self.high - self.low) ** 2
        for _ in range(rounds):
            if self.contains(slots).all():
                break
            for coefficients, low, high, *_ in self.constraints:
                sums = slots @ coefficients
                shortfalls = (sums.clip(low, high) - sums)[:, None]
                rises = shortfalls * coefficients > 0
                steps = (
                    weights * coefficients * np.where(rises, slots < self.high, slots > self.low)
                )
                reach = (steps @ coefficients)[:, None]
                moved = slots + steps * shortfalls / np.where(reach > 0, reach, np.inf)
                slots = np.where(movable, moved.clip(self.low, self.high), slots)
        return slots


def multiples(counts: Floats, step: float) -> Floats:
    """As they would be typed, so that three steps of 0.1 are 0.3."""
    return np.asarray(np.round(counts * step, 11 - int(np.floor(np.log10(step)))) + 0.0)
