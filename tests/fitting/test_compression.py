import numpy as np
import pandas as pd
from fitting.simulated import dataset, table

from glassnet import fit
from glassnet.fitting.distillation import draw_nearby


def thermistor(points):
    ohms = np.geomspace(300, 300_000, points)
    return ohms, 1 / (1.129e-3 + 2.341e-4 * np.log(ohms) + 8.767e-8 * np.log(ohms) ** 3) - 273.15


def test_max_error_gives_a_tiny_model_that_holds_between_the_points():
    shares = []
    model = fit(
        *thermistor(150), max_error=0.01, effort="low", progress=lambda at, _: shares.append(at)
    )
    ohms, celsius = thermistor(5000)
    assert np.abs(model.predict(ohms) - celsius).max() < 0.01
    assert model.describe()["weights"] <= 25
    assert "within max_error 0.01" in model.describe()["remarks"][0]
    assert shares == sorted(shares)


def test_a_tolerance_below_the_noise_is_said_to_be_missed():
    model = fit(*table(rows=60), max_error=0.001, effort="low")
    assert "No model is within max_error 0.001" in str(model)


def test_drawn_rows_are_new_but_keep_to_the_categories_and_ranges():
    X, y = table(rows=100)
    frame = pd.DataFrame({"x": X[:, 0], "kind": np.where(X[:, 1] > 0, "a", "b")})
    data, _ = dataset(frame, y)
    drawn = draw_nearby(data, np.tile(data.rows, 5), np.random.default_rng(0))
    assert set(drawn[:, 1]) == {0, 1}
    assert X[:, 0].min() <= drawn[:, 0].min() < drawn[:, 0].max() <= X[:, 0].max()
    assert np.isin(drawn[:, 0], X[:, 0]).mean() < 0.1
