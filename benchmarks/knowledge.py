"""What `fit` makes of a formula, a base, slopes and detection limits, beside SciPy, SMT and JENN.

python -m benchmarks.knowledge DATA_FOLDER [nist arrhenius base slopes censored] [--seeds 5]
"""

import argparse
import io
import logging
import re
import warnings
from contextlib import redirect_stdout
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

import glassnet
from benchmarks import accuracy_data as data
from benchmarks import known_functions as known
from glassnet.program.evaluation import evaluate
from glassnet.program.formula import Formula
from glassnet.program.graph import Inputs


def timed_fit(*table, **settings):
    started = process_time()
    return glassnet.fit(*table, n_jobs=1, **settings), process_time() - started


def rmse(predicted, truth):
    return float(np.sqrt(np.mean((np.ravel(predicted) - truth) ** 2)))


def show_ratios(records):
    """Geometric means by case, and over all."""
    logs = np.log(pd.DataFrame(records).set_index("case")).groupby("case", sort=False).mean()
    logs.loc["all"] = logs.mean()
    print(np.exp(logs).to_string(float_format="{:.3g}".format), flush=True)


def nist_problem(path):
    """The rows, the formula, and for each constant two starts, its value and its error."""
    text = path.read_text()
    target, formula = re.search(
        r"(?s)(log\[y\]|y) += (.*?)\+ +e\s", text[text.index("Model:") :]
    ).groups()
    rows = re.findall(r"(b\d+) += +(\S+) +(\S+) +(\S+) +(\S+)", text)
    constants = pd.DataFrame(rows).set_index(0).astype(float)
    constants.columns = ["first", "second", "value", "std_error"]
    y, *columns = np.loadtxt(path, skiprows=60).T
    X = pd.DataFrame(dict(zip(["x"] if len(columns) == 1 else ["x1", "x2"], columns, strict=True)))
    squares = float(re.search(r"Residual Sum of Squares: *(\S+)", text)[1])
    formula = formula.translate(str.maketrans("[]", "()"))
    return X, y if target == "y" else np.log(y), formula, constants, squares


def digits(values, certified):
    return float(-np.log10(np.abs(np.asarray(values) / certified - 1).max() + 1e-11))


def nist(options):
    """Digits that agree with the certified ones, from each start; and the residual from none."""
    records = {}
    for path in sorted((options.folder / "nist").glob("*.dat")):
        X, y, formula, certified, squares = nist_problem(path)
        record = records[path.stem] = {}

        def residuals(values, X=X, y=y, formula=formula, names=certified.index):
            inputs = Inputs(X.shape[1])
            given = {name: inputs[slot] for slot, name in enumerate(X)}
            given |= dict(zip(names, values.tolist(), strict=True))
            return evaluate(Formula(formula).graph(given)[0], X.to_numpy())[:, 0] - y

        for start in ("first", "second"):
            fitted = timed_fit(X, y, formula=formula, start=dict(certified[start]), networks=0)[0]
            for figure in ("value", "std_error"):
                ours = fitted.constants[figure][certified.index]
                record[f"{start}: {figure}"] = digits(ours, certified[figure])
            record[f"{start}: SciPy"] = digits(
                least_squares(residuals, certified[start]).x, certified["value"]
            )
        fits = [timed_fit(X, y, formula=formula, networks=0, seed=k) for k in range(options.seeds)]
        excesses = [np.sum((model.predict(X) - y) ** 2) / squares - 1 for model, _ in fits]
        record["none: solved"] = np.mean(np.array(excesses) < 1e-6)
        record["seconds"] = max(seconds for _, seconds in fits)
    print(pd.DataFrame(records).T.round(1).to_string())


def arrhenius(options):
    """80 rows from 300 to 360 K, with 2% noise and an unknown factor, predicted at 420 K."""
    records, energy = [], 5.2e4
    for seed in range(4 * options.seeds):
        random = np.random.default_rng(seed)
        frequency, phase = random.uniform(2, 5), random.uniform(0, 6)

        def measured(T, frequency=frequency, phase=phase, random=random):
            X = pd.DataFrame({"T": T, "z": random.random(len(T))})
            rate = 2e7 * np.exp(-energy / (8.314 * T)) * (1 + 0.4 * np.sin(frequency * X.z + phase))
            return X, rate * (1 + 0.02 * random.normal(size=len(T)))

        table, (X_far, y_far) = measured(random.uniform(300, 360, 80)), measured(np.full(300, 420))
        model, seconds = timed_fit(*table, formula="A * exp(-E / (8.314 * T))", start={"E": 4e4})
        plain, plain_seconds = timed_fit(*table)
        low, high = model.interval(X_far)
        records.append(
            {
                "median error": np.median(np.abs(model.predict(X_far) / y_far - 1)),
                "with no formula": np.median(np.abs(plain.predict(X_far) / y_far - 1)),
                "covered": np.mean((low <= y_far) & (y_far <= high)),
                "relative width": np.median((high - low) / y_far),
                "E covered": model.constants.low["E"] <= energy <= model.constants.high["E"],
                "time over plain": seconds / plain_seconds,
            }
        )
    print(pd.DataFrame(records).astype(float).agg(["mean", "min", "max"]).round(3).to_string())


def smt_error(model, X_test, truth):
    with redirect_stdout(io.StringIO()):
        model.train()
        return rmse(model.predict_values(X_test), truth)


def base(options):
    """Three to five costly runs an input, among about 20 cheap ones an input."""
    from smt.applications.mfk import MFK

    records, errors = [], []
    for function in (known.forrester, known.currin, known.park, known.borehole):
        width, X_test = len(known.RANGES[function][0]), known.latin_hypercube(function, 1000, 99)
        truth = function(X_test)
        for seed in range(options.seeds):
            X = known.latin_hypercube(function, (3 + seed % 3) * width, seed)
            X_cheap = np.vstack([known.latin_hypercube(function, 16 * width, 50 + seed), X])
            y, y_cheap = function(X), function(X_cheap, cheap=True)
            model, seconds = timed_fit(X, y, base=timed_fit(X_cheap, y_cheap)[0])
            plain, plain_seconds = timed_fit(X, y)
            unrelated = timed_fit(
                X_cheap, np.sin(9 * (X_cheap / X_cheap.std(axis=0)).mean(axis=1) + seed)
            )[0]
            peer = MFK(theta0=[1e-2] * width, print_global=False)
            peer.set_training_values(X_cheap, y_cheap, name=0)
            peer.set_training_values(X, y)
            error, alone = (rmse(fitted.predict(X_test), truth) for fitted in (model, plain))
            useless = rmse(timed_fit(X, y, base=unrelated)[0].predict(X_test), truth)
            errors.append(np.array([error, smt_error(peer, X_test, truth)]) / truth.std())
            records.append(
                {
                    "case": function.__name__,
                    "error / deviation": error / truth.std(),
                    "over MFK's": np.divide(*errors[-1]),
                    "over no base": error / alone,
                    "useless base over none": useless / alone,
                    "time over plain": seconds / plain_seconds,
                }
            )
    show_ratios(records)
    print("Mean error over the deviation: ours {:.4f}, MFK {:.4f}".format(*np.mean(errors, axis=0)))


def slopes(options):
    """Ten runs an input, each with its exact gradient."""
    from smt.design_space import DesignSpace
    from smt.surrogate_models import GEKPLS, GENN

    records = []
    functions = known.borehole, known.piston, known.wing, known.rosenbrock, known.branin
    for function in (*functions, known.ishigami):
        ranges = np.transpose(known.RANGES[function]).astype(float)
        width, X_test = len(ranges), known.latin_hypercube(function, 1000, 99)
        for seed in range(min(options.seeds, 2)):
            X, truth = known.latin_hypercube(function, 10 * width, seed), function(X_test)
            y, gradients = function(X), known.gradients(function, X)
            model, seconds = timed_fit(X, y, slopes=gradients)
            plain, plain_seconds = timed_fit(X, y)
            error, peers = rmse(model.predict(X_test), truth), {}
            peers["GEKPLS"] = GEKPLS(
                design_space=DesignSpace(ranges),
                n_comp=2,
                theta0=[1e-2] * 2,
                extra_points=1,
                print_global=False,
            )
            peers["JENN"] = GENN(
                hidden_layer_sizes=[12, 12],
                is_normalize=True,
                is_backtracking=True,
                num_iterations=1000,
                print_global=False,
            )
            for peer in peers.values():
                peer.set_training_values(X, y[:, None])
                for slot in range(width):
                    peer.set_training_derivatives(X, gradients[:, [slot]], slot)
            records.append(
                {
                    "case": function.__name__,
                    "error / deviation": error / truth.std(),
                    **{
                        f"over {name}": error / smt_error(peer, X_test, truth)
                        for name, peer in peers.items()
                    },
                    "over no slopes": error / rmse(plain.predict(X_test), truth),
                    "time over plain": seconds / plain_seconds,
                }
            )
    show_ratios(records)


def censored(options):
    """The lowest 40% are below a limit. Errors are over the whole range, even below it."""
    problems = {
        "line": (lambda X: 3 * X[:, 0] + X[:, 1], 2, 100, 0.3),
        "saturation": (lambda X: 4 * X[:, 0] / (0.3 + X[:, 0]) + X[:, 1] ** 2, 2, 200, 0.2),
        "decay": (lambda X: 5 * np.exp(-3 * X[:, 0]) * (1 + X[:, 1]), 2, 200, 0.2),
        "Friedman": (data.friedman, 5, 300, 1),
        "Friedman, many rows": (data.friedman, 5, 3000, 1),
    }
    records = []
    for name, (function, *size) in problems.items():
        for seed in range(options.seeds if size[1] < 1000 else 1):
            X, y, X_test, y_test = data.simulated(function, *size, seed=seed)
            limit, truth = np.quantile(y, 0.4), function(X_test)
            model, seconds = timed_fit(X, y.clip(limit), censored=np.where(y < limit, -1, 0))
            (full, plain_seconds), (naive, _) = timed_fit(X, y), timed_fit(X, y.clip(limit))
            least, (low, high) = (
                rmse(full.predict(X_test), truth),
                model.interval(X_test, noise=False),
            )
            records.append(
                {
                    "case": name,
                    "new rows: over uncensored": rmse(model.predict(X_test), y_test)
                    / rmse(full.predict(X_test), y_test),
                    "curve: over uncensored": rmse(model.predict(X_test), truth) / least,
                    "the limit as the value": rmse(naive.predict(X_test), truth) / least,
                    "curve covered": np.mean((low <= truth) & (truth <= high)),
                    "time over plain": seconds / plain_seconds,
                }
            )
    show_ratios(records)


def main():
    sections = {section.__name__: section for section in (nist, arrhenius, base, slopes, censored)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sections", nargs="*", default=list(sections))
    parser.add_argument("--seeds", type=int, default=6)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.getLogger("glassnet").setLevel(logging.ERROR)
    timed_fit(*data.simulated(data.friedman, 5, 100, 1)[:2])  # loads the kernels
    for name in options.sections:
        print(f"\n{sections[name].__doc__}")
        sections[name](options)


if __name__ == "__main__":
    main()
