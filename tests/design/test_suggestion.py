import numpy as np
import pandas as pd
import pytest
from design.known import cost, hill, trials
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist

from glassnet import InputError, suggest

INPUTS = ["a", "b", "layers", "kind"]
SQUARE = {"a": (0, 1), "b": (0, 1)}


def bowl(X):
    return ((X["a"] - 0.7) ** 2 + 2 * (X["b"] - 0.2) ** 2).rename("y")


def campaign(measure, goal, rounds, start=None, **options):
    X = suggest(count=8, bounds=SQUARE)[["a", "b"]] if start is None else start
    for _ in range(rounds):
        X = pd.concat([X, suggest(X, measure(X), goal, **options)[list(X)]], ignore_index=True)
    return X


def test_a_campaign_within_bounds_closes_in_on_the_peak():
    bounds = SQUARE | {"layers": (1, 12)}
    X = campaign(hill, "maximize", 5, trials(10), bounds=bounds)
    assert hill(X).max() > 1.97
    assert X["layers"].dtype.kind == "i"
    assert not X.duplicated().any()


def test_a_value_is_homed_in_on():
    assert (bowl(campaign(bowl, 0.3, 2, bounds=SQUARE))[-4:] - 0.3).abs().max() < 0.05


def test_a_limit_on_another_target_is_kept_to():
    def measure(X):
        return pd.DataFrame({"y": bowl(X), "cost": cost(X)})

    X = campaign(measure, {"y": "minimize", "cost": (None, 0.6)}, 3, bounds=SQUARE)
    assert cost(X)[8:].max() < 0.7
    assert bowl(X)[cost(X) <= 0.6].min() < 0.07  # the least is 0.06


def test_competing_targets_are_explored_along_their_front():
    def measure(X):
        return pd.DataFrame({"y": bowl(X), "a_again": X["a"]})

    new = campaign(measure, {"y": "minimize", "a_again": "minimize"}, 2, bounds=SQUARE)[8:]
    assert (new["b"][-4:] - 0.2).abs().max() < 0.1
    assert np.ptp(new["a"]) > 0.3


@settings(max_examples=15)
@given(st.integers(0, 12), st.integers(0, 3), st.sampled_from([None, "maximize", 1.0]))
def test_candidates_keep_their_index_and_no_run_is_repeated(measured, under_way, goal):
    options = trials(24).set_axis([f"mix {k}" for k in range(24)])
    X = options[: measured + under_way]
    y = hill(X).where(np.arange(len(X)) < measured).rename("y")
    twice = pd.concat([options, options.rename(index=str.upper)])
    runs = suggest(X, y, goal, count=5, candidates=twice)
    assert list(runs) == [*INPUTS, "predicted_y", "y_low", "y_high"]
    pd.testing.assert_frame_equal(runs[INPUTS], twice.loc[runs.index])
    assert len(runs) == 5
    assert not pd.concat([X, runs[INPUTS]]).duplicated().any()
    assert (runs["y_low"] < runs["y_high"]).all() == (measured >= 3)


def test_a_batch_is_apart_and_keeps_away_from_runs_under_way():
    X = trials(15)[["a", "b"]]
    first = suggest(X, bowl(X), "minimize")
    assert pdist(first[["a", "b"]]).min() > 0.06
    table = pd.concat([X.assign(y=bowl(X)), first], ignore_index=True)
    second = suggest(table.drop(columns="y"), table["y"], "minimize")
    assert list(second) == list(first)
    assert cdist(first[["a", "b"]], second[["a", "b"]]).min() > 0.06
    assert ((first["y_low"] < bowl(first)) & (bowl(first) < first["y_high"])).all()


def test_with_no_goal_the_runs_go_where_none_has_been():
    X = trials(20)[["a", "b"]] * [0.5, 1]
    assert suggest(X, np.sin(6 * X["a"]) + X["b"], bounds=SQUARE)["a"].min() > 0.5


@pytest.mark.parametrize(("log", "control"), [(None, False), (None, True), ("dose", True)])
def test_an_input_spread_over_decades_may_be_zero(log, control):
    def response(X):
        return X["b"] - (np.log10(X["dose"] + 1e-4) + 2) ** 2

    X = pd.DataFrame({"dose": np.geomspace(1e-3, 10, 14), "b": trials(14)["b"]})
    X.loc[0, "dose"] *= not control
    runs = suggest(X, response(X).rename("y"), "maximize", bounds={"dose": (0, 10)}, log=log)
    assert runs["dose"].between(0.002, 0.05).all()


def test_an_amount_is_never_predicted_to_be_negative():
    X = trials(14)[["a", "b"]]
    impurity = (1.02 - X["a"] + 0.05 * X["b"]).rename("y")
    runs = suggest(X, impurity, "minimize", bounds={"a": (0, 2)})
    assert runs["a"].max() > 1.1
    assert (runs["y_low"] >= 0).all()
    assert ((runs["y_low"] < runs["predicted_y"]) & (runs["predicted_y"] < runs["y_high"])).all()
    signed = suggest(X, impurity - 0.5, "minimize", bounds={"a": (0, 2)})
    assert signed["predicted_y"].min() < -0.5


def test_names_that_differ_in_case_are_two_inputs():
    runs = suggest(count=4, bounds={"T": (300, 400), "t": (1, 10)})
    assert runs["T"].between(300, 400).all()
    assert runs["t"].between(1, 10).all()
    with pytest.raises(InputError, match="no column 't'"):
        suggest(runs[["T", "t"]], [1, 2, 3, 4], candidates=pd.DataFrame({"T": [310, 320]}))


def test_a_strict_inequality_filters_candidates():
    options = pd.DataFrame({"n": [4, 5, 6, 7]})
    assert set(suggest(candidates=options, constraints="n < 6")["n"]) == {4, 5}


def test_a_note_names_an_argument(caplog):
    suggest(trials(8).assign(layers=[1, 2, 3, 4] * 2), hill(trials(8)))
    assert "integers=False" in caplog.text


def test_with_no_rows_the_design_fills_the_space():
    bounds = SQUARE | {"rate": (1e-4, 1), "kind": ["p", "q", "r"]}
    design = suggest(None, None, "maximize", count=12, bounds=bounds, log="rate", fixed={"t": 20})
    assert sorted((design["a"] * 12).astype(int)) == list(range(12))
    assert np.histogram(np.log10(design["rate"]), 4, (-4, 0))[0].tolist() == [3] * 4
    assert design["kind"].value_counts().tolist() == [4] * 3
    assert (design["t"] == 20).all()
    assert design["predicted_y"].isna().all()


def test_a_mixture_is_filled_evenly_and_then_keeps_its_total():
    bounds = dict.fromkeys("abc", (0, 1))
    X = suggest(count=10, bounds=bounds, constraints="a + b + c = 1")[list("abc")]
    assert pdist(X).min() > 0.15
    later = suggest(X, bowl(X), "minimize")[list("abc")]
    np.testing.assert_allclose(pd.concat([X, later]).sum(axis=1), 1)


def test_what_has_not_varied_yet_can_be_chosen():
    X = trials(8).assign(kind="p", layers=3)
    runs = suggest(X, hill(X), bounds={"layers": (1, 12), "kind": ["p", "q"]}, count=6)
    assert runs["layers"].nunique() > 1
    assert "q" in set(runs["kind"])


def test_runs_with_a_blank_input_do_not_pass_for_runs_in_the_middle():
    X = trials(20)[["a", "b"]]
    runs = suggest(X.assign(a=X["a"].mask(X["a"] > 0.8)), X["a"].rename("y"), "maximize")
    assert runs["a"].min() > 0.65
    assert runs["a"].between(runs["y_low"], runs["y_high"]).all()


def test_arrays_and_filters_choose_among_candidates(caplog):
    options = trials(40)[["a", "b"]].to_numpy()
    runs = suggest(
        options[:8], options[:8, 0], "maximize", candidates=options, bounds={1: (0, 0.1)}, count=9
    )
    assert set(runs.index) == {k for k in range(8, 40) if options[k, 1] <= 0.1}
    assert "could be found" in caplog.text


def test_classes_and_what_the_user_knows_bring_in_networks():
    X = trials(30)[["a", "b"]]
    quick = {"effort": "low", "hidden": 3, "networks": 1}
    passed = pd.Series(np.where(cost(X) > 1, "pass", "fail"), name="test")
    assert (cost(suggest(X, passed, "pass", **quick)) > 1).all()
    assert (cost(suggest(X, passed, **quick)) - 1).abs().median() < 0.25
    limited = suggest(X, cost(X).clip(0, 1.2), "maximize", limits={"y": (0, 1.2)}, **quick)
    assert limited["y_high"].max() <= 1.2


@pytest.mark.parametrize("result", [0.0, "fail"])
def test_results_that_are_all_alike_lead_to_more_exploring(result, caplog):
    runs = suggest(trials(6), [result] * 6, "pass" if result else "maximize")
    assert len(runs) == 4
    assert "all the same" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"candidates": trials(0)}, "candidates is empty"),
        ({"candidates": []}, "candidates is empty"),
        ({"candidates": trials(8)}, "every candidate has been run"),
        ({"candidates": trials(20).drop(columns="b")}, "no column 'b'"),
        ({"candidates": trials(20), "fixed": {"a": 5}}, "no candidate meets"),
        ({"goal": {"z": "maximize"}}, "'z', which is not a target"),
        ({"bounds": {"layer": (1, 2)}}, "did you mean 'layers'"),
        ({"bounds": {"a": (1, 0)}}, "crossed"),
        ({"fixed": {"kind": "z"}}, "no category 'z'"),
        ({"y": [1, 2]}, "8 rows, but y has 2"),
        ({"sed": 1}, "did you mean 'seed'"),
        ({"X": None, "y": None}, "no input to choose"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        suggest(**{"X": trials(8), "y": hill(trials(8)), "goal": "maximize"} | arguments)
