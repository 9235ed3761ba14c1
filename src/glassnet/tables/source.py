"""What a text file and a sheet have in common, so that one function makes a table of either."""

from collections.abc import Collection, Iterator
from typing import Protocol

import pandas as pd

from glassnet.tables.layout import Layout
from glassnet.tables.rows import Row
from glassnet.tables.sections import Sections


class Source(Protocol):
    """Rows of cells with a known layout. Columns are numbered from 0, and rows by their lines."""

    sample: list[Row]  # the first rows
    layout: Layout
    sections: Sections
    how: dict[str, object]  # by the name of the option that would set it
    notes: list[str]
    trailer: int  # how many rows of text under the table were cut off
    ragged: list[Row]  # the rows of the wrong length, once `cells` has been called

    @property
    def separator(self) -> str | None: ...

    def rows(self) -> Iterator[Row]:
        """Every row of the data."""

    def may_hold(self, mark: str) -> bool:
        """False if this character is surely in no cell of the data."""

    def cells(self, decimal: str, numeric: Collection[int]) -> pd.DataFrame:
        """The rows that are not empty, with NaN for an empty cell. `numeric` ones may be parsed."""

    def raw_blocks(self, rows: int) -> Iterator[pd.DataFrame]:
        """The cells as they were written, some rows at a time."""

    def check_rows(self, last_line: int) -> None:
        """Refuse a row of the wrong length, down to this line."""
