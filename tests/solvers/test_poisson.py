import numpy as np
import pytest

import glassnet
from glassnet import InputError, Model, Network, train
from glassnet.vocabulary import DTYPES


def test_half_the_deviance_worked_on_paper():
    network = Network([1, 1], output="exp")
    network.parameters = [1, 0]
    for mean, count, loss in [
        (2, 0, 2),
        (3, 3, 0),
        (1, 2, 2 * np.log(2) - 1),
        (9, 1, 8 - np.log(9)),
    ]:
        assert network.loss([np.log(mean)], [count], "poisson") == pytest.approx(loss, abs=1e-14)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("z", "count"), [(-70, 3), (-9, 0), (0, 1e-20), (13.75, 9.4e5), (20, 2)])
def test_the_kernels_keep_their_digits_at_the_extremes(z, count, dtype):
    network = Network([1, 1], output="exp")
    network.parameters = [0, z]
    expected = network.loss([1], [count], "poisson")
    history = train(network, [1], [count], loss="poisson", epochs=1, dtype=dtype)
    assert history.loss[0] == pytest.approx(expected, rel=1e-3 if dtype == "float32" else 1e-11)


@pytest.mark.parametrize("typical", [0.05, 3, 1e6])
def test_bayes_finds_the_mean_to_within_the_noise(typical, tmp_path):
    x = np.linspace(-1.5, 1.5, 1000)
    means = typical * np.exp(np.sin(2 * x))
    network = Network([1, 5, 1], output="exp")
    counts = np.random.default_rng(0).poisson(means)
    train(network, x, counts, loss="poisson", solver="bayes", epochs=100)
    Model.from_network(network).save(tmp_path / "counts.json")
    found = glassnet.load(tmp_path / "counts.json").predict(x[:, None])
    assert np.mean((found - means) ** 2 / means) < 32 / len(x)  # χ² of 16 weights, at 99%


def test_what_to_change_is_said():
    with pytest.raises(InputError, match="use output 'exp'"):
        train(Network([1, 1]), [1, 2], [1, 2], loss="poisson")
    with pytest.raises(InputError, match="not negative"):
        train(Network([1, 1], output="exp"), [1, 2], [1, -2], loss="poisson")
    with pytest.raises(InputError, match="classes need probabilities"):
        Model.from_network(Network([1, 2], output="exp"), classes=["a", "b"])
