import numpy as np
import pytest
from playground.client import Client

import glassnet


def test_the_curve_is_the_true_loss_at_any_speed():
    fast, slow = Client("data=sine"), Client("data=sine")
    fast.train(400)
    slow.train(400, 3)
    assert fast.curves == slow.curves
    X, y = glassnet.datasets.sine()
    net = glassnet.Network([1, 5, 1], "logistic", init="uniform")
    losses = {0: net.loss(X, y)}
    settings = {"solver": "sgd", "learning_rate": 0.05, "batch_size": 1, "shuffle": False}
    note = lambda epoch, _: losses.update({epoch: net.loss(X, y)})  # noqa: E731
    glassnet.train(net, X, y, **settings, epochs=400, callback=note, callback_every=1)
    epochs, shown, _ = np.array(fast.curves[0]).T
    assert shown.tolist() == [losses[epoch] for epoch in epochs]
    assert (np.diff(epochs) <= 1 + 0.021 * epochs[:-1]).all()


@pytest.mark.parametrize(
    "address",
    [
        "data=sine&learning_rate=10",
        "data=sine&learning_rate=1000000",
        "data=sine&learning_rate=1&activation=tanh",
        "data=hills&solver=sgd&learning_rate=3&activation=identity",
        "lesson=large-rate",
    ],
)
def test_the_advice_after_divergence_works(address):
    client = Client(address)
    start = client.frame
    diverged = client.train(200)
    assert diverged["ending"] == "diverged"
    client.change(learning_rate=diverged["safe_rate"])
    assert (client.frame["weights"], client.frame["rolled_back"]) == (start["weights"], True)
    recovered = client.train(200)
    assert (recovered["ending"], recovered["rolled_back"]) == ("", False)
    assert recovered["training_loss"] < start["training_loss"]


def test_recovery_keeps_what_was_learnt_and_skips_weights_that_were_already_broken():
    client = Client("lesson=large-rate&learning_rate=0.03")
    sound = client.train(100)
    client.change(learning_rate=0.5)
    while client.frame["training_loss"] < 50:
        client.train(client.frame["epoch"] + 1)
    assert not client.frame["ending"]
    client.change(learning_rate=1)
    assert client.train(200)["ending"] == "diverged"
    client.change(learning_rate=0.03)
    assert (client.frame["epoch"], client.frame["weights"]) == (100, sound["weights"])
    assert client.curves[0][-1][0] <= 100


@pytest.mark.parametrize("trained", [0, 20])
def test_walked_steps_that_diverge_have_the_same_way_back(trained):
    client = Client("data=sine&rival=adam")
    sound = client.train(trained)
    client.change(learning_rate=10)
    for _ in range(8):
        client.do("step", select={"walking": True})
    assert [frame["ending"] for frame in client.frames] == ["diverged", ""]
    client.change(learning_rate=client.frame["safe_rate"])
    assert (client.frame["weights"], client.frame["rolled_back"]) == (sound["weights"], True)
    assert (client.frames[1]["weights"] == sound["weights"]) == (trained == 0)
    assert client.train(200)["training_loss"] < sound["training_loss"]


def test_one_racer_diverges_and_the_other_goes_on():
    client = Client("data=sine&rival=sgd&rival_rate=10")
    client.train(20)
    assert [frame["ending"] for frame in client.frames] == ["", "diverged"]
    client.change(rival_rate=0.01)
    assert [frame["epoch"] for frame in client.frames] == [20, 0]


def test_the_l1_penalty_sets_weights_to_zero():
    def zeros(l1):
        frame = Client(f"data=circle&l1={l1}").train(100)
        return sum(np.count_nonzero(np.array(layer) == 0) for layer in frame["weights"])

    assert zeros(0) == 0
    assert zeros(0.003) > 20
