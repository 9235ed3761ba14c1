"""Logarithms, components, directions, limits, periods and counts, from `fit` to its file."""

import numpy as np
import pytest
from fitting.simulated import hills, rmse, table

from glassnet import InputError, fit, load


@pytest.fixture
def quick(tmp_path):
    """Fits at low effort, and checks the slopes of the model as it comes back from its file."""

    def fitted(X, y, **settings):
        fit(X, y, effort="low", **settings).save(tmp_path / "model.json")
        model, point = load(tmp_path / "model.json"), X[:1] * 1.01
        step = np.eye(1, X.shape[1]) * 1e-4 * point
        slope = (model.predict(point + step) - model.predict(point - step)) / (2 * step[0, 0])
        np.testing.assert_allclose(model.jacobian(point)[0, :, 0], slope.ravel(), 1e-3, 1e-4)
        return model

    return fitted


def test_a_power_law_is_right_in_relative_terms(quick):
    X, noise = table(lambda X: 0, inputs=3, noise=0.01)
    truth = 10 ** (X @ [1.5, -0.7, 0.4])
    model = quick(10**X, truth * (1 + noise))
    assert np.median(np.abs(model.predict(10**X) / truth - 1)) < 0.005
    assert model.interval([[0, -1, 1e9]])[0] > 0
    assert "still the mean" in str(model)


def test_a_spectrum_is_read_through_its_faint_components(quick):
    amounts, _ = table(rows=100, inputs=5)
    bands = np.exp(-((np.linspace(0, 4, 150) - np.arange(5)[:, None]) ** 2))
    spectra, y = (amounts * [1, 1, 1, 0.01, 0.01]) @ bands, amounts[:, 3] + np.tanh(amounts[:, 4])
    assert rmse(quick(spectra[:80], y[:80]), spectra[80:], y[80:]) < 0.05


def test_a_curve_as_the_target_has_a_short_summary(quick):
    X, t = table(rows=120)[0], np.linspace(0, 3, 60)
    curves = np.exp(-(0.5 + X[:, :1] / 10) * t) * np.cos((3 + X[:, 1:] / 4) * t)
    model = quick(X[:100], curves[:100])
    assert rmse(model, X[100:], curves[100:]) < 0.003 * curves.std()
    assert len(str(model).splitlines()) <= 20


@pytest.mark.parametrize("settings", [{}, {"solver": "adam"}, {"solver": "lbfgs", "hidden": 5}])
def test_a_direction_holds_against_the_data_and_beyond_it(quick, settings):
    model = quick(*table(), monotonic={0: 1, "x2": -1}, **settings)
    slopes = model.jacobian(5 * table(rows=2000)[0])[:, 0]
    assert slopes[:, 0].min() >= 0 >= slopes[:, 1].max()
    assert slopes[:, 0].max() > 0.1


def test_limits_hold_for_predictions_and_intervals(quick):
    X, y = table(lambda X: 50 + 40 * X[:, 0], noise=3)
    model = quick(X, y.clip(0, 100), limits={"y": (0, 100)})
    answers = np.array([model.predict(3 * X), *model.interval(3 * X)])
    assert (answers.min(), answers.max()) == (0, 100)


def test_an_angle_wraps_as_an_input_and_as_a_target(quick):
    X, y = table(lambda X: 90 * X[:, 0] + 30 + 5 * X[:, 1], noise=1)
    X[:, 0] = 90 * X[:, 0] % 360
    model = quick(X, y % 360, periods={0: 360, "y": 360})
    predicted = model.predict([[328, 0], [332, 0], [-28, 0]])
    np.testing.assert_allclose(predicted, [358, 2, 2], atol=1)


def test_counts_give_their_mean(quick):
    X, rates = table(lambda X: np.exp(X[:, 0] - 0.5), rows=600, noise=0)
    model = quick(X, np.random.default_rng(0).poisson(rates), loss="poisson")
    assert np.sqrt(np.mean(np.log(model.predict(X) / rates) ** 2)) < 0.15
    assert model.interval(X)[0].min() == 0


def test_each_target_learns_from_the_rows_that_have_it(quick):
    X, y = table()
    model = quick(X, np.column_stack([np.where(np.arange(200) < 12, X[:, 0], np.nan), y]))
    assert (model.predict(X)[:, 1] - hills(X)).std() < 0.1
    assert np.isfinite(model.std(X)).all()
    assert "'y1' from 12 of 200" in model.notes[0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"log": ["x3"]}, "log: there is no column 'x3'"),
        ({"log": [0]}, "log names 'x1', but it goes down to -1"),
        ({"monotonic": {"y": 1}}, "'y', a target"),
        ({"monotonic": {5: 1}}, "position in X, from 0 to 1"),
        ({"monotonic": {0: "up"}}, "1 for increasing"),
        ({"monotonic": ["x1"]}, "must be a dict"),
        ({"monotonic": {0: 1}, "activation": "sin"}, "rises and falls"),
        ({"monotonic": {0: 1}, "periods": {0: 360}}, "wraps around"),
        ({"limits": {"x1": (0, 1)}}, "only a target"),
        ({"limits": {"y": (1, 0)}}, "not below"),
        ({"limits": {"y": (100, 200)}}, "most values of 'y' are outside"),
        ({"periods": {"y": 0}}, "period of 'y'"),
        ({"loss": "poisson"}, "not negative"),
        ({"max_error": -1}, "max_error"),
    ],
)
def test_what_makes_no_sense_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        fit(*table(rows=20), **settings)
