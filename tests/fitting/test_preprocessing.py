import numpy as np
import pytest
from fitting.simulated import LOW, dataset, table

from glassnet import Network
from glassnet.fitting.candidates import Candidate
from glassnet.fitting.initialization import orthogonal_least_squares
from glassnet.fitting.preprocessing import Preprocessing, choose_preprocessing
from glassnet.fitting.screening import relevant_inputs
from glassnet.solvers.settings import Settings

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("maps", "sizes", "output"),
    [
        ({"gains": np.array([2.0, 0.5])}, (2, 3, 1), "identity"),
        (
            {"whitening": RANDOM.random((2, 1)), "target_axes": RANDOM.random((5, 2))},
            (1, 2),
            "identity",
        ),
        ({"count_scales": np.array([7.0])}, (2, 3, 1), "exp"),
    ],
)
def test_a_standalone_network_does_what_the_maps_did(maps, sizes, output):
    data, _ = dataset(*table(rows=20))
    preprocessing, network = Preprocessing(data.standardized, **maps), Network(sizes, output=output)
    values = data.values(data.standardized, data.rows)
    trained = network.predict(preprocessing.inputs(values.copy()))
    expected = trained @ maps.get("target_axes", np.eye(sizes[-1])).T / maps.get("count_scales", 1)
    np.testing.assert_allclose(preprocessing.standalone(network).predict(values), expected)


def test_a_rare_class_is_repeated_and_its_logit_makes_up_for_that():
    X, y = table(lambda X: X[:, 0], rows=2000, noise=0)
    data, _ = dataset(X, y > np.quantile(y, 0.997))
    candidate = Candidate((4,), "relu", Settings("adam"))
    preprocessing = choose_preprocessing(data, candidate, data.rows, LOW, 0)
    assert len(preprocessing.repeated(data, data.rows)) == 1994 + 4 * 6
    np.testing.assert_allclose(preprocessing.output_sums(np.zeros(1)), -np.log(4))


def test_screening_finds_a_bump_and_a_product():
    X, y = table(lambda X: np.cos(2 * X[:, 7]) + X[:, 20] * X[:, 31], rows=300, inputs=60)
    assert {7, 20, 31} <= set(relevant_inputs(X, y[:, None], 5))


def test_the_greedy_start_picks_the_columns_that_make_the_target():
    columns = RANDOM.normal(size=(50, 20))
    target = columns[:, [4, 11]] @ [[3.0], [1.0]]
    assert orthogonal_least_squares(columns, target - target.mean(), 2) == [4, 11]
