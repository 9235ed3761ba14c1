"""Sort out the rows among the data that are not data: comments, and the starts of sections.

A section may start with the header again, or with a line such as `Step: R=100`. A value that is
given above the first row, and otherwise further down, becomes a column.
"""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from glassnet.tables.layout import Layout
from glassnet.tables.names import listed, some_rows
from glassnet.tables.rows import Row, filled_cells, kind
from glassnet.tables.units import with_si_prefix

_TEMPERATURE = re.compile(r"T|(?i:.*temp.*)")  # whose K is kelvin, not kilo
_IN_NAME = re.compile(r"(\w+)=([^\s,;)\]]+)")  # as in `Gain (w=2.5)`


class Sections:
    """Follows the rows of a table in order, and keeps what the skipped ones say."""

    def __init__(self, layout: Layout) -> None:
        self._pattern = pattern = layout.pattern
        lines = range(layout.top, layout.header_end + 1)
        self.header_rows = [row for row in layout.above if row.line in lines]
        self.preamble = [row for row in layout.above if row.line not in lines]
        self._header_cells = [_without_values(row)[0] for row in self.header_rows]
        self._first_words = {
            filled_cells(row.cells)[0] for row in self.preamble if kind(row.cells[0]) == "word"
        }
        self._values: dict[str, dict[int, str]] = {}  # by name, then by the line that gives one
        self._under_header: set[str] = set()
        for row in self.preamble:
            for name, value in pattern.heading(row.cells).items():
                self._values[name] = {row.line: value}
                if layout.header and row.line > layout.top and not pattern.is_comment(row.cells):
                    self._under_header.add(name)
        for row in self.header_rows:
            self._record(row.line, _without_values(row)[1])
        self._repeats: list[int] = []
        self._ends: list[int] = []
        self.commented_out: list[int] = []

    def skips(self, row: Row) -> bool:
        """Whether this row, which is below the start of the data, is not data."""
        pattern, cells = self._pattern, row.cells
        values = pattern.heading(cells)
        if values and values.keys() <= self._values.keys():
            self._record(row.line, values)
        elif pattern.is_comment(cells):
            if pattern.is_commented_out(cells):
                self.commented_out.append(row.line)
        elif kind(cells[0]) not in ("word", "empty") or not pattern.valued:
            return False
        elif (header := _without_values(row))[0] in self._header_cells:
            self._record(row.line, header[1])
            self._repeats.append(row.line)
        elif pattern.starts_with_value and str(cells[0]).strip() in self._first_words:
            self._repeats.append(row.line)
        else:
            return False
        return True

    def _record(self, line: int, values: dict[str, str]) -> None:
        for name, value in values.items():
            self._values.setdefault(name, {})[line] = value

    def ends(self, row: Row) -> bool:
        """Whether this is a lone word, such as `END`, that closes one of the stepped sections."""
        lone_word = len(row.cells) == 1 and kind(row.cells[0]) == "word"
        if closes := lone_word and self._pattern.starts_with_value and bool(self._stepped()):
            self._ends.append(row.line)
        return closes

    def _stepped(self) -> dict[str, dict[int, str]]:
        return {
            name: values
            for name, values in self._values.items()
            if len(set(values.values())) > 1 or (name in self._under_header and len(values) == 1)
        }

    def columns(self, lines: "pd.Index[int]") -> Iterator[tuple[str, "pd.Series[Any]"]]:
        """For each stepped name, the cell that holds for each of these lines."""
        for name, values in self._stepped().items():
            cells = {line: _value(name, text) for line, text in values.items()}
            yield name, pd.Series(cells, dtype=object).reindex(lines, method="ffill")

    def notes(self) -> Iterator[str]:
        """Notes on the columns that were made, and on repeated headers."""
        if stepped := self._stepped():
            lines = sorted({line for values in stepped.values() for line in values})
            scaled = (
                f", reading {text!r} as {value:g}"
                for name, values in stepped.items()
                for text in values.values()
                if isinstance(value := _value(name, text), float)
            )
            yield (
                f"made a column of {listed(stepped, 5)} from the headings of the sections in "
                f"{some_rows(lines)}{next(scaled, '')}"
            )
        if self._repeats:
            yield f"left out {some_rows(self._repeats)}, where the header starts again"
        if self._ends:
            yield f"left out {some_rows(self._ends)}, with one word at the end of a section"


def _without_values(header: Row) -> tuple[list[str], dict[str, str]]:
    """The names without the values that they hold, and those. `T=300, T=310` stays whole."""
    names = filled_cells(header.cells)
    pairs = dict.fromkeys(_IN_NAME.findall(" ".join(names)))
    if len(values := dict(pairs.keys())) < len(pairs):
        return names, {}
    return [_IN_NAME.sub(r"\1=", name) for name in names], values


def _value(name: str, text: str) -> object:
    scaled = None if _TEMPERATURE.fullmatch(name) and text.endswith("K") else with_si_prefix(text)
    return text if scaled is None else scaled
