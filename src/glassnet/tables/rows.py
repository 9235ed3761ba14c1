"""Tell kinds of row apart: data, names, units and comments."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from glassnet.tables.cells import is_date, is_missing_number, number

_TYPICAL_ROWS = 60
_RULE = re.compile(r"[-=_+:~`*]{3,}|```\w+")
_UNIT = re.compile(
    r"[(\[].*[)\]]|\S{0,4}[°%‰µμΩ²³$€£]\S{0,5}|\w{1,4}(\^?\d)?([/·*]\w{1,4}(\^?-?\d)?)+"
    r"|[numcdhkMG]?(m[23]?|g|s|A|V|W|Wh|J|N|Nm|Pa|Hz|l|L|mol|bar|K|C|F|S|T|eV|Ohm|ohm)"
    r"|(?i:units?|sec|min|h|hr|d|days?|years?|yr|deg ?[cf]?|rad|rpm|pp[mb]|psi|atm|db|lbs?|in|ft"
    r"|t|pcs|mph|usd|eur|gbp|a\.u\.|minutes|hours|percent|celsius|fahrenheit|kelvin|degrees?"
    r"|(kilo|milli|micro)?(second|volt|amp|ampere|watt|gram|met(er|re)|pascal|newton|joule)s?)"
)


class Row(NamedTuple):
    line: int  # counted from 1, as an editor or a spreadsheet shows it
    cells: Sequence[object]


@lru_cache(maxsize=50_000, typed=True)
def kind(cell: object) -> str:
    """One of: empty, gap, number, date, word."""
    if isinstance(cell, str) and (not cell.strip() or _RULE.fullmatch(cell.strip())):
        return "empty"
    if number(cell) is not None or number(cell, ",") is not None:
        return "number"
    return "gap" if is_missing_number(cell) else "date" if is_date(cell) else "word"


def is_value(cell: object) -> bool:
    return kind(cell) in ("number", "date")


def is_blank(cells: Sequence[object]) -> bool:
    return all(kind(cell) == "empty" for cell in cells)


def has_hash(cells: Sequence[object]) -> bool:
    first = str(cells[0]).strip() if cells else ""
    return first.startswith("#") and not is_missing_number(first)


class Profile:
    """What a row of data looks like."""

    def __init__(self, rows: Sequence[Row]) -> None:
        tail = [row.cells for row in rows[-_TYPICAL_ROWS:]]
        tail = [cells for cells in tail if not str(cells[0]).startswith("# ")] or tail
        votes: Counter[int] = Counter()
        for cells in tail:
            votes[len(cells)] += 1 + 10 * sum(map(is_value, cells))
        self.width = max(votes, key=votes.__getitem__)
        typical = [cells for cells in tail if len(cells) == self.width]
        # In a short file the first rows are the header and whatever is above it.
        lead = next((k for k, cells in enumerate(typical) if any(map(is_value, cells))), 0)
        self.columns = list(zip(*typical[lead:], strict=True))
        kinds = [Counter(map(kind, column[len(column) // 3 :])) for column in self.columns]
        self.used = {k for k, seen in enumerate(kinds) if seen["empty"] < seen.total()}
        self.numeric = {k for k, seen in enumerate(kinds) if seen["number"] >= max(1, seen["word"])}
        self.valued = self.numeric | {k for k, s in enumerate(kinds) if s["date"] > s["word"]}

    def is_comment(self, cells: Sequence[object]) -> bool:
        """A row that starts with # is data if it has a label there, such as #12 or #ff0000."""
        if not has_hash(cells):
            return False
        spaced = str(cells[0]).strip()[1:2] in ("", " ", "#")
        return spaced or len(cells) != self.width or 0 in self.valued

    def is_commented_out(self, cells: Sequence[object]) -> bool:
        """Whether a comment might as well be a row of data."""
        return len(cells) == self.width and any(map(is_value, cells[1:]))

    def _count(self, cells: Sequence[object], *kinds: str) -> int:
        return sum(k < len(cells) and kind(cells[k]) in kinds for k in self.valued)

    def is_data(self, cells: Sequence[object]) -> bool:
        if len(cells) != self.width or self._count(cells, "word"):
            return False
        return 2 * self._count(cells, "number", "date", "gap") > len(self.valued)

    def is_full(self, cells: Sequence[object]) -> bool:
        filled = sum(kind(cell) != "empty" for cell in cells[1:])
        if not filled:
            return len(self.used) == 1
        return 2 * (filled + 1) > min(len(self.used), len(cells))

    def is_names(self, cells: Sequence[object]) -> bool:
        if self.valued and self._count(cells, "word") <= self._count(cells, "number", "date"):
            return False
        labels = [k for k in self.used - self.valued if k < len(cells) and kind(cells[k]) == "word"]
        recurring = sum(self.columns[k].count(cells[k]) > 1 for k in labels)
        sure = self._count(cells, "word") > 1  # one word might be a stray in a row of data
        return self.is_full(cells) and (sure or 2 * recurring <= len(labels))

    def is_whole_header(self, cells: Sequence[object]) -> bool:
        """A different name over every column, and no value among them."""
        if len(cells) != self.width or not self.is_names(cells) or self.is_units(cells):
            return False
        names = [cells[k] for k in self.used]
        return len(set(names)) == len(names) and all(kind(name) == "word" for name in names)

    def is_subheading(self, cells: Sequence[object]) -> bool:
        """Words where the numbers should be, and no value."""
        return self._count(cells, "word") > 0 and not any(map(is_value, cells))

    def is_units(self, cells: Sequence[object]) -> bool:
        """Only quantities have units: among labels, M and L are data."""
        units = [str(cells[k]).strip() for k in self.valued if k < len(cells)]
        units = [unit for unit in units if unit == "-" or kind(unit) == "word"]
        known = sum(unit == "-" or _UNIT.fullmatch(unit) is not None for unit in units)
        has_labels = any(
            cell in seen[1:]
            for cell, seen in zip(cells, self.columns, strict=False)
            if kind(cell) == "word"
        )
        return 2 * known >= len(units) > 0 and not (has_labels or any(map(is_value, cells)))

    def is_numbered_names(self, cells: Sequence[object], below: Sequence[object]) -> bool:
        """A header of wavelengths, years or 0, 1, 2."""
        numbers = [value for cell in cells if (value := number(cell)) is not None]
        steps = {after - before for before, after in pairwise(numbers)}
        if not steps or min(steps) * max(steps) <= 0 or len(cells) != self.width:
            return False
        if self._count(cells, "word"):
            return True
        counting = (
            len(numbers) > 2
            and len(steps) == 1
            and not re.search("[.,]", " ".join(map(str, cells)))
        )
        return counting and all((number(cell) or 0.5) % 1 for cell in below)
