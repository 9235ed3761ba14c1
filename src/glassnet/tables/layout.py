"""Find the table among a file's first rows: its header, its units and where its data starts.

The last rows of the sample show which columns hold values. The first rows that agree with them
are surely data, and the header is the nearest row above those that has words in their place.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile, product, takewhile

from glassnet.tables.headers import repaired_header_rows, trimmed_header
from glassnet.tables.options import SPACES, Options
from glassnet.tables.rows import Row, RowPattern, filled_cells, is_blank, is_value, kind
from glassnet.tables.side_settings import settings_columns, without_settings
from glassnet.tables.units import is_unit

SAMPLE_ROWS = 2_000


@dataclass(frozen=True)
class Layout:
    """Where the parts of a table are in its file."""

    pattern: RowPattern
    start: int  # the first line that may hold data
    header: Row | None  # with one cell for each column of the data
    units: Sequence[Row]
    above: Sequence[Row]  # every row above the data as it was written, but for empty ones
    settings: frozenset[int]  # columns beside the data that are no part of it
    notes: Sequence[str]

    @property
    def top(self) -> int:
        """The line of the header, or else of the first data."""
        return self.header.line if self.header else self.start

    @property
    def header_end(self) -> int:
        """The last line of the header and its units, or else the line above the data."""
        return max(row.line for row in (self.header, *self.units)) if self.header else self.top - 1


def find_layout(
    sample: Sequence[Row], options: Options, separator: str | None = None
) -> Layout | None:
    """Return None if there is nothing but empty rows. A workbook has no separator."""
    filled = [row for row in sample if not is_blank(row.cells)]
    if not filled:
        return None
    settings = frozenset() if separator == SPACES else settings_columns(filled)
    if settings:
        width = len(filled[-2].cells)
        sample = [r._replace(cells=without_settings(r.cells, settings, width)) for r in sample]
    rows, pattern = _table_rows(sample, options, separator)
    top, named = _top(rows, pattern, options, separator == SPACES)
    header, units, start = None, [], rows[top].line
    notes: list[str] = []
    if named if options.header is None else options.header:
        header, units = rows[top], _units(rows[top + 1 : top + 3], pattern, options)
        body = rows[top + 1 + len(units) :]
        start = body[0].line if body else sample[-1].line + 1
        data = [row for row in body if any(map(is_value, row.cells))]
        header, notes = trimmed_header(header, units, data, pattern)
    above = [row for row in filled if row.line < start]
    return Layout(pattern, start, header, units, above, settings, notes)


def _table_rows(
    sample: Sequence[Row], options: Options, separator: str | None
) -> tuple[list[Row], RowPattern]:
    """The rows that are not empty, comments or headings of sections, with the header repaired."""
    filled = [row for row in sample if not is_blank(row.cells)]
    pattern = RowPattern(filled, options.comments)
    headings = _heading_lines(filled, pattern)
    comments = {row.line for row in filled if pattern.is_comment(row.cells)}
    rows = [row for row in filled if row.line not in headings | comments] or filled
    if len(rows) < len(filled):
        marks, pattern = pattern.marks, RowPattern(rows, options.comments)
        pattern.marks = marks
    first = _first_data(rows, pattern)
    while first and pattern.is_data(rows[first - 1].cells, share=0):
        first -= 1
    data = rows[first:]
    if options.header is False or not data:
        return rows, pattern
    above = [row for row in sample if row.line < data[0].line]
    data = [row for row in data if len(row.cells) == pattern.width] or data
    repaired = repaired_header_rows(above, headings, data, pattern, separator)
    by_line = {row.line: row for row in (*rows, *repaired)}
    return sorted(by_line.values(), key=lambda row: row.line), pattern


def _heading_lines(rows: Sequence[Row], pattern: RowPattern) -> set[int]:
    """Lines such as `R=100`, and those such as `Run 2` that cannot be rows of the table."""
    found = [(row, names) for row in rows if (names := tuple(pattern.heading(row.cells)))]
    counts = Counter(names for _, names in found)
    copies = Counter(tuple(row.cells) for row, _ in found)
    lines = {row.line for row, _ in found}

    def is_over_data(row: Row) -> bool:
        below = (other.cells for other in rows if other.line > row.line and other.line not in lines)
        return pattern.is_data(cells := next(below, ())) or pattern.is_units(cells)

    def is_sure(row: Row, recurs: bool) -> bool:
        cells = filled_cells(row.cells)
        if len(row.cells) == 1 < len(pattern.used):
            return True
        if "=" in "".join(cells):
            return recurs or len(pattern.used) > 1
        # A header such as `time Sensor 1` never changes, and no other header follows it.
        is_header = len(cells) > 2 and copies[tuple(row.cells)] > 1 and is_over_data(row)
        return recurs and (":" in cells[0] or not (len(cells) == pattern.width or is_header))

    return {row.line for row, names in found if is_sure(row, counts[names] > 1)}


def _units(below: list[Row], pattern: RowPattern, options: Options) -> list[Row]:
    """Of the two rows under the header, those that only say more about the columns."""
    if not below or options.units is False:
        return []
    first = below[0].cells
    wordy = pattern.is_subheading(first) and pattern.is_names(first)
    if not (options.units or pattern.is_units(first) or wordy):
        return []
    return [below[0], *takewhile(lambda row: pattern.is_subheading(row.cells), below[1:])]


def _first_data(rows: Sequence[Row], pattern: RowPattern) -> int:
    """The first of three rows of data in a row; or else of one; or else with any value."""
    if not pattern.valued:
        full = (k for k, row in enumerate(rows) if len(row.cells) == pattern.width)
        return next((k + 1 for k in full if pattern.is_full(rows[k].cells)), 0)
    for count, k in product((3, 1), range(len(rows))):
        if all(pattern.is_data(row.cells) for row in rows[k : k + count]):
            return k
    return next((k for k, row in enumerate(rows) if any(map(is_value, row.cells))), 0)


def _top(
    rows: Sequence[Row], pattern: RowPattern, options: Options, spaced: bool
) -> tuple[int, bool]:
    """Climb from the first sure data to the table's top row, and say whether that is a header."""
    if options.skip is not None:
        return 0, pattern.is_names(rows[0].cells) or _is_unusual_header(rows, 0, pattern)
    top = _first_data(rows, pattern)
    if not options.header and _follows_settings(rows, top, pattern):
        return top, False
    for k in reversed(range(top)):
        cells = rows[k].cells
        fits = not spaced or pattern.width - len(cells) in (0, 0 not in pattern.numeric)
        units = pattern.is_units(cells) if options.units is None else options.units
        if units and k > 0 and _names_for(rows[k - 1], rows[k], pattern):
            header = _whole_header(rows, k, pattern) if _has_units(rows[k - 1]) else k
            header = min(header, k - 1)
            return _first_copy(rows, header, pattern), True
        if fits and pattern.is_names(cells) and not _interrupts(rows, k, pattern):
            header = k if options.units is False else _whole_header(rows, k, pattern)
            return _first_copy(rows, header, pattern), True
        kinds = Counter(map(kind, cells))
        words, values = kinds["word"], kinds["number"] + kinds["date"] + kinds["missing"]
        if words <= values or (fits and pattern.is_full(cells) and len(cells) > 1):
            top = k
        elif not any(pattern.is_names(row.cells) for row in rows[max(0, k - 3) : k]) or spaced:
            break
    return top, _is_unusual_header(rows, top, pattern)


def _follows_settings(rows: Sequence[Row], top: int, pattern: RowPattern) -> bool:
    """Whether the data come straight after lines such as `Mode,Fast`, `Points,500` and `Data`.

    Such a list could also pass for a header, and then rows that start with a stray word.
    """
    listed: list[Sequence[object]] = []  # from the data upwards
    for k in reversed(range(top if 0 in pattern.valued or 0 not in pattern.used else 0)):
        if kind(rows[k].cells[0]) != "word" or (listed and rows[k].line + 1 < rows[k + 1].line):
            break
        listed.append(rows[k].cells)
    if not listed or len(pattern.used) < 2:
        return False
    last = filled_cells(listed[0])
    # Channels side by side may each have their own list.
    name, *values = last if 2 * len(last) > len(pattern.used) else dict.fromkeys(last)
    numbered = pattern.is_numbered_names(listed[0], rows[top].cells)
    if numbered or not all(map(is_value, values)) or (values and is_unit(name)):
        return False
    pairs = [cells for cells in listed if len(filled_cells(cells)) > 1]
    wordy = list(dropwhile(lambda cells: not pattern.is_names(cells), pairs))
    is_header = any(map(pattern.is_whole_header, wordy[:2]))
    return len(pairs) > 1 and not (is_header and (len(pattern.used) > 2 or len(wordy) == 1))


def _has_units(row: Row) -> bool:
    """Whether two cells are units that are too long to be names, as t and V might be."""
    return sum(len(cell) > 1 and is_unit(cell) for cell in filled_cells(row.cells)) > 1


def _first_copy(rows: Sequence[Row], k: int, pattern: RowPattern) -> int:
    """A header that is repeated for each section starts the table where it first has data."""
    copies = (j for j in range(k) if rows[j].cells == rows[k].cells)
    return next((j for j in copies if any(pattern.is_data(r.cells) for r in rows[j : j + 3])), k)


def _whole_header(rows: Sequence[Row], k: int, pattern: RowPattern) -> int:
    """Loggers write a row or two under the names, which have blanks, repeats or units in them."""
    widths = (pattern.width, len(rows[k].cells), len(rows[k].cells) + (rows[k].cells[-1] != ""))
    near = (j for j in range(k, max(-1, k - 3), -1) if rows[k].line - rows[j].line == k - j)
    fitting = (j for j in near if len(rows[j].cells) in widths[: 2 + (widths[1] > widths[0])])
    whole = [j for j in fitting if pattern.is_whole_header(rows[j].cells)]
    return min(whole, key=lambda j: whole[0] < k and _has_units(rows[j]), default=k)


def _interrupts(rows: Sequence[Row], k: int, pattern: RowPattern) -> bool:
    """Words that follow a header and some data are a fault in the table, not its start."""
    above = k - 1
    while above >= 0 and pattern.is_data(rows[above].cells):
        above -= 1
    unbroken = 0 <= above < k - 1 and rows[k].line - rows[above].line == k - above
    return unbroken and len(pattern.valued) > 1 and pattern.is_names(rows[above].cells)


def _names_for(above: Row, units: Row, pattern: RowPattern) -> bool:
    """Every unit needs a name right over it: otherwise it is a name itself, such as t or V."""
    if above.line + 1 != units.line or str(above.cells[0]).rstrip().endswith(":"):
        return False
    named = {0} | {k for k, cell in enumerate(above.cells) if kind(cell) != "empty"}
    covered = all(k in named for k, cell in enumerate(units.cells) if kind(cell) != "empty")
    numbered = pattern.is_numbered_names(above.cells, units.cells)
    is_names = pattern.is_names(above.cells) or (numbered and pattern.is_units(units.cells, True))
    return covered and is_names and not pattern.has_value(units.cells)


def _is_unusual_header(rows: Sequence[Row], top: int, pattern: RowPattern) -> bool:
    """Names that are numbers, or one that is also among its column's labels."""
    cells = rows[top].cells
    if pattern.is_subheading(cells) and pattern.is_full(cells):
        return True
    return top + 1 < len(rows) and pattern.is_numbered_names(cells, rows[top + 1].cells)
