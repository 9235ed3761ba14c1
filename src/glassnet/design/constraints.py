"""Read linear constraints on the inputs, such as `water <= 0.5 * cement`."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from glassnet.arrays import Floats
from glassnet.encoding.schema import Column
from glassnet.errors import InputError, suggestion
from glassnet.tables.names import listed, positions

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_RELATION = re.compile(r"\s*(<=|>=|==|[=<>≤≥])")


class Constraint(NamedTuple):
    """low ≤ coefficients · inputs ≤ high."""

    coefficients: Floats
    low: float
    high: float
    text: str


def parse_constraints(text: object, columns: Sequence[Column]) -> Iterator[Constraint]:
    """One for each relation in the text, so two for `1 <= a + b <= 2`."""
    if not isinstance(text, str):
        raise InputError(f'a constraint must be text, such as "a + b <= 1", not {text!r}')
    sides, relations, rest = [], [], text.replace("−", "-")
    while True:
        side, rest = _linear_sum(text, rest, [column.name for column in columns])
        sides.append(side)
        if not (relation := _RELATION.match(rest)):
            break
        relations.append(relation[1][0])
        rest = rest[relation.end() :]
    if rest.strip() or not relations:
        raise _unreadable(text, rest, [column.name for column in columns])
    for sign, (left, right) in zip(relations, pairwise(sides), strict=True):
        coefficients, bound = (left - right)[:-1], float(right[-1] - left[-1])
        if not coefficients.any() or not np.isfinite(left - right).all():
            raise InputError(f"the constraint {text!r} needs an input, and finite numbers")
        for slot in np.flatnonzero(coefficients).tolist():
            if columns[slot].categories:
                raise InputError(
                    f"the constraint {text!r} names {columns[slot].name!r}, which holds "
                    "categories: choose among those with bounds"
                )
        low, high = -np.inf if sign in "<≤" else bound, np.inf if sign in ">≥" else bound
        yield Constraint(coefficients, low, high, text)


def _linear_sum(text: str, rest: str, names: list[str]) -> tuple[Floats, str]:
    """The coefficients and then the constant of the sum that starts `rest`, and what follows it."""
    # A name may hold spaces and signs, so the longest that fits is taken.
    name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    term = re.compile(
        rf"\s*(?P<sign>[-+]?)\s*(?:(?:(?P<factor>{_NUMBER})\s*[*×]?\s*)??(?P<name>{name})(?![\w.])"
        rf"(?:\s*(?P<operator>[*×/])\s*(?P<operand>{_NUMBER})(?!\w))?|(?P<constant>{_NUMBER}))",
        re.IGNORECASE,
    )
    total, terms = np.zeros(len(names) + 1), 0
    while (match := term.match(rest)) and (match["sign"] or not terms):
        value = float(match["sign"] + (match["factor"] or match["constant"] or "1"))
        operand = float(match["operand"] or 1)
        if match["operator"] == "/" and not operand:
            break
        value = value / operand if match["operator"] == "/" else value * operand
        total[positions([match["name"]], names)[0] if match["name"] else -1] += value
        rest, terms = rest[match.end() :], terms + 1
    if not terms:
        raise _unreadable(text, rest, names)
    return total, rest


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
