from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from design.known import cost, hill, quadratic_model, trials
from matplotlib.figure import Figure
from model.handmade import transformed_model
from scipy.spatial.distance import pdist
from scipy.stats import norm

import glassnet
from glassnet import InputError, Model, Network, optimize, plot

SAMPLES = Path(__file__).parents[1] / "model" / "samples"


@pytest.fixture(scope="module")
def model():
    return quadratic_model(trials(), y=hill, cost=cost)


def test_the_peak_is_found_among_numbers_whole_numbers_and_categories(model, caplog):
    answers = optimize(model, {"y": "maximize"})
    assert list(answers)[:7] == ["a", "b", "layers", "kind", "predicted_y", "y_low", "y_high"]
    assert hill(answers)[0] == pytest.approx(2, abs=1e-3)
    assert answers["layers"].dtype.kind == "i"
    assert answers["predicted_y"].is_monotonic_decreasing
    np.testing.assert_allclose(answers["y_low"], model.interval(answers)[0][:, 0])
    assert len(answers) == 5
    assert pdist(answers[["a", "b", "layers"]] / [1, 1, 11]).min() > 0.14
    assert not caplog.text
    pd.testing.assert_frame_equal(answers, optimize(model, {"y": "maximize"}))


def test_every_answer_hits_a_value_with_what_is_fixed_and_bounded(model):
    answers = optimize(model, {"y": 1.3}, fixed={"kind": "r"}, bounds={"a": (0.5, None)})
    np.testing.assert_allclose(hill(answers), [1.3] * 5, atol=1e-3)
    assert (answers["kind"] == "r").all()
    assert answers["a"].min() >= 0.5


@pytest.mark.parametrize(
    "limit",
    [
        {"goal": {"y": "maximize", "cost": (None, 0.5)}, "confidence": 0.5},
        {"constraints": "a + b <= 0.5"},
    ],
)
def test_a_limit_or_a_constraint_is_met_at_the_least_loss(model, limit):
    answers = optimize(model, **{"goal": {"y": "maximize"}} | limit)
    assert cost(answers).max() <= 0.5 + 1e-9
    np.testing.assert_allclose(answers.loc[0, ["a", "b"]].tolist(), [0.14, 0.36], atol=0.01)


@pytest.mark.parametrize(
    ("limits", "confidence"),
    [
        ({"cost": (None, 0.5)}, None),
        ({"cost": (None, 0.5)}, 0.99),
        ({"cost": (0.32, 0.5)}, None),
        ({"cost": (1.2, None)}, 0.8),
    ],
)
def test_new_measurements_keep_a_limit_as_often_as_asked(model, limits, confidence):
    asked = {"confidence": confidence} if confidence else {}
    answers = optimize(model, {"y": "maximize"} | limits, count=2, **asked)
    low, high = limits["cost"]
    noise = norm(cost(answers), 0.05)
    kept = noise.cdf(high or np.inf) - noise.cdf(low or -np.inf)
    assert kept[0] == pytest.approx(confidence or 0.9, abs=0.005)
    assert kept.min() >= (confidence or 0.9)
    np.testing.assert_allclose(answers["chance"], kept, atol=1e-6)


def test_several_limits_are_kept_together():
    model = quadratic_model(trials(), y=cost, p=lambda X: X["a"], q=lambda X: X["b"])
    best = optimize(model, {"y": "maximize", "p": (None, 0.5), "q": (None, 0.5)}, count=1).iloc[0]
    assert norm.cdf((0.5 - best[["a", "b"]].astype(float)) / 0.05).prod() == pytest.approx(
        0.9, abs=0.005
    )


def test_limits_too_narrow_for_the_noise_are_said_to_be(model, caplog):
    best = optimize(model, {"y": "maximize", "cost": (0.45, 0.55)}, count=1).iloc[0]
    assert best["predicted_cost"] == pytest.approx(0.5, abs=0.005)
    assert "with a chance of 0.9" in caplog.text
    assert "it is 0.68" in caplog.text


@pytest.mark.parametrize(
    ("constraint", "layers"),
    [
        ("layers < 6", 5),
        ("layers > 9", 10),
        ("layers / 3 < 2", 5),
        ("9 < 2 * layers - 7", 9),
        ("layers <= 6", 6),
    ],
)
def test_a_strict_inequality_excludes_its_whole_number(model, constraint, layers):
    assert (
        optimize(model, {"y": "maximize"}, constraints=constraint, count=1)["layers"][0] == layers
    )


def test_a_strict_inequality_excludes_its_limit(model):
    assert 0.199 < optimize(model, {"y": "maximize"}, constraints="a < 0.2", count=1)["a"][0] < 0.2
    with pytest.raises(InputError, match="no inputs"):
        optimize(model, {"y": "maximize"}, fixed={"layers": 6}, constraints="layers < 6")


def test_a_goal_out_of_reach_is_approached_and_said_to_be(model, caplog):
    answers = optimize(model, {"y": (3, None)}, count=1)
    assert hill(answers)[0] == pytest.approx(2, abs=0.01)
    assert "cannot be met" in caplog.text
    assert "not at least 3" in caplog.text


def test_an_edge_is_named(model, caplog):
    assert optimize(model, {"y": "maximize"}, bounds={"b": (0.1, 0.4)})["b"][0] == 0.4
    assert "edge of the bounds (b = 0.4)" in caplog.text


def test_the_search_keeps_to_where_the_rows_were_unless_told_otherwise(caplog):
    random = np.random.default_rng(0)
    a = random.random(200)
    model = quadratic_model(
        pd.DataFrame({"a": a, "b": a + random.normal(0, 0.03, 200)}), y=lambda X: X["a"] - X["b"]
    )
    answers = optimize(model, "maximize")
    assert not model.unfamiliar(answers).any()
    assert 0.05 < answers["predicted_y"][0] < 0.3
    assert "edge of the region" in caplog.text
    assert "unlike the training rows" not in caplog.text
    assert optimize(model, "maximize", extrapolate=True)["predicted_y"][0] > 0.9
    assert "unlike the training rows" in caplog.text


def test_an_input_fixed_beyond_the_data_is_obeyed_with_a_warning(model, caplog):
    best = optimize(model, {"y": "maximize"}, fixed={"layers": 20}, count=1).iloc[0]
    assert (best["layers"], round(best["a"], 1)) == (20, 0.3)
    assert "unlike the training rows" in caplog.text


@pytest.mark.parametrize("total", [1, 100])
def test_a_mixture_keeps_its_total(total):
    shares = np.random.default_rng(0).dirichlet([2, 2, 2], 200)
    if total == 100:
        shares = np.diff((100 * shares.cumsum(axis=1)).round(), prepend=0)
    X = pd.DataFrame(shares, columns=list("abc"))
    model = quadratic_model(X, y=lambda X: -((X / total - [0.6, 0.4, 0.3]) ** 2).sum(axis=1))
    answers = optimize(model, "maximize")[list("abc")]
    np.testing.assert_allclose(answers.sum(axis=1), [total] * 5, rtol=1e-9)
    np.testing.assert_allclose(answers.iloc[0] / total, [0.5, 0.3, 0.2], atol=0.005)


def test_competing_targets_give_an_even_front_which_is_drawn(model):
    front = optimize(model, {"y": "maximize", "cost": "minimize"}, count=9, extrapolate=True)
    ordered = front.sort_values("predicted_cost")
    assert len(front) == 9
    assert ordered["predicted_y"].is_monotonic_increasing
    assert np.diff(ordered["predicted_cost"]).max() < 0.3
    assert front.index.get_loc(ordered.index[4]) == 0
    a = np.maximum(0.3 - 0.4 * (0.9 - cost(front)), 0)
    exact = hill(pd.DataFrame({"a": a, "b": cost(front) - a, "layers": 7, "kind": "q"}))
    np.testing.assert_allclose(hill(front), exact, atol=0.01)
    ax = plot.front(front, ax=Figure().add_subplot())
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("y", "cost")
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), ordered["predicted_cost"])


def test_targets_that_agree_give_distinct_answers_and_no_front():
    model = quadratic_model(trials(), y=hill, twice=lambda X: 2 * hill(X))
    answers = optimize(model, {"y": "maximize", "twice": "maximize"}, count=3)
    assert len(answers) == 3
    assert hill(answers)[0] == pytest.approx(2, abs=1e-3)


@pytest.mark.parametrize("goal", [{"heading": 360}, {"life": 300}, {"yield": 99}])
def test_a_value_is_hit_through_a_period_a_logarithm_or_limits(goal):
    ((name, value),) = goal.items()
    predicted = optimize(transformed_model(), goal, count=1)[f"predicted_{name}"][0]
    assert abs((predicted - value + 180) % 360 - 180) < 0.002 * value


@pytest.mark.parametrize(
    "goal", ["high", "maximize", {"y": "high"}, {"low": "minimize"}, {"probability_high": "max"}]
)
def test_a_classifier_is_given_a_class(goal):
    network = Network([1, 1], output="logistic", init="zeros")
    network.weights[0][:] = 2
    model = Model.from_network(network, targets=["y"], classes=["low", "high"])
    best = optimize(model, goal, bounds={0: (-1, 1)}).iloc[0]
    assert (best["x1"], best["predicted_y"]) == (1, "high")
    even = optimize(model, {"high": 0.5}, bounds={0: (-1, 1)})
    assert even["probability_high"][0] == pytest.approx(0.5, abs=1e-3)
    with pytest.raises(InputError, match="runs from 0 to 1"):
        optimize(model, {"high": (None, 5)}, bounds={0: (-1, 1)})


def test_a_version_1_model_is_searched_within_its_ranges():
    model = glassnet.load(SAMPLES / "1-categories-and-blanks.model.json")
    answers = optimize(model, "minimize", count=2)
    assert not model.outside(answers).any()
    assert answers.iloc[0, -3] < answers.iloc[1, -3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"goal": "maximize"}, "2 targets"),
        ({"goal": {"yy": "maximize"}}, "'yy', which is not a target"),
        ({"goal": {"y": "maximum"}}, "did you mean 'maximize'"),
        ({"goal": {"y": (2, 1)}}, "crossed"),
        ({"goal": {"y": np.nan}}, "cannot be nan"),
        ({"goal": {}}, "asks for nothing"),
        ({"fixed": {"layer": 3}}, "did you mean 'layers'"),
        ({"fixed": {"a": "wide"}}, "holds numbers"),
        ({"fixed": {"kind": "z"}}, "no category 'z'"),
        ({"fixed": {"a": 0.5}, "bounds": {"a": (0, 1)}}, "both fixed and bounded"),
        ({"bounds": {"a": (0.8, 0.2)}}, "'a' are crossed"),
        ({"bounds": {"a": 3}}, "a low and a high"),
        ({"bounds": {"a": (3, None)}}, "beyond the data"),
        ({"bounds": {"y": (0, 1)}}, "a target"),
        ({"bounds": {"a": (0.2, 0.8)}, "integers": "a"}, "no whole number"),
        ({"constraints": "a + b >= 3"}, "no inputs within their bounds meet 'a \\+ b >= 3'"),
        ({"confidence": 90}, "confidence must be"),
        ({"confidence": 0.1}, "confidence must be"),
        ({"fixed": {"a": 0.1, "A": 0.2}}, "twice"),
        ({"count": 0}, "count"),
    ],
)
def test_a_mistake_is_named(model, arguments, message):
    with pytest.raises(InputError, match=message):
        optimize(model, **{"goal": {"y": "maximize"}} | arguments)


@pytest.mark.parametrize("seed", [1, 2])
def test_optimize_and_suggest_agree_on_where_the_best_of_a_small_table_lies(seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.random((20, 2)), columns=["a", "b"])
    y = random.normal(np.exp(-3 * ((X - 0.6) ** 2).sum(axis=1)), 0.03)
    best = optimize(glassnet.fit(X, y, effort="low", n_jobs=1), "maximize", count=1)[["a", "b"]]
    np.testing.assert_allclose(best, [[0.6, 0.6]], atol=0.1)
    np.testing.assert_allclose(
        glassnet.suggest(X, y, "maximize", count=1)[["a", "b"]], best, atol=0.1
    )
