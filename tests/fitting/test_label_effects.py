import numpy as np
import pandas as pd
import pytest

from glassnet import fit, load
from glassnet.fitting.features import LookupFeature
from glassnet.fitting.label_effects import label_effects

RANDOM = np.random.default_rng(0)


def test_a_rows_own_target_does_not_reach_its_feature():
    labels, noise = RANDOM.integers(500, size=(1000, 1)), RANDOM.normal(size=(1000, 1))
    residuals = RANDOM.normal(size=500)[labels] + noise
    (feature,), cross_fitted = label_effects(
        labels * 1.0, (LookupFeature(0, (0,) * 500),), residuals, RANDOM
    )
    assert abs(np.corrcoef(cross_fitted[:, 0], noise[:, 0])[0, 1]) < 0.07
    assert np.corrcoef(feature.values(labels[:, 0] * 1.0), noise[:, 0])[0, 1] > 0.3


def test_over_a_thousand_labels_are_learnt_to_near_the_noise(tmp_path):
    labels, x = RANDOM.integers(1100, size=12_000), RANDOM.random(12_000)
    X = pd.DataFrame({"x": x, "site": [f"site {label}" for label in labels]})
    y = 3 * np.sin(5 * x) + RANDOM.normal(size=1100)[labels] + RANDOM.normal(0, 0.3, 12_000)
    fit(X[:11_000], y[:11_000], effort="low").save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert model.score(X[11_000:], y[11_000:])["rmse"] < 1.2 * 0.3
    assert model.std(X[:50].assign(site="new")).min() > 0.8


@pytest.mark.parametrize("count", [2, 5, 200])
def test_a_blank_label_is_kept_apart_from_one_never_seen(count, tmp_path):
    random = np.random.default_rng(0)
    codes, is_blank = random.integers(count, size=1200), random.random(1200) < 0.2
    effects = np.resize([-1.0, 1.0], count)[codes]
    X = pd.DataFrame({"x": random.random(1200), "tool": [f"t{code}" for code in codes]})
    X.loc[is_blank, "tool"] = None
    y = X["x"] + np.where(is_blank, 6, effects) + random.normal(0, 0.1, 1200)
    fit(X, y, effort="low").save(tmp_path / "model.json")
    model, new = load(tmp_path / "model.json"), {"x": [0.5, 0.5], "tool": [None, "another"]}
    (blank, unseen), (low, high) = model.predict(new), model.interval(new)
    assert blank == pytest.approx(6.5, abs=0.2)
    assert high[0] - low[0] < 1.5
    assert -0.5 < unseen < 1.5
    assert low[1] < -0.5 < 1.5 < high[1]
    assert model.unfamiliar(new).tolist() == [False, True]
