import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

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


@pytest.mark.parametrize("shares", [[0.9, 0.1], [0.5, 0.1, 0.4]])
def test_a_classifiers_figures_are_those_of_scikit_learn(shares):
    random, target = np.random.default_rng(0), Column("y", tuple("abc"[: len(shares)]))
    truth, weights = random.choice(len(shares), 300, p=shares), random.random(300)
    votes = random.integers(1, 5, (300, len(shares))) + 2 * np.eye(len(shares))[truth]  # with ties
    chances, decoder = (
        votes / votes.sum(1)[:, None],
        TargetDecoder.of_classes([target], len(shares)),
    )
    figures = figures_of([target], decoder, truth[:, None] * 1.0, chances, weights)["y"]
    area = metrics.roc_auc_score(np.eye(len(shares))[truth], chances, sample_weight=weights)
    pair = truth == 1, chances.argmax(axis=1) == 1
    assert [
        figures[key] for key in ("roc_auc", "precision", "recall", "rare_class")
    ] == pytest.approx(
        [
            area,
            *metrics.precision_recall_fscore_support(
                *pair, average="binary", sample_weight=weights
            )[:2],
            1,
        ]
    )


def test_a_rare_class_is_named_wherever_its_recall_is_given(tmp_path):
    x = np.random.default_rng(0).normal(size=300)
    y = np.where(x + np.random.default_rng(1).normal(0, 0.3, 300) > 1.5, "fail", "pass")
    glassnet.fit(x, y, effort="low", hidden=()).save(tmp_path / "model.json")
    model = glassnet.load(tmp_path / "model.json")
    for text in str(model), model._repr_html_():
        assert all(word in text for word in ("ROC AUC", "recall", "for the rarest class: "))
    assert model.score(x, y)["rare_class"] == model.describe()["held_out"]["rare_class"] == "fail"
    assert model.score(x[y == "pass"], y[y == "pass"])["roc_auc"] is None
    assert "recall" not in str(glassnet.fit(x, x > 0, effort="low", hidden=()))
