"""Read the names and numbers in the arguments of `optimize` and `suggest`."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from glassnet.columns.schema import Column, Schema
from glassnet.errors import InputError
from glassnet.tables.cells import number
from glassnet.tables.names import positions

Range = tuple[float, float]
_LOGGER = logging.getLogger("glassnet")


def as_dict(argument: str, given: Any) -> dict[Any, Any]:
    if given is not None and not hasattr(given, "items"):
        raise InputError(f"{argument} must be a dict from inputs to values, not {given!r}")
    return {} if given is None else dict(given.items())


def as_list(given: Any) -> list[Any]:
    """One value stands for a list of it, and None or False for an empty list."""
    if given is None or given is False:
        return []
    is_many = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    return list(given) if is_many else [given]


def given_name(argument: str, key: object, names: Sequence[str]) -> str:
    """The column that a name or a position means."""
    if isinstance(key, Integral) and 0 <= int(key) < len(names):
        return names[int(key)]
    try:
        return names[positions([str(key).strip()], names)[0]]
    except InputError as error:
        raise InputError(f"{argument}: {error}") from None


def by_slot(schema: Schema, argument: str, given: Any) -> dict[int, Any]:
    """A dict from inputs to values, with each input known by its slot."""
    values = {}
    for key, value in as_dict(argument, given).items():
        if (slot := input_slot(schema, argument, key)) in values:
            raise InputError(
                f"{argument} names {schema.inputs[slot].name!r} twice, once as {key!r}"
            )
        values[slot] = value
    return values


def input_slot(schema: Schema, argument: str, key: object) -> int:
    names = [column.name for column in schema.inputs]
    if key in [target.name for target in schema.targets] and key not in schema.given:
        raise InputError(f"{argument} names {key!r}, a target: limit a target in the goal")
    if (name := given_name(argument, key, schema.given)) not in names:
        raise InputError(f"{argument} names {name!r}, which the model leaves out")
    return names.index(name)


def slot_value(column: Column, value: object) -> float:
    """Read as a cell of new data is. NaN if it cannot be."""
    try:
        cell = np.array([[value]], dtype=object)
        return float(Schema((column,), (), (column.name,)).input_slots(cell)[0].item())
    except ValueError:
        return np.nan


def read_number(column: Column, seen: Range | None, value: object) -> float:
    """In the column's units, in which 40% is 0.4. NaN if it is no number.

    `seen` is the range of the column's values, if that is known.
    """
    if (amount := number(value)) is None:
        return slot_value(column, value)
    check_percent(column, seen, amount, "%" in str(value))
    return amount


def check_percent(column: Column, seen: Range | None, amount: float, is_percent: bool) -> None:
    """Refuse an amount that is likely to be a hundred times what was meant, or a hundredth."""
    name, written = repr(column.name), column.number_format
    if not np.isfinite(amount):
        return
    if written and written.unit == "%":
        # The bound is that which `predict` puts on a bare number in such a column.
        if not is_percent and abs(amount) > min(10 * written.largest, max(1, 2 * written.largest)):
            raise InputError(
                f"{name} is written in percent, so a bare {amount:g} would be {100 * amount:,g}%: "
                f"write {amount:g}%, or the fraction {amount / 100:g}"
            )
        if not is_percent and abs(amount) > 2 * written.largest:
            _LOGGER.warning(f"{name} is written in percent, so {amount:g} means {100 * amount:g}%")
    elif is_percent and seen:
        if max(map(abs, seen)) > 1:
            raise InputError(
                f"{name} is not written in percent, and runs from {seen[0]:g} to {seen[1]:g}: "
                f"write {100 * amount:g}% as the table would, with no percent sign"
            )
        _LOGGER.warning(f"{name} is not written in percent, so {100 * amount:g}% means {amount:g}")
