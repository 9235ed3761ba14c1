"""Estimators and scikit-learn's Pipelines export as they predict."""

import json
import runpy

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from sklearn import preprocessing as scalers
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.pipeline import Pipeline, make_pipeline

import glassnet
from glassnet import MLPClassifier, MLPRegressor

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
RANDOM = np.random.default_rng(0)
X = pd.DataFrame({"fixed": 7.0, "load": RANDOM.normal(300, 20, 60), "gap": RANDOM.random(60) / 1e3})
Y = np.sin(X["load"] / 20) + 1e3 * X["gap"]
SMALL = {"hidden_layer_sizes": (3,), "solver": "lbfgs", "max_iter": 5, "random_state": 0}


def exported(model, folder, **settings):
    glassnet.export(model, folder / "model.py", **settings)
    return runpy.run_path(folder / "model.py")


@pytest.mark.parametrize(
    "steps",
    [
        [],
        [scalers.StandardScaler()],
        [scalers.StandardScaler(with_mean=False), "passthrough"],
        [scalers.StandardScaler(with_std=False), scalers.MaxAbsScaler()],
        [scalers.RobustScaler(with_centering=False), scalers.MinMaxScaler((-2, 5))],
        [make_pipeline(scalers.MinMaxScaler(), scalers.RobustScaler(with_scaling=False))],
    ],
    ids=str,
)
def test_scalers_are_folded_in(tmp_path, steps):
    pipeline = make_pipeline(*steps, MLPRegressor(**SMALL)).fit(X, Y)
    module = exported(pipeline, tmp_path, interval=0.9)
    assert module["INPUTS"] == list(X)
    found = [module["predict"](row)[0] for row in X.to_numpy()]
    assert found == pytest.approx(pipeline.predict(X), abs=1e-10)
    assert not any(map(module["unfamiliar"], X.to_numpy()))
    assert module["unfamiliar"]([7, X["load"].max() + 1e-6, X["gap"][0]])


def test_an_estimator_needs_no_pipeline(tmp_path):
    classifier = MLPClassifier(**SMALL).fit(X, Y > 0.5)
    found = list(map(exported(classifier, tmp_path)["predict"], X.to_numpy()))
    np.testing.assert_allclose(found, classifier.predict_proba(X), atol=1e-10)


def test_a_blend_behind_a_scaler_keeps_its_blanks_bounds_and_flag(tmp_path):
    rows = X.assign(gap=X["gap"].mask(X.index % 7 == 0))
    pipeline = make_pipeline(scalers.StandardScaler(), MLPRegressor(effort="low")).fit(rows, Y)
    module, model = exported(pipeline, tmp_path, interval=0.9), pipeline[-1].model_
    assert module["INPUTS"] == ["load", "gap"]
    rows = pd.concat([rows, rows * [1, 1.1, 1]])
    given, scaled = rows[module["INPUTS"]].to_numpy(), pipeline[0].transform(rows)
    found = np.array(list(map(module["interval"], given)))[:, :, 0].T
    np.testing.assert_allclose(found, model.interval(scaled, 0.9), atol=1e-8)
    assert list(map(module["unfamiliar"], given)) == model.unfamiliar(scaled).tolist()


def test_the_what_if_page_of_a_pipeline_is_in_the_users_units(tmp_path):
    rows = X[["load", "gap"]].assign(valve=np.tile([0.25, 0.75], 30))
    pipeline = make_pipeline(scalers.MinMaxScaler(), MLPRegressor(effort="low"))
    glassnet.export(pipeline.fit(rows, Y + rows["valve"]), tmp_path / "page.html")
    page = BeautifulSoup((tmp_path / "page.html").read_text("utf-8"), "html.parser")
    description = json.loads(page.find("script", type="application/json").string)
    for control, start, name in zip(description["inputs"], description["start"], rows, strict=True):
        low, high = rows[name].min(), rows[name].max()
        assert (control["low"], control["high"]) == pytest.approx((low, high))
        assert not control["whole"]
        assert name == "valve" or 0.1 < (start - low) / (high - low) < 0.9


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Pipeline([("shrink", PCA()), ("net", MLPRegressor())]), "'shrink', a PCA"),
        (make_pipeline(scalers.MinMaxScaler(clip=True), MLPRegressor()), "clip=False"),
        (make_pipeline(scalers.StandardScaler(), Ridge()), "ends in 'ridge', a Ridge"),
        (make_pipeline(scalers.StandardScaler(), MLPRegressor()), "not fitted"),
        (MLPRegressor(), "not fitted"),
        (Ridge(), "not Ridge"),
    ],
)
def test_anything_else_is_refused_by_name(tmp_path, model, message):
    with pytest.raises(glassnet.InputError, match=message):
        glassnet.export(model, tmp_path / "model.py")
