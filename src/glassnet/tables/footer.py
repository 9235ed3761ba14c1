"""Find the rows under a table that are not data: totals, means and closing remarks."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from glassnet.errors import InputError
from glassnet.tables.cells import number
from glassnet.tables.names import some_rows
from glassnet.tables.rows import kind

FILLER = b" \t\r\n\x1a,;|"  # all that an empty line of text may hold
_MOST_ROWS = 12
_MOST_BYTES = 400_000
_NUMBERS = re.compile(rb'[-+\s.,;|"]*+\d[-+\d\s.,;|"eE]*+')
_WORDED = re.compile(rb'(?!NA|NaN|nan)["\[<>]*[A-Za-z\x80-\xff]')
_TOTAL = r"(grand |sub-?)?total[es]?|totaal|sum(me|a)?|somme|gesamt(summe)?|итого|合計|合计"
_STATISTIC = r"mean|average|avg|mittelwert|moyenne|median|sd|std|st\.? ?dev|min|max|count|all"
_TOTAL_LABEL = re.compile(rf"(^|\s)({_TOTAL})( ?\(.*\))?[.:]? *$", re.IGNORECASE)
_SUMMARY_LABEL = re.compile(rf"({_TOTAL}|{_STATISTIC})\b.{{0,20}}", re.IGNORECASE)


def trailing_text_rows(data: bytes) -> int:
    """How many lines of text, such as settings, follow the rows of numbers and an empty line."""
    lines = data[-_MOST_BYTES:].splitlines()
    end = next((k for k in range(len(lines), 3, -1) if _NUMBERS.fullmatch(lines[k - 1])), 0)
    if not end or not all(map(_NUMBERS.fullmatch, lines[end - 3 : end])):
        return 0
    rest = [text for line in lines[end:] if (text := line.strip(FILLER))]
    worded = sum(bool(_WORDED.match(text)) for text in rest)
    return len(rest) if worded > 0.7 * len(rest) and not lines[end].strip(FILLER) else 0


def without_last_rows(data: bytes, rows: int, separator: str | None) -> bytes:
    """Cut off the last lines of text, not counting empty ones."""
    filler = FILLER + (separator or "").encode()
    end = len(data)
    for _ in range(min(rows, end)):
        while end and data[end - 1] in filler:
            end -= 1
        if not (end := data.rfind(b"\n", 0, end) + 1):
            raise InputError("no rows are left above --footer")
    return data[:end]


@np.errstate(over="ignore", invalid="ignore")
def footer_rows(frame: pd.DataFrame, short_lines: set[int]) -> int:
    """How many of the last rows are not data. `short_lines` have too few cells."""
    rows = len(frame)
    if rows < 3 or frame.shape[1] < 2:
        return 0
    end = rows
    while end > max(2, rows - _MOST_ROWS) and _is_remark(frame, end - 1, short_lines):
        end -= 1
    # Under a row that sums up the table there may be others, such as its least and greatest.
    for row in range(end - 1, max(1, end - _MOST_ROWS), -1):
        labelled = any(map(_SUMMARY_LABEL.fullmatch, _words(frame.iloc[row])))
        alone = row == end - 1 and frame.index[row] > frame.index[row - 1] + 1
        if _sums_up(frame, row, labelled) or (alone and _is_mean(frame, row)):
            end = row
        elif not labelled:
            break
    return rows - end


def _words(cells: "pd.Series[Any]") -> list[str]:
    return [cell for cell in cells if isinstance(cell, str) and kind(cell) == "word"]


def _is_remark(frame: pd.DataFrame, row: int, short_lines: set[int]) -> bool:
    """Words alone, where a row of data would have more cells or would have numbers."""
    cells = frame.iloc[row].dropna()
    if len(cells) == 0 or len(_words(cells)) < len(cells):
        return False
    column, text = frame[cells.index[0]], cells.iloc[0]
    if (column == text).sum() > 1:
        return False
    if frame.index[row] in short_lines:
        return True
    apart = frame.index[row] > frame.index[row - 1] + 1
    among_values = kind(column.iloc[0]) != "word"
    return len(cells) == 1 and bool(apart or (" " in text and (among_values or ":" in text)))


def _sums_up(frame: pd.DataFrame, row: int, labelled: bool) -> bool:
    """Whether the row's numbers are the sums or, if it is so labelled, the means of those above."""
    sums = means = others = 0
    for name, cell in frame.iloc[row].items():
        value = number(cell)
        if not value or not np.isfinite(value):
            continue
        column = frame[name].iloc[:row]
        if (
            not labelled
            and column.dtype.kind == "f"
            and abs(column.to_numpy().sum() / value - 1) > 0.1
        ):
            others += 1  # the usual case, decided without copying the column
            continue
        above = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float)
        shares = above[np.isfinite(above)] / value
        if np.count_nonzero(shares) < (2 if labelled else 4):
            continue
        # A doubling series, and small counts of both signs, add up to their last row by chance.
        by_chance = abs(shares[-1] - 0.5) < 0.01 or (abs(value) < 20 and shares.min() < 0)
        is_sum = abs(shares.sum() - 1) < 2e-3 and (labelled or not by_chance)
        sums, others = sums + is_sum, others + (not is_sum)
        means += abs(shares.mean() - 1) < 5e-3
    if labelled:
        return bool(sums > 0 or 2 * means >= others > 0)
    has_gaps = frame.iloc[row].isna().any()
    return bool(sums > others and (sums > 1 or has_gaps))


def _is_mean(frame: pd.DataFrame, row: int) -> bool:
    numeric = frame.select_dtypes("number")
    last = numeric.iloc[row].dropna()
    if last.empty or row < 4:
        return False
    above = numeric[last.index].iloc[:row]
    return bool(((above.mean() - last).abs() < 0.005 * above.std()).all())


def total_notes(frame: pd.DataFrame) -> Iterator[str]:
    """Rows that are called totals or means but stay in the table, since the sums do not agree."""
    for name, column in frame.items():
        if column.dtype.kind == "O":
            labels = [
                v for v in column.unique().tolist() if type(v) is str and _TOTAL_LABEL.search(v)
            ]
            labels += [
                label
                for label in _words(column.iloc[-_MOST_ROWS:])
                if _SUMMARY_LABEL.fullmatch(label.strip()) and (column == label).sum() == 1
            ]
            if labels:
                lines = column.index[column.isin(labels)]
                yield (
                    f"{name!r} says {column[lines[0]].strip()!r} in {some_rows(lines)}, read as "
                    "data: delete any row of totals, or leave out the last rows with --footer"
                )
