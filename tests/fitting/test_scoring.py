import numpy as np
import pytest
from fitting.simulated import LOW, dataset, table

from glassnet.fitting.candidates import Candidate
from glassnet.fitting.scoring import OutOfFoldScorer
from glassnet.fitting.splits import Split
from glassnet.solvers.settings import Settings

LINE = Candidate((), "identity", Settings("bayes"), simple=True)
MACHINE = Candidate((9,), "identity", Settings("lbfgs"), is_kernel_machine=True)


def scorer_of(X, y):
    data, _ = dataset(X, y)
    return OutOfFoldScorer.of(data, [Split(data.rows, data.rows)], LOW)


def test_stacking_cancels_opposite_errors_and_drops_a_useless_candidate():
    scorer = scorer_of(*table())
    errors, others = np.random.default_rng(0).normal(size=(2, 200, 1))
    weights = scorer.blend_weights(scorer.truth + np.array([errors, -3 * errors, 9 * others]))
    np.testing.assert_allclose(weights, [0.75, 0.25, 0], atol=1e-6)


def test_on_few_rows_a_kernel_machine_gains_weight_only_if_it_comes_close():
    scorer = scorer_of(*table())
    errors = np.random.default_rng(0).normal(size=(200, 1))
    others = np.roll(errors, 1)
    close, far = (
        scorer.blend_weights(scorer.truth + np.array([errors, size * others]), [LINE, MACHINE])[1]
        for size in (1.02, 10)
    )
    assert close > 0.6
    assert far < 0.02


def test_a_mixture_is_found_even_where_every_loss_is_tiny():
    scorer = scorer_of(np.arange(2000.0), np.arange(2000) > 999)
    sure, doubtful = (np.abs(scorer.truth - error) for error in (1e-5, 1e-3))
    assert scorer.blend_weights(np.array([sure, doubtful]))[0] > 0.99


def test_the_temperature_undoes_overconfidence():
    logits = np.linspace(-4, 4, 2000)
    labels = np.random.default_rng(0).random(2000) < 1 / (1 + np.exp(-logits))
    factor = scorer_of(logits, labels).inverse_temperature(3 * logits[None, :, None])
    assert factor == pytest.approx(1 / 3, rel=0.15)


def test_a_target_that_was_not_measured_costs_nothing():
    X, y = table(rows=20)
    scorer = scorer_of(X, np.column_stack([y, np.where(np.arange(20) < 5, y, np.nan)]))
    np.testing.assert_allclose(scorer.losses(np.nan_to_num(scorer.truth) + 1), [2] * 5 + [1] * 15)


def test_sharpening_makes_up_for_the_hesitancy_of_a_mean():
    random = np.random.default_rng(0)
    logits = np.linspace(-6, 6, 4000)
    scorer = scorer_of(logits, random.random(4000) < 1 / (1 + np.exp(-logits)))
    calibrated, hesitant = (
        scorer.sharpening(scorer.predictions(size * logits[None, :, None]), np.ones((1, 4000)))
        for size in (1, 1 / 1.5)
    )
    assert (calibrated, hesitant) == pytest.approx((1, 1.5), rel=0.1)


def test_one_row_on_which_the_candidates_differ_does_not_decide_the_blend():
    scorer = scorer_of(*table())
    usually_good, usually_poor = np.random.default_rng(0).normal(size=(2, 200, 1)) * [[[1]], [[2]]]
    usually_good[0] = 28  # which makes their squared errors about equal
    assert scorer.blend_weights(scorer.truth + np.array([usually_good, usually_poor]))[0] > 0.65
