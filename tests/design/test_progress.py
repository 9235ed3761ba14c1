import numpy as np
import pandas as pd

from glassnet.design.progress import best_runs, outlook
from glassnet.design.restrictions import Rules
from glassnet.design.suggestion import next_round


def chosen(x, y, goal, high=1):
    rules = Rules(bounds={"x": (0, high)})
    return next_round({"x": x}, y, goal, 4, None, rules, None, None, {})


def test_more_runs_help_on_a_slope_and_not_on_a_peak_that_is_known():
    x, noise = np.linspace(0, 1, 25).round(3), np.random.default_rng(0).normal(0, 0.02, 25)
    assert outlook(chosen(x, x + noise, "maximize", 2).chance_of_gain) == "are likely to help"
    peak = chosen(x, np.sin(3 * x) + noise, "maximize")
    assert outlook(peak.chance_of_gain) == "are unlikely to help"


def test_the_best_run_keeps_the_limits():
    x = np.array([0.1, 0.4, 0.6, 0.9])
    y = pd.DataFrame({"y": 10 * x, "cost": x})
    assert best_runs(chosen(x, y, {"y": "max", "cost": (None, 0.5)})) == [("y", 4, "x = 0.4")]
    assert "no run keeps" in best_runs(chosen(x, y, {"y": "max", "cost": (2, 3)}))[0].settings
    assert best_runs(chosen(x, y, {"y": 6.5}))[0].value == 6
