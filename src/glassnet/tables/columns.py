"""Give each column its type: find the decimal mark, and read the numbers that pandas could not."""

from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from glassnet.errors import InputError
from glassnet.tables import cells as cell
from glassnet.tables.rows import Row

if TYPE_CHECKING:
    from glassnet.tables.table import Source

_VOTING_ROWS = 200


def find_decimal(source: "Source") -> tuple[str, list[str]]:
    """The decimal mark, and a note if only the separator speaks for it."""
    profile = source.layout.profile
    # A column that is empty in the sample may hold numbers further down.
    numeric = profile.numeric | (set(range(profile.width)) - profile.used)
    head = [row for row in source.sample if row.line >= source.layout.start][:_VOTING_ROWS]
    points, commas, ambiguous = cell.decimal_votes(_texts(head, numeric))
    doubtful = source.may_hold(",") or (source.separator == ";" and source.may_hold("."))
    if not (points or commas) and (doubtful or "," in (ambiguous or "")):
        points, commas, ambiguous = cell.decimal_votes(_texts(source.rows(), numeric))
    if points or commas or ambiguous is None:
        return "," if commas > points else ".", []
    if "." in ambiguous and source.separator != ";":
        return ".", []
    if "," in ambiguous and source.separator == ",":
        return ".", []  # like any thousands mark that is guessed, this is noted with its column
    if "," in ambiguous and source.separator == ";":
        value = cell.number(ambiguous, ",")
        return ",", [f"read {ambiguous!r} as {value:g}; if that is wrong, say --decimal point"]
    raise InputError(
        f"{ambiguous!r} may be {cell.number(ambiguous, '.'):g} or {cell.number(ambiguous, ','):g}, "
        "and no other number tells: say --decimal point or --decimal comma"
    )


def _texts(rows: Iterable[Row], columns: Collection[int]) -> Iterator[str]:
    for row in rows:
        yield from (text for k, text in enumerate(row.cells) if k in columns and type(text) is str)


def typed(column: "pd.Series[Any]", decimal: str, as_labels: bool = False) -> "pd.Series[Any]":
    """Numbers or trimmed text, NaN where missing. Stray words stay among the numbers, as text."""
    if column.dtype.kind in "if":
        return column
    codes, found = pd.factorize(column)
    distinct = found.tolist()
    counts = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:]
    values = None if as_labels else _numbers(distinct, counts.tolist(), decimal)
    if values is None:
        gaps = {""} if as_labels else cell.missing_spellings(distinct)
        trimmed = (value.strip() if isinstance(value, str) else value for value in distinct)
        values = [np.nan if value in gaps else value for value in trimmed]
    one_each = pd.Series([*values, np.nan] if (codes < 0).any() else values, dtype=object)
    return pd.Series(one_each.infer_objects().array.take(codes), column.index, copy=False)


def _numbers(distinct: list[Any], counts: list[int], decimal: str) -> list[Any] | None:
    """Each cell as a number where it is one, or None if this is no numeric column."""
    present = [k for k, value in enumerate(distinct) if not cell.is_missing_number(value)]
    if not present:
        return None
    numbers = {k: cell.number(distinct[k], decimal) for k in present}
    other = "," if decimal == "." else "."
    unread = [distinct[k] for k in present if numbers[k] is None]
    if any(cell.number(value, other) is not None for value in unread):
        numbers = {k: cell.number(distinct[k], other) for k in present}
        if None in numbers.values():
            return None  # both marks in one column: left as text, which `fit` refuses by row
    if not cell.mostly_numbers(list(numbers.values()), [counts[k] for k in present]):
        return None
    whole = all(n is None or (n.is_integer() and abs(n) < 2**53) for n in numbers.values())
    values: list[Any] = [np.nan] * len(distinct)
    for k, number in numbers.items():
        values[k] = distinct[k] if number is None else int(number) if whole else number
    return values
