"""Check what the caller allows the inputs to be, and make the search space of it."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from glassnet import limits
from glassnet.arrays import Flags, Floats, Ints
from glassnet.columns.schema import Column, Schema
from glassnet.design.arguments import (
    Range,
    as_dict,
    as_list,
    by_slot,
    given_name,
    input_slot,
    read_number,
    slot_value,
)
from glassnet.design.constraints import Constraint, inclusive, parse_constraints
from glassnet.design.space import AtMost, Space, multiples
from glassnet.errors import InputError, suggestion
from glassnet.model.state import Domain, Mixture
from glassnet.tables.names import listed
from glassnet.vocabulary import whole_number

_FEW_STEPS = 10  # whole numbers restrict an input with no more than this many, so a note says so
_ROUNDING = 1e-6  # of a step
_LOGGER = logging.getLogger("glassnet")


@dataclass(frozen=True)
class Rules:
    """The arguments of `suggest` that say what the inputs may be, as they were given."""

    fixed: Any = None
    bounds: Any = None
    constraints: Any = None
    integers: Any = None
    levels: Any = None
    steps: Any = None
    at_most: Any = None
    same: Any = None

    def named(self, names: Sequence[str]) -> set[str]:
        """The columns that they speak of, which must then be settings."""
        dicts = ("fixed", "bounds", "levels", "steps")
        keys = {argument: list(as_dict(argument, getattr(self, argument))) for argument in dicts}
        keys |= {"integers": as_list(self.integers), "same": as_list(self.same)}
        keys["at_most"] = [key for _, group in at_most_pairs(self.at_most) for key in group]
        named = {given_name(argument, key, names) for argument in keys for key in keys[argument]}
        text = " ; ".join(map(str, as_list(self.constraints)))
        for name in sorted(names, key=len, reverse=True):  # since one name may hold another
            text, count = re.subn(rf"(?i)(?<![^\W\d]){re.escape(name)}(?!\w)", ";", text)
            named |= {name} if count else set()
        return named


@dataclass(frozen=True)
class Restrictions:
    """The arguments that `optimize` and `suggest` share, with each input known by its slot."""

    columns: tuple[Column, ...]
    bounds: dict[int, Range]  # an open end is infinite, and a fixed number has equal ends
    choices: dict[int, Ints]
    constraints: tuple[Constraint, ...]
    integers: set[int] | None  # None leaves them to the data
    steps: dict[int, float] = field(default_factory=dict)
    levels: dict[int, Floats] = field(default_factory=dict)
    at_most: tuple[AtMost, ...] = ()

    def allows(self, slots: Floats) -> Flags:
        """For rows that are given, and not searched for."""
        allowed = np.ones(len(slots), bool)
        for slot, (low, high) in self.bounds.items():
            rounding = 1e-9 * np.abs(slots[:, slot])
            allowed &= (low <= slots[:, slot] + rounding) & (slots[:, slot] - rounding <= high)
        for slot, choices in self.choices.items():
            allowed &= np.isin(slots[:, slot], choices)
        for slot, step in (dict.fromkeys(self.integers or (), 1.0) | self.steps).items():
            counts = slots[:, slot] / step
            allowed &= np.abs(counts - counts.round()) < _ROUNDING
        for slot, levels in self.levels.items():
            allowed &= np.isclose(slots[:, [slot]], levels, rtol=1e-9, atol=0).any(axis=1)
        for rule in self.at_most:
            allowed &= rule.allows(slots)
        for coefficients, low, high, _, is_strict in self.constraints:
            terms = slots[:, coefficients != 0] * coefficients[coefficients != 0]
            sums, rounding = terms.sum(axis=1), 1e-9 * np.abs(terms).sum(axis=1)
            room = np.minimum(sums - low, high - sums)
            allowed &= room > rounding if is_strict else room >= -rounding
        return allowed


def checked_restrictions(
    schema: Schema,
    seen: Sequence[Range | None],
    fixed: Any,
    bounds: Any,
    constraints: Any,
    integers: Any,
    levels: Any = None,
    steps: Any = None,
    at_most: Any = None,
) -> Restrictions:
    """`seen` has the range of each input in the data."""
    columns, ranges, choices = schema.inputs, {}, {}
    held = {slot: [value] for slot, value in by_slot(schema, "fixed", fixed).items()}
    free = by_slot(schema, "bounds", bounds)
    for slot in held.keys() & free.keys():
        raise InputError(f"{columns[slot].name!r} is both fixed and bounded: give one of the two")
    for slot, given in (held | free).items():
        if columns[slot].categories:
            choices[slot] = _choices(columns[slot], as_list(given))
        elif slot in held:
            ranges[slot] = (_number(columns[slot], seen[slot], given[0]),) * 2
        else:
            ranges[slot] = _range(columns[slot], seen[slot], as_list(given))
    parsed = [
        relation
        for text in as_list(constraints)
        for relation in parse_constraints(text, columns, seen)
    ]
    whole = {input_slot(schema, "integers", key) for key in as_list(integers)}
    settable = {}
    for slot, given in by_slot(schema, "levels", levels).items():
        if columns[slot].categories and slot not in held:
            labels = _choices(columns[slot], as_list(given))
            choices[slot] = np.intersect1d(choices.get(slot, labels), labels)
            if not len(choices[slot]):
                raise InputError(f"no level of {columns[slot].name!r} is within its bounds")
        elif slot not in held:
            values = [_number(columns[slot], seen[slot], level) for level in as_list(given)]
            settable[slot] = np.unique(values)
    increments = {
        slot: _step(columns[slot], seen[slot], step, slot in settable)
        for slot, step in by_slot(schema, "steps", steps).items()
        if slot not in held
    }
    return Restrictions(
        columns,
        ranges,
        choices,
        tuple(parsed),
        None if integers is None else whole,
        increments,
        settable,
        tuple(_at_most(schema, *pair) for pair in at_most_pairs(at_most)),
    )


def at_most_pairs(given: Any) -> list[tuple[int, list[Any]]]:
    """The argument is one pair of a count and inputs, or a list of such pairs."""
    pairs = [as_list(pair) for pair in as_list(given)]
    pairs = [as_list(given)] if pairs and len(pairs[0]) == 1 else pairs
    if any(len(pair) != 2 for pair in pairs):
        raise InputError(
            f'at_most must be a count and inputs, such as (2, ["a", "b", "c"]), not {given!r}'
        )
    return [(whole_number("the count of at_most", most), as_list(keys)) for most, keys in pairs]


def _at_most(schema: Schema, most: int, keys: list[Any]) -> AtMost:
    slots = list(dict.fromkeys(input_slot(schema, "at_most", key) for key in keys))
    columns = [schema.inputs[slot] for slot in slots]
    if labelled := [column.name for column in columns if column.categories]:
        raise InputError(f"at_most names {labelled[0]!r}, which holds categories, not an amount")
    return AtMost(most, slots, f"at most {most} of {', '.join(column.name for column in columns)}")


def _step(column: Column, seen: Range | None, given: object, has_levels: bool) -> float:
    if column.categories or has_levels:
        what = "has levels" if has_levels else "holds categories"
        raise InputError(f"{column.name!r} {what}, so it cannot have a step too")
    if not (step := _number(column, seen, given)) > 0:
        raise InputError(f"the step of {column.name!r} must be above 0, not {given!r}")
    return step


def _number(column: Column, seen: Range | None, value: object) -> float:
    if not np.isfinite(amount := read_number(column, seen, value)):
        raise InputError(f"{column.name!r} holds numbers, so it cannot be {value!r}")
    return amount


def _range(column: Column, seen: Range | None, ends: list[Any]) -> Range:
    if len(ends) != 2:
        raise InputError(f"the bounds of {column.name!r} must be a low and a high, not {ends!r}")
    low, high = (
        open_end if end is None or end == open_end else _number(column, seen, end)
        for end, open_end in zip(ends, (-np.inf, np.inf), strict=True)
    )
    if low > high:
        raise InputError(f"the bounds of {column.name!r} are crossed: {low:g} is above {high:g}")
    return low, high


def _choices(column: Column, labels: list[Any]) -> Ints:
    known, indices = column.categories or (), [slot_value(column, label) for label in labels]
    for label, index in zip(labels or [None], indices or [np.nan], strict=True):
        if np.isnan(index):
            raise InputError(
                f"{column.name!r} has no category {label!r}"
                f"{suggestion(str(label), map(str, known))}: choose from {listed(known)}"
            )
    return np.unique(indices).astype(np.intp)


def search_space(
    restrictions: Restrictions, ranges: Sequence[Range | None], domain: Domain, within_ranges: bool
) -> Space:
    """Where the caller is silent, the data's `ranges` and `domain` speak.

    With `within_ranges`, bounds are cut to those ranges wherever they overlap them.
    """
    columns = restrictions.columns
    choices = {
        slot: restrictions.choices.get(slot, np.arange(len(column.categories)))
        for slot, column in enumerate(columns)
        if column.categories
    }
    levels = {
        slot: _levels(columns[slot].name, given, restrictions.bounds.get(slot))
        for slot, given in restrictions.levels.items()
    }
    listings = {**choices, **levels}
    ends: Floats = np.array(
        [
            listings[slot][[0, -1]]
            if slot in listings
            else _bounds(column.name, restrictions.bounds.get(slot), ranges[slot], within_ranges)
            for slot, column in enumerate(columns)
        ],
        dtype=float,
    )
    low, high = ends[:, 0], ends[:, 1]
    if (free := int(np.sum(low < high))) > limits.SEARCHED_INPUTS:
        raise InputError(
            f"{free:,} inputs are free, and the limit is {limits.SEARCHED_INPUTS:,}: fix some"
        )
    for slot, step in restrictions.steps.items():
        counts = np.ceil(low[slot] / step - _ROUNDING), np.floor(high[slot] / step + _ROUNDING)
        if counts[0] > counts[1]:
            raise InputError(
                f"{columns[slot].name!r} has no multiple of its step, {step:g}, from "
                f"{low[slot]:g} to {high[slot]:g}"
            )
        low[slot], high[slot] = multiples(np.array(counts), step)
    whole = _whole(restrictions, domain, low, high)
    low, high = np.where(whole, np.ceil(low), low), np.where(whole, np.floor(high), high)
    for slot in np.flatnonzero(low > high).tolist():
        raise InputError(f"{columns[slot].name!r} has no whole number within its bounds")
    constraints = tuple(inclusive(given, low, high, whole) for given in restrictions.constraints)
    space = Space(columns, low, high, choices, whole, np.zeros(len(columns), bool), constraints)
    space = replace(space, steps=restrictions.steps, levels=levels, at_most=restrictions.at_most)
    space = space.with_logarithms(domain.logarithmic, [(seen or (0, 0))[0] for seen in ranges])
    totals = [_total(mixture, space) for mixture in domain.mixtures if _applies(mixture, space)]
    return replace(space, constraints=(*space.constraints, *totals))


def _levels(name: str, levels: Floats, bounds: Range | None) -> Floats:
    low, high = bounds or (-np.inf, np.inf)
    if not len(within := levels[(low <= levels) & (levels <= high)]):
        raise InputError(f"no level of {name!r} is within its bounds")
    return within


def _bounds(name: str, given: Range | None, seen: Range | None, within_ranges: bool) -> Range:
    (low, high), (least, most) = given or (-np.inf, np.inf), seen or (-np.inf, np.inf)
    if within_ranges and max(low, least) < min(high, most):
        low, high = max(low, least), min(high, most)
    low, high = least if np.isinf(low) else low, most if np.isinf(high) else high
    if np.isinf(high - low):
        raise InputError(f"the range of {name!r} is not known: give both of its bounds")
    if low > high:
        raise InputError(
            f"the bound of {name!r} lies beyond the data, which run from {least:g} to {most:g}: "
            "give both of its bounds"
        )
    return low, high


def _whole(restrictions: Restrictions, domain: Domain, low: Floats, high: Floats) -> Flags:
    """Levels and steps settle it for their inputs."""
    slots = np.arange(len(low))
    if restrictions.integers is not None:
        whole = np.isin(slots, list(restrictions.integers))
    else:
        whole = np.isin(slots, domain.whole) & (low == low.round()) & (high == high.round())
    is_coarse = whole & (high - low > 1) & (high - low <= _FEW_STEPS)
    for slot, values in [*restrictions.steps.items(), *restrictions.levels.items()]:
        whole[slot], is_coarse[slot] = not np.any(np.asarray(values) % 1), False
    if restrictions.integers is None and len(coarse := np.flatnonzero(is_coarse)):
        _LOGGER.warning(
            f"kept {listed(restrictions.columns[slot].name for slot in coarse)} to whole numbers, "
            "as in the data; integers=False frees every input"
        )
    return np.asarray(whole)


def _applies(mixture: Mixture, space: Space) -> bool:
    """Not if its inputs are all fixed, or the caller gave them a total."""
    given = [
        np.flatnonzero(constraint.coefficients)
        for constraint in space.constraints
        if constraint.low == constraint.high
    ]
    restated = any(tuple(slots) == mixture.inputs for slots in given)
    return bool(space.adjustable[list(mixture.inputs)].any()) and not restated


def _total(mixture: Mixture, space: Space) -> Constraint:
    text = " + ".join(space.columns[slot].name for slot in mixture.inputs) + f" = {mixture.total:g}"
    _LOGGER.warning(f"kept to {text}, as in the data")
    coefficients = np.isin(np.arange(len(space.columns)), mixture.inputs).astype(float)
    return Constraint(coefficients, mixture.total, mixture.total, text)
