"""The problems of the accuracy benchmark. Each case is (X, y, X_test, y_test)."""

import json
import re
from typing import NamedTuple

import numpy as np
import pandas as pd

UCI = ("concrete", "energy", "yacht", "power", "wine-red")
NIST = ("Bennett5", "Chwirut1", "ENSO", "Eckerle4", "Gauss1", "Hahn1", "Thurber")
TASKS = ("two-spiral", "diabetes", "soybean", "building", "census-house")


def uci_splits(folder, name):
    table = pd.read_csv(folder / "uci" / f"{name}.csv").to_numpy(float)
    for test in json.loads((folder / "uci" / f"{name}.splits.json").read_text()):
        yield split(table[:, :-1], table[:, -1], np.isin(np.arange(len(table)), test))


def split(X, y, held):
    return X[~held], y[~held], X[held], y[held]


def nist_folds(folder, name):
    """Return the certified residual deviation, and five folds that never hold out an end."""
    path = folder / "nist" / f"{name}.dat"
    certified = float(re.search(r"Residual Standard Deviation:\s*(\S+)", path.read_text())[1])
    table = np.loadtxt(path, skiprows=60)
    y, x = table[np.argsort(table[:, 1], kind="stable")].T
    places = np.arange(len(x)) % 5
    places[[0, -1]] = -1
    return certified, [split(x[:, None], y, places == fold) for fold in range(5)]


def task(folder, name):
    def read(part):
        table = pd.read_csv(folder / "tasks" / f"{name}.{part}.csv")
        inputs = table.filter(regex=r"^x\d+$")
        return inputs.to_numpy(float), table.drop(columns=inputs.columns).to_numpy().squeeze()

    return *read("train"), *read("test")


def curve(function, low, high, points):
    """Even points, tested halfway between them."""
    x = np.linspace(low, high, points)[:, None]
    between = (x[1:] + x[:-1]) / 2
    return x, function(x[:, 0]), between, function(between[:, 0])


def simulated(function, inputs, rows, noise=0.0, seed=0):
    """Inputs uniform from 0 to 1, with 2,000 more rows to test on."""
    random = np.random.default_rng(seed)
    X = random.random((rows + 2000, inputs))
    y = function(X) + noise * random.normal(size=len(X))
    return split(X, y, np.arange(len(X)) >= rows)


def borehole(unit):
    """The flow of water through a borehole (Harper and Gupta 1983)."""
    low = np.array([0.05, 100, 63070, 990, 63.1, 700, 1120, 9855])
    high = np.array([0.15, 50000, 115600, 1110, 116, 820, 1680, 12045])
    radius, reach, upper, upper_head, lower, lower_head, length, conductivity = (
        low + unit * (high - low)
    ).T
    spread = np.log(reach / radius)
    resistance = 1 + 2 * length * upper / (spread * radius**2 * conductivity) + upper / lower
    return 2 * np.pi * upper * (upper_head - lower_head) / (spread * resistance)


def friedman(X):
    """Friedman's first function (1991), in which only five inputs count."""
    wave = 10 * np.sin(np.pi * X[:, 0] * X[:, 1])
    return wave + 20 * (X[:, 2] - 0.5) ** 2 + 10 * X[:, 3] + 5 * X[:, 4]


def known_functions():
    return {
        "sin x, 200 points": curve(np.sin, 0, 2 * np.pi, 200),
        "sin 20x, 1,000 points": curve(lambda x: np.sin(20 * x), 0, 2 * np.pi, 1000),
        "1/(1 + 25x²), 200 points": curve(lambda x: 1 / (1 + 25 * x**2), -1, 1, 200),
        "borehole, 300 points": simulated(borehole, 8, 300),
        "line with noise 1, 100 points": simulated(lambda X: 5 * X[:, 0], 1, 100, 1),
        "noise 1 alone, 5 inputs, 200 points": simulated(lambda X: 0 * X[:, 0], 5, 200, 1),
        "Friedman with noise 1, 5 inputs, 200 points": simulated(friedman, 5, 200, 1),
        "Friedman with noise 1, 10 inputs, 500 points": simulated(friedman, 10, 500, 1),
        "Friedman with noise 1, 200 inputs, 500 points": simulated(friedman, 200, 500, 1),
    }


def suite_names(folder):
    return pd.read_csv(folder / "suite" / "index.csv")["name"].tolist()


def suite_table(folder, name):
    table = pd.read_csv(folder / "suite" / f"{name}.csv", keep_default_na=False, na_values=[""])
    return table.iloc[:, :-1], table.iloc[:, -1].to_numpy()


def suite_folds(folder, name):
    """Five folds below 500 rows, the first three below 2,000, and the first alone above."""
    X, y = suite_table(folder, name)
    fold_of = np.random.default_rng(0).permutation(len(y)) % 5
    count = 5 if len(y) < 500 else 3 if len(y) < 2000 else 1
    return [split(X, y, fold_of == fold) for fold in range(count)]


class Table(NamedTuple):
    """One entry of a collection."""

    cases: list
    peer_error: float  # that of the best peer, as published with the data
    is_pooled: bool = True  # or its error is the geometric mean of the cases'

    def error(self, losses):
        """From each case's `row_losses`: the RMSE, or the log loss."""
        power = 0.5 if self.cases[0][1].dtype.kind in "if" else 1
        means = [np.concatenate(losses).mean()] if self.is_pooled else list(map(np.mean, losses))
        return float(np.exp(power * np.log(means).mean()))


def suite(folder):
    scores = pd.read_csv(folder / "suite" / "scores.csv", index_col=0).iloc[:, 1:]
    return {
        name: Table(suite_folds(folder, name), best) for name, best in scores.min(axis=1).items()
    }


def designs(folder):
    tables, scores = {}, pd.read_csv(folder / "designs" / "scores.csv", index_col=0)
    for name, best in scores.min(axis=1).items():
        runs = pd.read_csv(folder / "designs" / f"{name}.csv")
        X, y = runs.iloc[:, :-1], runs.iloc[:, -1].to_numpy(float)
        fold_of = np.random.default_rng(0).permutation(len(y)) % 10
        tables[name] = Table([split(X, y, fold_of == fold) for fold in range(10)], best)
    return tables


def simulations(folder):
    tables = {}
    for name, runs, kriging in pd.read_csv(folder / "simulations" / "scores.csv").to_numpy():
        parts = {
            part: (rows.iloc[:, 1:-1], rows["y"].to_numpy())
            for part, rows in pd.read_csv(folder / "simulations" / f"{name}.csv").groupby("part")
        }
        cases = [(*parts[f"{runs}{copy}"], *parts["test"]) for copy in "ab"]
        tables[f"{name} {runs}"] = Table(cases, kriging * parts["test"][1].std(), is_pooled=False)
    return tables


def functions(folder):
    """These have no peer's error."""
    return {name: Table([case], 1) for name, case in known_functions().items()}


COLLECTIONS = {"suite": suite, "designs": designs, "simulations": simulations}


def row_losses(model, X, y):
    """Squared errors, or log losses with probabilities floored at 1e-4."""
    classes = getattr(model, "classes_", getattr(model, "classes", None))
    if classes is None or not len(classes):
        return ((model.predict(X) - y) ** 2).reshape(len(y), -1).mean(axis=1)
    given = (model.predict_proba(X) * (y[:, None] == np.array(classes))).sum(axis=1)
    return -np.log(np.maximum(given, 1e-4))
