import numpy as np
import pandas as pd
import pytest

from glassnet import InputError, fit
from glassnet.columns.measurements import validation_slots
from glassnet.columns.prepare import prepare
from glassnet.columns.raw import align_rows

X = pd.DataFrame({"x": [1.0, 2, 3]}, index=["a", "b", "c"])
Y = pd.Series([30.0, 10, 20], index=["c", "a", "b"], name="y")


def test_the_same_labels_in_another_order_are_paired_with_a_note(caplog):
    assert align_rows(X, Y, "groups").tolist() == [10, 20, 30]
    assert align_rows(X["x"], Y.to_frame(), "y")["y"].tolist() == [10, 20, 30]
    assert "pass groups.to_numpy()" in caplog.text


@pytest.mark.parametrize("other", [Y.to_numpy(), Y.reset_index(drop=True), Y[:2], X, None])
def test_anything_else_is_left_as_it_is(other, caplog):
    assert align_rows(X, other, "y") is other
    assert not caplog.text


def test_labels_that_repeat_cannot_be_paired():
    with pytest.raises(InputError, match="some repeat"):
        align_rows(X.set_axis([0, 0, 1]), Y.set_axis([1, 0, 0]), "y")


def test_training_and_validation_rows_are_paired():
    prepared = prepare(X, Y)
    np.testing.assert_array_equal(prepared.targets, 10 * prepared.inputs)
    assert "paired by label" in str(prepared.notes[0])
    inputs, targets = validation_slots(prepared.schema, (X, Y))
    np.testing.assert_array_equal(targets, 10 * inputs)


def test_fit_and_its_model_pair_everything_that_is_given_by_row():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.uniform(1, 2, (40, 3)), columns=["x", "y", "weight"])
    frame = frame.assign(y=2 * frame["x"] + frame["y"] / 9, group=np.arange(40) // 4)

    def results(rows):
        given = {"sample_weight": rows["weight"], "groups": rows["group"]}
        model = fit(frame[["x"]], rows["y"], hidden=(2,), effort="low", n_jobs=1, **given)
        examples = frame[["x"]], rows["y"]
        return model.score(*examples), *model.importance(*examples), model.describe()["held_out"]

    assert results(frame.sample(frac=1, random_state=0)) == results(frame)
