"""Turn dates and times into numbers: to order the rows, or as a trend, a season and an hour."""

import datetime
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, cast

import numpy as np
import pandas as pd

from glassnet.arrays import Floats
from glassnet.columns.raw import RawColumn, as_raw_table
from glassnet.columns.values import Factorized, MissingMarkers, as_numbers, holds_numbers
from glassnet.errors import InputError
from glassnet.tables.cells import is_missing_number
from glassnet.tables.units import clock_seconds

_DAY = 86_400
# The parts of a date that may be inputs, in the order in which they are tried, and their periods.
PERIODS = {"hour": 24.0, "day of year": 365.25, "days": None}
_FEWEST_VALUES = {"hour": 3, "day of year": 6, "days": 10}
_CLOCK = re.compile(r"(\d+)[:.](\d\d)(?:[:.](\d\d(?:[.,]\d+)?))? ?([ap]m)?", re.IGNORECASE)
_DAY_AND_MONTH = re.compile(r"(?:[A-Za-z]+,? )?(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d),?(.*)")
_MONTH_AND_YEAR = re.compile(r"([A-Za-z]{3,9})[- ](\d\d)")
_HAS_YEAR = re.compile(r"\d{4}|\d\d?[- ]?[A-Za-z]{3,9}[- ]?\d\d(?![:\d])")


@dataclass(frozen=True)
class DatePart:
    """How an input is worked out from a column of dates or times of day."""

    source: str
    part: Literal["hour", "day of year", "days"]  # the days are counted from 1970
    day_first: bool = True  # in a date such as 01/02/2024

    @property
    def name(self) -> str:
        return f"{self.source} ({self.part})"

    def values(self, cells: RawColumn, markers: MissingMarkers) -> Floats:
        """The part of each date."""
        if (
            holds_numbers(cells, markers)
            and not pd.isna(cells.values).all()
            and not _are_clocks(cells)
        ):
            raise InputError(
                f"column {self.source!r} was trained on dates or times, but has numbers"
            )
        return self.of_seconds(_read(cells, markers, self.day_first).seconds)

    def of_seconds(self, seconds: Floats) -> Floats:
        """The part of each of these seconds since 1970."""
        if self.part == "day of year":
            return pd.to_datetime(seconds, unit="s").day_of_year.to_numpy(
                np.float64, na_value=np.nan
            )
        return seconds % _DAY / 3600 if self.part == "hour" else seconds / _DAY


class _Times(NamedTuple):
    seconds: Floats  # since 1970 in UTC or, for clocks, since midnight
    are_clocks: bool = False
    day_first: bool = True


def date_parts(cells: RawColumn, markers: MissingMarkers) -> list[DatePart]:
    """The parts of these dates that vary enough to learn from. Dates in doubt have none."""
    try:
        seconds, are_clocks, day_first = _read(cells, markers)
    except InputError:
        return []
    seconds = seconds[~np.isnan(seconds)]
    # A cycle can be told from a trend only once it has come round again.
    days = np.ptp(seconds) / _DAY
    is_possible = {
        "hour": are_clocks or days > 1,
        "day of year": days > 400,
        "days": not are_clocks,
    }
    parts = (
        DatePart(cells.name, cast(Any, part), day_first) for part in PERIODS if is_possible[part]
    )
    return [
        part
        for part in parts
        if len(np.unique(part.of_seconds(seconds))) >= _FEWEST_VALUES[part.part]
    ]


def time_values(column: Any) -> Floats:
    """Return one float a row that rises with time, and NaN where the time is missing.

    Numbers stay as they are. Dates become seconds since 1970 in UTC, and durations and times of
    day become seconds. A date such as 01/02/2024 is refused if no other date tells the day from
    the month, and the two readings would put the rows in different orders.
    """
    given = as_raw_table("time", column)
    if given.width != 1:
        raise InputError(f"time must be one column, but it has {given.width}")
    cells, markers = given.column(0, given.names[0] if given.names else "time"), MissingMarkers(())
    if holds_numbers(RawColumn("", cells.values, ()), markers) and not _are_clocks(cells):
        return as_numbers(cells, markers)
    times = _read(cells, markers)
    return _past_midnight(times.seconds) if times.are_clocks else times.seconds


def _are_clocks(cells: RawColumn) -> bool:
    return clock_seconds(cells.values[pd.notna(cells.values).argmax()]) is not None


def _read(cells: RawColumn, markers: MissingMarkers, day_first: bool | None = None) -> _Times:
    """Without `day_first`, the dates themselves must show whether the day or the month is first."""
    if cells.values.dtype.kind == "M":
        return _Times(_seconds(pd.DatetimeIndex(cells.values)))
    distinct = Factorized.of(cells)
    present = (
        k for k, v in enumerate(distinct.values) if not (is_missing_number(v) or v in markers)
    )
    texts = {k: str(distinct.values[k]).strip() for k in present}
    seconds = np.full(len(distinct.values), np.nan)
    if clocks := _clock_seconds(list(texts.values())):
        seconds[list(texts)] = clocks
    elif day_first is None:
        seconds[list(texts)], day_first = _date_seconds(cells.name, list(texts.values()))
    else:
        seconds[list(texts)] = _parse_dates(list(texts.values()), day_first)
    for code, text in texts.items():
        if np.isnan(seconds[code]):
            place = cells.place(int(np.argmax(distinct.codes == code)))
            raise InputError(
                f"column {cells.name!r} should hold times, but {place} has {text!r:.60}: "
                "write dates as 2024-01-31 or 2024-01-31 18:30:00"
            )
    return _Times(distinct.spread(seconds.tolist()), bool(clocks), day_first is not False)


def _seconds(moments: pd.DatetimeIndex) -> Floats:
    since_1970 = moments.tz_localize(None).to_numpy() - np.datetime64(0, "s")
    return np.asarray(since_1970 / np.timedelta64(1, "s"))


def _clock_seconds(texts: list[str]) -> list[float] | None:
    """Seconds for times such as 18:30, 6:30 pm or 18.30.00. None if the texts are anything else."""
    clocks = [match for text in texts if (match := _CLOCK.fullmatch(text))]
    if len(clocks) < len(texts):
        return None
    if all(_is_dotted_date(text) for text in texts):
        return None
    seconds = []
    for hours, minutes, rest, half in (clock.groups("") for clock in clocks):
        hour = int(hours) % 12 + 12 * (half.lower() == "pm") if half else int(hours)
        seconds.append(3600 * hour + 60 * int(minutes) + float(rest.replace(",", ".") or 0))
    return seconds


def _is_dotted_date(text: str) -> bool:
    with suppress(ValueError):
        return bool(datetime.datetime.strptime(text, "%d.%m.%y" if len(text) < 9 else "%d.%m.%Y"))
    return False


def _past_midnight(seconds: Floats) -> Floats:
    """Add a day at each midnight, if the clock goes back nowhere else."""
    known = np.flatnonzero(~np.isnan(seconds))
    steps = np.diff(seconds[known])
    if (steps[steps < 0] < -_DAY / 2).all() and 2 * np.sum(steps < 0) < len(steps):
        seconds[known[1:]] += _DAY * np.cumsum(steps < 0)
    return seconds


def _date_seconds(name: str, texts: list[str]) -> tuple[Floats, bool]:
    """Seconds since 1970 for each text, or NaN if it is no date; and whether the day is first."""
    numeric = [match for text in texts if (match := _DAY_AND_MONTH.fullmatch(text))]
    readings = [(_parse_dates(texts, day_first=True), True)]
    if all(match[2] == "." or int(match[1]) > 12 for match in numeric):
        return readings[0]  # nobody writes the month first with full stops
    readings.append((_parse_dates(texts, day_first=False), False))
    if any(np.isnan(seconds).any() for seconds, _ in readings):
        return min(readings, key=lambda reading: np.isnan(reading[0]).sum())
    ranks = [np.unique(seconds, return_inverse=True)[1] for seconds, _ in readings]
    if not np.array_equal(ranks[0], ranks[1]):
        example = next((match[0] for match in numeric if match[1] != match[3]), texts[0])
        raise InputError(
            f"in column {name!r}, {example!r} may have the day or the month first, and the order "
            "of the rows depends on which: write the dates as 2024-01-31"
        )
    return min(readings, key=lambda reading: np.ptp(reading[0]))  # twelve days, sooner than months


def _parse_dates(texts: list[str], day_first: bool) -> Floats:
    def year_first(text: str) -> str:
        """pandas would swap a day and a month that do not fit, and make up a missing year."""
        if match := _DAY_AND_MONTH.fullmatch(text):
            day, month = (match[1], match[3]) if day_first else (match[3], match[1])
            date = f"{_full_year(match[4])}-{month:0>2}-{day:0>2}{match[5]}"
            return date if int(month) <= 12 else ""
        if match := _MONTH_AND_YEAR.fullmatch(text):
            return f"1 {match[1]} {_full_year(match[2])}"
        return text if _HAS_YEAR.search(text) else ""

    spelt = pd.Index([year_first(text) for text in texts], dtype=object)
    return _seconds(pd.to_datetime(spelt, format="mixed", errors="coerce", utc=True))


def _full_year(digits: str) -> str:
    """Two digits mean 1969 to 2068, as in POSIX."""
    return digits if len(digits) == 4 else ("20" if digits < "69" else "19") + digits
