"""The table that goes round between `suggest` and the user, who fills in the results."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from glassnet.cli.data import named, read
from glassnet.cli.flags import ColumnFlags, ReadingFlags
from glassnet.cli.plan import read_plan
from glassnet.columns.column_roles import SETTING
from glassnet.columns.values import MissingMarkers
from glassnet.errors import InputError
from glassnet.tables.cells import PLUS_MINUS
from glassnet.tables.names import distinct_names, listed, prediction_columns
from glassnet.tables.number_format import attach_formats, attached_formats
from glassnet.tables.options import Options
from glassnet.tables.table import Table, open_table
from glassnet.tables.workbook import EARLIER_SHEET, PLAN_SHEET, campaign_sheets
from glassnet.tables.writing import Dialect, with_decimal_points, with_numbers

CANDIDATES_SHEET = "Candidates"


class RunSheet:
    """The runs so far. A campaign's workbook also has a `plan`, and other `sheets`."""

    def __init__(self, path: str | None, reading: ReadingFlags, labels: Sequence[str]) -> None:
        self.sheets = campaign_sheets(path) if path and reading.sheet is None else {}
        grid = self.sheets.pop(PLAN_SHEET, [])
        self.has_plan, self.path, self._reading = bool(self.sheets), path, reading
        self._labels = labels or read_plan(grid).rules.get("category", ())
        self.parts: list[Table] = []
        if path is not None and not self.has_plan:
            self.parts = [_read_runs(path, reading, self._labels)]
        elif path is not None:
            for name in [*{EARLIER_SHEET} & self.sheets.keys(), next(iter(self.sheets))]:
                self.parts.append(_read_runs(path, replace(reading, sheet=name), self._labels))
                del self.sheets[name]
        self.frame = _stacked([part.frame for part in self.parts])
        self.candidates: Table | None = None
        self.plan = read_plan(grid, list(self.frame.columns))
        self._match_plan()

    def _match_plan(self) -> None:
        for name in sorted({*self.plan.targets, *self.plan.roles} - set(self.frame.columns)):
            if name in self.plan.targets or self.plan.roles[name] == SETTING:
                raise InputError(
                    f"the sheet {PLAN_SHEET} names {name!r}, but the runs have no such column: "
                    f"add it, or spell the two alike. The columns are {listed(self.frame.columns)}"
                )

    def read_candidates(self, path: str | None) -> pd.DataFrame | None:
        """From that file, or else from the workbook. A column of labels in the runs is one here."""
        reading, has_own = self._reading, self.sheets.pop(CANDIDATES_SHEET, None)
        if path is None and has_own:
            path, reading = self.path, replace(reading, sheet=CANDIDATES_SHEET)
        if path is None:
            return None
        filled = self.frame.dropna(axis=1, how="all")
        labels = [name for name in filled.columns if filled[name].dtype.kind == "O"]
        self.candidates = read(path, reading, [*labels, *self._labels])
        return self.candidates.frame

    def new_rows(self, runs: pd.DataFrame, targets: list[str]) -> pd.DataFrame:
        """The table's own columns, with the results left blank, and then the predictions."""
        predictions = list(runs.loc[:, f"predicted_{targets[0]}" :].columns)
        options = self.candidates.frame if self.candidates else pd.DataFrame()
        inputs = [name for name in [*options.columns, *runs.columns] if name not in predictions]
        layout = list(self.frame.columns)
        if set(layout) <= set(targets):
            layout = [name for name in inputs if name not in targets] + targets
        layout += [name for name in runs.columns if name not in layout]
        new = runs.reindex(columns=list(dict.fromkeys(layout))).astype(object)
        for name in options.columns.intersection(new.columns):  # such as a sample's name
            if name not in targets and name not in predictions:
                new[name] = options.loc[runs.index, name]
        return new

    def units(self) -> dict[str, str]:
        """Those that were written in the cells, which a workbook shows as a format."""
        frames = [self.frame, *([self.candidates.frame] if self.candidates else [])]
        records = (item for frame in frames for item in attached_formats(frame).items())
        return {name: record.format.unit for name, record in records if record.format.unit}

    def dialect(self, out: str) -> Dialect:
        """That of the spreadsheet which wrote the runs. Standard output is plain, for scripts."""
        suffix, tables = Path(out).suffix.lower(), [*self.parts, self.candidates]
        source = next((table for table in tables if table and "separator" in table.how), None)
        if out == "-" or source is None:
            return Dialect("\t" if suffix == ".tsv" else ",")
        was = source.how["separator"]
        # Whole numbers show no decimal mark, but semicolons are what goes with a comma.
        has_fractions = (source.frame.select_dtypes("number") % 1 > 0).any(axis=None)
        has_comma = source.how.get("decimal") == "comma" or (
            was == "semicolon" and not has_fractions and self._reading.decimal is None
        )
        separator = ";" if was == "semicolon" or (has_comma and was != "comma") else ","
        is_tabbed = suffix == ".tsv" or (suffix != ".csv" and was == "tab")
        return Dialect("\t" if is_tabbed else separator, ".,"[has_comma])

    def as_text(
        self, new: pd.DataFrame, targets: list[str], with_data: bool, decimal: str
    ) -> pd.DataFrame:
        """The new rows are written as the old are, since a mixed column could not be read."""
        predicted, units = prediction_columns(targets, list(new.columns)), self.units()
        texts = {
            name: new[name].map(partial(_number_text, decimal, "" if name in predicted else unit))
            for name in map(str, new.columns)
            if (unit := units.get(name, "")) or decimal == ","
        }
        earlier = [
            written
            if decimal == ","
            else with_decimal_points(written, attached_formats(part.frame))
            for part in self.parts * with_data
            for written, _ in part.blocks(100_000)
        ]
        blocks = [block.astype(object) for block in (*earlier, new.assign(**texts))]
        return pd.concat(blocks)[new.columns]

    def earlier_rows(self) -> pd.DataFrame:
        return _stacked([workbook_cells(part) for part in self.parts]).astype(object)

    def stated_units(self) -> dict[str, str]:
        """Those of a row under the header."""
        units: dict[str, str] = {}
        for part in self.parts:
            if part.source and (header := part.source.bodies[0].header):
                by_place = dict(enumerate(header.units))
                units |= {name: by_place.get(place, "") for name, place in part.fields.items()}
        return units

    def other_cells(self) -> Iterator[list[Any]]:
        """The rows above, among and under the runs, and the cells beside them."""
        for part in self.parts:
            if part.source is None:
                continue
            body, places, lines = part.source.bodies[0], part.fields.values(), set(part.frame.index)
            header = body.header
            if header and len(header.rows) - len(header.under) == 1 >= len(header.under):
                lines |= {row.line for row in header.rows}
            for row in body.rows:
                cells = enumerate(row.cells)
                rest = [cell for k, cell in cells if row.line not in lines or k not in places]
                if rest := [cell for cell in rest if str(cell).strip()]:
                    yield rest


def workbook_cells(table: Table) -> pd.DataFrame:
    """Numbers as numbers, but for a cell such as `14.4 ± 0.5`, which holds more."""
    blocks = [table.frame.iloc[:0].astype(object)]
    for written, understood in table.blocks(100_000):
        has_more = written.map(lambda cell: bool(PLUS_MINUS.search(str(cell).strip())))
        blocks.append(with_numbers(written, understood).mask(has_more, written))
    return attach_formats(pd.concat(blocks), {})


def read_for_fitting(
    path: str, columns: ColumnFlags, reading: ReadingFlags
) -> tuple[Table, Any, ReadingFlags]:
    """The table, and the flags with what a campaign's workbook says of its columns."""
    if reading.sheet is not None or not campaign_sheets(path):
        return read(path, reading, columns.category), columns, reading
    sheet = RunSheet(path, reading, columns.category)
    plan, frame = sheet.plan, sheet.frame
    targets = named(frame, columns.target) or plan.targets
    marks = MissingMarkers(plan.rules.get("failed", ()))
    for name in targets:
        frame[name] = frame[name].mask(frame[name].map(marks.__contains__)).infer_objects()
    left_out = {*targets, *named(frame, columns.drop)}
    settings = [name for name, role in plan.roles.items() if role == SETTING]
    if not columns.use:
        use = tuple(name for name in settings if name not in left_out)
        columns = replace(columns, use=use, drop=() if use else columns.drop)
    category = columns.category or plan.rules.get("category", ())
    return (
        replace(sheet.parts[-1], frame=frame),
        replace(columns, target=tuple(targets), category=category),
        replace(reading, missing=reading.missing or plan.rules.get("missing", ())),
    )


def _read_runs(path: str, reading: ReadingFlags, labels: Sequence[str]) -> Table:
    """Before the first run, the table may be only a row of names."""
    try:
        return read(path, reading, labels)
    except InputError as error:
        with suppress(InputError):
            options = Options(
                reading.sheet, reading.separator, None, reading.encoding, header=False
            )
            table = open_table(path, options)
            if len(table.frame) == 1 and all(isinstance(name, str) for name in table.frame.iloc[0]):
                names = distinct_names(list(table.frame.iloc[0]))
                return Table(pd.DataFrame(columns=names, dtype=float), table.how, [])
        raise error from None


def _stacked(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """The earlier runs over the latest, in whose columns. Messages tell their rows apart."""
    if len(frames) < 2:
        return frames[0] if frames else pd.DataFrame()
    earlier, latest = frames
    earlier = earlier.rename(index=lambda line: f"{line} of {EARLIER_SHEET!r}")
    stacked = pd.concat([earlier.astype(object), latest.astype(object)]).infer_objects()
    names = dict.fromkeys([*latest.columns, *earlier.columns])
    return attach_formats(
        stacked[list(names)], attached_formats(earlier) | attached_formats(latest)
    )


def _number_text(decimal: str, unit: str, value: object) -> object:
    if not isinstance(value, int | float) or isinstance(value, bool) or np.isnan(value):
        return value
    digits = f"{100 * value if unit == '%' else value:.12g}".replace(".", decimal)
    return f"{digits}%" if unit == "%" else f"{digits} {unit}".strip()
