"""Find the table among the typed rows of a file.

A run of rows that share a pattern of types is a body, and everything else is defined by it. Text
straight above is its header, and rows within that break the pattern are markers. Another header
starts another body. The largest body is the table, and a near tie is a question for the user.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, takewhile

import numpy as np

from glassnet.arrays import Ints
from glassnet.tables.cells import any_number
from glassnet.tables.header import Header, declared_header, find_header
from glassnet.tables.markers import names_and_settings
from glassnet.tables.names import row_range
from glassnet.tables.options import Options, Refusal
from glassnet.tables.rows import WORD, Pattern, Role, Row, agree, patterns, weight

NEAR_TIE = 0.75  # of the largest body's size
_SHORT_RUN = 2  # so few rows of values may be settings, or results worked out from the table
_LONGEST_MARKER = 5
_FIRST_ROWS = 30  # of the data, with which a header is compared


@dataclass(eq=False)
class Body:
    """A stretch of `rows`, from `start` to before `stop`, that follows a pattern.

    Of a long file `rows` has only the first, the last, and those near one that breaks the pattern.
    """

    rows: Sequence[Row]
    roles: list[Role]
    pattern: Pattern
    header: Header | None
    start: int
    stop: int
    follows: "Body | None" = None  # the body above, if nothing but this one's header parts them
    markers: list[Row] = field(default_factory=list)  # the rows within it that are not data

    @property
    def first_line(self) -> int:
        return self.rows[min(self.start, self.stop - 1)].line

    @property
    def last_line(self) -> int:
        return self.rows[self.stop - 1].line

    @property
    def top(self) -> int:
        """The line of the header, or else of the first data."""
        return self.header.rows[0].line if self.header and self.header.rows else self.first_line

    @cached_property
    def width(self) -> int:
        """The most cells in a row of the header or the data."""
        names = self.header.names if self.header else ()
        return max(len(names), self.pattern.width, *(len(row.cells) for row in self.data()))

    @cached_property
    def size(self) -> float:
        """The evidence that this is the table: about the number of its values."""
        counts = Counter(row.kinds for row in self.rows[self.start : self.stop])
        counts[self.pattern.kinds] += self.last_line - self.first_line + 1 - counts.total()
        alike = (kinds for kinds in counts if agree(kinds, self.pattern.kinds))
        full = weight(self.pattern.kinds, bool(self.header))
        return sum(counts[kinds] * min(full, weight(kinds, bool(self.header))) for kinds in alike)

    @property
    def is_table(self) -> bool:
        """Whether it is more than a few settings."""
        clean = self.roles[self.start : self.stop].count(Role.DATA)
        return clean > _SHORT_RUN and len(self.pattern.valued) > (not self.header)

    @property
    def is_first(self) -> bool:
        """Whether only comments are above it."""
        above = takewhile(lambda row: row.line < self.top, self.rows)
        return all(self.pattern.role(row) <= Role.COMMENT for row in above)

    @property
    def is_named(self) -> bool:
        """Whether it has a name for each column, but perhaps the first."""
        names = self.header.names if self.header else []
        return len(names) >= self.pattern.end and all(names[k] for k in self.pattern.used[1:])

    def data(self) -> list[Row]:
        """Those of the typed rows that are data."""
        markers = {row.line for row in self.markers}
        rows = self.rows[self.start : self.stop]
        return [row for row in rows if row.kinds.strip() and row.line not in markers]

    def lines(self) -> Ints:
        """The lines of all the data."""
        others = {r.line for r in self.rows[self.start : self.stop]} - {r.line for r in self.data()}
        lines = np.arange(self.first_line, self.last_line + 1)
        return np.delete(lines, [line - self.first_line for line in others]) if others else lines

    def repeats_header(self, row: Row) -> bool:
        """Whether the row is one of the header's, but for any settings in it."""
        rows = self.header.rows if self.header else ()
        return any(names_and_settings(row)[0] == names_and_settings(other)[0] for other in rows)


def find_bodies(rows: Sequence[Row], options: Options) -> list[Body]:
    """The table, and then any other tables, from the largest down."""
    bodies = [body for pattern in patterns(rows, options) for body in _bodies(rows, pattern)]
    bodies.sort(key=lambda body: (-body.size, -body.start))
    if options.skip is not None:
        bodies.sort(key=lambda body: not (body.is_first and body.pattern.valued))
    apart = bodies[:1]
    for body in apart:
        _settle_top(body, options)
        _settle_bottom(body, options)
        body.markers = list(_markers(body, options))
    for body in bodies[1:50]:
        is_apart = all(body.last_line < other.top or other.last_line < body.top for other in apart)
        if is_apart and (body.is_table or body.follows is apart[0]):
            apart.append(body)
    return apart


def refuse_near_tie(bodies: Sequence[Body]) -> None:
    """Ask which table is meant. Words between two runs of like rows may also be only a remark."""
    body, above = bodies[0], bodies[0].follows
    rivals = [above] if above and (above.is_table or (above.is_named and above.is_first)) else []
    rivals += [b for b in bodies[1:] if b.size >= NEAR_TIE * body.size or b.follows is body]
    if rivals:
        upper, lower = sorted([body, rivals[0]], key=lambda table: table.top)
        first, second = (row_range(table.top, table.last_line) for table in (upper, lower))
        raise Refusal(
            f"it has one table in {first} and another in {second}",
            {"read the first": {"skip": upper.top - 1}, "read the second": {"skip": lower.top - 1}}
            | ({"read both as one": {"comments": True}} if lower.follows is upper else {}),
        )


def _runs(roles: Sequence[Role], start: int, stop: int, clean: bool) -> Iterator[range]:
    """The stretches of rows that are clean data, or else those between them."""
    for is_clean, group in groupby(range(start, stop), lambda k: roles[k] is Role.DATA):
        if is_clean == clean and (places := list(group)):
            yield range(places[0], places[-1] + 1)


def _bodies(rows: Sequence[Row], pattern: Pattern) -> list[Body]:
    """Chain the runs of clean data into bodies, by what lies in the gaps between them."""
    roles = [pattern.role(row) for row in rows]
    bodies: list[Body] = []
    known: set[str] = set()  # the first words of the rows of text so far
    gap_start, in_doubt, whole_rows = 0, False, 0
    for run in _runs(roles, 0, len(rows), clean=True):
        gap, data = rows[gap_start : run.start], rows[run.start : run.stop][:_FIRST_ROWS]
        text = [row for row in gap if pattern.role(row) is Role.TEXT]
        unbroken = all(row.kinds.strip() for row in gap)
        is_new = bool(text) and not any(row.first_word in known for row in text)
        known.update(row.first_word for row in gap if WORD in row.kinds)
        body, gap_start, header = bodies[-1] if bodies else None, run.stop, None
        if body is None or not (body.is_named or body.stop - body.start > _SHORT_RUN):
            header = find_header(gap, data, pattern) if gap or not body else None
            starts = body is None or is_new or header is not None
        elif any(map(body.repeats_header, gap[-9:])):
            starts = in_doubt = is_new = False
        else:
            names = (
                row for row in text if row.kinds.count(WORD) > 1 and not pattern.is_spoilt(row)
            )
            is_settled = body.header and (body.stop - body.start > _SHORT_RUN or body.is_first)
            spoilt = unbroken and is_settled and not any(names)
            if text and not (spoilt or pattern.options.comments):
                header = find_header(gap, data, pattern)
            starts = header is not None or (is_new and len(text) > _LONGEST_MARKER)
        if starts:
            follows = body if unbroken and header and not in_doubt else None
            bodies.append(Body(rows, roles, pattern, header, run.start, run.stop, follows))
        # After unknown text, only several whole rows show that the table goes on.
        whole_rows = whole_rows * (not text) + sum(pattern.filled_share(r.kinds) == 1 for r in data)
        in_doubt |= is_new and len(text) + (not unbroken) > 1
        in_doubt &= not starts and whole_rows <= _SHORT_RUN
        bodies[-1].stop = bodies[-1].stop if in_doubt else run.stop
    return bodies


def _settle_top(body: Body, options: Options) -> None:
    """Take in the spoilt rows above the first clean one, and obey the options on the header."""
    rows, roles, pattern, header = body.rows, body.roles, body.pattern, body.header
    filled = [k for k in range(body.stop) if roles[k] >= Role.TEXT]
    declared = declared_header(rows[: body.start], pattern)
    if declared and not (header and pattern.valued):
        header = declared
    elif options.skip is not None and not body.is_first:
        has_words = pattern.count(rows[filled[0]].kinds, WORD) > 0
        header, body.start = Header.of(rows[filled[0]]) if has_words else None, filled[0]
    while not header and body.start and roles[body.start - 1] >= Role.RAGGED + pattern.labelled:
        kinds = rows[body.start - 1].kinds
        if pattern.filled_share(kinds) <= 0.5 or pattern.starts_with_stray(kinds):
            break
        body.start -= 1
    header = header or (Header.of(rows[body.start]) if options.header else None)
    if header and header.rows:
        below = [k for k in filled if rows[k].line > header.rows[-1].line]
        if options.header is False:
            below = [k for k in filled if rows[k].line >= header.rows[0].line]
            for k in below[: len(header.rows)]:
                roles[k] = Role.DATA if len(rows[k].kinds) == pattern.width else roles[k]
        elif options.units and below and not header.under:
            row = rows[below.pop(0)]
            header = Header(header.names, [*header.rows, row], row.texts, [row.line])
        body.start = next((k for k in below if roles[k] is not Role.TEXT), body.stop)
    body.header = None if options.header is False else header


def _settle_bottom(body: Body, options: Options) -> None:
    """Take in the spoilt rows under the last clean one, but no remarks."""
    pattern = body.pattern
    for k in (k for k in range(body.stop, len(body.rows)) if body.roles[k] >= Role.TEXT):
        row, role, between = body.rows[k], body.roles[k], body.roles[body.stop : k]
        is_label = pattern.labelled and row.kinds[pattern.first :][:1] == WORD
        new_word = pattern.starts_with_stray(row.kinds) or (
            is_label and not pattern.has_known_labels(row)
        )
        remark = new_word and len(row.filled) == 1 < len(pattern.used) and " " in row.filled[0]
        remark |= role is Role.TEXT and not pattern.is_spoilt(row)
        remark |= bool({*between} - {Role.COMMENT}) and (new_word or role is not Role.PARTIAL)
        if remark and options.footer is None:
            if between:
                return
            continue  # one remark may yet be followed by data
        body.stop = k + 1


def _markers(body: Body, options: Options) -> Iterator[Row]:
    """The rows among the data that are comments, repeat the header or open a section."""
    rows, roles, pattern = body.rows, body.roles, body.pattern
    preamble = [row for row in rows[: body.start] if not body.repeats_header(row)]
    openers = {row.first_word for row in preamble if WORD in row.kinds}
    gaps = {gap: [rows[k].kinds for k in gap] for gap in _runs(roles, body.start, body.stop, False)}
    counters = {tuple(kinds) for gap, kinds in gaps.items() if _restarts_count(body, gap)}
    for gap, kinds in gaps.items():
        repeats = [k for k in gap if pattern.valued and body.repeats_header(rows[k])]
        for k in (k for k in gap if roles[k] is not Role.BLANK):
            row, role = rows[k], roles[k]
            opens = role is Role.RAGGED or pattern.count(row.kinds, WORD) > 0
            opens &= row.kinds.lstrip()[0] == WORD and not pattern.has_known_labels(row)
            marks = tuple(kinds) in counters or (opens and row.first_word in openers)
            marks |= role is Role.TEXT and bool(options.comments or not pattern.is_spoilt(row))
            kept = options.comments is False and len(row.kinds) == pattern.width
            if role is Role.COMMENT or k in repeats or (opens and repeats) or (marks and not kept):
                yield row


def _restarts_count(body: Body, gap: range) -> bool:
    """Whether rows of a few numbers lie between two runs of the first column, and fit neither."""
    rows, pattern, filled = body.rows, body.pattern, [body.rows[k].filled for k in gap[:9]]
    if gap.start - 3 < body.start or gap.stop == body.stop or pattern.labelled or not filled[0]:
        return False
    around = (*rows[gap.start - 3 : gap.start + 1], rows[gap.stop])
    *before, first, after = np.array([any_number("".join(row.filled[:1])) for row in around], float)
    sparse = len(gap) < _LONGEST_MARKER and 2 * max(map(len, filled)) < len(pattern.used)
    return bool(sparse and all(np.diff(before) > 0) and after < first < before[-1])
