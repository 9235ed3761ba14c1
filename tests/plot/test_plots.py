import io
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from model.handmade import handmade
from PIL import Image

from glassnet import InputError, Model, Network, datasets, plot, train
from glassnet.columns.schema import Column
from glassnet.fitting.features import Features, IndicatorFeature, NumericFeature

FORMULA, TAG = r"$\frac$", "_<script>"
RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.uniform(-1, 1, (50, 2)), columns=[FORMULA, "b"])


@pytest.fixture
def ax():
    return Figure((4, 3), dpi=40).add_subplot()


def linear(weights, bias=0, output="identity", **names):
    net = Network(np.shape(weights), output=output)
    net.weights[0][:], net.biases[0][:] = weights, bias
    return Model.from_network(net, inputs=list(X)[: len(weights)], **names)


LINE = linear([[2]], 1, targets=[FORMULA])
PLANE = linear([[2, 0], [-1, 5]], targets=[FORMULA, "second"])
SIDES = linear([[4], [0]], output="logistic", targets=["side"], classes=[TAG, FORMULA])
THIRDS = linear([[4, -4, 0], [0, 0, 4]], output="softmax", classes=[TAG, FORMULA, "c"])


def test_a_curve_and_its_band(ax):
    members, features = [(LINE.networks[0], [0])], Features((NumericFeature(0),))
    model = handmade(
        (Column("x1"),), (Column("y"),), features, members, None, ((0, 10),), noise=0.5
    )
    assert plot.curve(model, level=0.95, ax=ax) is ax
    x, fitted = ax.lines[0].get_data()
    np.testing.assert_allclose(fitted, 2 * x + 1)
    assert x[0] <= 0 < 10 <= x[-1]
    edge = ax.collections[0].get_paths()[0].vertices
    np.testing.assert_allclose(abs(edge[:, 1] - 2 * edge[:, 0] - 1), 0.98, atol=1e-4)


@pytest.mark.parametrize(("step", "whole"), [(1, True), (0.9, False)])
def test_years_get_whole_ticks(ax, step, whole):
    years = pd.DataFrame({FORMULA: 2007 + step * np.arange(3)})
    for draw in (plot.curve, lambda *given, ax: plot.effect(*given, FORMULA, ax=ax)):
        ax.clear()
        assert (draw(LINE, years, ax=ax).get_xticks() % 1 == 0).all() == whole


def test_a_bare_network_takes_its_names_from_the_data(ax):
    plot.curve(Network([1, 3, 1]), X["b"], X[FORMULA], ax=ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("b", FORMULA)
    np.testing.assert_array_equal(ax.collections[0].get_offsets(), X[["b", FORMULA]])


def test_the_border_of_a_surface_is_where_the_classes_tie(ax):
    model = linear([[4], [-8]], output="logistic", classes=["below", "above"])
    plot.surface(model, X, model.predict(X), ax=ax)
    border = ax.collections[0].get_paths()[0].vertices
    np.testing.assert_allclose(border[:, 0], 2 * border[:, 1], atol=1e-3)
    assert sum(len(points.get_offsets()) for points in ax.collections[1:]) == len(X)


def test_predicted_and_residuals_show_the_chosen_target(ax):
    y = PLANE.predict(X) + np.array([0, 3])
    y[0] = np.nan
    points = plot.predicted(PLANE, X, y, target="second", ax=ax).collections[0].get_offsets()
    np.testing.assert_allclose(points, np.column_stack([5 * X.b + 3, 5 * X.b])[1:])
    points = plot.residuals(PLANE, X, y, target="second", ax=ax).collections[1].get_offsets()
    np.testing.assert_allclose(points[:, 1], 3)


def test_a_sample_of_many_rows_keeps_the_worst(ax):
    x = np.linspace(0, 1, 100_000)
    y = 2 * x + 1 + 9 * (np.arange(x.size) == 77_777)
    points = plot.residuals(LINE, x, y, ax=ax).collections[0].get_offsets()
    assert len(points) < 5_000
    assert points[:, 1].max() == pytest.approx(9)


def test_confusion_has_actual_classes_down_the_side(ax):
    plot.confusion(SIDES, [[1, 0], [1, 0], [1, 0], [-1, 0]], [TAG, TAG, FORMULA, TAG], ax=ax)
    counts = {text.get_position()[::-1]: text.get_text() for text in ax.texts}
    assert counts == {(0, 0): "1", (0, 1): "2", (1, 0): "0", (1, 1): "1"}
    assert ax.get_ylabel() == "actual side"


def test_confusion_pools_rare_classes(ax):
    model = linear(RANDOM.normal(size=(2, 300)), output="softmax", classes=range(300))
    plot.confusion(model, X, np.arange(len(X)), ax=ax)
    assert len(ax.get_xticks()) == 20
    assert sum(int(text.get_text()) for text in ax.texts) == len(X)


@pytest.mark.parametrize(("sharpness", "honest"), [(1, True), (3, False)])
def test_calibration_tells_honest_probabilities_from_bold_ones(ax, sharpness, honest):
    random = np.random.default_rng(1)
    x = random.uniform(-3, 3, 20_000)
    y = random.random(x.size) < 1 / (1 + np.exp(-x))
    model = linear([[sharpness]], output="logistic", classes=[False, True])
    said, happened = plot.calibration(model, x, y, ax=ax).collections[-1].get_offsets().T
    assert (abs(said - happened).max() < 0.05) == honest


def test_an_effect_is_the_mean_over_the_rows(ax):
    x, mean = plot.effect(PLANE, X, "b", ax=ax).lines[0].get_data()
    np.testing.assert_allclose(mean, 2 * X[FORMULA].mean() - x)


def test_the_effect_of_a_category(ax):
    features, members = Features(indicators=(IndicatorFeature(0, 1, 0),)), [(LINE.networks[0], [0])]
    inputs = (Column("metal", (FORMULA, "tin")),)
    model = handmade(inputs, (Column("y"),), features, members, ((10,), (3,)))
    plot.effect(model, {"metal": ["tin", None]}, "metal", ax=ax)
    assert list(ax.lines[0].get_ydata()) == [13, 19]
    assert [tick.get_text() for tick in ax.get_xticklabels()] == [FORMULA, "tin"]


def test_importance_puts_the_greatest_on_top(ax):
    plot.importance(SIDES, X, SIDES.predict(X), ax=ax)
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["b", FORMULA]
    assert ax.patches[0].get_width() == 0 < ax.patches[1].get_width()


def test_the_units_add_up_to_the_curve(ax):
    net = Network([1, 4, 1], init="uniform")
    *shares, total = plot.units(net, [-2, 3], ax=ax).lines
    x, curve = total.get_data()
    np.testing.assert_allclose(curve, net.predict(x)[:, 0])
    np.testing.assert_allclose(sum(share.get_ydata() for share in shares) + curve.mean(), curve)


def test_a_small_diagram_has_every_number_and_a_large_one_says_what_it_hides(ax):
    net = Network([2, 3, 1], init="uniform")
    written = {text.get_text() for text in plot.network(net, ax=ax).texts}
    assert {f"{value:.2f}" for value in net.parameters} <= written
    ax.clear()
    plot.network(Model.from_network(Network([1, 64, 1])), ax=ax)
    assert "20 of 64 shown" in ax.get_xticklabels()[1].get_text()


def test_the_loss_of_a_run_with_validation(ax):
    history = train(Network([1, 3, 1]), *datasets.sine(), solver="lm", epochs=5, validation=0.2)
    training, validation = plot.loss(history, ax=ax).lines
    np.testing.assert_array_equal(training.get_ydata(), history.loss)
    np.testing.assert_array_equal(validation.get_ydata(), history.validation_loss)


def test_an_animation_draws_each_units_dividing_line(ax, tmp_path):
    snapshots = {epoch: Network([2, 2, 1], init="uniform", seed=epoch) for epoch in (0, 5, 9)}
    plot.animation(snapshots, *datasets.gate(), ax=ax).save(tmp_path / "a.gif", writer="pillow")
    assert Image.open(tmp_path / "a.gif").n_frames == 3
    last = snapshots[9]
    for unit in (0, 1):
        sums = ax.lines[unit].get_xydata() @ last.weights[0] + last.biases[0]
        np.testing.assert_allclose(sums[:, unit], 0, atol=1e-12)


@pytest.mark.parametrize(
    "draw",
    [
        lambda ax: plot.curve(LINE, X[[FORMULA]], X.b, ax=ax),
        lambda ax: plot.curve(
            linear([[1]], 0, "logistic", classes=[TAG, FORMULA]), X.b.values, ax=ax
        ),
        lambda ax: plot.surface(PLANE, X, PLANE.predict(X), ax=ax),
        lambda ax: plot.surface(THIRDS, X, THIRDS.predict(X), ax=ax),
        lambda ax: plot.residuals(PLANE, X, PLANE.predict(X), ax=ax),
        lambda ax: plot.confusion(THIRDS, X, THIRDS.predict(X), ax=ax),
        lambda ax: plot.calibration(SIDES, X, SIDES.predict(X), ax=ax),
        lambda ax: plot.effects(THIRDS, X, ["b"], ax=[ax]),
        lambda ax: plot.importance(PLANE, X, PLANE.predict(X), ax=ax),
        lambda ax: plot.network(THIRDS, ax=ax),
        lambda ax: plot.loss({FORMULA: [1, 0], TAG: [0]}, ax=ax),
    ],
)
def test_names_show_as_typed(ax, draw):
    draw(ax)
    ax.figure.savefig(io.BytesIO())  # as a formula, the name would fail to parse
    assert any(FORMULA in text.get_text() for text in ax.figure.findobj(Text))
    if ax.get_legend() and len(names := [t.get_text() for t in ax.get_legend().texts]) > 2:
        assert TAG in names


@pytest.mark.parametrize(
    ("draw", "complaint"),
    [
        (lambda: plot.curve(PLANE, X), "one numeric input"),
        (lambda: plot.curve(LINE), "give X"),
        (lambda: plot.curve(LINE, [1, 2], [1]), "2 rows"),
        (lambda: plot.surface(LINE, [1]), "two numeric inputs"),
        (lambda: plot.predicted(SIDES, X, SIDES.predict(X)), "confusion"),
        (lambda: plot.confusion(LINE, [1], [1]), "residuals"),
        (lambda: plot.predicted(LINE, [1], [np.nan]), "no row"),
        (lambda: plot.effect(PLANE, X, "c"), "'c'"),
        (lambda: plot.effect(PLANE, X, "b", target="secund"), "second"),
        (lambda: plot.units(LINE, [0, 1]), "Network"),
        (lambda: plot.loss(LINE), "straight from fit"),
        (lambda: plot.network("model.json"), "a Model"),
        (lambda: plot.animation({}, [0], [0]), "by epoch"),
    ],
)
def test_refusals(draw, complaint):
    with pytest.raises(InputError, match=complaint):
        draw()


def test_it_needs_no_display_and_no_compiler_and_changes_no_setting(tmp_path):
    script = (
        "import sys, matplotlib, glassnet\n"
        "settings = lambda: {k: v for k, v in dict.items(matplotlib.rcParams) if k != 'backend'}\n"
        "before = settings()\n"
        "panels = glassnet.plot.effects(glassnet.Network([2, 1]), [[0, 0], [1, 1]])\n"
        "panels[1].figure.savefig('a.png')\n"
        "assert settings() == before and 'numba' not in sys.modules"
    )
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "MPLBACKEND")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    assert Image.open(tmp_path / "a.png").width > 500
