import numpy as np
import pandas as pd
import pytest

from glassnet import suggest
from glassnet.design.success import Success

SQUARE = {"a": (0, 1), "b": (0, 1)}


def test_a_clean_boundary_is_sharp_and_bad_luck_is_not():
    random = np.random.default_rng(0)
    points, new = random.normal(size=(60, 2)), np.array([[-1.0, 0], [1.2, 0]])
    safe, doomed = Success(points, points[:, 0] > 0.3).chances(new)
    assert safe > 0.95 > 0.1 > doomed
    many = random.normal(size=(900, 2))
    assert Success(many, random.random(900) < 0.1).chances(new) == pytest.approx(0.9, abs=0.08)


def test_an_optimum_on_the_edge_of_failure_is_reached_with_few_failures():
    X, y = pd.DataFrame(), []
    for count in [10] + [4] * 6:
        runs = suggest(X, y, "maximize", count=count, bounds=SQUARE)
        X = pd.concat([X, runs[["a", "b"]]], ignore_index=True)
        gains, fails = X["a"] * (0.3 + X["b"]), X["a"] + X["b"] > 1.3
        y = gains.astype(object).mask(fails, "failed").tolist()
    assert fails[10:].mean() <= 0.45
    assert gains[~fails].max() > 0.93 * 0.64
    assert runs["chance_of_failure"].between(0, 0.5).all()


@pytest.mark.parametrize(("mark", "named"), [("FAILED", None), (9999, None), (0, 0), ("x", "x")])
def test_every_mark_keeps_runs_from_the_failures(mark, named):
    X = pd.DataFrame([(a / 4, b / 4) for a in range(5) for b in range(5)], columns=["a", "b"])
    y = (1 + X["a"] + X["b"]).astype(object).mask(X["a"] > 0.6, mark)
    runs = suggest(X, y, "maximize", failed=named)
    assert runs["a"].between(0.3, 0.65).all()
    assert runs["predicted_y"].to_numpy() == pytest.approx(1 + runs["a"] + runs["b"], abs=0.05)


def test_a_far_value_is_a_measurement_once_a_mark_is_named():
    runs = suggest({"a": [0.1, 0.3, 0.5, 0.7, 0.9]}, [1, 2, 3, 4, 9999], "max", failed="failed")
    assert "chance_of_failure" not in runs


def test_a_campaign_goes_on_when_every_run_has_failed():
    X = pd.DataFrame({"a": [0.7, 0.8, 0.9, 1.0]})
    assert suggest(X, ["failed"] * 4, "maximize", bounds={"a": (0, 1)}, count=2)["a"].max() < 0.5
