"""The table that goes round between `suggest` and the user, who fills in the results."""

from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd

from glassnet.cli.data import named, read
from glassnet.cli.flags import ColumnFlags, ReadingFlags
from glassnet.cli.roles import training_data
from glassnet.errors import InputError
from glassnet.tables.names import prediction_columns
from glassnet.tables.number_format import attached_formats
from glassnet.tables.options import Options
from glassnet.tables.table import Table, open_table
from glassnet.tables.writing import with_decimal_points, with_numbers


class RunSheet:
    def __init__(self, path: str | None, columns: ColumnFlags, reading: ReadingFlags) -> None:
        self._columns, self._reading = columns, reading
        self._candidates = pd.DataFrame()
        if path is None:
            self._table = Table(pd.DataFrame(columns=list(columns.target), dtype=float), {}, [])
            self.X, self.y = pd.DataFrame(), self._table.frame
        else:
            self._table = _read_runs(path, reading, columns)
            self.X, y, _ = training_data(self._table.frame, columns, reading)
            self.y = y.to_frame() if isinstance(y, pd.Series) else y  # which keeps its format

    def read_candidates(self, path: str) -> pd.DataFrame:
        """A column of labels in the runs is one here too."""
        labels = [name for name in self.X.columns if self.X[name].dtype.kind == "O"]
        frame = read(path, self._reading, [*labels, *self._columns.category]).frame
        self._candidates = frame
        if self.X.shape[1]:
            return frame
        frame = frame.astype(dict.fromkeys(named(frame, self._columns.category), "category"))
        left_out = named(frame, self._columns.drop)
        return frame[named(frame, self._columns.use) or list(frame.columns.drop(left_out))]

    def to_fill_in(self, runs: pd.DataFrame, with_data: bool, for_workbook: bool) -> pd.DataFrame:
        """The table's own columns, with the results left blank, and then the predictions."""
        layout, targets = list(self._table.frame.columns), list(self.y.columns)
        predictions = list(runs.loc[:, f"predicted_{targets[0]}" :].columns)
        if not self.X.shape[1]:
            layout = [*(self._candidates.columns.difference(targets, sort=False)), *runs.columns]
            layout = [name for name in layout if name not in predictions] + targets
        names = list(dict.fromkeys([*layout, *predictions]))
        new = runs.reindex(columns=names).astype(object)
        spare = [name for name in names if name not in [*runs, *targets]]
        for name in self._candidates.columns.intersection(spare):  # such as a sample's name
            new[name] = self._candidates.loc[runs.index, name]
        formats = attached_formats(self._table.frame)
        for name in () if for_workbook else runs.columns.intersection(list(formats)):
            if (unit := formats[name].format.unit) and name not in prediction_columns(
                targets, names
            ):
                new[name] = new[name].map(partial(_with_unit, unit=unit))
        earlier = []
        for written, understood in self._table.blocks(100_000) if with_data and len(self.y) else ():
            if not for_workbook:
                earlier.append(with_decimal_points(written, formats))
            else:
                is_text = "separator" in self._table.how
                earlier.append(with_numbers(written, understood) if is_text else written)
        return pd.concat([*(block.astype(object) for block in earlier), new])[names]


def _read_runs(path: str, reading: ReadingFlags, columns: ColumnFlags) -> Table:
    """Before the first run, the table may be only a row of names."""
    try:
        return read(path, reading, columns.category)
    except InputError as error:
        with suppress(InputError):
            options = Options(
                reading.sheet, reading.separator, None, reading.encoding, header=False
            )
            cells = open_table(path, options).frame
            if len(cells) == 1 and all(isinstance(name, str) for name in cells.iloc[0]):
                return Table(pd.DataFrame(columns=list(cells.iloc[0]), dtype=float), {}, [])
        raise error from None


def _with_unit(value: object, unit: str) -> object:
    """As the column's other cells are written, since a mixed column could not be read."""
    if not isinstance(value, int | float) or np.isnan(value):
        return value
    return f"{100 * value:.12g}%" if unit == "%" else f"{value:.12g} {unit}"
