"""Find the rows and columns of a body that are worked out from the data, or stand beside them."""

import re
from collections.abc import Collection
from functools import partial
from itertools import groupby, takewhile
from typing import Any

import numpy as np
import pandas as pd

from glassnet.arrays import Floats, Ints
from glassnet.tables.rows import WORD, kind

_LABEL = re.compile(
    r"(?i)\W*((grand |sub-?)?total[es]?|totaal|sum(me|a)?|somme|gesamt(summe)?|итого|合計|合计|all"
    r"|count|mean|average|avg|mittel(wert)?|moyenne|median?|r?sd|st(andard|d)?\.? ?(dev|err)\w*|std"
    r"|sem|cv|variance|min(imum)?|max(imum)?|range|slope|intercept|lo[dq])\b.{0,20}"
    r"|.{0,40}\s(total|mean|average)\W*"
)
_STATISTICS: Any = [np.sum, np.mean, partial(np.std, ddof=1), np.std, np.median, np.min, np.max]
_LAST_ROWS = 15
_JUDGED_ROWS = 20  # of those with one label


def side_columns(cells: pd.DataFrame, filled: dict[int, Ints], named: Collection[int]) -> set[int]:
    """The columns that list settings or results beside the data. `filled` has each one's rows.

    They end early or are sparse, and either have no names or are set apart by an empty column.
    """
    longest = max(filled.values(), key=len)

    def is_short(k: int) -> bool:
        rows = filled.get(k, longest)
        return len(rows) <= len(longest) * (0.8 if rows[-1] < longest[-1] else 0.5)

    side: set[int] = set()
    panels = [list(group) for short, group in groupby(range(cells.shape[1]), is_short) if short]
    for panel in panels:
        apart = not any(k in named or k in filled for k in (panel[0] - 1, panel[-1] + 1))
        unnamed = [k for k in panel if k not in named]
        labels = cells[(unnamed or panel)[0]].dropna().iloc[:200].tolist()
        lists_settings = len(panel) > 1 and 2 * len(set(filter(_is_word, labels))) > len(labels) > 1
        lists_settings &= 1 in np.diff(filled[(unnamed or panel)[0]][:200])
        if (unnamed and named and (apart or len(unnamed) > 1)) or lists_settings:
            side.update(panel if apart else unnamed)
    return side


def _is_word(cell: object) -> bool:
    return isinstance(cell, str) and kind(cell) == WORD


@np.errstate(over="ignore", invalid="ignore", divide="ignore")
def summary_rows(
    cells: pd.DataFrame, numbers: list[Floats], has_labels: bool
) -> tuple[list[int], list[int]]:
    """The positions of the rows that sum up those above, and of any only labelled as such.

    `numbers` are the numeric ones of the `cells`' columns. Any row with the name of a statistic is
    tried, and so are the last rows if a word or a gap stands in place of their first value. The
    first column `has_labels`, or else values.
    """
    rows, first = len(cells), cells.iloc[:, 0]
    if rows < 3 or cells.shape[1] < 2:
        return [], []
    labelled = [
        np.flatnonzero(column == label).tolist()
        for _, column in cells.select_dtypes("category").items()
        for label in column.cat.categories.tolist()
        if isinstance(label, str) and _LABEL.fullmatch(label)
    ]
    named = {row for group in labelled for row in group}
    is_dense = bool(first.iloc[: rows // 2][:200].notna().all())

    def is_odd(row: int) -> bool:
        cell = first.iloc[row]
        return row in named or (pd.isna(cell) and is_dense) or (_is_word(cell) and not has_labels)

    last = set(takewhile(is_odd, range(rows - 1, 2, -1)[:_LAST_ROWS]))
    words = {row for row in last if _is_word(first.iloc[row])}
    tried, summaries = named | last, set() if has_labels else named & words
    for group in (*labelled, *([row] for row in last - named)):
        # One number may agree by chance, unless its row is set off by a label and by its place.
        least = 1 if group[0] in words or group[1:] else 2
        statistics = _STATISTICS if group[0] in named else _STATISTICS[:3]
        agree = [
            _agreeing(numbers, row, tried, statistics) >= least for row in group[:_JUDGED_ROWS]
        ]
        summaries.update(group if sum(agree) > 0.75 * len(agree) else ())
    if rows > 4 and _is_total(numbers, apart=cells.index[-1] > cells.index[-2] + 1):
        summaries.add(rows - 1)
    # Other statistics stand next to those that were recognised.
    for step in (1, -1):
        for row in sorted(named | words)[::step]:
            summaries.update([row] * (row - step in summaries))
    unique = {group[0] for group in labelled if len(group) == 1}
    return sorted(summaries), sorted(unique - summaries)


def _agreeing(numbers: list[Floats], row: int, tried: set[int], statistics: Any) -> int:
    """How many of a row's numbers, if most, are one statistic of its group or of all rows above."""
    above = np.delete(np.arange(row), [other for other in tried if other < row])
    group = np.split(above, np.flatnonzero(np.diff(above) > 1) + 1)[-1]
    for rows in (group, above):
        matches = []
        for column in numbers:
            values, value = column[rows][np.isfinite(column[rows])], float(column[row])
            if (
                np.isfinite(value) and len(values) > 1 and np.ptp(values)
            ):  # a constant shows nothing
                rounding = 0.51 * 10.0 ** -len(np.format_float_positional(value).partition(".")[2])
                margin = np.clip(rounding, 1e-4 * abs(value), 0.05 * abs(value))
                matches.append([abs(of(values) - value) <= margin for of in statistics])
        if matches and 2 * (most := int(np.sum(matches, axis=0).max())) >= len(matches):
            return most
    return 0


def _is_total(numbers: list[Floats], apart: bool) -> bool:
    """Whether a last row with no label holds the sums or, after an empty row, the means."""
    given = [column for column in numbers if np.nan_to_num(column[-1])]
    sums = means = 0
    for column in given:
        above, value = column[:-1], column[-1]
        if abs((np.nansum(above) if np.isnan(total := above.sum()) else total) / value - 1) < 2e-3:
            # A doubling series, and small counts of both signs, add up to their last row by chance.
            sums += abs(above[-1] / value - 0.5) > 0.01 and (abs(value) >= 20 or above.min() >= 0)
        means += apart and abs(np.nanmean(above) - value) < 0.005 * np.nanstd(above)
    has_gaps = len(given) < len(numbers)
    return 0 < means == len(given) or (2 * sums > len(given) and (sums > 1 or has_gaps))
