import numpy as np
import pandas as pd
import pytest

from glassnet import InputError
from glassnet.columns.schema import Column, Schema

NAN = float("nan")
SCHEMA = Schema(
    inputs=(Column("Load"), Column("grade", ("2", "A", "b"))),
    targets=(Column("ok", ("no", "yes")),),
    given=("day", "Load", "grade"),
)


def slots(X, schema=SCHEMA):
    return schema.input_slots(X)[0].tolist()


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"other": [0], " GRADE ": ["a"], "load": [5]}),
        pd.DataFrame({"Load": [5], "grade": ["A"]}).iloc[0],
        {"Load": 5, "grade": "A"},
        [{"Load": 5, "grade": "A"}],
        [["Monday", 5, "A"]],
        [[5, "A"]],
        [5, "A"],
    ],
)
def test_every_way_to_give_a_row(X):
    assert slots(X) == [[5, 1]]


def test_a_flat_array_is_a_column_for_one_input():
    assert slots([1, 2], Schema((Column("x1"),), SCHEMA.targets, ("x1",))) == [[1], [2]]


def test_names_that_differ_only_in_case_stay_apart():
    schema = Schema((Column("t"), Column("T")), SCHEMA.targets, ("t", "T"))
    assert slots({"T": [1], "t": [2]}, schema) == [[2, 1]]
    with pytest.raises(InputError, match="no column 't'"):
        slots({"T": [1]}, schema)


def test_a_missing_column_or_a_wrong_shape_is_named():
    with pytest.raises(InputError, match=r"no column 'Load' \(did you mean 'loads'"):
        slots({"loads": [1], "grade": ["A"]})
    with pytest.raises(InputError, match=r"shape \(1, 4\)"):
        slots([[1, 2, 3, 4]])


def test_an_unseen_label_is_missing_with_a_note():
    found, notes = SCHEMA.input_slots({"Load": [1, 2, 3], "grade": ["Z", 2.0, "NA"]})
    np.testing.assert_array_equal(found[:, 1], [NAN, 0, NAN])
    assert len(notes) == 1
    assert notes[0].endswith(": 'Z'")


def test_targets_to_slots_and_back():
    found = SCHEMA.target_slots(["Yes", "maybe", None, "no"])
    np.testing.assert_array_equal(found[:, 0], [1, -1, NAN, 0])
    assert SCHEMA.labels(np.array([[1], [0]])).tolist() == [["yes"], ["no"]]
    mixed = Schema(SCHEMA.inputs, (*SCHEMA.targets, Column("n", (3, 5))), SCHEMA.given)
    assert mixed.labels(np.array([[0, 1]])).tolist() == [["no", 5]]
    assert mixed.target_slots({"n": [5], "ok": ["no"]}).tolist() == [[0, 1]]


def test_columns_labelled_by_integers_are_found_by_label():
    frame = pd.DataFrame([[10, 20, 30]])
    unnamed = Schema((Column("x1"), Column("x3")), (Column("y1"), Column("y2")), ("x1", "x2", "x3"))
    for X in (frame, frame[[2, 0, 1]], frame[[2, 0]], frame[[2, 1, 0]].iloc[0]):
        assert slots(X, unnamed) == [[10, 30]]
    assert slots(frame.set_axis([5, 6, 7], axis=1), unnamed) == [[10, 30]]
    assert unnamed.target_slots(frame[[1, 0]]).tolist() == [[10, 20]]
    reordered = Schema((Column("1"), Column("0")), SCHEMA.targets, ("1", "0"))
    for X in (frame, frame[[0, 1]], frame[[1, 0]], frame[[0, 1]].iloc[0], [[20, 10]]):
        assert slots(X, reordered) == [[20, 10]]


def test_a_label_with_a_unit_is_found_as_the_number_that_a_reader_makes_of_it():
    schema = Schema((Column("supply", ("12 V", "5 V")),), SCHEMA.targets, ("supply",))
    assert slots([5, 12], schema) == [[1], [0]]
