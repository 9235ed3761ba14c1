import numpy as np
import pytest
from fitting.simulated import dataset, table

from glassnet.columns.row_roles import RowRoles


def test_copies_become_one_row_with_their_weight():
    X, y = table(rows=50)
    data, _ = dataset(np.vstack([X, X[:40]]), np.append(y, y[:40]))
    assert data.rows.tolist() == list(range(50))
    assert data.weights[:50].tolist() == [2] * 40 + [1] * 10


def test_a_few_copies_stay_and_know_their_twins():
    X, y = table(rows=50)
    data, _ = dataset(np.vstack([X, X[:5]]), np.append(y, y[:5]))
    assert np.flatnonzero(data.is_repeated(data.rows)).tolist() == [*range(5), *range(50, 55)]


def test_rows_of_no_weight_do_not_move_the_scaling():
    X, y = table(rows=50)
    y[0] = 1e6
    data, _ = dataset(X, y, RowRoles(weights=np.sign(np.arange(50.0))))
    assert data.targets.decoder.scales[0] == pytest.approx(y[1:].std())


def test_validation_rows_follow_the_tables_own():
    X, y = table(rows=50)
    data, _ = dataset(X[:40], y[:40], validation=(X[40:], y[40:, None]))
    np.testing.assert_array_equal(data.slots[data.validation], X[40:])
    assert len(data.rows) == 40


def test_an_angle_just_short_of_a_turn_is_no_far_row():
    headings = np.append(np.linspace(0, 10, 39), 359.5)
    data, _ = dataset(table(rows=40)[0], headings, knowledge={"periods": {"y": 360}})
    assert len(data.rows) == 40
