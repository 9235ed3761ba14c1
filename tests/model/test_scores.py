import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import glassnet
from glassnet.columns.schema import Column
from glassnet.model.scores import figures_of, interval_score, with_means
from glassnet.model.targets import TargetDecoder, TargetTransform


def angle_figures(actual, predicted):
    columns = (np.array(angles, float)[:, None] % 360 for angles in (actual, predicted))
    decoder = TargetDecoder((TargetTransform(period=360),), (0, 0), (1, 1))
    return figures_of([Column("y")], decoder, *columns, extremes=True)["y"]


@given(st.floats(0, 360))
def test_an_angles_figures_do_not_depend_on_where_north_is(north):
    found = angle_figures(north + np.array([-10, 10]), north + np.array([-5, 5]))
    assert found == pytest.approx({"rmse": 5, "r2": 0.75, "worst_error": 5, "relative_error": None})


def test_always_the_mean_of_angles_around_north_explains_nothing():
    x = np.random.default_rng(0).uniform(-1, 1, 60)
    model = glassnet.fit(x, 20 * x % 360, periods={"y": 360}, effort="low", hidden=())
    assert model.describe()["held_out"]["constant"]["r2"] == pytest.approx(0, abs=0.05)
    assert model.score(x, -20 * x % 360)["r2"] == pytest.approx(-3, abs=0.2)


def test_each_target_is_scored_on_the_rows_that_have_it():
    actual = np.array([[1, 2, np.nan], [3, np.nan, np.nan]])
    found = with_means(
        figures_of(
            [Column(name) for name in "abc"],
            TargetDecoder.of_numbers([0] * 3, [1] * 3),
            actual,
            np.full((2, 3), 2.0),
        )
    )
    assert [one["rmse"] for one in found["targets"].values()] == [1, 0, None]
    assert found["rmse"] == 0.5


def test_the_interval_score_charges_for_width_and_for_misses():
    scores = interval_score(np.zeros(3), np.full(3, 2), np.array([1, 3, -2]), level=0.9)
    assert scores == pytest.approx([2, 22, 42])
