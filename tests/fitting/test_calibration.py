import numpy as np
import pytest

from glassnet.fitting.config import CONFIGS
from glassnet.fitting.noise import fit_noise

RANDOM = np.random.default_rng(0)


def test_the_noise_network_follows_noise_that_grows():
    x = np.linspace(0, 1, 1000)[:, None]
    residuals = np.exp(2 * x) * RANDOM.normal(size=x.shape)
    noise, widths = fit_noise(
        x, residuals, 0 * x, np.ones(1000), np.array([1000]), CONFIGS["normal"]
    )
    low, high = np.exp(noise.network.predict([[0.1], [0.9]])[:, 0] / 2)
    assert high / low == pytest.approx(np.exp(1.6), rel=0.25)
    assert widths[0][3] == pytest.approx(1.96, rel=0.1)


def test_calibration_finds_the_noise_and_tests_on_clusters(hills_run):
    data, result = hills_run
    means = result.blend.predict(data.slots)
    variances = result.error_bars.variances(data.slots, means, 0 * means)
    deviation = np.sqrt(np.median(variances)) * data.targets.decoder.scales[0]
    assert deviation == pytest.approx(0.1, rel=0.3)
    holdouts = result.cross_validation.holdouts
    assert (bool(holdouts.clusters), holdouts.grouped, holdouts.later) == (True, None, None)
