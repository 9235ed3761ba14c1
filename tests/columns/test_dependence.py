import numpy as np

from glassnet.columns.dependence import fitted, gain, squared_gaps


def test_only_a_column_that_matters_adds_evidence():
    for seed in range(5):
        a, b, c, noise = np.random.default_rng(seed).random((4, 25))
        gaps, values = [squared_gaps(x, False) for x in (a, b, c)], a + np.sin(4 * b) + noise / 9
        assert gain(gaps[:1], gaps[1], values) > 5
        assert gain(gaps[:2], gaps[2], values) < 3
        assert fitted(gaps[:2], values).explained > 0.8 > 0.3 > fitted(gaps[2:], values).explained
