"""Type every cell of a row, and compare a row with the pattern of types in a table's body."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from glassnet.tables import cells as rules
from glassnet.tables.options import Options
from glassnet.tables.units import split_pair

# The kinds of cell are one character each, so that those of a row make a string.
EMPTY, MISSING, NUMBER, DATE, WORD = " ", "?", "n", "d", "w"
VALUES = NUMBER + DATE
COMMENT_MARK = re.compile(r"\s*(#|%|!|//|;|\*)+")
_PLAIN_NUMBER = re.compile(r" *[-+]?\d+[.,]?\d*(?:[eE][-+]?\d+)? *")
_EMPTY = re.compile(r"\s*+([-=_+:~`*]{3,}|```\w+|\x1a)?\s*")
_PATTERNS_TRIED = 6


def kind(cell: object) -> str:
    """What a cell holds. A rule such as `-----` is empty, and a pair or `<0.8` is a number."""
    if isinstance(cell, str):
        return NUMBER if _PLAIN_NUMBER.fullmatch(cell) else _kind_of_text(cell)
    return NUMBER if type(cell) in (int, float) else DATE if rules.is_date(cell) else WORD


@lru_cache(maxsize=10_000)
def _kind_of_text(text: str) -> str:
    if _EMPTY.fullmatch(text):
        return EMPTY
    if rules.is_number(text) or split_pair(text) or rules.stated_limit(text):
        return NUMBER
    is_missing = rules.is_missing_number(text) or rules.is_undetected(text)
    return MISSING if is_missing else DATE if rules.is_date(text) else WORD


def count_values(kinds: str) -> int:
    """How many of these cells are numbers or dates."""
    return kinds.count(NUMBER) + kinds.count(DATE)


def stem(cell: object) -> str:
    """What labels such as `S7` and `S12` have in common."""
    return re.sub(r"\d+", "0", str(cell).strip())


class Row(NamedTuple):
    """A row of a file, split into typed cells."""

    line: int  # counted from 1, as a spreadsheet shows it
    cells: Sequence[object]
    kinds: str
    text: str  # as it was written, in a text file

    @classmethod
    def of(cls, line: int, cells: Sequence[object], text: str = "") -> "Row":
        return cls(line, cells, "".join(map(kind, cells)), text)

    @property
    def texts(self) -> list[str]:
        """The cells as text with single spaces, and "" for an empty one."""
        texts = (" ".join(rules.unescaped(str(cell)).split()) for cell in self.cells)
        return [text * (seen != EMPTY) for text, seen in zip(texts, self.kinds, strict=True)]

    @property
    def filled(self) -> list[str]:
        return [text for text in self.texts if text]

    @property
    def mark(self) -> str:
        """The mark that the row starts with, if it is one that starts comments in some format."""
        match = COMMENT_MARK.match(str(self.cells[0])) if self.kinds[:1] == WORD else None
        return match[1] if match else ""

    @property
    def first_word(self) -> str:
        """Rows that open sections usually share this."""
        match = re.search(r"[^\W\d]+", " ".join(self.filled[:2]))
        return match[0] if match else ""


class Role(IntEnum):
    """How well a row agrees with a pattern."""

    BLANK = auto()
    COMMENT = auto()
    TEXT = auto()  # words in place of the values
    RAGGED = auto()  # starts like data, but has the wrong length
    PARTIAL = auto()  # has a stray word, or is mostly empty
    DATA = auto()


class Pattern:
    """The kind of each column of a body. One that is empty in most rows counts as empty."""

    def __init__(self, kinds: str, rows: Sequence[Row], options: Options) -> None:
        self.kinds, self.width, self.options, self._rows = kinds, len(kinds), options, rows
        self.used = [k for k, seen in enumerate(kinds) if seen != EMPTY]
        self.valued = [k for k in self.used if kinds[k] in VALUES]
        self.first, self.end = self.used[0], self.used[-1] + 1
        self.labelled = kinds[self.first] == WORD  # whether each row starts with a label
        self._role_of = cache(self._compare)
        self._marks = {"#", next((row.mark for row in rows if row.kinds.strip()), "")}

    @cached_property
    def labels(self) -> dict[int, Counter[object]]:
        """How often each label is in the data, by column."""
        data = [row.cells for row in self._rows if self._role_of(row.kinds) is Role.DATA]
        return {k: Counter(cells[k] for cells in data) for k in self.used if self.kinds[k] == WORD}

    @cached_property
    def _stems(self) -> dict[int, Counter[str]]:
        return {k: Counter(map(stem, labels)) for k, labels in self.labels.items()}

    def count(self, kinds: str, wanted: str) -> int:
        """How many cells in the columns of values are of one of the wanted kinds."""
        return sum(kinds[k] in wanted for k in self.valued if k < len(kinds))

    def filled_share(self, kinds: str) -> float:
        """The share that a row fills of the cells that a row of data fills."""
        return sum(kinds[k] != EMPTY for k in self.used if k < len(kinds)) / len(self.used)

    def is_spoilt(self, row: Row) -> bool:
        """Whether a row with no values is still one of the table, as `ERR,ERR` or `S7,fail` is."""
        whole = len(row.kinds) == self.width and self.filled_share(row.kinds) == 1
        alike = whole and len({row.cells[k] for k in self.valued}) == 1
        return alike and not re.search("[:=]", "".join(row.texts))

    def starts_with_stray(self, kinds: str) -> bool:
        """Whether a row starts with a word in a column of values, or has only words left of it."""
        place = len(kinds) - len(kinds[self.first :].lstrip() or kinds.lstrip())
        is_label = self.labelled or self.kinds[place : place + 1] == WORD
        return not is_label and kinds[place : place + 1] == WORD

    def has_known_labels(self, row: Row) -> bool:
        """Whether most of the row's labels are like those in other rows of the body."""
        cells = [(k, row.cells[k]) for k in self.labels if row.kinds[k : k + 1] == WORD]
        itself = self._role_of(row.kinds) is Role.DATA
        known = (
            self.labels[k][c] > itself or self._stems[k][stem(c)] > 1 + itself for k, c in cells
        )
        return 2 * sum(known) > len(cells)

    def role(self, row: Row) -> Role:
        """The role that the row's kinds give it, unless its text says otherwise."""
        role, comments = self._role_of(row.kinds), self.options.comments
        if (mark := row.mark) and comments is not False:
            # A row like data is a comment only behind # or the mark that the file starts with,
            # and not if that may be part of a label such as #12 or #ff0000.
            is_label = self.labelled and len(row.kinds) == self.width and not comments
            is_label &= row.texts[0].removeprefix(mark)[:1] not in ("", " ", mark)
            if (mark in self._marks and not is_label) or (self.valued and role <= Role.RAGGED):
                return Role.COMMENT
        if role is Role.TEXT and len(row.kinds) >= self.end and self.has_known_labels(row):
            return Role.PARTIAL
        if self.valued and role in (Role.RAGGED, Role.PARTIAL):
            is_odd = role is Role.RAGGED or "=" in row.cells or not count_values(row.kinds)
            return Role.TEXT if is_odd and re.match(r"\D*[=:]", " ".join(row.filled)) else role
        return role

    def _compare(self, kinds: str) -> Role:
        if not kinds.strip():
            return Role.BLANK
        words, values = self.count(kinds, WORD), self.count(kinds, VALUES)
        mostly_filled, stray_first = self.filled_share(kinds) > 0.5, self.starts_with_stray(kinds)
        runs_on = kinds[self.end : self.end + 1].strip() and kinds[self.width :].strip()
        if len(kinds) < self.end or runs_on:
            like_data = not self.valued or (count_values(kinds) and not stray_first)
            return Role.RAGGED if like_data else Role.TEXT
        if not words and mostly_filled and (values or not self.valued):
            return Role.DATA
        is_text = (words and not values) or (stray_first and not mostly_filled)
        return Role.TEXT if is_text else Role.PARTIAL


def weight(kinds: str, has_header: bool = False) -> float:
    """How much a row speaks for a table. A name and one value are as likely to be a setting."""
    values, words = count_values(kinds), 0.02 * max(0.1, kinds.count(WORD) - 1)
    if values == 1 and kinds.lstrip()[0] == WORD:
        return words + (0.9 if has_header else 0.2)
    return (values + words) * (1.5 if has_header else 1)


def agree(kinds: str, others: str) -> bool:
    """Whether two rows differ only in their gaps, and share a value if the second has any."""
    pairs = {a + b for a, b in zip(kinds, others, strict=False) if not {a, b} & {EMPTY, MISSING}}
    shares_a_value = bool(pairs - {WORD * 2}) or not count_values(others)
    return len(kinds) == len(others) and shares_a_value and all(p.count(WORD) != 1 for p in pairs)


def patterns(rows: Sequence[Row], options: Options) -> Iterator[Pattern]:
    """The patterns that most of the values follow."""
    uncommented = [row for row in rows if not (row.mark and re.match(r"\s*\W+\s", row.text))]
    counts = Counter(row.kinds for row in uncommented if row.kinds.strip(EMPTY + MISSING))
    counts = counts or Counter(row.kinds.replace(MISSING, WORD) for row in rows if row.filled)
    weights = Counter({kinds: n * weight(kinds) for kinds, n in counts.items()})
    likeliest = weights.most_common(_PATTERNS_TRIED)
    seeds = (kinds for kinds, total in likeliest if total > likeliest[0][1] / 200)
    merged = dict.fromkeys(_merged(_merged(seed, counts), counts) for seed in seeds)
    return (Pattern(kinds, rows, options) for kinds in merged)


def _merged(seed: str, counts: Counter[str]) -> str:
    """The commonest kind in each column, over the rows that differ from the seed only in gaps."""
    alike = [kinds for kinds in counts if agree(kinds, seed)] or [seed]
    cells, rows = np.array([list(kinds) for kinds in alike]), [counts[kinds] for kinds in alike]
    seen = np.array([rows @ (cells == wanted) for wanted in (NUMBER, DATE, WORD)])
    is_used = (2 * (rows @ (cells == EMPTY)) <= sum(rows)) & seen.any(axis=0)
    merged = "".join(np.where(is_used, np.array([NUMBER, DATE, WORD])[seen.argmax(axis=0)], EMPTY))
    keeps_values = count_values(merged) or not count_values(seed)
    return merged if merged.strip() and keeps_values else seed.replace(MISSING, EMPTY)
