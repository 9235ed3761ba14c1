"""What the user tells `fit` about the columns and the rows, and partly measured targets."""

import json

import numpy as np
import pandas as pd
import pytest

import glassnet
from glassnet.cli import run

RANDOM = np.random.default_rng(0)
X, NOISE = RANDOM.uniform(0, 1, 80), RANDOM.normal(size=80)
BEYOND = np.linspace(-5, 5, 201)


@pytest.fixture
def fit(tmp_path, monkeypatch, capsys):
    """Fits these columns with these flags, and returns the model and what was printed."""
    monkeypatch.chdir(tmp_path)

    def command(flags, status=0, **columns):
        pd.DataFrame(columns).to_csv("data.csv", index=False)
        assert run(f"fit data.csv --target y --effort low {flags}".split()) == status
        return None if status else glassnet.load("model.json"), capsys.readouterr()

    return command


def test_log_makes_a_power_law_a_line(fit):
    x = 10 ** (4 * X)
    model, printed = fit("--log x --log y --hidden none", x=x, y=3 * x**-1.5)
    assert model.predict([2, 5000]) == pytest.approx(3 * np.array([2, 5000]) ** -1.5, rel=1e-3)
    assert "logarithms of 'y', 'x'" in printed.out


@pytest.mark.parametrize("flag", ["", "--no-log"])
def test_logs_are_chosen_unless_refused(fit, flag):
    _, printed = fit(flag, x=10 ** (4 * X), y=10 ** (3 * X) * np.exp(NOISE / 20))
    assert ("logarithms" in printed.out) == (not flag)


@pytest.mark.parametrize(("flag", "sign"), [("--increasing", 1), ("--decreasing", -1)])
def test_a_direction_holds_against_the_data_and_beyond_it(fit, flag, sign):
    model, _ = fit(f"{flag} x", x=X, y=sign * (3 * X + np.sin(12 * X) / 2))
    assert (sign * np.diff(model.predict(BEYOND)) >= -1e-12).all()
    assert sign * np.diff(model.predict([0, 1]))[0] > 1


@pytest.mark.parametrize(("limit", "ends"), [("0:100", [0, 100]), ("-20:", [-20, 500])])
def test_limits_hold_predictions_and_intervals(fit, limit, ends):
    model, _ = fit(f"--limit y={limit} --hidden none", x=X, y=5 + 90 * X + NOISE)
    for values in (model.predict(BEYOND), *model.interval(BEYOND)):
        assert values.min() == ends[0]
        assert (values.max() == ends[1]) == (ends[1] == 100)


def test_a_period_joins_the_ends_of_an_input_and_of_a_target(fit):
    model, _ = fit("--period x=24 --period y=360 --hidden none", x=24 * X, y=(360 * X + 90) % 360)
    assert model.predict([0, 24, 17.9, 18.1]) == pytest.approx([90, 90, 358.5, 1.5], abs=0.1)


def test_max_error_gives_a_small_model_or_fails_and_saves_the_nearest(fit):
    model, printed = fit("--max-error 0.01", x=X, y=np.exp(X))
    assert "smallest model" in printed.out
    assert model.describe()["weights"] <= 25
    assert np.abs(model.predict(X) - np.exp(X)).max() <= 0.01
    _, printed = fit("--max-error 0.01 --out near.json", status=1, x=X, y=X + NOISE)
    assert "No model is within" in printed.out
    assert "near.json holds the nearest model" in printed.err
    assert glassnet.load("near.json").inputs == ["x"]


def test_the_poisson_loss_takes_zeros_and_ones_as_counts(fit):
    model, _ = fit("--loss poisson --hidden none", x=X, y=(NOISE > 1.5 - 2 * X).astype(int))
    assert model.task == "regression"
    assert model.predict(X).mean() == pytest.approx(np.mean(NOISE > 1.5 - 2 * X), rel=0.05)
    assert model.predict(BEYOND).min() > 0 <= model.interval(BEYOND)[0].min()


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--log x --no-log", "either --log or --no-log"),
        ("--log y", "above 0"),
        ("--log z", "'z'"),
        ("--increasing x --decreasing x", "both"),
        ("--increasing y", "a target"),
        ("--limit y=5", "NAME=LOW:HIGH"),
        ("--limit y=5:1", "not below"),
        ("--limit x=0:1", "an input"),
        ("--period x", "NAME=NUMBER"),
        ("--period x=0", "period of 'x'"),
        ("--max-error 0", "max_error"),
        ("--loss poisson", "negative"),
    ],
)
def test_refusals(fit, flags, complaint):
    assert complaint in fit(flags, status=2, x=X, y=NOISE)[1].err


def test_test_and_validation_files_count_rows_that_have_any_target(fit):
    columns = {"x": X, "y": np.where(X < 0.8, 2 * X, np.nan), "z": np.where(X > 0.2, -X, np.nan)}
    other = {"x": [0.1, 0.2, 0.5, 0.6, 0.7], "y": [1.2, 1.4, *[None] * 3]}
    pd.DataFrame(other | {"z": [None, None, 1.5, 1.4, None]}).to_csv("other.csv", index=False)
    flags = "--target z --hidden none --json --test other.csv --validation other.csv"
    found = json.loads(fit(flags, **columns)[1].out)
    for scores in (found["test"], found["held_out"]):
        assert scores["rows"] == 4
    assert [one["rmse"] for one in found["test"]["targets"].values()] == pytest.approx([1, 2], 0.4)


def test_a_test_file_may_lack_every_value_of_one_target(fit):
    pd.DataFrame({"x": [0.1, 0.2], "y": [0.2, 0.4], "z": None}).to_csv("other.csv", index=False)
    flags = "--target z --hidden none --test other.csv --validation other.csv"
    _, printed = fit(flags, x=X, y=2 * X, z=NOISE)
    assert "y: RMSE" in printed.out
    assert "z: no row has a value" in printed.out


@pytest.mark.parametrize("flag", ["", "--time day"])
def test_time_is_advised_only_if_it_was_not_given(fit, flag):
    _, printed = fit(f"{flag} --hidden none", day=pd.date_range("2024", periods=80), x=X, y=2 * X)
    assert "left out 'day'" in printed.err
    assert ("--time day" in printed.err) == (not flag)
    assert ("forward in time" in printed.out) == bool(flag)


def test_a_formula_with_known_errors_and_a_report(fit, tmp_path):
    flags = "--formula a*exp(k*x) --start k=0:9 --start a=1 --networks 0 --sigma sd --report r.html"
    model, printed = fit(flags, x=X, sd=0.01 + 0 * X, y=2 * np.exp(3 * X) + 0.01 * NOISE)
    assert model.inputs == ["x"]
    assert model.constants["value"].tolist() == pytest.approx([2, 3], abs=0.01)
    assert "so the two agree" in printed.out
    assert "The formula: a*exp(k*x)" in (tmp_path / "r.html").read_text()


def test_a_base_slopes_and_cells_beyond_a_limit(fit, tmp_path):
    fit("", x=X, y=np.sin(5 * X))[0].save("cheap.json")
    x = np.linspace(0, 1, 7)
    y = [*(2 * np.sin(5 * x[:-1]) + x[:-1]), "<-0.5"]
    model, _ = fit("--base cheap.json --slope x=dy", x=x, dy=10 * np.cos(5 * x) + 1, y=y)
    assert model.inputs == ["x"]
    np.testing.assert_allclose(model.predict(X), 2 * np.sin(5 * X) + X, atol=0.05)
    assert "INPUT=COLUMN" in fit("--slope dy", 2, x=x, dy=x, y=x**2)[1].err
