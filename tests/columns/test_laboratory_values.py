"""Results beyond a limit, elapsed times and stated units, on their way to slots."""

import io

import numpy as np
import pandas as pd
import pytest

from glassnet import InputError, read_table
from glassnet.columns.prepare import prepare

RESULTS = ["<0.8", 2.5, ">100", "n.d.", 40.0, 7.5]


def read(text):
    return read_table(io.StringIO(text))


def test_results_beyond_a_limit_keep_their_rows():
    prepared = prepare(pd.DataFrame({"a": RESULTS}), pd.Series(RESULTS, name="b"))
    np.testing.assert_array_equal(prepared.inputs[:, 0], [0.8, 2.5, 100, np.nan, 40, 7.5])
    assert prepared.targets[:, 0].tolist() == [0.8, 2.5, 100, 0.8, 40, 7.5]
    warnings = " ".join(str(note) for note in prepared.notes if note.is_warning)
    assert "took 2 results in 'b'" in warnings
    assert "took 'n.d.' in 1 row of 'b' as at most 0.8" in warnings


def test_not_determined_is_missing():
    assert len(prepare(np.arange(6), RESULTS, missing=["n.d."]).targets) == 5
    assert len(prepare(np.arange(5), [7.1, 6.8, "n.d.", 7.4, 6.5]).targets) == 4


def test_ranges_and_pairs_are_labels():
    X = pd.DataFrame({"age": ["<5", "5-9", ">9"] * 3, "mode": ["(1,2)", "(2,1)", "(1,1)"] * 3})
    assert all(column.categories for column in prepare(X, np.arange(9)).schema.inputs)


def test_an_elapsed_time_is_in_seconds_in_new_data_too():
    table = read("t,y\n00:05:00,1\n01:00:00,2\n25:00:00,4\n")
    schema = prepare(table[["t"]], table["y"]).schema
    assert schema.input_slots(read("t,z\n13:00:00,1\n"))[0].tolist() == [[46_800]]


def test_a_row_of_units_is_remembered():
    table = read("span,y\n[mm],mm\n300,1\n400,2\n500,4\n")
    schema = prepare(table[["span"]], table["y"]).schema
    for same in ("span,z\nmm,s\n350,1\n", "span,z\n350,1\n", "span,z\n350 mm,1\n"):
        assert schema.input_slots(read(same))[0].tolist() == [[350]]
    for other in ("span,z\nin,in\n12,1\n", "span,z\n12 in,1\n"):
        with pytest.raises(InputError, match="trained in 'mm', but is now in 'in'"):
            schema.input_slots(read(other))


def test_digits_with_a_word_are_refused_with_a_way_to_take_them_as_labels():
    X = pd.DataFrame({"gears": ["3", "4", "5", "not_applicable", "4", "3"]})
    with pytest.raises(InputError, match=r"X\.astype\(\{'gears': 'category'\}\)"):
        prepare(X, np.arange(6))
    assert (
        len(prepare(X.astype({"gears": "category"}), np.arange(6)).schema.inputs[0].categories) == 4
    )
