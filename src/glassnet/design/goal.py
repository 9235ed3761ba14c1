"""What is wanted of the outputs, which are a regression's targets or the classes' probabilities."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from glassnet.arrays import Flags, Floats, Ints
from glassnet.columns.schema import Column
from glassnet.design.arguments import Range, read_number
from glassnet.design.outputs import OutputScale, output_names
from glassnet.errors import InputError, suggestion
from glassnet.model.state import ModelState
from glassnet.model.targets import TargetTransform
from glassnet.tables.cells import folded, number
from glassnet.tables.names import listed

_SIGNS = {"maximize": 1, "maximise": 1, "max": 1, "minimize": -1, "minimise": -1, "min": -1}
_SOFTNESS = 0.03  # of the least of several objectives, so that it has a slope in each
_TIE_BREAK = 0.01  # so that no objective gives up everything for a trace of another
_MISS_WEIGHT = 5.0
_FORMS = '"maximize", "minimize", a number to hit or a (low, high) limit'


@dataclass(frozen=True)
class Goal:
    """Each array has an entry for each output. Methods take outputs along the last axis."""

    names: list[str]
    weights: Floats  # positive to maximise, negative to minimise, else 0
    lows: Floats  # a value to hit is both its low and its high limit
    highs: Floats
    periods: Floats  # 0 unless the output wraps around
    reference: Floats | float = 0.0  # for each objective, the level that its gain is measured from

    @property
    def objectives(self) -> Ints:
        return np.flatnonzero(self.weights)

    @property
    def limited(self) -> Ints:
        return np.flatnonzero(np.isfinite(self.lows) | np.isfinite(self.highs))

    @property
    def is_exact(self) -> Flags:
        """For each of `limited`, whether it has a value to hit."""
        return np.asarray(self.lows == self.highs)[self.limited]

    @property
    def windows(self) -> Ints:
        """The outputs that are to be kept within limits, and not to hit a value."""
        return self.limited[~self.is_exact]

    @property
    def middles(self) -> Floats:
        """Of each output's limits, or NaN if either is open."""
        lows, highs = (np.where(np.isinf(ends), np.nan, ends) for ends in (self.lows, self.highs))
        return np.asarray((lows + highs) / 2)

    def with_floor(self, name: str, low: float) -> "Goal":
        """With one more output, which must be at least `low`."""
        fields = zip(
            (self.weights, self.lows, self.highs, self.periods), (0, low, np.inf, 0), strict=True
        )
        return Goal([*self.names, name], *(np.append(field, last) for field, last in fields))

    def encoded(self, scale: OutputScale) -> "Goal":
        lows, highs = scale.encode(self.lows), scale.encode(self.highs)
        return replace(self, lows=lows, highs=highs, periods=self.periods / scale.spreads)

    def only(self, outputs: Ints) -> "Goal":
        kept = (field[outputs] for field in (self.weights, self.lows, self.highs, self.periods))
        return Goal([self.names[output] for output in outputs], *kept)

    def gains(self, outputs: Floats) -> Floats:
        """Each objective, turned so that more is better."""
        return outputs[..., self.objectives] * self.weights[self.objectives]

    def gain(self, outputs: Floats) -> Floats:
        """A smooth Chebyshev scalarisation: its maximum is a Pareto optimum near `reference`."""
        gains = self.gains(outputs) - self.reference
        if gains.shape[-1] < 2:
            return np.asarray(gains.sum(axis=-1))
        least = -_SOFTNESS * np.logaddexp.reduce(-gains / _SOFTNESS, axis=-1)
        return np.asarray(least + _TIE_BREAK * gains.sum(axis=-1))

    def margins(self, outputs: Floats) -> tuple[Floats, Floats]:
        """For each of `limited`, how far it is above its low limit, and below its high one."""
        values, lows, highs, periods = (
            array[..., self.limited] for array in (outputs, self.lows, self.highs, self.periods)
        )
        for place in np.flatnonzero((periods > 0) & np.isfinite(highs - lows)):
            offsets = values[..., place] - (lows[place] + highs[place]) / 2
            values[..., place] -= periods[place] * np.round(offsets / periods[place])
        return values - lows, highs - values

    def misses(self, outputs: Floats) -> Floats:
        """For each of `limited`, how far it is outside its limits."""
        return np.asarray(np.maximum(-np.minimum(*self.margins(outputs)), 0))

    def penalty(self, outputs: Floats) -> Floats:
        """What the misses cost, in units of `gain`."""
        return np.asarray(_MISS_WEIGHT * self.misses(outputs).sum(axis=-1))

    def demand(self, output: int) -> str:
        """An output's limits, in words."""
        low, high = self.lows[output], self.highs[output]
        if np.isinf(high - low):
            return f"at most {high:g}" if np.isinf(low) else f"at least {low:g}"
        return f"{low:g}" if low == high else f"from {low:g} to {high:g}"


def checked_goal(
    goal: Any,
    targets: Sequence[Column],
    seen: Sequence[Range | None],
    transforms: Sequence[TargetTransform] = (),
) -> Goal:
    """`seen` has the range of each target's measurements, or is empty."""
    names = output_names(targets)
    weights = np.zeros(len(names))
    periods = np.array([transform.period or 0.0 for transform in transforms] or [0.0] * len(names))
    lows, highs = np.full(len(names), -np.inf), np.full(len(names), np.inf)
    if not isinstance(goal, Mapping):
        if len(targets) > 1:
            raise InputError(
                f"there are {len(targets)} targets, so the goal must be a dict that names some of "
                f"{listed(target.name for target in targets)}"
            )
        goal = {targets[0].name: goal}
    for key, given in goal.items():
        if targets[0].categories is None:
            output, wanted = _target(key, targets), given
        else:
            output, wanted = _class_and_wish(key, given, targets)
        if isinstance(wanted, str) and folded(wanted) in _SIGNS:
            weights[output] = _SIGNS[folded(wanted)]
        elif targets[0].categories is None:
            measured = seen[output] if seen else None
            lows[output], highs[output] = _limits(targets[output], measured, wanted)
        else:
            lows[output], highs[output] = ends = _limits(Column(names[output]), None, wanted)
            if not all(0 <= end <= 1 for end in ends if np.isfinite(end)):
                raise InputError(f"{names[output]!r} runs from 0 to 1, so it cannot be {wanted!r}")
    checked = Goal(names, weights, lows, highs, periods)
    if not len(checked.objectives) + len(checked.limited):
        raise InputError(f"the goal asks for nothing: give a target {_FORMS}")
    return checked


def checked_limits(limits: Any, state: ModelState) -> Goal:
    """A goal that has only (low, high) limits, each of which some result could keep."""
    targets = state.schema.targets
    for name, ends in (
        limits if isinstance(limits, Mapping) else {targets[0].name: limits}
    ).items():
        if np.shape(ends) != (2,) or all(end is None for end in ends):
            raise InputError(
                f"the limits of {name!r} cannot be {ends!r}: give a low and a high, "
                "of which one may be open"
            )
    try:
        goal = checked_goal(limits, targets, state.domain.target_ranges, state.decoder.transforms)
    except InputError as error:
        message = str(error).replace("the goal", "the limit").replace(_FORMS, "a low and a high")
        raise InputError(message) from None
    for output in goal.limited:
        least, most = (
            state.decoder.transforms[output].limits if not targets[0].categories else (0, 1)
        )
        if not max(goal.lows[output], least) < min(goal.highs[output], most):
            raise InputError(
                f"no share of parts can have {goal.names[output]!r} "
                f"{'exactly ' * bool(goal.lows[output] == goal.highs[output])}{goal.demand(output)}"
                ": widen the limits"
            )
    return goal


def _target(key: object, targets: Sequence[Column]) -> int:
    names = [target.name for target in targets]
    if isinstance(key, Integral) and 0 <= int(key) < len(names):
        return int(key)
    if (place := _place(key, names)) is None:
        raise InputError(
            f"the goal names {key!r}, which is not a target{suggestion(str(key), names)}: "
            f"the targets are {listed(names)}"
        )
    return place


def _class_and_wish(key: object, wanted: object, targets: Sequence[Column]) -> tuple[int, object]:
    """The key names a class. Or it names a target, and `wanted` a class to make likely."""
    labels = [label for target in targets for label in target.categories or ()]
    if _place(key, [target.name for target in targets]) is None:
        for names in (output_names(targets), labels):
            if (output := _place(key, names)) is not None:
                return output, wanted
        if not isinstance(key, Integral):
            raise InputError(
                f"the goal names {key!r}, which is not a target or one class"
                f"{suggestion(str(key), map(str, labels))}: choose from "
                f"{listed([*(target.name for target in targets), *output_names(targets)])}"
            )
    place = _target(key, targets)
    classes = targets[place].categories or ()
    first = sum(len(target.categories or ()) for target in targets[:place])
    if (chosen := _place(wanted, classes)) is not None:
        return first + chosen, "maximize"
    if len(classes) > 2 or (isinstance(wanted, str) and folded(wanted) not in _SIGNS):
        raise InputError(
            f"the goal for {targets[place].name!r} must name a class, not {wanted!r}: "
            f"the classes are {listed(classes)}"
        )
    return first + 1, wanted


def _place(key: object, names: Sequence[object]) -> int | None:
    """Where the one name is that matches exactly or, failing that, in any case or as a number."""
    for spelling in (str, lambda name: folded(str(name)), _as_number):
        alike = [k for k, name in enumerate(names) if spelling(name) == spelling(key) is not None]
        if len(alike) == 1:
            return alike[0]
    return None


def _as_number(label: object) -> float | None:
    return float(label) if isinstance(label, Real) else number(str(label))


def _limits(column: Column, seen: Range | None, wanted: Any) -> Range:
    name, is_pair = column.name, isinstance(wanted, tuple | list | np.ndarray)
    if is_pair and len(wanted) == 2:
        low, high = (
            open_end if end is None else read_number(column, seen, end)
            for end, open_end in zip(wanted, (-np.inf, np.inf), strict=True)
        )
    else:
        low = high = read_number(column, seen, wanted) if isinstance(wanted, Real | str) else np.nan
    if np.isnan([low, high]).any() or (np.isinf(low) and not is_pair):
        hint = suggestion(wanted, ["maximize", "minimize"]) if isinstance(wanted, str) else ""
        raise InputError(f"the goal for {name!r} cannot be {wanted!r}{hint}: give {_FORMS}")
    if not low <= high or np.isposinf(low) or np.isneginf(high):
        raise InputError(f"the limits of {name!r} are crossed: {low:g} is not below {high:g}")
    return low, high
