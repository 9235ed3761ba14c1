"""Error bars, unfamiliar rows, and targets that are angles or logarithms."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from model.handmade import transformed_model, transformed_rows

import glassnet
from glassnet import InputError, Model, plot
from glassnet.model.model import state_of
from glassnet.model.state import FitTrace

MODEL, (X, Y) = transformed_model(), transformed_rows()


@pytest.fixture
def ax():
    return Figure((4, 3), dpi=40).add_subplot()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().texts]


def line_fit(x, y, **settings):
    return glassnet.fit(x, y, effort="low", hidden=(), **settings)


def test_angles_across_north_lie_by_the_diagonal_and_are_labelled_as_given(ax):
    points = plot.predicted(MODEL, X, Y, target="heading", ax=ax).collections[0].get_offsets()
    assert np.ptp(Y["heading"]) > 340 > 2 * np.ptp(points[:, 0])
    assert np.abs(np.diff(points)).max() <= 10
    assert ax.xaxis.get_major_formatter()(-20, 0) == "340"


def test_residuals_have_each_rows_interval_and_those_of_a_logarithm_are_ratios(ax):
    points, bars = plot.residuals(MODEL, X, Y, level=0.9, target="life", ax=ax).collections
    predicted, (low, high) = MODEL.predict(X)[:, 1], MODEL.interval(X, 0.9)
    np.testing.assert_allclose(points.get_offsets()[:, 1], Y["life"] / predicted)
    ends = np.array(bars.get_segments())[:, :, 1].T
    np.testing.assert_allclose(ends, [low[:, 1] / predicted, high[:, 1] / predicted])
    assert (ax.get_xscale(), legend(ax)) == ("log", ["90% interval"])


def test_unfamiliar_rows_are_ringed(ax):
    rows = X.assign(load=np.where(X.index == 5, 6.5, X["load"]))
    points, rings = plot.predicted(MODEL, rows, Y, target="yield", ax=ax).collections
    np.testing.assert_array_equal(rings.get_offsets(), points.get_offsets()[[5]])


def test_the_effect_on_an_angle_has_no_jump(ax):
    mean = plot.effect(MODEL, X, "load", target="heading", ax=ax).lines[0].get_ydata()
    assert np.abs(np.diff(mean)).max() < 5 < np.ptp(mean) / 10


def test_the_curve_of_an_angle_runs_through_north_with_its_points(ax):
    x = np.linspace(-1, 1, 40)
    plot.curve(line_fit(x, 20 * x % 360, periods={"y": 360}), x, 20 * x % 360, ax=ax)
    points, (grid, fitted) = ax.collections[0].get_offsets(), ax.lines[0].get_data()
    assert np.ptp(fitted) < 45
    np.testing.assert_allclose(points[:, 1], np.interp(x, grid, fitted), atol=1)


def test_a_power_law_is_drawn_on_log_axes_with_both_bands(ax):
    x = np.geomspace(0.01, 100, 40)
    y = x**2 * np.random.default_rng(0).lognormal(0, 0.1, 40)
    grid, fitted = plot.curve(line_fit(x, y, log=[0, "y"]), ax=ax).lines[0].get_data()
    np.testing.assert_allclose(fitted, grid**2, rtol=0.1)
    assert ax.get_xscale() == ax.get_yscale() == "log"
    assert legend(ax) == ["fit", "95% of new observations", "95% for the curve"]


def test_a_surface_is_hatched_and_single_rows_stop_where_no_row_was(ax):
    first, jitter = np.random.default_rng(0).uniform(-1, 1, (2, 80))
    rows = np.column_stack([first, first + jitter / 10])
    model = line_fit(rows, first)
    (hatched,) = plot.surface(model, rows, first, ax=ax).collections[-1].get_paths()
    corners = hatched.contains_points([[0.9, -0.9], [-0.9, 0.9], [0, 0]])
    assert (corners.tolist(), legend(ax)) == ([True, True, False], ["unfamiliar"])
    singles = plot.effect(model, rows, "x1", ax=ax).collections[-1].get_segments()
    assert max(np.ptp(single[:, 0]) for single in singles) < 1


def test_the_diagram_names_what_each_output_is_and_its_bound(ax):
    written = [text.get_text() for text in plot.network(transformed_model(2.5), ax=ax).texts]
    assert written[-4:] == ["cos heading", "sin heading", "log life", "yield"]
    assert "within ±2.5" in ax.get_xticklabels()[-1].get_text()


def test_a_gaussian_process_alone_has_no_losses():
    with pytest.raises(InputError, match="Gaussian process"):
        plot.loss(Model(state_of(MODEL), FitTrace(np.arange(0), np.empty((0, 3)), {})))
