"""What the caller knows of the columns: logarithms, directions, limits and periods."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np

from glassnet.columns.prepare import Prepared
from glassnet.columns.schema import Column, Schema
from glassnet.columns.times import PERIODS
from glassnet.errors import InputError
from glassnet.tables.names import positions
from glassnet.vocabulary import real_number

Limits = tuple[float | None, float | None]


@dataclass(frozen=True)
class PriorKnowledge:
    """Each field holds columns by name. Inputs and targets are apart, as they may share one."""

    log_inputs: frozenset[str] = frozenset()
    log_targets: frozenset[str] = frozenset()
    logs_given: bool = False  # so none is to be chosen from the data
    monotonic: Mapping[str, int] = field(default_factory=dict)
    input_periods: Mapping[str, float] = field(default_factory=dict)
    target_periods: Mapping[str, float] = field(default_factory=dict)
    limits: Mapping[str, Limits] = field(default_factory=dict)


def checked_knowledge(
    prepared: Prepared,
    log: Any = None,
    monotonic: Any = None,
    limits: Any = None,
    periods: Any = None,
) -> PriorKnowledge:
    """Check `fit`'s arguments of these names against the table."""
    schema, chosen = prepared.schema, log is None or log is True
    named = [log] if isinstance(log, str) or not isinstance(log, Iterable) else log
    logs = _by_column(schema, "log", dict.fromkeys([] if chosen or log is False else named))
    directions, rising_targets = _by_column(schema, "monotonic", monotonic)
    limited_inputs, bounds = _by_column(schema, "limits", limits, counts_targets=True)
    input_periods, target_periods = (
        {
            name: real_number(f"the period of {name!r}", period, positive=True)
            for name, period in pairs
        }
        for pairs in map(dict.items, _by_column(schema, "periods", periods))
    )
    cycles = ((c.name, PERIODS[c.date.part]) for c in schema.inputs if c.date)
    input_periods |= {name: period for name, period in cycles if period}
    for name in rising_targets:
        raise InputError(f"monotonic names {name!r}, a target: name the input that it follows")
    for name in limited_inputs:
        raise InputError(f"limits names {name!r}, an input: only a target can be limited")
    knowledge = PriorKnowledge(
        frozenset(logs[0]),
        frozenset(logs[1]),
        not chosen,
        {name: sign for name, given in directions.items() if (sign := _direction(name, given))},
        input_periods,
        target_periods,
        {name: _limits(name, given) for name, given in bounds.items()},
    )
    _check_conflicts(knowledge, schema)
    return knowledge


def _by_column(
    schema: Schema, argument: str, given: Any, counts_targets: bool = False
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The values given for inputs, and those for targets. A column left out of the fit has none."""
    if not isinstance(given, Mapping | None):
        raise InputError(f"{argument} must be a dict from columns to values, not {given!r}")
    targets = [column.name for column in schema.targets]
    sides = [(list(schema.given), schema.inputs), (targets, schema.targets)]
    by_side: tuple[dict[str, Any], dict[str, Any]] = {}, {}
    for key, value in (given or {}).items():
        if isinstance(key, str):
            skipped = len(schema.given) * (counts_targets and key in targets)
            try:
                place = skipped + positions([key.strip()], [*schema.given, *targets][skipped:])[0]
            except InputError as error:
                raise InputError(f"{argument}: {error}") from None
            side = int(place >= len(schema.given))
            name = sides[side][0][place - side * len(schema.given)]
        else:
            side, names = int(counts_targets), sides[counts_targets][0]
            if not isinstance(key, Integral) or not -len(names) <= int(key) < len(names):
                raise InputError(
                    f"{argument} names {key!r}: give a column's name, or its position in "
                    f"{'Xy'[side]}, from 0 to {len(names) - 1}"
                )
            name = names[key]
        column: Column | None = next(
            (known for known in sides[side][1] if known.name == name), None
        )
        if column and column.categories is not None:
            raise InputError(f"{argument} names {name!r}, which holds categories and not numbers")
        if column:
            by_side[side][name] = value
    return by_side


def _direction(name: str, given: object) -> int:
    if not isinstance(given, Real) or given not in (1, -1, 0):
        raise InputError(
            f"monotonic must give {name!r} 1 for increasing or -1 for decreasing, not {given!r}"
        )
    return int(float(given))


def _limits(name: str, given: Any) -> Limits:
    ends = list(given) if isinstance(given, tuple | list | np.ndarray) else []
    if len(ends) != 2 or not all(end is None or isinstance(end, Real) for end in ends):
        raise InputError(f"the limits of {name!r} must be (low, high), not {given!r}")
    low = -np.inf if ends[0] is None else float(ends[0])
    high = np.inf if ends[1] is None else float(ends[1])
    if not low < high:
        raise InputError(f"the low limit of {name!r}, {low:g}, is not below the high one, {high:g}")
    return low if np.isfinite(low) else None, high if np.isfinite(high) else None


def _check_conflicts(knowledge: PriorKnowledge, schema: Schema) -> None:
    for periodic, others, what in [
        (knowledge.input_periods, knowledge.log_inputs, "have a logarithm"),
        (knowledge.target_periods, knowledge.log_targets, "have a logarithm"),
        (knowledge.input_periods, knowledge.monotonic, "be monotonic"),
        (knowledge.target_periods, knowledge.limits, "have limits"),
    ]:
        for name in sorted(set(periodic) & set(others)):
            raise InputError(f"{name!r} has a period, so it wraps around and cannot also {what}")
    for target in schema.targets if knowledge.monotonic else ():
        if target.name in knowledge.target_periods or len(target.categories or ()) > 2:
            why = "wraps around" if target.categories is None else "has more than two classes"
            raise InputError(f"{target.name!r} {why}, so it has no direction to be monotonic in")
