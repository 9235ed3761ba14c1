"""Whatever the caller sets is obeyed, and the rest is still chosen."""

import numpy as np
import pytest
from fitting.simulated import error_from_truth, hills, table

from glassnet import DivergedError, InputError, fit
from glassnet.vocabulary import SOLVERS


def quick(X, y, **settings):
    return fit(X, y, effort="low", **settings)


def test_shape_activation_and_count():
    model = quick(*table(), hidden=(7, 3), activation="sin", networks=3)
    assert [(net.sizes, net.activation) for net in model.networks] == [((2, 7, 3, 1), "sin")] * 3
    assert error_from_truth(model) < 0.2


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_solver(solver):
    model = quick(*table(), solver=solver)
    assert all(f"trained by {solver}" in kind for kind in model.describe()["chosen"])
    assert error_from_truth(model) < 0.35


@pytest.mark.parametrize(("most", "error"), [(3, 1.5), (30, 0.2), (300, 0.1)])
def test_max_weights_caps_the_whole_model(most, error):
    model = quick(*table(), max_weights=most)
    assert sum(network.parameters.size for network in model.networks) <= most
    assert error_from_truth(model) < error


def test_the_result_depends_on_the_seed_and_not_on_the_cores():
    X, y = table()
    one, two, other = (
        quick(X, y, **given).predict(X) for given in ({"n_jobs": 1}, {"n_jobs": 2}, {"seed": 1})
    )
    assert np.array_equal(one, two)
    assert not np.array_equal(one, other)


def test_rows_of_no_weight_play_no_part():
    X, y = table(rows=300)
    y[:100] = -50
    assert error_from_truth(quick(X, y, sample_weight=np.arange(300) >= 100)) < 0.1


def test_class_weight_moves_the_boundary():
    X, y = table(lambda X: X[:, 0], rows=600, noise=1)
    plain, balanced = (quick(X, y > 2, class_weight=given) for given in (None, "balanced"))
    assert balanced.predict(X).sum() > 2 * plain.predict(X).sum()


def test_several_targets_keep_their_own_units():
    X, y = table()
    wanted = np.column_stack([hills(X), 1e6 * X[:, 0]])
    model = quick(X, np.column_stack([y, 1e6 * X[:, 0]]))
    assert model.std(X).shape == wanted.shape
    assert ((model.predict(X) - wanted).std(axis=0) < 0.1 * wanted.std(axis=0)).all()


def test_validation_rows_are_scored_and_not_learnt():
    X, y = table(rows=300)
    told = quick(X[:200], y[:200], validation=(X[200:], y[200:])).describe()
    assert (told["rows"], told["held_out"]["rows"]) == (200, 100)


def test_a_callback_stops_it_with_a_usable_model():
    X, y = table(rows=3000)
    model = fit(X, y, callback=lambda epoch, loss: True)
    assert "The callback stopped training" in str(model)
    assert np.isfinite(model.predict(X)).all()


def test_progress_only_goes_forward():
    shares = []
    quick(*table(), progress=lambda share, stage: shares.append(share))
    assert shares == sorted(shares)
    assert shares[0] < shares[-1] == 1


def test_the_callers_arrays_are_left_alone():
    X, y = table()
    X.flags.writeable = y.flags.writeable = False
    assert error_from_truth(quick(X, y)) < 0.1


def test_divergence_names_the_learning_rate():
    with pytest.raises(DivergedError, match="learning_rate 1000 is too large"):
        quick(*table(), solver="sgd", learning_rate=1000, hidden=(8,), activation="relu")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hidden": (50,), "max_weights": 100}, "max_weights is 100, but hidden 50 needs 201"),
        ({"hidden": (100_000, 100_000)}, "limit"),
        ({"solver": "lm", "learning_rate": 0.1}, "'lm' cannot use learning_rate"),
        ({"effort": "huge"}, "choose from low, normal, high"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"groups": [1, 2]}, "groups has 2 rows"),
        ({"class_weight": "balanced"}, "for classification"),
        ({"validation": 1.5}, "validation"),
    ],
)
def test_what_cannot_be_obeyed_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        fit(*table(rows=20), **settings)


def test_groups_go_with_validation_rows():
    X, y = table(rows=60)
    model = quick(X[:40], y[:40], groups=np.arange(40) // 4, validation=(X[40:], y[40:]), hidden=())
    assert model.describe()["held_out"]["rows"] == 20


def test_a_line_keeps_within_max_weights_by_leaving_inputs_out():
    model = quick(*table(lambda X: X[:, 3], inputs=5), hidden=(), max_weights=3)
    assert model.describe()["weights"] <= 3
    assert error_from_truth(model, lambda X: X[:, 3], inputs=5) < 0.05


def test_a_truth_table_with_a_time_column():
    X = np.array([[row % 2, row // 2 % 2, 1.5 * row] for row in range(11)])
    y = X[:, 0] != X[:, 1]
    assert quick(X, y, time=2).predict(X).tolist() == y.tolist()
