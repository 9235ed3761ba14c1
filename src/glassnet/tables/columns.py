"""Give each column its type: find the decimal mark, and read the numbers that pandas could not."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from glassnet.errors import InputError
from glassnet.tables.cells import (
    is_missing_number,
    missing_spellings,
    mostly_numbers,
    number,
    unescaped,
)
from glassnet.tables.number_format import (
    OTHER_MARK,
    DecimalVotes,
    NumberFormat,
    decimal_votes,
    parse_numbers,
)
from glassnet.tables.options import DECIMALS, word_for
from glassnet.tables.source import Source
from glassnet.tables.units import split_pair, units_in

_VOTING_ROWS = 200


def column_votes(source: Source) -> dict[int, DecimalVotes]:
    """What the first rows of each column that may hold numbers say of the decimal mark."""
    layout, pattern = source.layout, source.layout.pattern
    head = [row.cells for row in source.sample if row.line >= layout.start][:_VOTING_ROWS]
    return {
        k: decimal_votes(cells[k] for cells in head if k < len(cells))
        for k in set(range(pattern.width)) - layout.settings
        # A column that is empty in the sample may hold numbers further down.
        if k in pattern.numeric or k not in pattern.used or units_in(pattern.columns[k][-20:])
    }


def find_decimal(
    source: Source, by_column: Mapping[int, DecimalVotes], trained: Mapping[int, NumberFormat]
) -> tuple[str, list[str]]:
    """The decimal mark, and a note if no cell settles it but a model or the separator does."""
    votes = DecimalVotes(
        sum(votes.points for votes in by_column.values()),
        sum(votes.commas for votes in by_column.values()),
        next((votes.ambiguous for votes in by_column.values() if votes.ambiguous), ""),
    )
    doubtful = source.may_hold(",") or (source.separator == ";" and source.may_hold("."))
    if votes.decimal is None and (doubtful or "," in votes.ambiguous):
        cells = (c for row in source.rows() for k, c in enumerate(row.cells) if k in by_column)
        votes = decimal_votes(cells)
    if votes.decimal or not (ambiguous := votes.ambiguous):
        return votes.decimal or ".", []
    for k, known in trained.items():
        if k in by_column and (cell := by_column[k].ambiguous) and known.settles(cell):
            return known.decimal, [_read_as(cell, known.decimal, ", as in training")]
    # A thousands mark that is guessed, such as a comma in a CSV file, is noted with its column.
    if source.separator != ";" if "." in ambiguous else source.separator == ",":
        return ".", []
    if "," in ambiguous and source.separator == ";":
        return ",", [_read_as(ambiguous, ",")]
    raise InputError(
        f"{ambiguous!r} may be {number(ambiguous, '.'):g} or {number(ambiguous, ','):g}, "
        "and no other number tells: say --decimal point or --decimal comma"
    )


def _read_as(cell: str, decimal: str, reason: str = "") -> str:
    flag = f"--decimal {word_for(OTHER_MARK[decimal], DECIMALS)}"
    return f"read {cell!r} as {number(cell, decimal):g}{reason}; if that is wrong, say {flag}"


def parse_column(
    column: "pd.Series[Any]", decimal: str, as_labels: bool = False
) -> tuple["pd.Series[Any]", NumberFormat | None]:
    """Numbers and their format, or trimmed text. Stray words stay among the numbers, as text."""
    if column.dtype.kind in "if":
        return column, NumberFormat(decimal)
    codes, cells = pd.factorize(column)
    distinct = [unescaped(cell) if isinstance(cell, str) else cell for cell in cells.tolist()]
    counts = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:]
    values, written = ([], None) if as_labels else _numbers(distinct, counts.tolist(), decimal)
    if written is None:
        missing = {""} if as_labels else missing_spellings(distinct)
        trimmed = (value.strip() if isinstance(value, str) else value for value in distinct)
        values = [np.nan if value in missing else value for value in trimmed]
    one_each = pd.Series([*values, np.nan] if (codes < 0).any() else values, dtype=object)
    return pd.Series(one_each.infer_objects().array.take(codes), column.index, copy=False), written


def _numbers(
    distinct: list[Any], counts: list[int], decimal: str
) -> tuple[list[Any], NumberFormat | None]:
    """Each cell as a number where it is one. There is no format if this is no numeric column."""
    present = [k for k, value in enumerate(distinct) if not is_missing_number(value)]
    cells = [distinct[k] for k in present]
    units = units_in(cells)
    if not cells or len(units) > 1:
        return [], None
    unit = "".join(units)
    numbers, written = parse_numbers(cells, decimal, unit)
    unread = [cell for cell, value in zip(cells, numbers, strict=True) if value is None]
    if any(value is not None for value in parse_numbers(unread, OTHER_MARK[decimal], unit)[0]):
        numbers, written = parse_numbers(cells, OTHER_MARK[decimal], unit)
        if None in numbers:
            return [], None  # both marks in one column: left as text, which `fit` refuses by row
    if unit and (None in numbers or any(number(cell, written.decimal) for cell in cells)):
        return [], None  # not every cell has the unit, which `fit` also refuses by row
    if not mostly_numbers(numbers, [counts[k] for k in present]):
        return [], None
    whole = all(n is None or (n.is_integer() and abs(n) < 2**53) for n in numbers)
    values: list[Any] = [np.nan] * len(distinct)
    for k, value in zip(present, numbers, strict=True):
        values[k] = distinct[k] if value is None else int(value) if whole else value
    return values, written


def pair_columns(name: str, column: "pd.Series[Any]") -> dict[str, "pd.Series[Any]"]:
    """Two columns of numbers for one of pairs such as `(-3.0dB,45°)`, and none for any other.

    A stray cell stays as it is in both, so that `fit` can name it.
    """
    head = column.iloc[:_VOTING_ROWS].dropna().tolist() if column.dtype.kind == "O" else []
    unit_counts = Counter(pair[1::2] for cell in head if (pair := split_pair(cell)))
    if 2 * unit_counts.total() <= len(head):
        return {}
    units = unit_counts.most_common(1)[0][0]

    def parts(cell: object) -> tuple[object, object]:
        if (pair := split_pair(cell)) and pair[1::2] == units:
            return float(pair[0]), float(pair[2])
        real = number(cell) if units == ("real", "imag") and isinstance(cell, str) else None
        return (cell, cell) if real is None else (real, 0.0)

    suffixes = [unit if unit.isalpha() else "deg" if not unit.isascii() else "" for unit in units]
    suffixes = suffixes if all(suffixes) and len(set(suffixes)) == 2 else ["1", "2"]
    both = pd.DataFrame(map(parts, column.tolist()), column.index)
    return {f"{name}_{suffix}": both[k] for k, suffix in enumerate(suffixes)}
