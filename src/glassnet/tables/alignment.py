"""Line up a row of a header with the columns of the data.

It may stand behind a comment mark, hold the separator in its names, or lack the first name.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from glassnet.tables.markers import is_setting
from glassnet.tables.options import SPACES
from glassnet.tables.rows import COMMENT_MARK, DATE, WORD, Pattern, Role, Row

_LABEL = re.compile(r"^\s*(\w+:\s|\w+\s?=\s?(?=\")|[~$]\w?\s)")  # as in `Columns: x y`
_NO_PERCENTAGE = re.compile(r"[a-z]\b|(?i:time|freq)")  # `% t` is a comment, but `% Fe` a name
_WORD = r'"[^"]*"|\S+'
Span = tuple[int, int]


def aligned(
    row: Row, data: Sequence[Row], pattern: Pattern, rule: str = "", alone: bool = False
) -> Row:
    """The row with a cell for each column, or with none if it cannot be part of a header.

    `rule` is a line of dashes near it. It is `alone` if no other text is above the data.
    """
    width, spaced, written = pattern.width, pattern.options.separator == SPACES, row
    if commented := pattern.role(row) is Role.COMMENT and not row.text.startswith('"#"'):
        row = _uncommented(row, width, spaced, alone)
    if is_setting(row, spaced):
        return Row.of(row.line, [])
    if not commented and _lacks_first_name(row, data, pattern, alone):
        return Row.of(row.line, ["", *row.cells])
    if spaced:
        mark_is_name = written.filled[:1] == ["#"] and len(written.cells) == width
        names = _spaced_names(row.text, rule, data, pattern) or written.texts * mark_is_name
        return Row.of(row.line, names)
    if len(row.cells) > width > 1 and '"' not in row.text:
        names = re.split(r",(?! |[^(\[]*[)\]])", row.text.strip())  # `Time, s` or `V(a,b)`
        if len(names) == width or (commented and len(names := row.filled) == width):
            return Row.of(row.line, [name.lstrip("#") if commented else name for name in names])
    fits = pattern.end <= len(row.kinds.rstrip()) <= width + 1
    return row if fits or not commented else Row.of(row.line, [])


def _uncommented(row: Row, width: int, spaced: bool, alone: bool) -> Row:
    """The row without its comment mark, unless the mark belongs to the first name."""
    first = COMMENT_MARK.sub("", row.texts[0], count=1).strip(' "')
    percentage = row.mark in "%*" and alone and not _NO_PERCENTAGE.match(first)
    is_name = percentage or first.startswith("of ") or (not first and len(row.cells) == width)
    if is_name and (first or not spaced):
        return row
    text = COMMENT_MARK.sub(lambda mark: " " * len(mark[0]), row.text, count=1)
    return Row.of(row.line, [first] * bool(first) + list(row.cells[1:]), text)


def _lacks_first_name(row: Row, data: Sequence[Row], pattern: Pattern, alone: bool) -> bool:
    """Whether the header is one short because there is no name over the rows' own names."""
    labels = [str(other.cells[0]).strip() for other in data]
    if not len(row.cells) + 1 == pattern.width == pattern.end or len(set(labels)) < len(labels):
        return False
    are_quoted = data[0].text.startswith('"') and row.text.startswith('"')
    is_header = (
        alone and row.line + 1 == data[0].line and row.kinds == WORD * max(2, len(row.kinds))
    )
    # An unquoted decimal comma also gives each row a cell too many.
    no_decimal_comma = "," not in row.text or any("." in other.text for other in data)
    counts = any(labels == [str(k + start) for k in range(len(labels))] for start in (0, 1))
    return are_quoted or (is_header and (pattern.labelled or (counts and no_decimal_comma)))


def _spaced_names(text: str, rule: str, data: Sequence[Row], pattern: Pattern) -> list[str]:
    """Cut a row whose names may hold spaces at its likeliest gaps, unless those are in doubt."""
    text, width = _LABEL.sub(lambda label: " " * len(label[0]), text.rstrip()), pattern.width
    if len(quoted := re.findall(r'"([^"]*)"', text)) == width:
        return quoted
    words, dashes = _spans(_WORD, text), _spans(r"[-=_]{2,}", rule)
    dashes = dashes if 1 < len(dashes) <= min(width, len(words)) else []
    cells = [_spans(_WORD, row.text) for row in data if "  " in data[0].text]  # of fixed widths
    columns = list(zip(*(row for row in cells if len(row) == len(cells[0])), strict=True))
    starts = {column[0][0] for column in columns if len({start for start, _ in column}) == 1}
    ends = {column[0][1] for column in columns if len({end for _, end in column}) == 1}
    scores = {
        start: _gap_score(text, start, end)
        + 2 * (start in ends or end in starts)
        + 4 * any(start < right[0] and left[1] < end for left, right in pairwise(dashes))
        for (_, start), (end, _) in pairwise(words)
    }
    gaps, best = sorted(scores, key=lambda gap: -scores[gap]), sorted(scores.values())[::-1]
    # A date and its time of day often share one name.
    dated = pattern.kinds[:2] == DATE * 2 and (len(words) < width or best.count(4) == width - 2 > 0)
    for count in (len(dashes), width - dated):
        weakest = min(best[: count - 1], default=4)
        if 0 < count <= len(words) and max([-1, *best[count - 1 :]]) < min(3, weakest):
            cuts = pairwise([0, *sorted(gaps[: count - 1]), None])
            first, *others = (text[start:end].strip('", \t') for start, end in cuts)
            return [first, *[""] * dated, *others, *[""] * width][:width]
    return _by_position(text, columns)


def _spans(regex: str, text: str) -> list[Span]:
    return [match.span() for match in re.finditer(regex, text)]


def _gap_score(text: str, start: int, end: int) -> float:
    """How likely it is, from its width and its neighbours, that a gap lies between two names."""
    before, after = text[:start], text[end:]
    if re.search(r"[(\[][^()\[\]]*$", before[-80:]) and re.match(r"[^(\[]*[)\]]", after[:80]):
        return -9
    if end - start > 1 or "\t" in text[start:end]:
        return 4
    between_units = before[-1] in ")]" and after[0] in "(["
    if (after[0] in "([@=/" and not between_units) or before[-1] in "@=/:":
        return -4
    if re.match(r"\d+(\s|$)", after):
        return -0.5  # as in `Sensor 1`
    return 2 if before[-1] in ")]" else 1 if before[-1].isdigit() else 0.5 * (before[-1] == ",")


def _by_position(text: str, columns: Sequence[Sequence[Span]]) -> list[str]:
    """Give each piece of a row with gaps in it to the column that it stands over."""
    names = [""] * len(columns)
    for start, end in _spans(r"\S+( \S+)*", text) if columns else ():
        overlaps = [min(end, column[0][1]) - max(start, column[0][0]) for column in columns]
        if names[place := overlaps.index(max(overlaps))]:
            return []
        names[place] = text[start:end]
    return names
