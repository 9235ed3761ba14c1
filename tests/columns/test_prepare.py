import numpy as np
import pandas as pd
import pytest

from glassnet import InputError, limits
from glassnet.columns.prepare import prepare
from glassnet.columns.schema import Column

NAN = float("nan")
ROWS = 40
RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=ROWS), RANDOM.normal(size=ROWS)


def with_column(values, name="c", **options):
    return prepare(pd.DataFrame({"x": X, name: values}), Y, **options)


def cycle(*values):
    return [values[row % len(values)] for row in range(ROWS)]


def test_xor_from_lists():
    prepared = prepare([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    assert prepared.schema.inputs == (Column("x1"), Column("x2"))
    assert prepared.schema.targets == (Column("y", (0, 1)),)
    assert prepared.targets.tolist() == [[0], [1], [1], [0]]
    assert prepared.notes == []


@pytest.mark.parametrize(
    ("y", "task", "classes"),
    [
        ([True, False, True], None, (False, True)),
        ([0.0, 1.0, NAN], None, (0, 1)),
        (["b", "a", " B"], None, ("B", "a")),
        (pd.Categorical([3, 5, 3]), None, (3, 5)),
        ([3, 10, 7], "classification", (3, 7, 10)),
        ([3, 10, 7], None, None),
        ([1, 1, 1], None, None),
        ([0, 1, 1], "regression", None),
        (["1.5", "2", "NA"], None, None),
    ],
)
def test_the_task(y, task, classes):
    schema = prepare([1, 2, 3], y, task=task).schema
    assert schema.targets[0].categories == classes
    assert schema.task == ("classification" if classes else "regression")


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("c", [0.1] * ROWS, "constant"),
        ("c", ["a"] * ROWS, "constant"),
        ("c", [None] * ROWS, "empty"),
        ("c", pd.date_range("2024-01-01", periods=ROWS), "dates"),
        ("c", pd.date_range("2024-01-01", periods=ROWS, tz="UTC"), "dates"),
        ("c", cycle("31/01/2024", "1 Feb 2024", "18.00.00", "9:30 pm"), "dates"),
        ("c", cycle("1-Mar", "2. März 2024"), "dates"),
        ("c", [f"S{row}" for row in range(ROWS)], "an id"),
        ("PassengerId", RANDOM.permutation(1000)[:ROWS], "an id"),
        ("Start date", range(45_000, 45_000 + ROWS), "dates"),
        ("No.", range(ROWS), "an id"),
        ("c", [f"looks fine on day {row}" for row in range(ROWS)], "free text"),
    ],
)
def test_columns_that_are_left_out(name, values, reason):
    prepared = with_column(values, name)
    assert prepared.schema.inputs == (Column("x"),)
    assert prepared.schema.given == ("x", name)
    assert f"left out {name!r}" in str(prepared.notes[0])
    assert reason in str(prepared.notes[0])


@pytest.mark.parametrize(
    ("name", "values"),
    [("time", range(ROWS)), ("pipe ID", X), ("NO", range(0, 200, 5)), ("c", cycle("x", None))],
)
def test_columns_that_only_look_useless(name, values):
    assert len(with_column(values, name).schema.inputs) == 2


def test_something_is_kept_to_learn_from():
    assert prepare(pd.DataFrame({"id": range(ROWS)}), Y).inputs.shape == (ROWS, 1)
    assert prepare(np.ones((ROWS, 2)), Y).inputs.shape == (ROWS, 2)
    assert with_column([0.1] * ROWS, keep_all=True).inputs.shape == (ROWS, 2)


def test_spacing_and_unicode_form_never_tell_labels_apart():
    prepared = with_column(cycle("café", "café", " cafe\u0301 ", "tea", "?"))
    assert prepared.schema.inputs[1].categories == ("café", "tea")
    np.testing.assert_array_equal(prepared.inputs[:5, 1], [0, 0, 0, 1, NAN])


def test_case_tells_labels_apart_where_each_spelling_is_common():
    genotypes = ["AA"] * 25 + ["Aa"] * 14 + ["aa"]
    prepared = with_column(genotypes)
    assert prepared.schema.inputs[1].categories == ("AA", "Aa", "aa")
    assert prepared.inputs[[0, 30, 39], 1].tolist() == [0, 1, 2]
    assert prepare(X, genotypes).targets[[0, 30, 39], 0].tolist() == [0, 1, 2]
    slots, notes = prepared.schema.input_slots({"x": [0, 0], "c": [" Aa", "aA"]})
    np.testing.assert_array_equal(slots[:, 1], [1, NAN])
    assert "'aA'" in notes[0]


def test_a_rare_spelling_is_merged_with_a_note_unless_the_column_is_categorical():
    metals = ["Steel"] + ["steel"] * 19 + ["tin"] * 20
    prepared = with_column(metals)
    assert prepared.schema.inputs[1].categories == ("steel", "tin")
    assert prepared.inputs[0, 1] == 0
    assert "'Steel' as 'steel'" in str(prepared.notes[0])
    assert "'Steel' as 'steel'" in str(prepare(X, metals).notes[0])
    assert len(with_column(pd.Categorical(metals)).schema.inputs[1].categories) == 3


def test_labels_that_differ_by_a_stray_mark_are_noted():
    assert "'tin' and 'tin.'" in str(with_column(cycle("tin", "tin.", "zinc")).notes[0])
    assert with_column(cycle("A+", "A", "A-")).notes == []


def test_na_is_a_label_only_among_codes():
    assert with_column(cycle("DE", "NA", "FR")).schema.inputs[1].categories == ("DE", "FR", "NA")
    assert with_column(cycle("M", "NA", "F")).schema.inputs[1].categories == ("F", "M")


@pytest.mark.parametrize("bad", ["abc", "~0.5", np.inf, "-inf"])
def test_a_stray_cell_is_named_by_its_own_row(bad):
    values, y = list(X), Y.copy()
    values[7], y[2] = bad, NAN
    with pytest.raises(InputError, match=rf"'c'.*(row 7.*{bad}|{bad}.*row 7)"):
        prepare(pd.DataFrame({"c": values}), y)


def test_many_different_typos_do_not_make_categories():
    grades = [f"typo {row}" if row % 50 == 0 else row % 5 for row in range(1000)]
    with pytest.raises(InputError, match="row 0 has 'typo 0'"):
        prepare(pd.DataFrame({"grade": grades}), np.arange(1000))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (("462 g", "1,200.5 g", "NA"), [462, 1200.5, NAN]),
        (("5V", "12V", "0"), [5, 12, 0]),
        (("-3,5 °C", "20 °C", "1e2 °C"), [-3.5, 20, 100]),
        (("1 day", "2 days", "30 days"), [1, 2, 30]),
        (("1.5 bags", "2.5 bags", "3.5 bags", "4.5 bags"), [1.5, 2.5, 3.5]),
    ],
)
def test_one_unit_in_every_cell_makes_numbers(cells, expected):
    prepared = with_column(cycle(*cells))
    np.testing.assert_array_equal(prepared.inputs[:3, 1], expected)
    assert "read 'c' as numbers, in " in str(prepared.notes[-1])


@pytest.mark.parametrize(
    "cells", [("900 g", "1.2 kg"), ("900g", "1kg"), ("3 days", "2 weeks"), ("900 g", "12")]
)
def test_mixed_units_are_refused_by_name(cells):
    with pytest.raises(InputError, match=f"'c' has numbers in .*row 1 has '{cells[1]}'.*one unit"):
        with_column(cycle(*cells))


@pytest.mark.parametrize(
    "cells",
    [("2 door", "4 door"), ("1st", "2nd"), ("1A", "2C", "3F"), ("2D", "3D"), ("5 V", "off")],
)
def test_labels_that_start_with_a_number_stay_labels(cells):
    assert with_column(cycle(*cells)).schema.inputs[1].categories == tuple(sorted(cells))


def test_numbers_held_as_text():
    assert with_column(cycle("1,5", "2", "1.000,25")).inputs[:3, 1].tolist() == [1.5, 2, 1000.25]
    with pytest.raises(InputError, match="decimals or thousands"):
        with_column(cycle("1,500", "2"))


def test_a_marker_is_suggested_applied_and_remembered():
    values = np.where(np.arange(ROWS) < 5, -200, X)
    assert "missing=[-200]" in str(with_column(values).notes[0])
    prepared = with_column(values, missing=[-200, "bdl"])
    assert np.isnan(prepared.inputs[:, 1]).sum() == 5
    slots, _ = prepared.schema.input_slots({"x": ["bdl", 1], "c": [2, "-200.0"]})
    np.testing.assert_array_equal(slots, [[NAN, 2], [1, NAN]])
    assert with_column(np.maximum(X, 0)).notes == []


def test_rows_with_no_target_are_dropped_and_counted():
    prepared = prepare([1, 2, 3, 4], [[1, 2], [NAN, 3], [4, 5], [6, None]])
    assert prepared.kept.tolist() == [True, False, True, False]
    assert prepared.inputs.tolist() == [[1], [3]]
    assert "2 of 4 rows" in str(prepared.notes[0])


def test_the_callers_data_cannot_be_changed():
    given = np.array([[1.0, -200], [2, 3], [4, 5]])
    for missing in ((), (-200,)):
        assert not prepare(given, [1, 2, 3], missing=missing).inputs.flags.writeable
        assert given[0, 1] == -200
        assert given.flags.writeable


def test_nullable_and_masked_values_are_missing():
    frame = pd.DataFrame({"a": [1, None, 3], "b": [True, None, False], "c": ["u", None, "v"]})
    assert np.isnan(prepare(frame.convert_dtypes(), [1, 2, 3]).inputs[1]).all()
    assert np.isnan(prepare(np.ma.masked_equal([1, 2, 3], 2), [1, 2, 3]).inputs[1, 0])


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([1, 2], [1, 2, 3], "2 rows, but y has 3"),
        ([], [], "no rows"),
        ([[1, 2], [3]], [1, 2], "one length"),
        (np.zeros((2, 2, 2)), [1, 2], r"shape \(2, 2, 2\)"),
        ("data.csv", [1], "read_table"),
        ([1j, 2], [1, 2], "complex"),
        ([1, 2], [NAN, NAN], "no row has a value"),
        ([1, 2], ["a", "a"], "one class"),
        ([1, 2], {"a": ["u", "v"], "b": [1.5, 2]}, "one at a time"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), [1], "named 'a'"),
        (["2024-01-01", "2024-01-02"], [1, 2], "no column can be an input"),
    ],
)
def test_refusals(X, y, message):
    with pytest.raises(InputError, match=message):
        prepare(X, y)


def test_too_many_categories(monkeypatch):
    monkeypatch.setattr(limits, "CATEGORIES", 2)
    monkeypatch.setattr(limits, "INPUT_LABELS", 2)
    with pytest.raises(InputError, match="3 categories"):
        with_column(cycle("a", "b", "c"))
    with pytest.raises(InputError, match="3 classes"):
        prepare(X, cycle("a", "b", "c"))


@pytest.mark.parametrize(
    ("x_shape", "y_shape", "side"),
    [((1, 9), (1, 9), "both"), ((3, 9), (1, 9), "both"), ((3, 9), 9, "X"), ((9, 3), (1, 9), "y")],
)
def test_cases_in_columns_are_to_be_transposed(x_shape, y_shape, side):
    with pytest.raises(InputError, match=f"transpose {side}"):
        prepare(RANDOM.normal(size=x_shape), RANDOM.normal(size=y_shape))


def test_as_many_inputs_as_targets_and_fewer_rows_get_a_note():
    assert "transpose" in str(prepare(X.reshape(2, 20), Y.reshape(2, 20)).notes[0])
    assert prepare(np.eye(8), np.eye(8)).notes == []


def test_a_duration_is_a_number_of_seconds():
    durations = pd.Series(pd.to_timedelta(cycle(1, 2.5, None), unit="min"))
    for given in (durations, durations.astype(object), durations.map(str, na_action="ignore")):
        np.testing.assert_array_equal(with_column(given).inputs[:3, 1], [60, 150, NAN])
    assert prepare(X, durations).targets[:2].tolist() == [[60], [150]]


def test_the_note_on_a_date_says_how_to_use_it():
    (note,) = with_column(pd.date_range("2024-01-01", periods=ROWS), "start day").notes
    assert "turn it into a number" in str(note)
    assert "time='start day'" in str(note)
