"""Split lines into cells, and find the separator that makes the most sense of them."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from statistics import fmean
from typing import NamedTuple

from glassnet import limits
from glassnet.errors import InputError
from glassnet.tables.layout import Layout, find_layout
from glassnet.tables.options import SPACES, Options
from glassnet.tables.rows import Row, is_blank, is_value
from glassnet.tables.side_settings import without_settings
from glassnet.tables.units import split_pair, units_in

NO_SEPARATOR = "\x1f"
# Text holds spaces, and any line is one cell, so these two must explain a file clearly better.
_PENALTIES = {"\t": 0.0, ";": 0.0, ",": 0.0, "|": 0.0, SPACES: 0.2, NO_SEPARATOR: 0.15}
_HEADER_AGREES = 0.3
_UNSPLIT = re.compile(r"[\t;|]|\d[ ,]+[-+]?\d|\S,\S")
_UNSPLIT_NAME = {
    SPACES: r"^[(\[]",
    NO_SEPARATOR: r'[\t;,|]| "',
    ",": r'[\t;]|\S {3,}\S| "',
    ";": r'\t|\S {3,}\S| "',
}
_OPEN_COMMENT = re.compile(r'[#%!][^"]*[ ,;\t]"[^"]*$')
_JUDGED_ROWS = 40


class Reading(NamedTuple):
    """The first lines of a file, split at one separator. Empty lines have no layout."""

    separator: str
    rows: list[Row]
    layout: Layout | None


def records(lines: Iterable[str], separator: str, padded: bool = True) -> "Iterator[list[str]]":
    """Split lines into cells. If `padded`, a quote may stand after spaces."""
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    # The csv module has one limit on a cell's length for the whole process, so it is only raised.
    csv.field_size_limit(max(csv.field_size_limit(), limits.TABLE_BYTES))
    return csv.reader(lines, delimiter=separator, skipinitialspace=padded or separator == SPACES)


def split(lines: Sequence[str], first_line: int, separator: str) -> list[Row]:
    """The first lines of a file as rows, within the limit on columns."""
    rows, line = [], first_line
    # A lone quote in a comment must not swallow the rows below it.
    safe = (text.replace('"', "") if _OPEN_COMMENT.match(text) else text for text in lines)
    for cells in records(safe, separator):
        if len(cells) > limits.COLUMNS:
            raise InputError(
                f"row {line} has {len(cells):,} columns, and the limit is {limits.COLUMNS:,}"
            )
        rows.append(Row(line, cells, lines[line - first_line].rstrip("\r\n")))
        line += 1 + "".join(cells).count("\n")
    return rows


def find_separator(lines: Sequence[str], first_line: int, options: Options) -> Reading:
    """The reading with the best `_score`. A file of one column has NO_SEPARATOR."""
    text = "".join(lines)
    best, best_score, too_wide = None, -inf, None
    for separator, penalty in _PENALTIES.items():
        if best_score >= 1 + _HEADER_AGREES - penalty:
            continue  # it could not do better
        if separator in text or separator == NO_SEPARATOR:
            try:
                rows = split(lines, first_line, separator)
            except InputError as error:  # one long cell of text may hold that many commas
                too_wide = too_wide if separator == SPACES else error
                continue
            layout = find_layout(rows, options, separator)
            if layout and (layout.pattern.width > 1 or separator == NO_SEPARATOR):
                score = _score(rows, layout, separator) - penalty
                if score > best_score:
                    best, best_score = Reading(separator, rows, layout), score
    best = best or Reading(NO_SEPARATOR, [], None)
    if too_wide and best.separator in (SPACES, NO_SEPARATOR):
        raise too_wide
    return best


def _score(rows: list[Row], layout: Layout, separator: str) -> float:
    """Near 1 if the rows are of one length and their cells are values, plus a bonus for names."""
    pattern = layout.pattern
    filled = [row for row in rows if not (is_blank(row.cells) or pattern.is_comment(row.cells))]
    filled = [row for row in filled if not ("=" in row.text and pattern.heading(row.cells))]
    body = [row.cells for row in filled if row.line >= layout.start]
    judged = body[-_JUDGED_ROWS:] or [row.cells for row in filled[-1:]] or [[]]
    if layout.settings:
        judged = [without_settings(cells, layout.settings, pattern.width) for cells in judged]
    plausibility = fmean(
        _plausibility(cells, separator) if len(cells) == pattern.width else 0 for cells in judged
    )
    names = [str(cell) for cell in layout.header.cells] if layout.header else []
    agrees = abs(len(names) - pattern.width) <= (names[-1:] == [""]) and len(names) > 0
    unsplit = _UNSPLIT_NAME.get(separator, r"\t")
    agrees = agrees and not any(re.search(unsplit, name.strip()) for name in names)
    agrees = agrees and not (separator == NO_SEPARATOR and _are_pairs(judged))
    coverage = (1 + len(body)) / (1 + len(filled))
    return float(coverage**0.25) * (plausibility + _HEADER_AGREES * agrees)


def _are_pairs(lines: Sequence[Sequence[object]]) -> bool:
    """`-40,45000` and `0,9000`: decimals are written to one length, or without closing zeros."""
    tails = [str(cells[0]).strip().partition(",")[2] for cells in lines if cells]
    tails = [tail for tail in tails if tail.isdigit()]
    return len(set(map(len, tails))) > 1 and any(tail.endswith("00") for tail in tails)


def _plausibility(cells: Sequence[object], separator: str) -> float:
    """The mean over the cells of 1 for a value, 0.5 for a word, and 0 for several run together."""

    def plausibility(text: str) -> float:
        two_numbers = separator in (",", NO_SEPARATOR) and re.fullmatch(r"[-+\d,.]+ [\d ,.]+", text)
        if split_pair(text) and "(" not in text:
            return 0.75 if separator in "\t;" else 0.0
        if is_value(text) and not two_numbers:
            return 1.0
        if units_in([text]):
            return 0.5
        several = _UNSPLIT.search(text) or (separator == NO_SEPARATOR and " " in text)
        return 0.0 if several else 0.5

    return fmean([plausibility(text) for cell in cells if (text := str(cell).strip())] or [0])
