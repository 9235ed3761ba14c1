import datetime

import numpy as np
import pandas as pd
import pytest

from glassnet import InputError
from glassnet.columns.prepare import prepare
from glassnet.columns.times import time_values

NAN = float("nan")
HOUR, DAY = 3600, 86_400
MARCH = 1_709_251_200  # 1 March 2024


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ([3, 1, None], [3, 1, NAN]),
        (["1,5", "2", "NA"], [1.5, 2, NAN]),
        (pd.Categorical([2020, 2021]), [2020, 2021]),
        (pd.to_timedelta(["90s", None, "1h"]), [90, NAN, HOUR]),
        ([datetime.timedelta(minutes=1), None], [60, NAN]),
        (["0 days 00:01:00", "1 days 00:00:00"], [60, DAY]),
        (["9:30 pm", "12:15 AM", "", "8:00 pm"], [21.5 * HOUR, HOUR / 4, NAN, 20 * HOUR]),
        (["18.00.00", "19.30.00"], [18 * HOUR, 19.5 * HOUR]),
        ([datetime.time(1), datetime.time(2, 0, 0, 500_000)], [HOUR, 2 * HOUR + 0.5]),
        (["22:00", "23:00", "00:00", "01:00"], np.array([22, 23, 24, 25]) * HOUR),
    ],
)
def test_numbers_durations_and_times_of_day(column, expected):
    np.testing.assert_array_equal(time_values(column), expected)


@pytest.mark.parametrize(
    ("column", "days"),
    [
        (pd.Series(pd.to_datetime(["2024-03-02", None])), [1, NAN]),
        (np.array(["2024-03-02", "NaT"], "datetime64[D]"), [1, NAN]),
        (pd.Series(pd.to_datetime(["2024-03-02 01:00+01:00", None])), [1, NAN]),
        ([datetime.date(2024, 3, 3), datetime.datetime(2024, 3, 1, 12)], [2, 0.5]),
        (["2024-03-02T12:00:00Z", "2024/03/01", "n/a"], [1.5, 0, NAN]),
        (["02/03/2024", "13/03/2024 12:00"], [1, 12.5]),
        (["3/2/24 6:00 PM", "3/13/24"], [1.75, 12]),
        (["02.03.2024", "01.04.2024"], [1, 31]),
        (["02.03.24", "01.04.24"], [1, 31]),
        (["2 Mar 2024", "March 5, 2024", "07-Mar-24"], [1, 4, 6]),
        (["Apr-24", "Mar-24"], [31, 0]),
        (["01/03/2024", "02/03/2024", "03/03/2024"], [0, 1, 2]),  # one order either way
    ],
)
def test_dates(column, days):
    np.testing.assert_array_equal(time_values(column), MARCH + DAY * np.array(days))


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (["01/02/2024", "02/01/2024"], "'01/02/2024' may have the day or the month first"),
        (["13/01/2024", "01/13/2024"], "row 1 has '01/13/2024'"),
        (["2024-01-01", "soon"], "row 1 has 'soon'"),
        (["1-Mar", "2-Mar"], "row 0 has '1-Mar'"),
        ([[1, 2], [3, 4]], "one column"),
        ([1, np.inf], "inf in row 1"),
    ],
)
def test_refusals(column, message):
    with pytest.raises(InputError, match=message):
        time_values(column)


@pytest.mark.parametrize(
    ("dates", "parts"),
    [
        (pd.date_range("2024-01-01", periods=50, freq="5h"), ["hour", "days"]),
        (pd.date_range("2024-01-01", periods=50, freq="10D"), ["day of year", "days"]),
        ([f"{hour}:30" for hour in range(8, 18)], ["hour"]),
        (["01/02/2024", "02/01/2024", "03/01/2024"] * 5, []),
    ],
)
def test_the_parts_of_a_date_that_are_offered(dates, parts):
    X = pd.DataFrame({"at": dates, "x": np.arange(len(dates)) % 3})
    inputs = prepare(X, np.arange(len(X)), dates=True).schema.inputs
    assert [column.name for column in inputs] == ["x", *(f"at ({part})" for part in parts)]
