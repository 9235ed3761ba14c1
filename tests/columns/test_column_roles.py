import numpy as np
import pandas as pd
import pytest
from columns.sheets import composite

from glassnet.columns.prepare import STATED_INPUTS, prepare

RANDOM = np.random.default_rng(0)
COUNT, SHUFFLED, (U, V) = np.arange(1, 31), RANDOM.permutation(30) + 1, RANDOM.random((2, 30))
NOISE = RANDOM.normal(0, 0.05, 30)


def inputs(X, y, **options):
    return [column.name for column in prepare(X, y, **options).schema.inputs]


@pytest.mark.parametrize("seed", range(3))
def test_a_model_learns_from_the_settings_and_says_what_it_left_out(seed):
    sheet = composite(seed)
    prepared = prepare(sheet.drop(columns=["height", "loss"]), sheet["height"])
    names = [column.name for column in prepared.schema.inputs]
    assert names == ["flour", "water", "oven", "hydration"]
    notes = " ".join(map(str, prepared.notes))
    assert all(repr(name) in notes for name in ["Folge", "Lauf", "Tag", "Typ", "A", "Comments"])


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ({"x": COUNT}, NOISE),
        ({"t": COUNT, "u": U}, np.sin(COUNT / 2) + U),
        ({"t": COUNT, "u": U}, (U - 0.5) * np.sin(COUNT / 5)),
        ({"t": COUNT, "u": U}, 3 * U + COUNT / 60 + NOISE),
        ({"level": SHUFFLED, "u": U}, (SHUFFLED / 15 - 1) ** 2 + U + NOISE),
        ({"level": SHUFFLED, "u": U}, np.where(SHUFFLED > 15, "high", "low")),
        ({"t": COUNT, "distance": COUNT**1.5 + U}, COUNT + NOISE),
        ({"t": COUNT, "u": U}, np.sin(1.7 * COUNT**2)),
        ({"a": SHUFFLED, "b": SHUFFLED[::-1], "c": COUNT, "u": U}, U + NOISE),
        ({"layers": 1 + COUNT // 11, "u": U, "v": V}, U + NOISE),
        ({"C": 100 * U, "K": 100 * U + 273.15, "sum": U + V, "v": V}, U + NOISE),
    ],
)
def test_a_real_input_is_kept(X, y):
    assert inputs(X, y) == list(X)


def test_a_block_that_shifts_the_results_stays_an_input():
    sheet = composite()
    y = sheet["height"] + 3 * (sheet["Tag"] == "Tag 2")
    assert "Tag" in inputs(sheet.drop(columns=["height", "loss"]), y)


def test_a_counter_that_adds_nothing_goes_unless_it_is_asked_for():
    X, y = pd.DataFrame({"k": SHUFFLED, "u": U}), U + NOISE
    assert inputs(X, y) == ["u"]
    assert inputs(X.to_numpy(), y) == ["x1", "x2"]
    assert inputs(X, y, named=[None, {"K": 1}]) == inputs(X, y, named=[0]) == ["k", "u"]
    X.attrs[STATED_INPUTS] = ["k"]
    assert inputs(X, y) == ["k", "u"]
