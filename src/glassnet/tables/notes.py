"""Say what the reader left out, and where a file could have been meant in another way."""

from collections.abc import Iterator

import pandas as pd

from glassnet.tables.cells import number
from glassnet.tables.footer import total_notes
from glassnet.tables.names import listed, row_range, some_rows
from glassnet.tables.number_format import OTHER_MARK, decimal_votes
from glassnet.tables.options import DECIMALS, SPACES, Options, word_for
from glassnet.tables.rows import filled_cells, is_value
from glassnet.tables.source import Source


def layout_notes(source: Source, options: Options) -> Iterator[str]:
    """Notes on the rows and columns that were not read as data."""
    layout, sections = source.layout, source.sections
    skipped = [r for r in layout.above if r.line < layout.top]
    if options.skip is None and not all(layout.pattern.is_comment(r.cells) for r in skipped):
        shown = listed(filled_cells(layout.header.cells), 3) if layout.header else ""
        yield (
            f"the table starts in row {layout.top}{f' ({shown})' if shown else ''}; "
            "if not, say how many rows to --skip"
        )
    if layout.header is None and options.header is None:
        remedy = "if it has one, say --header"
        words = skipped[-1].cells if skipped and source.separator == SPACES else ()
        if len(words) > 1 and not all(map(is_value, words[1:])):
            remedy = (
                f"if row {skipped[-1].line} is one, give it {layout.pattern.width} names, and "
                "put those that hold spaces in double quotes"
            )
        yield f"found no header, so the columns are x1, x2, ...; {remedy}"
    if layout.units and options.units is None:
        rows = row_range(layout.units[0].line, layout.units[-1].line)
        yield f"read {rows} as units; if that is wrong, say --no-units"
    if layout.header and list(layout.header.cells[layout.pattern.end - 1 :][:1]) == [""]:
        yield "the header has fewer names than there are columns, so the last have none"
    if layout.settings:
        places = listed((k + 1 for k in sorted(layout.settings)), 10)
        yield f"left out the file's columns {places}, which list settings beside the data"
    yield from layout.notes
    yield from sections.notes()
    if sections.commented_out and options.comments is None:
        yield (
            f"left out {some_rows(sections.commented_out)}, starting with "
            f"{' or '.join(sorted(layout.pattern.marks))}, as comments; "
            "--no-comments keeps every row"
        )


def cell_notes(
    written: pd.DataFrame,
    understood: pd.DataFrame,
    separator: str | None,
    decimal: str,
    options: Options,
) -> Iterator[str]:
    """Notes on rows and cells that were read as data, though perhaps not as they were meant."""
    if options.footer is None:
        yield from total_notes(written)
    for name, column in written.items():
        if column.dtype.kind != "O":
            continue
        texts = [cell for cell in column.unique().tolist() if type(cell) is str]
        if understood[name].dtype.kind in "if":
            yield from _percent_notes(str(name), texts, decimal)
            if options.decimal is None:
                yield from _thousands_notes(str(name), texts, decimal)
        elif separator is not None:
            # Two stray quotes, such as ditto marks, make one cell of all the rows between them.
            least = max(1, written.shape[1] - 1)
            if long := [text for text in texts if "\n" in text and text.count(separator) >= least]:
                yield (
                    f"in {some_rows(column.index[column.isin(long)])}, the quoted text under "
                    f"{name!r} runs over several lines: if those are rows, delete the stray quotes"
                )


def _thousands_notes(name: str, written: list[str], decimal: str) -> Iterator[str]:
    """`1,234` is a guess unless the column also has a cell such as `1,234.5`."""
    other = OTHER_MARK[decimal]
    votes = decimal_votes(text for text in written if other in text)
    if votes.ambiguous and votes.decimal is None:
        yield (
            f"read {votes.ambiguous!r} in {name!r} as {number(votes.ambiguous, decimal):g}; "
            f"if that is wrong, say --decimal {word_for(other, DECIMALS)}"
        )


def _percent_notes(name: str, written: list[str], decimal: str) -> Iterator[str]:
    if percent := next((text for text in written if "%" in text), None):
        plain = (text for text in written if "%" not in text and (number(text, decimal) or 0) > 1)
        if large := next(plain, None):
            yield (
                f"{name!r} has both {percent!r}, read as a fraction, and {large!r}, read as it "
                "stands: write % in all of its cells or in none"
            )
