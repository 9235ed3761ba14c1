from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from design.known import formula_model
from exporters.cases import case, labelled, sample
from matplotlib.figure import Figure
from model.handmade import transformed_model, transformed_rows

from glassnet import InputError, Model, Network, plot
from glassnet.model import contributions
from glassnet.program.graph import apply

RANDOM = np.random.default_rng


def model_of(width, formula):
    return formula_model({f"x{k}": (0.0, 1.0) for k in range(width)}, {"y": formula})


def by_definition(model, row, background):
    values, orders = np.zeros(len(row)), list(permutations(range(len(row))))
    for order in orders:
        mixed = background.copy()
        for slot in order:
            before, mixed[:, slot] = model.predict(mixed).mean(), row[slot]
            values[slot] += model.predict(mixed).mean() - before
    return values / len(orders)


def test_few_inputs_get_the_mean_over_every_order():
    model, X = Model.from_network(Network([4, 6, 1])), 2 * RANDOM(0).normal(size=(30, 4))
    table = model.contributions(pd.DataFrame(X[:2], ["p", "q"], model.inputs), X)
    assert (list(table.index), list(table)) == (["p", "q"], [*model.inputs, "baseline"])
    np.testing.assert_allclose(
        table.loc["q"], [*by_definition(model, X[1], X), model.predict(X).mean()]
    )


@pytest.mark.parametrize("strength", [0.3, 30])
def test_eight_inputs_are_sampled_until_they_are_near_the_exact_values(strength, monkeypatch):
    model = model_of(
        8, lambda *x: x[0] * x[1] * x[2] * strength + apply("sin", x[3] * x[4] * 3) + x[7]
    )
    X = RANDOM(0).random((100, 8))
    sampled = model.contributions(X[:10], X)
    pd.testing.assert_frame_equal(sampled, model.contributions(X[:10], X))
    np.testing.assert_allclose(sampled.sum(axis=1), model.predict(X[:10]), atol=1e-12)
    monkeypatch.setattr(contributions, "_EXACT_INPUTS", 8)
    np.testing.assert_allclose(
        sampled, model.contributions(X[:10], X), atol=model.predict(X).std() / 100
    )


def test_effects_that_add_are_exact_for_a_background_that_is_summarised(monkeypatch):
    monkeypatch.setattr(contributions, "_WORK", 0)
    model, X = (
        model_of(12, lambda *x: x[0] * x[0] - x[5] * 3 + x[1] * x[2]),
        RANDOM(0).random((500, 12)),
    )
    table = model.contributions(X[:5], X)
    np.testing.assert_allclose(table["x0"], X[:5, 0] ** 2 - np.mean(X[:, 0] ** 2))
    np.testing.assert_allclose(table["x11"], 0, atol=1e-12)
    np.testing.assert_allclose(table["baseline"], model.predict(X).mean())
    np.testing.assert_allclose(table.sum(axis=1), model.predict(X[:5]))


def test_an_angle_is_explained_the_short_way_round():
    model, (X, _) = transformed_model(), transformed_rows()
    table = model.contributions(X, target="heading")
    np.testing.assert_allclose(table.sum(axis=1), model.predict(X)[:, 0])
    assert table[model.inputs].abs().max(axis=None) < 100


@pytest.mark.parametrize(("name", "index"), [("three_classes", 0), ("two_classes", None)])
def test_a_class_is_explained_with_categories_and_blanks(name, index):
    model = case(name)
    X = np.array(labelled(model, sample(model)), dtype=object)
    table = model.contributions(X, target=None if index is None else model.classes[index])
    np.testing.assert_allclose(
        table.sum(axis=1), model.predict_proba(X)[:, 1 if index is None else 0]
    )


@pytest.mark.parametrize(
    ("name", "target", "message"),
    [
        ("three_classes", None, "which class"),
        ("two_classes", "?", "not '?'"),
        ("two_targets", None, "which target"),
    ],
)
def test_it_asks_which_output_is_meant(name, target, message):
    with pytest.raises(InputError, match=message):
        case(name).contributions(labelled(case(name), sample(case(name))), target=target)


def test_the_waterfall_runs_from_the_average_to_the_prediction():
    model, X = model_of(14, lambda *x: x[3] * 5 - x[9]), RANDOM(0).random((20, 14))
    ax = plot.waterfall(model, X, 2, ax=Figure().add_subplot())
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert (names[1], names[-2]) == (f"x3 = {X[2, 3]:.4g}", "3 other inputs")
    first, *_, last = ax.patches
    ends = first.get_x(), last.get_x() + last.get_width()
    assert ends == pytest.approx((model.predict(X).mean(), model.predict(X)[2]))
    with pytest.raises(InputError, match="at most 19"):
        plot.waterfall(model, X, 20)
