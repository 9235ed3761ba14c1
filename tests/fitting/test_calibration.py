from dataclasses import replace

import numpy as np
import pytest
from fitting.simulated import LOW, dataset, table

from glassnet.fitting.config import CONFIGS
from glassnet.fitting.extrapolation import cover_rows, fit_slopes
from glassnet.fitting.noise import fit_noise
from glassnet.fitting.recipe import run_recipe
from glassnet.fitting.training import TrainingPool

RANDOM = np.random.default_rng(0)


def test_the_noise_network_follows_noise_that_grows():
    x = np.linspace(0, 1, 1000)[:, None]
    residuals = np.exp(2 * x) * RANDOM.normal(size=x.shape)
    found = fit_noise(x, residuals, 0 * x, np.ones(1000), np.array([1000]), CONFIGS["normal"])
    low, high = np.exp(found["noise"].predict([[0.1], [0.9]])[:, 0] / 2)
    assert high / low == pytest.approx(np.exp(1.6), rel=0.25)
    assert found["widths"][0][3] == pytest.approx(1.96, rel=0.1)


def test_larger_errors_far_away_give_a_steeper_widening():
    cover = cover_rows(RANDOM.normal(size=(200, 2)), np.empty((0, 2)), np.ones(2), 2, LOW)
    distances = np.repeat(np.linspace(0, 2, 300)[:, None], len(cover.radii), axis=1)
    residuals = distances[:, :1] * RANDOM.normal(size=(300, 1)) * [0.05, 1]
    gentle, steep = fit_slopes(cover, distances, residuals, np.full((300, 2), 0.01), LOW).slopes
    assert steep > 2 * gentle


def test_calibration_finds_the_noise_and_tests_on_clusters(hills_run):
    data, result = hills_run
    means = result.blend.mean(data.slots)
    variances = result.uncertainty.variances(data.slots, data.slots, means, 0 * means)
    deviation = np.sqrt(np.median(variances.observation)) * data.targets.decoder.scales[0]
    assert deviation == pytest.approx(0.1, rel=0.3)
    holdouts = result.cross_validation.holdouts
    assert (bool(holdouts.clusters), holdouts.grouped, holdouts.later) == (True, None, None)


def test_the_box_holds_extremes_that_the_sample_of_rows_missed():
    X, y = table(rows=300)
    data, options = dataset(X, y)
    config = replace(LOW, support_rows=20)
    uncertainty = run_recipe(data, options, config, TrainingPool(options, config)).uncertainty
    _, outside = uncertainty.extrapolation.distances(uncertainty.features.values(data.slots))
    assert outside.max() < 1e-5
