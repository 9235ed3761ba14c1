import numpy as np
import pandas as pd
import pytest

import glassnet
from glassnet import InputError, optimize

QUICK = {"effort": "low", "hidden": (), "n_jobs": 1}
X = pd.DataFrame(np.random.default_rng(0).random((60, 2)), columns=["a", "b"])
NOISE = np.random.default_rng(1).normal(size=(2, 60))
Y = pd.DataFrame({"y": X["a"] + X["b"] + 0.02 * NOISE[0], "noise": NOISE[1]})


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("advice") / "model.json"
    glassnet.fit(X, Y, **QUICK).save(path)
    return glassnet.load(path)


@pytest.mark.parametrize("goal", [{"noise": "maximize"}, {"y": "maximize", "noise": (None, 3)}])
def test_a_target_that_a_constant_predicts_as_well_is_refused(model, goal):
    with pytest.raises(InputError, match="cannot predict 'noise'"):
        optimize(model, goal)


def test_classes_that_the_inputs_do_not_tell_apart_are_refused():
    model = glassnet.fit(X, np.where(NOISE[1] > 0, "pass", "fail"), **QUICK)
    with pytest.raises(InputError, match="cannot predict 'y'"):
        optimize(model, "pass")


@pytest.mark.parametrize(
    ("direction", "options", "verdict"),
    [
        ("maximize", {"fixed": {"a": 0.3}}, "that run did better"),
        ("minimize", {"fixed": {"a": 0.7}}, "that run did better"),
        ("maximize", {"fixed": {"a": 1.2}, "extrapolate": True}, "nothing so good"),
        ("minimize", {"constraints": f"a + b >= {Y['y'].min()}"}, "cannot be told apart"),
    ],
)
def test_the_answer_is_compared_with_the_best_run(model, caplog, direction, options, verdict):
    optimize(model, {"y": direction}, count=1, **options)
    assert f"the best measured 'y' is {Y['y'].agg(direction[:3]):.4g}" in caplog.text
    assert verdict in caplog.text


def test_a_model_that_was_never_tested_is_said_to_be(caplog):
    optimize(glassnet.fit(X[:4], Y["y"][:4], **QUICK), "maximize", count=1)
    assert "never tested" in caplog.text
