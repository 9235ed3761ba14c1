"""Classify rows: data, names, units, comments and the headings of sections."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import Literal, NamedTuple

from glassnet.tables.cells import is_date, is_missing_number, is_number, number
from glassnet.tables.units import is_unit, split_pair, split_unit

COMMENT_MARK = re.compile(r"\s*(#|%|!|//|;|\*)+")
_TYPICAL_ROWS = 60
_EMPTY = re.compile(r"\s*+([-=_+:~`*]{3,}|```\w+)?\s*")
_ASSIGNED_NAME = re.compile(
    r"((?:(?<!\S)\d+)?[^\W\d][\w.]*(?: ?[(\[][^=()\[\]]*[)\]])?) ?="  # it may have a unit
    r'(?=[^"]*(?:"[^"]*"[^"]*)*$)'  # and is not inside quotes
)
_LABELLED_VALUE = re.compile(r"([^\W\d][^:=]{0,40}?) ?(: ?| (?=[-+.\d]))(\S+(?: [^\s\d]+)?)")

Kind = Literal["empty", "missing", "number", "date", "word"]


class Row(NamedTuple):
    """A row of a file, split into cells."""

    line: int  # counted from 1, as an editor or a spreadsheet shows it
    cells: Sequence[object]
    text: str = ""  # the line as it was written, for the first rows of a text file


def _is_empty(cell: object) -> bool:
    return isinstance(cell, str) and _EMPTY.fullmatch(cell) is not None


@lru_cache(maxsize=50_000, typed=True)
def kind(cell: object) -> Kind:
    """What a cell holds. A rule such as `-----` is empty, and a pair of numbers is a number."""
    if _is_empty(cell):
        return "empty"
    if is_number(cell) or split_pair(cell):
        return "number"
    return "missing" if is_missing_number(cell) else "date" if is_date(cell) else "word"


def is_value(cell: object) -> bool:
    """Whether the cell is a number or a date."""
    return kind(cell) in ("number", "date")


def is_blank(cells: Sequence[object]) -> bool:
    """Whether every cell is empty."""
    return all(map(_is_empty, cells))


def filled_cells(cells: Sequence[object]) -> list[str]:
    """The cells that are not empty, as trimmed text."""
    return [str(cell).strip() for cell in cells if not _is_empty(cell)]


def comment_mark(cells: Sequence[object]) -> str:
    """The mark that a row starts with, if it is one that starts comments in some format."""
    match = COMMENT_MARK.match(str(cells[0])) if cells else None
    return match[1] if match and not is_missing_number(cells[0]) else ""


def _assignments(text: str) -> dict[str, str]:
    """Read `Step: R=1k C=10n (2 of 6)`. Up to two words before the first name are part of it."""
    text = re.sub(r"^[^=]*:| \([^=]*\)$", "", text).strip()
    lead, *parts = _ASSIGNED_NAME.split(text)
    if not parts or not re.fullmatch(r"([^\W\d]+ ){0,2}", lead):
        return {}
    names, values = [lead + parts[0], *parts[2::2]], [part.strip(" ,;") for part in parts[1::2]]
    brief = all(re.fullmatch(r'"[^"]*"|\S+( [^\s\d]\S*)?', value) for value in values)
    found = {name: value.strip('"') for name, value in zip(names, values, strict=True)}
    return found if brief and len(found) == len(names) else {}


def _under_repeated_names(rows: Sequence[Sequence[object]]) -> list[Sequence[object]]:
    """The rows of values, if they come in sections so short that the rest would outnumber them."""
    kinds = [set(map(kind, cells)) - {"empty", "missing"} for cells in rows]
    values = [k for k, seen in enumerate(kinds) if seen and "word" not in seen]
    names = Counter(tuple(rows[k - 1]) for k in values if k and kinds[k - 1] == {"word"})
    return [rows[k] for k in values] if max(names.values(), default=0) > 2 else []


class RowPattern:
    """What a row of data looks like, learnt from the last rows of a sample."""

    def __init__(self, rows: Sequence[Row], comments: bool | None = None) -> None:
        tail = [row.cells for row in rows[-_TYPICAL_ROWS:]]
        tail = [cells for cells in tail if not re.match("[#%!] ", str(cells[0]))] or tail
        tail = _under_repeated_names(tail) or tail
        votes: Counter[int] = Counter()
        for cells in tail:
            votes[len(cells)] += 1 + 10 * sum(map(is_value, cells)) * (not comment_mark(cells))
        self.width = max(votes, key=votes.__getitem__)
        typical = [cells for cells in tail if len(cells) == self.width]
        # In a short file the first rows are the header and whatever is above it.
        lead = next((k for k, cells in enumerate(typical) if any(map(is_value, cells))), 0)
        self.columns = list(zip(*typical[lead:], strict=True))
        kinds = [Counter(map(kind, column[len(column) // 3 :])) for column in self.columns]
        self.used = {k for k, seen in enumerate(kinds) if seen["empty"] < seen.total()}
        self.numeric = {k for k, seen in enumerate(kinds) if seen["number"] >= max(1, seen["word"])}
        self.valued = self.numeric | {k for k, s in enumerate(kinds) if s["date"] > s["word"]}
        self.end = 1 + max(self.used, default=0)
        self.starts_with_value = min(self.used, default=0) in self.valued
        # Marks other than # start comments only in a file that uses them above its data.
        above = takewhile(lambda row: self.valued and not self.is_data(row.cells), rows)
        marked = (row for row in above if len(row.cells) != self.width or row.cells[0] != "%")
        self.marks = {"#"} | {comment_mark(row.cells) for row in marked} - {""}
        self._comments = comments

    def is_comment(self, cells: Sequence[object]) -> bool:
        """A row that starts with # is data if it has a label there, such as #12 or #ff0000."""
        mark = comment_mark(cells)
        if mark not in self.marks or self._comments is not None:
            return mark in self.marks and bool(self._comments)
        spaced = str(cells[0]).strip().removeprefix(mark)[:1] in ("", " ", mark)
        return spaced or len(cells) != self.width or 0 in self.valued

    def is_commented_out(self, cells: Sequence[object]) -> bool:
        """Whether a comment might as well be a row of data."""
        return len(cells) == self.width and any(map(is_value, cells[1:]))

    def heading(self, cells: Sequence[object]) -> dict[str, str]:
        """The names and values in a line such as `Step: R=1k C=10n`, `T: 300 K` or `Run 2`."""
        whole = len(cells) == self.width and not comment_mark(cells)
        if not self.valued or (whole and not self.starts_with_value):
            return {}  # among labels, any whole row is data
        first = next((cell for cell in cells if not _is_empty(cell)), "")
        if not isinstance(first, str) or first[:1] in "+-.0123456789" or kind(first) != "word":
            return {}
        filled = filled_cells(cells)
        text = " ".join(filled)[:400]
        text = text[mark.end() :].strip() if (mark := COMMENT_MARK.match(text)) else text
        text = text[1:-1] if text.startswith("[") and text.endswith("]") else text
        if "=" in text:
            # A header such as `nm, T=300` has a plain name first.
            labelled = "=" in filled or "=" in filled[0] or ":" in text.partition("=")[0]
            is_header = whole and len(filled) == self.width > 1 and not labelled
            return {} if is_header else _assignments(text)
        match = _LABELLED_VALUE.fullmatch(text)
        if match is None:
            return {}
        one_number = is_number(split_unit(match[3])[0]) and sum(map(is_value, filled)) < 2
        return {match[1]: match[3]} if ":" in match[2] or one_number else {}

    def _count(self, cells: Sequence[object], *kinds: Kind) -> int:
        return sum(k < len(cells) and kind(cells[k]) in kinds for k in self.valued)

    def has_value(self, cells: Sequence[object]) -> bool:
        """Whether there is a value over the table. Further right it would be a setting."""
        return any(map(is_value, cells[: self.end]))

    def is_data(self, cells: Sequence[object], share: float = 0.5) -> bool:
        """Whether over this share of the columns of values are filled, and none with a word."""
        if len(cells) != self.width or self._count(cells, "word"):
            return False
        return self._count(cells, "number", "date", "missing") > share * len(self.valued)

    def is_full(self, cells: Sequence[object]) -> bool:
        """Whether most of the cells are filled, unlike those of a title."""
        filled = sum(kind(cell) != "empty" for cell in cells[1:])
        if not filled:
            return len(self.used) == 1
        return 2 * (filled + 1) > min(len(self.used), len(cells))

    def is_names(self, cells: Sequence[object]) -> bool:
        """Words over the columns of values, and none of the labels that recur below."""
        words = self._count(cells, "word")
        unnamed_index = self.valued == {0} and len(cells) > 1 and kind(cells[0]) == "empty"
        if self.valued and not unnamed_index and words <= self._count(cells, "number", "date"):
            return False
        labels = [k for k in self.used - self.valued if k < len(cells) and kind(cells[k]) == "word"]
        recurring = sum(self.columns[k].count(cells[k]) > 1 for k in labels)
        # One word might be a stray in a row of data.
        return self.is_full(cells) and (words > 1 or 2 * recurring <= len(labels))

    def is_whole_header(self, cells: Sequence[object]) -> bool:
        """A different name over every column, and no value among them."""
        if len(cells) < self.end or not self.is_names(cells) or self.is_units(cells):
            return False
        names = [cells[k] for k in self.used]
        distinct = len(set(names)) == len(names) and all(kind(name) == "word" for name in names)
        return distinct and not any(map(is_value, cells))

    def is_subheading(self, cells: Sequence[object]) -> bool:
        """Words where the numbers should be, and no value."""
        return self._count(cells, "word") > 0 and not self.has_value(cells)

    def is_units(self, cells: Sequence[object], surely: bool = False) -> bool:
        """Whether the row holds units. With `surely`, they cannot be names such as t and V."""
        units = [str(cells[k]).strip() for k in self.valued if k < len(cells)]
        units = [unit for unit in units if unit == "-" or kind(unit) == "word"]
        surely = surely and len(set(units)) == len(units)  # names do not repeat
        if surely and all(len(unit) < 2 for unit in units):
            return False
        known = sum(unit == "-" or is_unit(unit) for unit in units)
        has_labels = any(  # only quantities have units: among labels, M and L are data
            cell in seen[max(1, len(seen) // 3) :]
            for k, (cell, seen) in enumerate(zip(cells, self.columns, strict=False))
            if kind(cell) == "word" and k not in self.valued
        )
        enough = known > len(units) / 2 if surely else known >= len(units) / 2
        return enough and known > 0 and not (has_labels or self.has_value(cells))

    def is_numbered_names(self, cells: Sequence[object], below: Sequence[object]) -> bool:
        """A header of wavelengths, years or 0, 1, 2, or of channels above their units."""
        numbers = [value for cell in cells if (value := number(cell)) is not None]
        if numbers and len(cells) >= self.end and self.is_units(below, surely=True):
            names = filled_cells(cells)
            channels = all(name.isdigit() for name in names if is_value(name))
            if channels and len(set(names)) == len(names) == len(filled_cells(below)):
                return len(numbers) > 1 or numbers[0] <= 8 or len(names) > 2
        steps = {after - before for before, after in pairwise(numbers)}
        if not steps or min(steps) * max(steps) <= 0 or len(cells) != self.width:
            return False
        if self._count(cells, "word"):
            return True
        whole = not re.search("[.,]", " ".join(map(str, cells)))
        counting = len(numbers) > 2 and len(steps) == 1 and whole
        return counting and all((number(cell) or 0.5) % 1 for cell in below)
