"""What each lesson claims, on the settings that its address opens."""

import base64

import numpy as np
import pytest
from playground.client import Client

from glassnet.playground.lessons import LESSONS


def played(name, experiment=False):
    client = Client(f"lesson={name}")
    if experiment:
        client.do("change", changes=LESSONS[name].changes, restart=True)
    client.train(client.settings["epochs"])
    return client


def losses(client, part=1):
    return np.array(client.curves[0])[:, part].astype(float)


def rows_right(client):
    exec(client.do("script")["code"], names := {})
    return int((names["net"].predict(names["X"])[:, 0].round() == names["y"]).sum())


def check_one_neuron(before, after):
    assert losses(before).min() >= 0.25
    assert before.frame["training_loss"] == pytest.approx(0.25, abs=0.005)
    assert (rows_right(before) < 4, rows_right(after), after.settings["hidden"]) == (True, 4, [])


def check_two_neurons(before, after):
    level = [loss for epoch, loss, _ in before.curves[0] if epoch <= 100]
    assert level == pytest.approx([0.25] * len(level), abs=0.015)
    assert (before.frame["training_loss"] < 0.01, rows_right(before)) == (True, 4)
    assert after.frame["training_loss"] == pytest.approx(0.25, abs=0.005)


def check_zero_start(before, after):
    def spread(client):
        planes = [np.frombuffer(base64.b64decode(one), "<f4") for one in client.frame["neurons"][1]]
        return [np.abs(planes[k] - planes[k - 1]).max() for k in range(3)]

    assert np.any(before.frame["weights"][0])  # they have moved, but together
    assert max(spread(before)) < 1e-6
    assert min(spread(after)) > 0.1
    assert (rows_right(before) < 4, rows_right(after)) == (True, 4)


def check_large_rate(before, after):
    assert before.frame["ending"] == "diverged"
    assert (np.diff(losses(before)[:4]) > 0).all()
    every_epoch = Client(after.address)
    each = [every_epoch.train(epoch)["training_loss"] for epoch in range(100)]
    assert (np.diff(each) < 0).all()
    assert (np.diff(losses(after)) < 0).all()


def check_five_neurons(before, after):
    assert (before.settings["hidden"], before.frame["training_loss"] < 0.001) == ([5], True)
    assert losses(after).min() > 0.05


def check_race(before, after):
    descent, marquardt = before.frames
    assert before.curves[0][0] == before.curves[1][0]
    assert (descent["epoch"], marquardt["epoch"]) == (100, 100)
    assert descent["training_loss"] > 1000 * marquardt["training_loss"]
    assert after.frames[0]["training_loss"] > marquardt["training_loss"]


def check_overfitting(before, after):
    assert before.data["training"] == 60
    assert before.frame["training_loss"] < 0.01 < after.frame["training_loss"]
    assert before.frame["test_loss"] > 2 * losses(before, 2).min()
    assert before.frame["test_loss"] > 2 * after.frame["test_loss"]


@pytest.mark.parametrize("name", LESSONS)
def test_what_a_lesson_claims_is_true(name):
    globals()[f"check_{name.replace('-', '_')}"](played(name), played(name, experiment=True))
