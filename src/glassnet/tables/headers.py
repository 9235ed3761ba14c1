"""Make a header line up with its data.

It may stand behind a comment mark, hold spaces in a table that is split at spaces, lack a name
over the row names, or name more columns than there are.
"""

import re
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from glassnet.tables.cells import is_number
from glassnet.tables.names import listed
from glassnet.tables.options import SPACES
from glassnet.tables.rows import (
    COMMENT_MARK,
    Row,
    RowPattern,
    comment_mark,
    filled_cells,
    is_blank,
    is_value,
    kind,
)

OPTIONAL_COLUMN = re.compile(r"\s*((comment|remark|note)s?\s*)?", re.IGNORECASE)
_LABEL = re.compile(r"^\s*\w+(:\s|\s?=\s?(?=\"))")  # as in `Columns: x y`
_NO_PERCENTAGE = re.compile(r"[a-z]\b|(?i:time|freq)")  # `% t` is a comment, but `% Fe` a name
# A space that is not inside brackets, nor before a unit or a qualifier such as `@ t=0`.
_BREAK = r"\s+(?![\s(\[@=/]|[^(\[]*[)\]])"
_WIDE_GAP = r"\s{2,}|\t"
# Where else names may be told apart, from the surest to the least sure.
_GAPS = (
    rf"{_WIDE_GAP}|(?<=[)\]]){_BREAK}",  # after a unit
    rf"{_WIDE_GAP}|(?<=[)\]\d]){_BREAK}",  # or after a number
    r",\s*(?![^(\[]*[)\]])",
    rf"(?<![\s@=/,;]){_BREAK}",
    rf"(?<![\s@=/,;]){_BREAK}(?!\d+(?:\s|$))",  # not in `Sensor 1`
    r"(?<=[)\]])\s+",  # between units
)


def repaired_header_rows(
    above: Sequence[Row],
    headings: Collection[int],
    data: Sequence[Row],
    pattern: RowPattern,
    separator: str | None,
) -> Iterator[Row]:
    """New versions of the header and its units, among the rows `above` the first of the `data`."""
    rule, spaced = "", separator == SPACES
    marks = Counter(comment_mark(row.cells) for row in above)
    above = [row for row in above if row.line not in headings]
    below: Row | None = None
    for row in reversed(above[-12:]):
        commented = pattern.is_comment(row.cells) and not row.text.startswith('"#"')
        if commented and below and not pattern.is_units(below.cells, surely=True):
            return
        alone = marks[comment_mark(row.cells)] == 1
        new = _uncommented(row, pattern, spaced, alone) if commented else row
        if is_blank(new.cells):
            rule = new.text if new.text.strip() else rule
            continue
        if separator == "," and (names := _names_with_commas(new, pattern.width)):
            new = new._replace(cells=names)
        if "=" in new.text and pattern.heading(new.cells):
            continue
        if spaced and (names := _spaced_names(new, data, rule, pattern.width)):
            new = new._replace(cells=names)
        elif not commented and _lacks_row_names(row, above, data, pattern, separator):
            new = new._replace(cells=["", *row.cells])
        elif commented and len(new.cells) > len(filled_cells(new.cells)) == pattern.width > 1:
            new = new._replace(cells=[name.lstrip("#") for name in filled_cells(new.cells)])
        elif commented and len(new.cells) != pattern.width:
            new = row  # the mark may be a name, as in `# x y` over three columns
            if len(row.cells) != pattern.width or comment_mark(row.cells) != "#":
                return
        is_units = pattern.is_units(new.cells) and len(new.cells) >= min(2, pattern.width)
        if commented and not (is_units or _may_be_names(new.cells, data, pattern)):
            return
        yield new._replace(text=row.text)
        if not is_units:
            return
        below = new


def _may_be_names(cells: Sequence[object], data: Sequence[Row], pattern: RowPattern) -> bool:
    if any(re.search(r"[:=]$|\S=\s", str(cell)) for cell in cells):
        return False
    several = len(cells) > 2 and sum(map(is_value, cells)) > 1
    numbered = several and pattern.is_numbered_names(cells, data[0].cells)
    return pattern.is_names(cells) or (numbered and not any("." in str(c) for c in cells))


def _uncommented(row: Row, pattern: RowPattern, spaced: bool, alone: bool) -> Row:
    """The row without its comment mark, unless the mark belongs to the first name."""
    written = str(row.cells[0]).strip()
    first = COMMENT_MARK.sub("", written, count=1).strip(' "')
    percentage = written[0] in "%*" and alone and not _NO_PERCENTAGE.match(first)
    if (first or not spaced) and (percentage or first.startswith("of ")):
        return row
    text = COMMENT_MARK.sub(lambda mark: " " * len(mark[0]), row.text, count=1)
    if first:
        return Row(row.line, [first, *row.cells[1:]], text)
    is_name = not spaced and len(row.cells) == pattern.width and not is_blank(row.cells[1:])
    return row if is_name else Row(row.line, row.cells[1:], text)


def _names_with_commas(row: Row, width: int) -> list[str] | None:
    """The names, if there are too many only for unquoted commas as in `Time, s` or `V(a,b)`."""
    names = re.split(r",(?! |[^(\[]*[)\]])", row.text.strip())
    return names if len(row.cells) > len(names) == width > 1 and '"' not in row.text else None


def _spaced_names(row: Row, data: Sequence[Row], rule: str, width: int) -> list[str] | None:
    """Split names that hold spaces, such as `Time (s)` and `Wind speed`, one for each column."""
    text = _LABEL.sub(lambda label: " " * len(label[0]), row.text.rstrip())
    words = text.split()
    for names in _possible_splits(text, data, rule, width):
        names = [name.strip('", ') for name in names]
        named = filled_cells(names)
        units = all(re.fullmatch(r"[(\[].*[)\]]", name) for name in named)
        # Only a rule, or a word that recurs, shows that the last columns have no names.
        short = (rule or len(words) == width) and all(names[: len(named)])
        broken = any(is_value(name) or name[0] in "@=" or name[-1] in ":=@" for name in named)
        if len(names) == width and (len(named) == width or units or short) and not broken:
            return names
    return None


def _possible_splits(text: str, data: Sequence[Row], rule: str, width: int) -> Iterator[list[str]]:
    """Ways to split a header into names, from the surest to the least sure."""
    if re.search(r'(^|\s)"', text):
        yield re.findall(r'"[^"]*"', text)
        yield re.findall(r'"[^"]*"|[^\s,]+', text)
        return
    words = text.split()
    by_rule, by_data = _rule_edges(rule, width), _data_edges(data)
    yield from filter(None, (_cut(text, cuts) for cuts in by_rule))
    if len(words) == len(set(words)) == width:
        yield words
    yield re.split(_WIDE_GAP, text.strip())
    yield from filter(None, (_cut(text, cuts) for cuts in by_data))
    yield from (re.split(gap, text.strip()) for gap in _GAPS)


def _rule_edges(rule: str, width: int) -> list[list[int]]:
    """Where a rule such as `----- ---` cuts the header. It may stop short of the last columns."""
    dashes = [run.span() for run in re.finditer(r"[-=_]{2,}", rule)]
    if not 1 < len(dashes) <= width:
        return []
    beyond = [sys.maxsize] * (width - len(dashes))
    return [[start for start, _ in dashes[1:]] + beyond, [end for _, end in dashes[:-1]] + beyond]


def _data_edges(data: Sequence[Row]) -> list[list[int]]:
    """Where the columns of a fixed-width table start, end and meet. Any other table has none."""
    spans = [[word.span() for word in re.finditer(r"\S+", row.text)] for row in data[:50]]
    columns = list(zip(*(row for row in spans if len(row) == len(spans[0])), strict=True))
    starts = [min(start for start, _ in column) for column in columns[1:]]
    ends = [max(end for _, end in column) for column in columns[:-1]]
    gaps = list(zip(ends, starts, strict=True))
    if "  " not in data[0].text.strip() or any(end >= start for end, start in gaps):
        return []
    middles = [(end + start) // 2 for end, start in gaps]
    left_aligned = all(row[0][0] == 0 for row in spans)
    return [starts, middles, ends] if left_aligned else [ends, middles, starts]


def _cut(text: str, cuts: list[int]) -> list[str] | None:
    """The text between these positions, if no word is cut and no piece has a wide gap in it."""
    if any(re.fullmatch(r"\S\S", text[cut - 1 : cut + 1]) for cut in cuts):
        return None
    names = [text[start:end].strip() for start, end in pairwise([0, *cuts, None])]
    return (
        None if any("  " in name or name.count("(") != name.count(")") for name in names) else names
    )


def _lacks_row_names(
    row: Row, above: Sequence[Row], data: Sequence[Row], pattern: RowPattern, separator: str | None
) -> bool:
    """R's `write.table` puts no name over the row names, so its header is one short."""
    if len(row.cells) != pattern.width - 1 or pattern.end != pattern.width:
        return False
    labels = [str(one.cells[0]).strip() for one in data]
    if len(set(labels)) < len(labels) or not all(
        label.isdigit() or kind(label) in ("word", "date") for label in labels
    ):
        return False
    if data[0].text.startswith('"') and row.text.startswith('"'):
        return True
    first = all(is_blank(o.cells) or pattern.is_comment(o.cells) or o is row for o in above)
    if not first or len(row.cells) < 2 or any(kind(cell) != "word" for cell in row.cells):
        return False
    if kind(labels[0]) == "date":  # a date and a time often share one name
        return False
    if row.line + 1 != data[0].line or not labels[0].isdigit() or separator == "\t":
        return row.line + 1 == data[0].line
    # An unquoted decimal comma also gives each row a cell too many.
    points = separator != "," or any("." in c for one in data for c in map(str, one.cells))
    return points and any(labels == [str(k + n) for k in range(len(labels))] for n in (0, 1))


def trimmed_header(
    header: Row, units: Sequence[Row], data: Sequence[Row], pattern: RowPattern
) -> tuple[Row, list[str]]:
    """Take off the names that head no column, and return a note on them."""
    names = [str(cell).strip() for cell in header.cells]
    settings = {
        k: f"{names[k]!r} ({str(cell).strip()})"
        for row in units
        for k, cell in enumerate(row.cells[: len(names)])
        if k >= pattern.end and names[k] and is_number(cell)
    }
    if data and not any(filled_cells(row.cells[pattern.end :]) for row in data):
        settings |= {k: repr(n) for k, n in enumerate(names) if k >= pattern.end and "=" in n}
    if settings:
        kept = ["" if k in settings else name for k, name in enumerate(names)]
        note = f"left out {', '.join(settings.values())}: a setting has one value, and is no column"
        return header._replace(cells=kept[: max(pattern.width, min(settings))]), [note]
    spare = [name for name in names[pattern.width :] if not OPTIONAL_COLUMN.fullmatch(name)]
    if not spare or len(data) < 3 or len(pattern.used) < 2:
        return header, []
    if any(len(row.cells) > pattern.width for row in data):
        return header, [f"most rows stop short of {listed(spare, 5)}, which they are taken to lack"]
    return header._replace(cells=names[: pattern.width]), [
        f"the header has more names than the rows have cells, so the last were left out: "
        f"{listed(spare, 5)}; if others lack their values, correct the header"
    ]
