import itertools

import numpy as np
import pandas as pd

from glassnet import fit
from glassnet.columns.schema import Column
from glassnet.fitting.effects import important_effects, is_design

RUNS = np.array(list(itertools.product([-1.0, 0, 1], repeat=3)))


def surface(X):
    return 3 * X[:, 0] + 4 * X[:, 1] ** 2 + 2 * X[:, 0] * X[:, 2]


def test_each_effect_gets_its_share_unless_the_noise_hides_it():
    columns = list(map(Column, "ABC"))
    names, shares = zip(*important_effects(columns, RUNS, surface, 0), strict=True)
    assert names == ("A", "B²", "A × C")
    np.testing.assert_allclose(shares, np.array([54, 32, 16]) / 102, atol=0.03)
    assert [name for name, _ in important_effects(columns, RUNS, surface, 30)] == ["A"]


def test_measured_inputs_are_no_design():
    assert is_design(RUNS)
    assert not is_design(RUNS + np.random.default_rng(0).normal(0, 0.01, RUNS.shape))


def test_the_summary_of_a_design_names_its_effects():
    y = surface(RUNS) + np.random.default_rng(0).normal(0, 0.5, len(RUNS))
    remarks = fit(pd.DataFrame(RUNS, columns=list("ABC")), y).describe()["remarks"]
    (effects,) = (remark for remark in remarks if "effects that matter" in remark)
    assert [part.rsplit(" ", 1)[0] for part in effects.split(": ")[1].split(", ")] == [
        "A",
        "B²",
        "A × C",
    ]
