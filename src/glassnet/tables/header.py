"""Find the names and units of a body's columns in the rows of text above it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from statistics import fmean
from typing import NamedTuple

import numpy as np

from glassnet.tables.alignment import aligned
from glassnet.tables.cells import any_number
from glassnet.tables.markers import is_setting
from glassnet.tables.rows import EMPTY, NUMBER, VALUES, WORD, Pattern, Role, Row, count_values, stem
from glassnet.tables.units import is_unit

_MOST_ROWS = 12  # from the top of a header to the data
# A line that declares one column, such as `@attribute 'film um' real` or `Column 2: Load (N)`.
_DECLARATION = re.compile(r"""(@\w+)\s+('.*?'|".*?"|\S+)\s+\S.*|\W*([^\W\d]+) ?\d+[\s:=,;]+(.+)""")
# What a cell that is no word of its own adds to a row of names, where such a word adds 1.
_ONE_LETTER_UNIT, _UNIT_OR_REPEAT = 0.8, 0.55
# What a row between the names and the data takes from their score.
_HEADING, _WORDS, _SETTING = 0.03, 0.15, 0.35
_UNITS_FOLLOW = 0.3


class Header(NamedTuple):
    """A name and a unit for each column, or "" where there is none."""

    names: list[str]
    rows: Sequence[Row]  # as they were written, from the top
    units: Sequence[str] = ()
    under: Sequence[int] = ()  # the lines under the names, which say more of the columns

    @classmethod
    def of(cls, row: Row) -> "Header":
        return cls(row.texts, [row])


def find_header(above: Sequence[Row], data: Sequence[Row], pattern: Pattern) -> Header | None:
    """The header among the rows `above` the first rows of `data`, or else the first of those."""
    rule = next((row.text for row in above[::-1][:4] if row.text.strip() and not row.filled), "")
    written = [row for row in above if row.kinds.strip() and not _is_data(row, pattern)]
    alone, written = len(written) == 1, written[-_MOST_ROWS:]
    rows = [aligned(row, data, pattern, rule, alone) for row in written]
    scores = [_score(k, rows, written, pattern) for k in range(len(rows))]
    has_names = max(scores, default=0) > 0.5
    if not (pattern.valued or pattern.has_known_labels(data[0]) or (has_names and above[-1].mark)):
        return Header.of(data[0])
    if not has_names:
        tried = [(row, data) for row in above[-1:] if row.filled] + [(data[0], data[1:])]
        tried = [(aligned(row, data, pattern), below) for row, below in tried]
        return next((Header.of(row) for row, below in tried if _is_axis(row, below, pattern)), None)
    base = scores.index(max(scores))
    names, top = _joined(rows[: base + 1], pattern)
    words = (k for k in range(base + 1, len(rows)) if _is_words(rows[k], pattern))
    under = rows[base + 1 : max(words, default=base) + 1]
    units = max(under, key=lambda row: _unit_share(row, pattern)).texts if under else []
    return Header(names, written[top : base + 1 + len(under)], units, [row.line for row in under])


def declared_header(above: Sequence[Row], pattern: Pattern) -> Header | None:
    """Names from a list in the preamble that has one line for each column."""
    lists = defaultdict(list)
    for match in filter(None, (_DECLARATION.fullmatch(row.text.strip(" \t,;")) for row in above)):
        lists[(match[1] or match[3]).casefold()].append((match[2] or match[4]).strip("'\""))
    for names in lists.values():
        if 1 < len(set(names)) == len(names) == pattern.end and all(n[:1].isalpha() for n in names):
            return Header([" ".join(name.split()) for name in names], [])
    return None


def _is_data(row: Row, pattern: Pattern) -> bool:
    fits = not pattern.starts_with_stray(row.kinds) or pattern.has_known_labels(row)
    return pattern.role(row) is Role.PARTIAL and fits and not _unit_share(row, pattern)


def _is_words(row: Row, pattern: Pattern) -> bool:
    """Whether a row has words or units over the values, and is no lone heading."""
    is_heading = len(row.filled) < min(2, len(pattern.used)) and row.kinds[:1] != EMPTY
    has_words = pattern.count(row.kinds, WORD) and not pattern.count(row.kinds, VALUES)
    return bool(not is_heading and (has_words or _unit_share(row, pattern)))


def _is_whole(names: Sequence[str], pattern: Pattern) -> bool:
    """Whether every column has a name of its own."""
    return len({names[k] for k in pattern.used if k < len(names)} - {""}) == len(pattern.used)


def _unit_share(row: Row, pattern: Pattern) -> float:
    """The share of units among the cells over the values, or 0 if there is a value other than 1."""
    texts = [
        text
        for text, seen in zip(row.texts, pattern.kinds, strict=False)
        if text and seen in VALUES
    ]
    has_value = count_values(row.kinds[: pattern.end]) > texts.count("1")
    return 0 if has_value or not texts else fmean(map(is_unit, texts))


def _starts_with_units(rows: Sequence[Row], pattern: Pattern) -> bool:
    """Whether units come first, or after gains. Different letters, as t and V, may be names."""
    for row in rows:
        could_be_names = _is_whole(row.texts, pattern)
        if _is_words(row, pattern):
            are_long = any(text[1:] and is_unit(text) for text in row.texts)
            return _unit_share(row, pattern) >= 0.5 and (are_long or not could_be_names)
        if could_be_names or NUMBER not in row.kinds:
            break
    return False


def _score(k: int, rows: list[Row], written: list[Row], pattern: Pattern) -> float:
    """How like the names row k is: 1 if each column has a word of its own, and the data follow.

    `rows` are the `written` ones, lined up with the columns.
    """
    row, texts, mark, units = rows[k], rows[k].texts, written[k].mark, pattern.options.units
    places = [j for j in pattern.used if j < len(texts)]
    above = written[k - 1].filled if k and written[k - 1].line + 1 == row.line else []
    if len(places) < len(pattern.used[:2]) or _is_list_item(written[k], above, pattern):
        return 0
    has_units = _starts_with_units(rows[k + 1 :], pattern) or bool(units and k + 2 == len(rows))
    firsts = {text: j for j, text in reversed(list(enumerate(texts)))}

    def credit(j: int) -> float:
        if row.kinds[j] in VALUES:  # channels may be numbered, but a comment has no numbers
            return _UNIT_OR_REPEAT if has_units and texts[j].isdigit() else -2 * bool(mark)
        if not texts[j]:  # an index needs no name
            return _UNIT_OR_REPEAT * (j == 0 and not has_units)
        if firsts[texts[j]] < j or (texts[j][1:] and is_unit(texts[j])):
            return _UNIT_OR_REPEAT
        return _ONE_LETTER_UNIT if is_unit(texts[j]) else 1

    def cost(j: int) -> float:
        if _is_words(rows[j], pattern):
            is_apart = mark > written[j].mark or rows[j].line - row.line > j - k
            return 1 if units is False else _SETTING if is_apart and not has_units else _WORDS
        if written[j].mark or is_setting(written[j]):
            return _HEADING
        return _SETTING if written[j].filled[1:] and not has_units else _WORDS

    # Like rows count only once, and all count double against names with a gap or a repeat.
    costs = {stem(written[j].cells): cost(j) for j in range(k + 1, len(rows))}
    against = sum(costs.values()) * (1 if _is_whole(texts, pattern) else 2)
    under_units = k > 1 and above[1:] and _unit_share(rows[k - 1], pattern) == 1
    against += _UNITS_FOLLOW * bool(under_units or NUMBER in row.kinds[pattern.end :])
    return fmean(map(credit, places)) + _UNITS_FOLLOW * has_units - against


def _is_list_item(row: Row, above: list[str], pattern: Pattern) -> bool:
    """Whether a row is in a list of settings: `Mode:,Fast`, or a pair or a like row under one."""
    name, *rest = cells = row.filled
    is_pair = len(cells) == 2 < len(pattern.used) and row.kinds[0] == WORD and len(above) in (2, 3)
    is_alike = not (row.mark or name[0].isalnum()) and above[:1] == [name]  # as `@ legend on`
    return is_pair or is_alike or (len(rest) == 1 and name[-1] in ":=" and rest[0][-1] != ":")


def _joined(rows: Sequence[Row], pattern: Pattern) -> tuple[list[str], int]:
    """The last row's names, completed by the rows above it, and the first row that was needed."""
    names, top = rows[-1].texts, len(rows) - 1
    while top and rows[top - 1].line + 1 == rows[top].line and not _is_whole(names, pattern):
        upper = [*rows[top - 1].texts, *[""] * len(names)][: len(names)]
        if 2 * sum(map(bool, upper)) <= len(pattern.used):
            # A group's name stands over its first column, and serves to tell repeats apart.
            groups = list(accumulate(upper, lambda group, text: text or group, initial=""))[1:]
            upper = [groups[k] * (n != "" and names.count(n) > 1) for k, n in enumerate(names)]
        joined = [f"{first} {last}".strip() for first, last in zip(upper, names, strict=True)]
        if len(set(joined) - {""}) <= len(set(names) - {""}):
            break
        names, top = joined, top - 1
    return names, top


@np.errstate(invalid="ignore", over="ignore")
def _is_axis(row: Row, data: Sequence[Row], pattern: Pattern) -> bool:
    """Whether this is a header of wavelengths, years or 0, 1, 2, or has a label of the data."""
    if len(row.kinds) < pattern.end or not (data and pattern.valued):
        return False
    if (words := pattern.count(row.kinds, WORD)) == len(pattern.valued):
        return pattern.role(row) is Role.PARTIAL and pattern.filled_share(row.kinds) == 1
    places = [k for k in pattern.valued if row.kinds[k] == NUMBER]
    numbers = np.array([[any_number(r.cells[k]) for k in places] for r in (row, *data)], float)
    names, below, steps = numbers[0], numbers[1:], np.diff(numbers[0])
    if not (len(steps) and (all(steps > 0) or all(steps < 0))):
        return False
    if words:
        return len(steps) > 1 or not pattern.starts_with_stray(row.kinds)
    counts = len(steps) > 1 and np.ptp(steps) == 0 and not re.search("[.,]", "".join(row.texts[1:]))
    from_one = len(steps) > 4 and max(names[0], steps[0]) == 1 and np.ptp(np.diff(below[0]))
    low, high = np.fmin.reduce(below), np.fmax.reduce(below)
    far = min(len(steps), len(data)) > 3 and np.mean(abs(names - low) > 3 * (high - low)) > 0.9
    return bool(far or (counts and (from_one or all(below[0] % 1))))
