import numpy as np
import pytest
from fitting.simulated import dataset, table

from glassnet import InputError

RANDOM = np.random.default_rng(0)
DECADES = 10 ** (3 * RANDOM.random((100, 2)))
POWER_LAW = DECADES[:, 0] ** 1.5 / DECADES[:, 1] * np.exp(0.02 * RANDOM.normal(size=100))


def logs(*arguments, **options):
    knowledge = dataset(*arguments, **options)[0].knowledge
    return knowledge.log_inputs | knowledge.log_targets


def test_a_power_law_gets_every_log_and_a_line_none():
    x = np.linspace(0.1, 10, 100)
    assert logs(DECADES, POWER_LAW) == {"x1", "x2", "y"}
    assert logs(x, 2 * x + 1 + 0.2 * table(lambda X: 0, 100, noise=1)[1]) == set()


def test_a_logarithmic_response_gets_only_its_inputs_log():
    assert logs(DECADES[:, 0], np.log(DECADES[:, 0]) - 3) == {"x1"}


@pytest.mark.parametrize(
    ("options", "taken"),
    [
        ({"knowledge": {"log": False}}, set()),
        ({"knowledge": {"log": [1]}}, {"x2"}),
        ({"hidden": ()}, set()),
        ({"scale": False}, set()),
    ],
)
def test_the_caller_has_the_last_word(options, taken):
    assert logs(DECADES, POWER_LAW, **options) == taken


def test_a_log_of_zero_is_refused():
    with pytest.raises(InputError, match="log names 'y', but it goes down to 0"):
        dataset([1, 2, 3], [0, 1.5, 2], knowledge={"log": "y"})


def test_a_target_that_crowds_at_zero_is_limited_there_unless_told_otherwise():
    X, y = table(lambda X: X[:, 0])
    assert dataset(X, y.clip(0))[0].targets.decoder.transforms[0].low == 0
    assert dataset(X, y - y.min())[0].targets.decoder.transforms[0].low is None
    told = {"limits": {"y": (None, None)}}
    assert dataset(X, y.clip(0), knowledge=told)[0].targets.decoder.transforms[0].low is None


def test_a_target_too_large_to_decode_gets_no_log():
    assert "y" not in logs(DECADES, 1e40 * POWER_LAW)
    with pytest.raises(InputError, match="change its units"):
        dataset(DECADES, 1e40 * POWER_LAW, knowledge={"log": "y"})


def test_counts_keep_their_limit_at_zero_beside_an_upper_one():
    told = {"limits": {"y": (None, 50)}}
    data, _ = dataset([1, 2, 3], [0, 3, 2], loss="poisson", knowledge=told)
    assert data.targets.decoder.transforms[0].limits == (0, 50)
