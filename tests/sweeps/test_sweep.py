import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glassnet import InputError, Network, datasets, sweep, train
from glassnet.sweeps import tasks
from glassnet.vocabulary import ACTIVATIONS, SOLVERS

X, y = datasets.sine()
DESIGN = ["activation", "output", "init"]
TRAINING = ["solver", "epochs", "learning_rate", "schedule", "momentum", "batch_size", "shuffle"]
TRAINING += ["alpha", "patience", "tol", "dtype", "seed"]


def assert_rows_repeat(table, X, y, validation=None):
    """Each row's settings and seed, given to Network and train, are the same run."""
    for row in table.to_dict("records"):
        sizes = [X.shape[1], *row["hidden"], y.reshape(len(X), -1).shape[1]]
        network = Network(sizes, *(row[name] for name in DESIGN), seed=row["seed"])
        training = {name: row[name] for name in TRAINING if not pd.isna(row[name])}
        history = train(network, X, y, loss=row["loss_function"], validation=validation, **training)
        assert row["loss"] == pytest.approx(history.loss[-1], rel=1e-9, abs=1e-12), row
        assert (row["stop_reason"], row["epochs_run"]) == (history.stop_reason, len(history.loss))
        if validation is None:
            assert row["loss_after"] == pytest.approx(network.loss(X, y, row["loss_function"]))
        else:
            assert row["validation_loss"] == pytest.approx(history.validation_loss.min(), rel=1e-9)


@pytest.fixture
def in_lanes(monkeypatch):
    """Small sweeps would otherwise be trained one network at a time."""
    monkeypatch.setattr(
        tasks,
        "lanes_are_faster",
        lambda setup, *_: setup.settings.solver in ("sgd", "adam", "rprop"),
    )


@pytest.mark.parametrize("seeds", [1, 7, 37])
def test_the_classic_sine_equals_train_though_no_vector_is_filled(seeds):
    classic = {"activation": "logistic", "solver": "sgd", "batch_size": 1, "shuffle": False}
    axes = {"init": ["uniform", "zeros"], "learning_rate": [0.01, 0.05]}
    table = sweep(X, y, hidden=[(5,)], epochs=100, seeds=seeds, **classic, **axes)
    assert len(table) == 4 * seeds == len(table.drop_duplicates([*axes, "seed"]))
    assert_rows_repeat(table, X, y)


@pytest.mark.parametrize("validation", [None, 0.25, datasets.sine(7)], ids=["no", "share", "rows"])
def test_every_solver_equals_train(validation, in_lanes):
    axes = {"solver": list(SOLVERS), "momentum": [0, 0.5], "alpha": [0, 0.01], "batch_size": [1, 7]}
    table = sweep(X, y, hidden=(4,), epochs=40, patience=5, seeds=3, validation=validation, **axes)
    counts = {"sgd": 24, "adam": 12, "rprop": 6, "lbfgs": 6, "lm": 6, "bayes": 3}
    assert table["solver"].value_counts().to_dict() == counts
    assert_rows_repeat(table, X, y, validation)


@settings(max_examples=25)
@given(
    hidden=st.lists(st.integers(1, 6), max_size=3).map(tuple),
    activation=st.sampled_from(ACTIVATIONS),
    ending=st.sampled_from(
        [
            ("identity", "huber"),
            ("logistic", "squared_error"),
            ("softmax", "log_loss"),
            ("exp", "poisson"),
        ]
    ),
    solver=st.sampled_from(["sgd", "adam"]),
    schedule=st.sampled_from(["constant", "cosine", "adaptive"]),
    batch_size=st.integers(1, 4),
    shuffle=st.booleans(),
)
def test_any_design_equals_train(ending, **chosen):
    random = np.random.default_rng(0)
    inputs, targets = random.normal(size=(13, 3)), np.eye(2)[random.integers(2, size=13)]
    chosen |= {"output": ending[0], "loss": ending[1], "epochs": 15, "seeds": 5}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tasks, "lanes_are_faster", lambda *_: True)
        assert_rows_repeat(sweep(inputs, targets, **chosen), inputs, targets)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_network_that_diverges_leaves_its_neighbours_alone(dtype, in_lanes):
    common = {"solver": "sgd", "batch_size": 1, "epochs": 50, "seeds": 3, "dtype": dtype}
    table = sweep(X, y, learning_rate=[0.01, 1e6, 0.02], **common)
    wild = table["learning_rate"] == 1e6
    assert (table["stop_reason"] == "diverged").tolist() == wild.tolist()
    assert np.isinf(table["loss"][wild]).all()
    calm = sweep(X, y, learning_rate=[0.01, 0.02], **common)
    pd.testing.assert_frame_equal(table[~wild].reset_index(drop=True), calm, check_exact=True)


@pytest.mark.parametrize("scale", [False, True])
def test_the_poisson_loss_takes_an_exp_output_and_counts_as_they_are(scale):
    x = np.linspace(-1, 1, 30)
    counts = 40 * (x > 0)  # two values, which are otherwise taken for classes
    table = sweep(x, counts, loss=["poisson", "huber"], hidden=(), solver="lm", scale=scale)
    assert table["output"].tolist() == ["exp", "identity"]
    best = Network([1, 1], output="exp")
    assert table["loss"][0] == pytest.approx(
        train(best, x, counts, loss="poisson", solver="lm").loss[-1]
    )


def test_the_cores_change_nothing():
    axes = {"solver": ["sgd", "lm"], "hidden": [(2,), (3, 2)], "epochs": 20, "seeds": 70}
    one, two = (sweep(X, y, n_jobs=cores, **axes) for cores in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)


def test_scaling_is_recorded_and_makes_units_irrelevant():
    plain, large = (
        sweep(X * size, y * size, solver="lm", epochs=5, seeds=2, scale=True) for size in (1, 1e6)
    )
    assert plain["scale"].all()
    assert not sweep(X, y, epochs=1)["scale"].any()
    assert large["loss"].tolist() == pytest.approx(plain["loss"].tolist(), rel=1e-5)


@pytest.mark.parametrize(
    ("axes", "message"),
    [
        ({"hidden": [12, 12]}, "ambiguous"),
        ({"solver": ["lm", "bayes"], "learning_rate": 0.1}, "'lm' cannot use learning_rate"),
        ({"learning_rate": []}, "empty list"),
        ({"learning_rate": [0.1, -1]}, "above 0"),
        ({"activation": ["tanh", "rellu"]}, "relu"),
        ({"seeds": 4, "seed": 1}, "either"),
        ({"seeds": 10**9}, "at most"),
        ({"epochs": range(1, 1000), "alpha": range(1000)}, "combinations"),
        ({"hidden": (100, 100), "solver": "lm"}, "5,000"),
        ({"loss": "log_loss"}, "log_loss"),
    ],
)
def test_bad_settings_are_refused(axes, message):
    with pytest.raises(InputError, match=message):
        sweep(X, y, **axes)
