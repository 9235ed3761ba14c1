"""Tolerances, inverse prediction, contributions and slopes, against known truths and peers.

    python -m benchmarks.decisions [PART ...]

The parts are tolerances, calibration, agreement, contributions (which needs shap) and simulators
(which needs gcc and FMPy).
"""

import logging
import runpy
import sys
import time
import tracemalloc
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import glassnet


def timed(function, *arguments, **options):
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


def table(function, rows, width, noise, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.random((rows, width)), columns=[f"x{k + 1}" for k in range(width)])
    truth = function(X.to_numpy())
    return X, pd.Series(random.normal(truth, noise), name="y")


def two_peaks(x):
    narrow, broad = (((x - center) ** 2).sum(axis=1) for center in ([0.25, 0.3], [0.7, 0.65]))
    return 1.3 * np.exp(-narrow / 2 / 0.07**2) + np.exp(-broad / 2 / 0.2**2)


def reactor(x):
    rate = np.exp(3 * x[:, 0] - 1) * (0.3 + x[:, 1])
    return np.exp(-0.15 * rate) * (1 - np.exp(-rate)) + 0.2 * x[:, 2] ** 2


def friedman(x):
    wave = 10 * np.sin(np.pi * x[:, 0] * x[:, 1])
    return wave + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]


def borehole(x):
    low = np.array([0.05, 100, 63070, 990, 63.1, 700, 1120, 9855])
    high = np.array([0.15, 50000, 115600, 1110, 116, 820, 1680, 12045])
    well, reach, upper, top, lower, bottom, length, flow = (low + x * (high - low)).T
    log = np.log(reach / well)
    resistance = 1 + 2 * length * upper / (log * well**2 * flow) + upper / lower
    return 2 * np.pi * upper * (top - bottom) / (log * resistance)


def saturating(x):
    return x / (x + 3)


def hill(x):
    return np.exp(-3 * ((x - 0.6) ** 2).sum(axis=1))


def triple(x):
    return 8 * (x[:, :3] - 0.5).prod(axis=1) + x[:, 3:].sum(axis=1) / 3


def tolerances():
    """At eight settings of each function, with a limit that 50% to 95% of the parts keep."""
    print("function   yield error (mean, worst)  spread error   in interval  seconds  robust/plain")
    for function, width, noise in [(two_peaks, 2, 0.02), (reactor, 3, 0.02), (friedman, 5, 0.5)]:
        model = glassnet.fit(*table(function, 600, width, noise), n_jobs=1)
        random, scatter, rows = np.random.default_rng(1), dict.fromkeys(model.inputs, 0.07), []
        for setting in random.uniform(0.25, 0.75, (8, width)):
            parts = random.normal(function(random.normal(setting, 0.07, (10**5, width))), noise)
            limit = np.quantile(parts, 1 - (truth := random.uniform(0.5, 0.95)))
            result, seconds = timed(glassnet.propagate, model, setting, scatter, (limit, None))
            row = result.loc["y"]
            is_held = row["within_low"] <= truth <= row["within_high"]
            rows.append([row["within"] - truth, row["std"] / parts.std() - 1, is_held, seconds])
        means, worst, ratios = np.abs(rows).mean(axis=0), np.abs(rows).max(axis=0), []
        for goal in (limit, None), "maximize":
            plain, plain_seconds = timed(glassnet.optimize, model, goal)
            robust, seconds = timed(glassnet.optimize, model, goal, tolerances=scatter)
            ratios.append(seconds / plain_seconds)
        print(
            f"{function.__name__:10} {means[0]:.3f}, {worst[0]:.3f}{means[1]:18.1%}, {worst[1]:.1%}"
            f"{means[2]:12.0%}{worst[3]:12.2f}{max(ratios):10.1f}"
        )
        if function is two_peaks:
            best = (answers.iloc[0, :2].round(2).tolist() for answers in (plain, robust))
            print("  the best is at {}, and under tolerances at {}".format(*best))


def calibration():
    """A saturating curve from 36 standards. The ideal interval knows the curve and the noise."""
    print("standards                   covered  median width / ideal")
    grid, noise, triplicates = np.linspace(-1, 40, 8000), 0.015, np.linspace(0, 10, 12).repeat(3)
    for name, doses, groups in [
        ("36 levels", np.linspace(0, 10, 36), None),
        ("12 levels, thrice", triplicates, None),
        ("the same, with groups=", triplicates, triplicates),
    ]:
        covered, ratios = [], []
        for seed in range(20):
            random = np.random.default_rng(seed)
            signals = random.normal(saturating(doses), noise)
            model = glassnet.fit({"dose": doses}, {"signal": signals}, groups=groups, n_jobs=1)
            truth = random.uniform(0.5, 9.5, 200)
            measured = random.normal(saturating(truth), noise)
            _, low, high = glassnet.invert(model, measured).iloc[:, :3].to_numpy().T
            ends = (np.interp(measured + z * noise, saturating(grid), grid) for z in (1.96, -1.96))
            covered.append(np.mean((low <= truth) & (truth <= high)))
            widths = np.nan_to_num(high - low, nan=np.inf, posinf=np.inf)
            ratios.append(np.median(widths) / np.median(np.subtract(*ends)))
        print(f"{name:27}{np.mean(covered):8.1%}{np.median(ratios):10.2f}")


def agreement():
    """How far apart `optimize` and `suggest` put the best of a hill, in ranges, over 8 tables."""
    print("rows  inputs  apart (median, worst)  from the true best: optimize, suggest")
    for rows, width in [(12, 2), (20, 2), (20, 3), (30, 4)]:
        gaps = []
        for seed in range(8):
            X, y = table(hill, rows, width, 0.03, seed)
            with suppress(glassnet.InputError):  # where the model predicts nothing
                best = glassnet.optimize(glassnet.fit(X, y, n_jobs=1), "maximize", count=1)
                run = glassnet.suggest(X, y, "maximize", count=1)
                first, second = (
                    answers.loc[0, X.columns].to_numpy(float) for answers in (best, run)
                )
                gaps.append(np.abs([first - second, first - 0.6, second - 0.6]).max(axis=1))
        apart, *errors = np.median(gaps, axis=0)
        print(f"{rows:4}{width:8}{apart:10.2f}, {np.max(gaps, axis=0)[0]:.2f}", end="")
        print("{:24.2f}, {:.2f}".format(*errors), f"  ({8 - len(gaps)} refused)")


def contributions():
    """Ten rows of 8 inputs, against a background of 100. Differences are in deviations."""
    import shap

    print("function   adds up to  worst difference from shap  times as fast")
    for function, noise in [(friedman, 0.5), (borehole, 1.0), (triple, 0.05)]:
        X, y = table(function, 300, 8, noise)
        model, rows, background = (
            glassnet.fit(X, y, n_jobs=1),
            X[:10].to_numpy(),
            X[-100:].to_numpy(),
        )
        explainer = shap.explainers.Exact(model.predict, background)
        explainer(rows[:1], silent=True)  # which compiles
        exact, peer_seconds = timed(explainer, rows, silent=True)
        result, seconds = timed(model.contributions, rows, background)
        gap = np.abs(result.sum(axis=1) - model.predict(rows)).max()
        worst = np.abs(result.to_numpy()[:, :-1] - exact.values).max() / model.predict(X).std()
        print(f"{function.__name__:10}{gap:10.0e}{worst:16.2%}{peer_seconds / seconds:22.1f}")
    X, y = table(friedman, 1000, 30, 0.5)
    model = glassnet.fit(X, y, effort="low", n_jobs=1)
    tracemalloc.start()
    _, seconds = timed(model.contributions, X)
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    print(f"1,000 rows of 30 inputs took {seconds:.0f} s, and at most {megabytes:.0f} MB")


def simulators():
    """The worst differences from the model's own results, as shares of the largest of those."""
    import fmpy
    from fmpy.validation import validate_fmu

    X, y = table(reactor, 60, 3, 0.02)
    model, rows = glassnet.fit(X, y, n_jobs=1), X[:10]
    with TemporaryDirectory() as folder:
        script, unit = Path(folder, "reactor.py"), str(Path(folder, "reactor.fmu"))
        glassnet.export(model, script, jacobian=True)
        glassnet.export(model, unit)
        slopes = list(map(runpy.run_path(script)["jacobian"], rows.to_numpy()))
        runs = (fmpy.simulate_fmu(unit, start_values=row) for row in rows.to_dict("records"))
        outputs = [run["y"][-1] for run in runs]
        print(f"FMPy's validation finds {len(validate_fmu(unit))} problems")
    for name, result, expected in [
        ("exported slopes", slopes, model.jacobian(rows)),
        ("the FMU in FMPy", outputs, model.predict(rows)),
    ]:
        print(f"{name}: {np.abs(result - expected).max() / np.abs(expected).max():.0e}")


if __name__ == "__main__":
    logging.getLogger("glassnet").setLevel(logging.ERROR)
    parts = {
        part.__name__: part
        for part in (tolerances, calibration, agreement, contributions, simulators)
    }
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
