import numpy as np

from glassnet.fitting.fourier import draw_fourier_features

RANDOM = np.random.default_rng(0)
DENSE, LEVELS = RANDOM.uniform(-2, 2, 500), RANDOM.choice([-1.5, -0.5, 0.5, 1.5], 500)
NUMBERS = np.column_stack([DENSE, LEVELS])


def test_waves_are_strongest_where_the_residuals_are_and_span_the_gaps():
    residuals = np.sin(20 * DENSE)[:, None]
    features, gains = draw_fourier_features(NUMBERS, residuals, (1, 5, 20), 12, RANDOM)
    strongest = features[gains.argmax()]
    assert (strongest.source, strongest.frequency > 12) == (0, True)
    assert max(one.frequency for one in features if one.source == 1) <= 2 * np.pi / 2.5
