"""Read linear constraints on the inputs, such as `water <= 0.5 * cement`."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from math import lcm
from typing import NamedTuple

import numpy as np

from glassnet.arrays import Flags, Floats
from glassnet.columns.schema import Column
from glassnet.design.arguments import Range, check_percent
from glassnet.errors import InputError, suggestion
from glassnet.tables.cells import number
from glassnet.tables.names import listed, positions

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,4})?(?: ?%)?"
_RELATION = re.compile(r"\s*(<=|>=|==|[=<>≤≥])")
_STRICT_MARGIN = 1e-4  # of the range of a sum: enough to show in the digits of an answer


class Constraint(NamedTuple):
    """low ≤ coefficients · inputs ≤ high, or with < if it is strict."""

    coefficients: Floats
    low: float
    high: float
    text: str
    is_strict: bool = False


def parse_constraints(
    text: object, columns: Sequence[Column], seen: Sequence[Range | None]
) -> Iterator[Constraint]:
    """One for each relation in the text, so two for `1 <= a + b <= 2`.

    `seen` has the range of each input in the data.
    """
    if not isinstance(text, str):
        raise InputError(f'a constraint must be text, such as "a + b <= 1", not {text!r}')
    sides, relations, rest = [], [], text.replace("−", "-")
    while True:
        side, has_percent, rest = _linear_sum(text, rest, [column.name for column in columns])
        sides.append((side, has_percent))
        if not (relation := _RELATION.match(rest)):
            break
        relations.append(relation[1])
        rest = rest[relation.end() :]
    if rest.strip() or not relations:
        raise _unreadable(text, rest, [column.name for column in columns])
    for sign, pair in zip(relations, pairwise(sides), strict=True):
        (left, left_percent), (right, right_percent) = pair
        coefficients, bound = (left - right)[:-1], float(right[-1] - left[-1])
        if not coefficients.any() or not np.isfinite(left - right).all():
            raise InputError(f"the constraint {text!r} needs an input, and finite numbers")
        for slot in np.flatnonzero(coefficients).tolist():
            if columns[slot].categories:
                raise InputError(
                    f"the constraint {text!r} names {columns[slot].name!r}, which holds "
                    "categories: choose among those with bounds"
                )
        _check_units(coefficients, bound, left_percent or right_percent, columns, seen, text)
        low, high = -np.inf if sign[0] in "<≤" else bound, np.inf if sign[0] in ">≥" else bound
        yield Constraint(coefficients, low, high, text, sign in ("<", ">"))


def inclusive(constraint: Constraint, low: Floats, high: Floats, whole: Flags) -> Constraint:
    """With a strict limit moved in to a value that the sum may take, so `n < 6` is `n <= 5`.

    `low`, `high` and `whole` describe the inputs.
    """
    coefficients, least, most, text, is_strict = constraint
    if not is_strict:
        return constraint
    sign, limit = (1, most) if np.isfinite(most) else (-1, least)
    free = (coefficients != 0) & (low < high)
    fixed_sum = coefficients[~free] @ low[~free]
    margin = _STRICT_MARGIN * float(np.abs(coefficients) @ (high - low))
    if free.any() and whole[free].all():  # the sum then moves in steps
        largest = np.abs(coefficients[free]).max()
        ratios = [Fraction(value / largest).limit_denominator() for value in coefficients[free]]
        step = largest / lcm(*(ratio.denominator for ratio in ratios))
        steps = sign * (limit - fixed_sum) / step
        margin = step * (steps - np.ceil(steps - 1e-9) + 1)
    rounding = 1e-9 * float(np.abs(coefficients) @ np.maximum(np.abs(low), np.abs(high)))
    margin = max(margin, rounding, 1e-300)
    return Constraint(coefficients, least + margin, most - margin, text)


def _check_units(
    coefficients: Floats,
    bound: float,
    is_percent: bool,
    columns: Sequence[Column],
    seen: Sequence[Range | None],
    text: str,
) -> None:
    """The bound, shared out among the inputs, must be in the units of at least one of them."""
    slots, errors = np.flatnonzero(coefficients).tolist(), []
    for slot in slots:
        try:
            return check_percent(
                columns[slot], seen[slot], bound / np.abs(coefficients).sum(), is_percent
            )
        except InputError as error:
            errors.append(error)
    if len(slots) == 1:
        raise InputError(f"in the constraint {text!r}, {errors[0]}")
    how = "not written in percent: leave out the sign" if is_percent else "written in percent"
    raise InputError(
        f"the inputs of the constraint {text!r} are {how}"
        + f": write {abs(bound):g}%, or the fraction {abs(bound) / 100:g}" * (not is_percent)
    )


def _linear_sum(text: str, rest: str, names: list[str]) -> tuple[Floats, bool, str]:
    """Read the sum that starts `rest`.

    Return its coefficients and then its constant, whether that is in percent, and what follows.
    """
    # A name may hold spaces and signs, so the longest that fits is taken.
    name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    term = re.compile(
        rf"\s*(?P<sign>[-+]?)\s*(?:(?:(?P<factor>{_NUMBER})\s*[*×]?\s*)??(?P<name>{name})(?![\w.])"
        rf"(?:\s*(?P<operator>[*×/])\s*(?P<operand>{_NUMBER})(?!\w))?|(?P<constant>{_NUMBER}))",
        re.IGNORECASE,
    )
    total, terms, has_percent = np.zeros(len(names) + 1), 0, False
    while (match := term.match(rest)) and (match["sign"] or not terms):
        value = number(match["sign"] + (match["factor"] or match["constant"] or "1")) or 0.0
        operand = number(match["operand"] or "1") or 0.0
        has_percent |= "%" in (match["constant"] or "")
        if match["operator"] == "/" and not operand:
            break
        value = value / operand if match["operator"] == "/" else value * operand
        total[positions([match["name"]], names)[0] if match["name"] else -1] += value
        rest, terms = rest[match.end() :], terms + 1
    if not terms:
        raise _unreadable(text, rest, names)
    return total, has_percent, rest


def _unreadable(text: str, rest: str, names: list[str]) -> InputError:
    word = re.split(r"[-+*/<>=]", rest.lstrip("-+*×/ "))[0].strip()
    if word and word not in names and not re.fullmatch(_NUMBER, word) and word[0] not in "(),":
        return InputError(
            f"the constraint {text!r} names {word!r}, which is not an input"
            f"{suggestion(word, names)}: the inputs are {listed(names)}"
        )
    return InputError(
        f"cannot read the constraint {text!r}: it must compare sums of inputs times numbers, "
        'such as "a + 2 * b <= 10" or "a = 0.5 * b"'
    )
