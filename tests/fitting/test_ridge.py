import numpy as np

from glassnet.fitting.ridge import evidence_ridge

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(40, 4))


def test_an_exact_line_is_found_to_rounding():
    slopes, intercepts = evidence_ridge(X, X @ [[1], [-2], [0], [3]] + 5, None)
    np.testing.assert_allclose(np.append(slopes, intercepts), [1, -2, 0, 3, 5], atol=1e-11)


def test_idle_inputs_shrink_more_than_under_least_squares():
    y = 2 * X[:, :1] + RANDOM.normal(size=(40, 1))
    slopes, plain = evidence_ridge(X, y, None)[0], np.linalg.lstsq(X - X.mean(axis=0), y)[0]
    assert np.abs(slopes[1:]).sum() < 0.6 * np.abs(plain[1:]).sum()
    assert slopes[0] > 0.95 * plain[0]


def test_copies_of_an_input_and_light_rows_do_no_harm():
    inputs, y, weights = X[:, [0, 0]], X[:, :1].copy(), np.ones(40)
    y[0], weights[0] = 100, 1e-12
    np.testing.assert_allclose(evidence_ridge(inputs, y, weights)[0].sum(), 1, atol=1e-5)


def test_inputs_that_hardly_vary_in_these_rows_get_no_huge_slopes():
    constant, near_copy = np.full(40, 0.1) * (X[:, 0] / 3) / X[:, 0], X[:, 0] + 1e-5 * X[:, 1]
    inputs = np.column_stack([X[:, 0], constant, near_copy])
    assert np.abs(evidence_ridge(inputs, X[:, :1] + X[:, 2:3], None)[0]).max() < 2
