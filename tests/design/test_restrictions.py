import numpy as np
import pandas as pd
import pytest
from design.known import hill, quadratic_model, trials

from glassnet import InputError, optimize, suggest

PARTS = list("abcde")
BLEND = {"bounds": dict.fromkeys(PARTS, (0, 100)), "constraints": "a + b + c + d + e = 100"}


@pytest.fixture(scope="module")
def model():
    return quadratic_model(trials(), y=hill)


def test_optimize_finds_the_best_setting_that_can_be_made(model):
    rules = {"levels": {"a": [0.1, 0.37, 0.8], "kind": ["p", "r"]}, "steps": {"b": 0.125}}
    answers = optimize(model, "maximize", **rules)
    assert answers.iloc[0, :4].tolist() == [0.37, 0.625, 7, "r"]
    assert answers["a"].isin(rules["levels"]["a"]).all()
    assert (answers["b"] % 0.125 == 0).all()


def test_optimize_leaves_out_the_ingredient_that_matters_least():
    X = pd.DataFrame(np.random.default_rng(0).uniform(-0.2, 1, (300, 3)), columns=list("abc"))
    model = quadratic_model(X.clip(0), y=lambda X: -((X - [0.6, 0.2, 0.5]) ** 2).sum(axis=1))
    answers = optimize(model, "maximize", at_most=(2, list("abc")))[list("abc")]
    assert answers.iloc[0].tolist() == pytest.approx([0.6, 0, 0.5], abs=0.01)
    assert ((answers > 0).sum(axis=1) <= 2).all()


def test_equalities_may_repeat_each_other_and_outnumber_the_inputs(model):
    repeated = ["a + b = 1", "2*a + 2*b = 2", "3*a + 3*b = 3", "a + b + layers = 8"]
    assert optimize(model, "maximize", constraints=repeated)["a"][0] == pytest.approx(
        0.34, abs=0.01
    )
    answers = optimize(model, "maximize", constraints=[*repeated, "a = b"], fixed={"kind": "q"})
    assert answers.iloc[0, :3].tolist() == pytest.approx([0.5, 0.5, 7])


def test_a_blend_keeps_every_rule_from_the_first_round_on():
    rules = BLEND | {"steps": dict.fromkeys(PARTS, 2.5), "at_most": (3, PARTS)}
    X = suggest(count=12, **rules)[PARTS]
    for _ in range(3):
        y = -((X - [50, 0, 30, 20, 0]) ** 2).sum(axis=1)
        X = pd.concat([X, suggest(X, y, "maximize", **rules)[PARTS]], ignore_index=True)
    assert (X.sum(axis=1) == 100).all()
    assert (X % 2.5 == 0).all(axis=None)
    assert (X > 0).sum(axis=1).max() == 3
    assert not X.duplicated().any()
    assert (X - [50, 0, 30, 20, 0]).abs().max(axis=1).min() <= 10


@pytest.mark.parametrize("candidates", [None, trials(200, 1).round(1)])
def test_a_batch_shares_what_must_be_the_same(candidates):
    X = trials(30)
    rules = {"same": ["a", "kind"], "levels": {"a": [0.3, 0.9]}, "candidates": candidates}
    runs = suggest(X, hill(X), "maximize", **rules)
    assert runs[["a", "kind"]].to_numpy().tolist() == [[0.3, "q"]] * 4
    assert not runs.duplicated().any()


def test_levels_alone_make_a_first_design():
    runs = suggest(count=6, levels={"oven": [150, 180, 220], "salt": ["K", "Na"]})
    assert runs["oven"].value_counts().to_dict() == {150: 2, 180: 2, 220: 2}
    assert len(runs.drop_duplicates()) == 6


def test_values_have_the_decimals_of_the_sheet_until_those_run_out():
    X = pd.DataFrame({"pH": [5.0, 5.5, 6.5, 7.0, 8.0], "b": [0.25, 0.75, 0.5, 0.25, 1.0]})
    runs = suggest(X, X["b"] - (X["pH"] - 6.13) ** 2, "maximize")
    assert (runs["pH"] == runs["pH"].round(1)).all()
    assert (runs["b"] == runs["b"].round(2)).all()
    design = suggest(count=5, bounds={"x": (0, 1)})["x"]  # which is round by accident
    later = suggest({"x": design}, (design - 0.44) ** 2, "minimize", bounds={"x": (0, 1)})["x"]
    assert (later != later.round(1)).any()
    x = np.arange(1, 8).round() / 10
    assert len(suggest({"x": x}, np.sin(x), "maximize")) == 4


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (
            {"constraints": ["a >= 10", "e <= 90", "b >= 10"], "at_most": (1, PARTS)},
            "meet 'a >= 10' and 'b >= 10' and 'at most 1 of a, b, c, d, e':",
        ),
        (
            {"constraints": "a + b = 50", "steps": {"a": 20, "c": 5}, "levels": {"b": [0, 20]}},
            "meet 'a \\+ b = 50' and 'a in steps of 20' and 'b at its levels':",
        ),
        ({"constraints": ["a = 1", "b = 2", "a + b = 4", "c = 3"]}, "'b = 2' and 'a \\+ b = 4':"),
        ({"levels": {"a": [150, 180]}}, "no level of 'a' is within its bounds"),
        ({"steps": {"a": 0}}, "must be above 0"),
        ({"steps": {"a": 5}, "levels": {"a": [5]}}, "cannot have a step too"),
        ({"at_most": 2}, "a count and inputs"),
        ({"at_most": (1, ["a", "z"])}, "no column 'z'"),
        ({"same": "z"}, "no column 'z'"),
    ],
)
def test_rules_that_no_run_can_meet_are_named(rules, message):
    with pytest.raises(InputError, match=message):
        suggest(**{"bounds": BLEND["bounds"]} | rules)
