from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from design.known import cost, hill, quadratic_model, trials
from matplotlib.figure import Figure
from model.handmade import transformed_model, transformed_rows

import glassnet
from glassnet import InputError, Model, Network, plot
from glassnet.model.model import state_of
from glassnet.model.sensitivity import find_interactions

SAMPLES = Path(__file__).parent / "samples"


@pytest.mark.parametrize("seed", range(3))
def test_the_shares_of_ishigamis_function_are_the_exact_ones(seed):
    def ishigami(x):
        return (np.sin(x[:, 0]) * (1 + 0.1 * x[:, 2] ** 4) + 7 * np.sin(x[:, 1]) ** 2)[:, None]

    slots = np.random.default_rng(seed).permuted(np.linspace([-np.pi] * 3, np.pi, 2000), axis=0)
    state = state_of(Model.from_network(Network([3, 1])))
    shares, caveat = find_interactions(state, ishigami, slots, None, seed)
    exact = [[0.3139, 0, 0.2437], [0, 0.4424, 0], [0.2437, 0, 0]]
    np.testing.assert_allclose(shares, exact, atol=0.015)
    assert not caveat


def test_a_sum_has_no_pairs_and_each_target_has_its_own_shares(caplog):
    X = trials()
    model = quadratic_model(X, y=hill, cost=cost)
    spreads = X[["a", "b"]].var()
    each = [model.interactions(X, target=name) for name in model.targets]
    assert list(each[0]) == list(each[0].index) == model.inputs
    assert np.trace(each[0]) == pytest.approx(1, abs=0.01)
    np.testing.assert_allclose(each[1], np.diag([*spreads / spreads.sum(), 0, 0]), atol=0.005)
    np.testing.assert_allclose(model.interactions(X), sum(each) / 2)
    assert not caplog.text
    ax = plot.interactions(model, X, target="cost", ax=Figure().add_subplot())
    assert f"{each[1].loc['a', 'a']:.0%}" in [text.get_text() for text in ax.texts]


@pytest.mark.parametrize("link", [lambda a: a, lambda a: (a - 0.5) ** 2], ids=["line", "bend"])
def test_inputs_that_move_together_are_said_to_spoil_the_shares(link, caplog):
    a = np.random.default_rng(0).random(300)
    X = pd.DataFrame({"a": a, "b": link(a)})
    quadratic_model(X, y=cost).interactions(X)
    assert "correlated" in caplog.text


def test_classes_and_angles_have_shares():
    classifier = glassnet.load(SAMPLES / "1-classifier.model.json")
    for shares in [
        classifier.interactions(pd.read_csv(SAMPLES / "rows.csv")),
        transformed_model().interactions(transformed_rows()[0], target="heading"),
    ]:
        np.testing.assert_array_equal(shares, shares.T)
        assert 0.8 < np.triu(shares).sum() < 1.05


def test_one_row_is_refused():
    with pytest.raises(InputError, match="rows that vary"):
        transformed_model().interactions(transformed_rows()[0][:1])
