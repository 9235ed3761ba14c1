import numpy as np

from glassnet.fitting.features import Features, NumericFeature
from glassnet.fitting.fourier import draw_fourier_features, hats_at_levels

RANDOM = np.random.default_rng(0)
DENSE, LEVELS = RANDOM.uniform(-2, 2, 500), RANDOM.choice([-1.5, -0.5, 0.5, 1.5], 500)
NUMBERS = np.column_stack([DENSE, LEVELS])


def test_waves_are_strongest_where_the_residuals_are_and_span_the_gaps():
    residuals = np.sin(20 * DENSE)[:, None]
    features, gains = draw_fourier_features(NUMBERS, residuals, (1, 5, 20), 12, True, 4, RANDOM)
    strongest = features[gains.argmax()]
    assert (strongest.source, strongest.frequency > 12) == (0, True)
    assert max(one.frequency for one in features if one.source == 1) <= 2 * np.pi / 4


def test_hats_mark_the_inner_levels_and_are_straight_between_them():
    numeric = NumericFeature(0), NumericFeature(1)
    features = Features(numeric, hats=hats_at_levels(NUMBERS, 10, 30))
    points = np.column_stack([np.zeros(5), [-9, -1.5, -0.5, 0.25, 1.5]])
    expected = [[0, 0], [0, 0], [1, 0], [0.25, 0.75], [0, 0]]
    np.testing.assert_allclose(features.values(points)[:, 2:], expected)
