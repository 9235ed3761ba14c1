"""Whether the error bars, the stated error and the warnings of `fit` hold, with no settings.

    python -m benchmarks.trust DATA_FOLDER [shuffled clusters groups later copies curve defaults far
        memory]

The peers are a Gaussian process, and split conformal intervals around CatBoost. README.md beside
this file has the results, and says how the folder is laid out.
"""

import argparse
import logging
import resource
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import glassnet
from benchmarks import accuracy_data as data
from glassnet.model.model import without_notes
from glassnet.model.scores import interval_score

LEVEL, NORMAL_WIDTH = 0.95, 1.96
PROCESS_NUMBERS = 8_000  # rows × inputs past which a Gaussian process takes too long
BOX_POINTS = 20_000
CORRELATED = 0.7  # between some two inputs, for shuffled columns to make impossible rows
SPECIMENS_VARY_IN = {"concrete": -1, "yacht": -1}  # the age of a mix, and the speed of a hull
IMPOSSIBLE_MIX = [400, 350, 130, 130, 30, 810, 600, 28]  # every input is within concrete's range


class Answer(NamedTuple):
    predicted: np.ndarray
    low: np.ndarray
    high: np.ndarray
    said: float  # the RMSE that the method expects


def rms(values):
    return float(np.sqrt(np.mean(np.square(values))))


def within(low, high, truth):
    return float(np.mean((low <= truth) & (truth <= high)))


def show(title, rows, decimals=3):
    print(f"\n{title}\n{pd.DataFrame(rows).round(decimals).to_string(na_rep='')}", flush=True)


def fit(X, y, options, **settings):
    return without_notes(glassnet.fit(X, y, n_jobs=options.n_jobs, **settings))


def answer_of(model, X_test, figure=None):
    """`figure` names the summary's error that suits the test rows. It may not have been given."""
    held_out = model.describe()["held_out"]
    said = held_out.get(figure, held_out)["rmse"]
    return Answer(model.predict(X_test), *model.interval(X_test, LEVEL), said)


def standardized(X, *others):
    """As numbers, with a column for each category and the median for a blank."""
    numbers = pd.get_dummies(pd.concat([X, *others]), dtype=float)
    known = numbers[: len(X)]
    scaled = (numbers.fillna(known.median()) - known.mean()) / known.std().replace(0, 1)
    return np.split(scaled.to_numpy(), [len(X)])


def gaussian_process(X, y, X_test):
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import Matern, WhiteKernel

    train, test = standardized(X, X_test)
    if train.size > PROCESS_NUMBERS:
        return None
    kernel = 1.0 * Matern(np.ones(train.shape[1]), (1e-2, 1e4), nu=2.5) + WhiteKernel(1e-2)
    with warnings.catch_warnings(action="ignore"):
        process = GaussianProcessRegressor(kernel, normalize_y=True).fit(train, y)
    mean, std = process.predict(test, return_std=True)
    return Answer(mean, mean - NORMAL_WIDTH * std, mean + NORMAL_WIDTH * std, rms(std))


def conformal_catboost(X, y, X_test):
    """A random quarter of the rows sets the width (Lei et al. 2018)."""
    from catboost import CatBoostRegressor

    train, test = standardized(X, X_test)
    held = np.random.default_rng(0).permutation(len(y)) % 4 == 0
    trees = CatBoostRegressor(verbose=0, thread_count=1, allow_writing_files=False)
    errors = np.sort(np.abs(trees.fit(train[~held], y[~held]).predict(train[held]) - y[held]))
    half = errors[min(int(np.ceil((len(errors) + 1) * LEVEL)), len(errors)) - 1]
    predicted = trees.predict(test)
    return Answer(predicted, predicted - half, predicted + half, rms(errors))


PEERS = {"process": gaussian_process, "catboost": conformal_catboost}


def compare(name, ours, case, deviation, options):
    """A record for each method. Widths and scores are in the target's standard deviations."""
    X, y, X_test, truth = case
    answers = ours | {peer: PEERS[peer](X, y, X_test) for peer in options.peers}
    return [
        {
            "table": name,
            "method": method,
            "covered": within(answer.low, answer.high, truth),
            "width": np.mean(answer.high - answer.low) / deviation,
            "interval score": interval_score(*answer[1:3], truth, LEVEL).mean() / deviation,
            "said/true": answer.said / rms(answer.predicted - truth),
        }
        for method, answer in answers.items()
        if answer
    ]


def summarize(title, records):
    """Means over the trials, and the median of said over true, which is a ratio."""
    frame = pd.DataFrame(records)
    how = dict.fromkeys(["covered", "width", "interval score"], "mean") | {"said/true": "median"}
    show(title, frame.groupby(["table", "method"], sort=False).agg(how))
    methods = frame.groupby("method", sort=False)
    enough = methods["covered"].agg(lambda covered: np.mean(covered >= 0.8))
    show("Pooled", methods.agg(how).assign(trials=methods.size(), **{"80% covered in": enough}))


def regression_tables(options):
    index = pd.read_csv(options.folder / "suite" / "index.csv")
    for name in options.tables or [*data.UCI, *index["name"][index["task"] == "regression"]]:
        if name in data.UCI:
            table = pd.read_csv(options.folder / "uci" / f"{name}.csv")
            yield name, table.iloc[:, :-1], table.iloc[:, -1].to_numpy()
        else:
            yield name, *data.suite_table(options.folder, name)


def shuffled(options):
    """A random fifth of the rows; and with the same model, the box, blanks and `unfamiliar`."""
    records, checks = [], {}
    for name, X, y in regression_tables(options):
        order = np.random.default_rng(0).permutation(len(y))
        case = data.split(X.iloc[order], y[order], np.arange(len(y)) % 5 == 0)
        model = fit(*case[:2], options)
        records += compare(name, {"glassnet": answer_of(model, case[2])}, case, y.std(), options)
        checks[name] = away_from_the_rows(model, *case)
        if name == "concrete":
            print("\nThe impossible mix is unfamiliar:", model.unfamiliar([IMPOSSIBLE_MIX])[0])
    summarize("Shuffled rows", records)
    show("Away from the rows", pd.DataFrame(checks).T.infer_objects())


def away_from_the_rows(model, X, y, X_test, y_test):
    random, numbers = np.random.default_rng(0), X.select_dtypes("number")
    box = {
        name: random.uniform(column.min(), column.max(), BOX_POINTS)
        if name in numbers
        else random.choice(column.dropna().unique(), BOX_POINTS)
        for name, column in X.items()
    }
    scrambled = {name: random.permutation(column) for name, column in X.items()}
    is_correlated = (np.triu(numbers.corr().abs().fillna(0), 1) > CORRELATED).any()
    foremost = model.inputs[model.importance(X, y).argmax()]
    blanked = X_test.assign(**{foremost: np.nan})
    return {
        "largest std in the box": model.std(box).max() / y.std(),
        "covered with a blank": within(*model.interval(blanked, LEVEL), y_test),
        "held out, flagged": model.unfamiliar(X_test)[~model.outside(X_test)].mean(),
        "scrambled, flagged": model.unfamiliar(scrambled).mean() if is_correlated else np.nan,
        "drift alarm": "later" in model.describe()["held_out"],
    }


def clusters(options):
    """Each of six k-means clusters of the standardised inputs is held out whole."""
    from sklearn.cluster import KMeans

    records = []
    for name, X, y in regression_tables(options):
        labels = KMeans(6, n_init=10, random_state=0).fit_predict(standardized(X)[0])
        for label in range(6):
            case = data.split(X, y, labels == label)
            ours = {"glassnet": answer_of(fit(*case[:2], options), case[2])}
            records += compare(name, ours, case, y.std(), options)
    summarize("Unseen clusters", records)


def groups(options):
    """A third of the specimens, each with all its rows."""
    records = []
    for name, X, y in regression_tables(options):
        if name not in SPECIMENS_VARY_IN:
            continue
        specimens = X.groupby(list(X.columns.delete(SPECIMENS_VARY_IN[name]))).ngroup().to_numpy()
        for trial in range(min(options.trials, 3)):
            held = np.random.default_rng(0).permutation(specimens.max() + 1)[specimens] % 3 == trial
            case = train, target, test, _ = data.split(X, y, held)
            told = fit(train, target, options, groups=specimens[~held])
            ours = {
                "glassnet": answer_of(fit(train, target, options), test, "grouped"),
                "glassnet, groups": answer_of(told, test),
            }
            records += compare(name, ours, case, y.std(), options)
    summarize("Unseen specimens", records)


def logger(random, rows):
    """Slow inputs, and a fouling that grows for a cause that is not measured."""
    hours = np.arange(rows)
    ambient = 15 + 5 * np.sin(hours / 23 + random.uniform(0, 6)) + random.normal(0, 0.1, rows)
    flow = 3 + np.sin(hours / 41 + random.uniform(0, 6)) + random.normal(0, 0.02, rows)
    outlet = 40 + 0.6 * ambient - 2 * flow + 2 * hours / rows + random.normal(0, 0.05, rows)
    return pd.DataFrame({"ambient": ambient, "flow": flow}), outlet


def random_walk(random, rows):
    """Inputs that wander, and a target that wanders apart from them."""
    first, second, drift = random.normal(size=(3, rows)).cumsum(axis=1)
    return pd.DataFrame({"first": first, "second": second}), first + drift


def later(options):
    """The 400 rows that follow the first 400."""
    records = []
    for make in (logger, random_walk):
        for trial in range(options.trials):
            X, y = make(np.random.default_rng(trial), 800)
            case = train, target, test, _ = data.split(X, y, np.arange(800) >= 400)
            ours = {
                "glassnet": answer_of(fit(train, target, options), test, "later"),
                "glassnet, time": answer_of(fit(train, target, options, time=True), test),
            }
            records += compare(f"{make.__name__} {trial}", ours, case, y.std(), options)
    summarize("Later rows", records)
    x = np.linspace(0, 10, 200)
    for noise in (0, 0.1):
        y = np.sin(x) + noise * np.random.default_rng(0).normal(size=len(x))
        alarm = "later" in fit(x, y, options).describe()["held_out"]
        print(f"A drift alarm on a sorted curve with noise {noise}: {alarm}")


def copies(options):
    """Every training row is given three times."""
    records = []
    for trial in range(options.trials):
        X, y, X_test, y_test = data.simulated(data.friedman, 5, 150, 1, seed=trial)
        X, X_test = (pd.DataFrame(rows).add_prefix("x") for rows in (np.tile(X, (3, 1)), X_test))
        case = X, np.tile(y, 3), X_test, y_test
        ours = {"glassnet": answer_of(fit(*case[:2], options), X_test)}
        records += compare("Friedman", ours, case, y.std(), options)
    summarize("Copies", records)


def curve(options):
    """The interval under noise=False, against the function that made the rows."""
    problems = {
        "line": (lambda X: 5 * X[:, 0], 1, 60, 1),
        "sine": (lambda X: np.sin(8 * X[:, 0]), 1, 150, 0.2),
        "Friedman": (data.friedman, 5, 300, 1),
    }
    records = []
    for name, (function, *size) in problems.items():
        for trial in range(options.trials):
            X, y, X_test, _ = data.simulated(function, *size, seed=trial)
            model, truth = fit(X, y, options), function(X_test)
            covered = within(*model.interval(X_test, LEVEL, noise=False), truth)
            sizes = rms(model.std(X_test, noise=False)), rms(model.predict(X_test) - truth)
            records.append((name, covered, *np.square(sizes)))
    means = pd.DataFrame(records, columns=["", "covered", "said", "true"]).groupby("").mean()
    show(
        "The curve itself",
        {"covered": means.covered, "std/error": (means.said / means.true) ** 0.5},
    )


def defaults(options):
    """Spikes in 0.8% of the rows, log-normal noise, and a curved target beside three of noise."""
    records = []
    for trial in range(options.trials):
        random = np.random.default_rng(trial)
        X, X_test = random.random((1_000, 2)), random.random((50_000, 2))
        spiked, spiked_test = (
            5 * rows[:, 0]
            + random.normal(0, 0.4, len(rows))
            + 300 * (np.arange(len(rows)) % 125 == 0)
            for rows in (X, X_test)
        )
        order = random.permutation(len(X))
        answer = answer_of(fit(X[order], spiked[order], options), X_test)
        skewed, skewed_test = (
            np.exp(3 * rows[:, 0] + random.normal(size=len(rows))) for rows in (X, X_test)
        )
        total = fit(X, skewed, options).predict(X_test).sum()
        curved, truth = (np.sin(5 * rows[:, 0]) + rows[:, 1] ** 2 for rows in (X[:40], X_test))
        targets = np.column_stack(
            [curved + random.normal(0, 0.05, 40), random.normal(size=(40, 3))]
        )
        beside = fit(X[:40], targets, options).predict(X_test)[:, 0]
        alone = fit(X[:40], targets[:, 0], options).predict(X_test)
        records.append(
            {
                "spikes: said/true": answer.said / rms(answer.predicted - spiked_test),
                "log-normal: total/true": total / skewed_test.sum(),
                "beside others/alone": rms(beside - truth) / rms(alone - truth),
            }
        )
    show("Safe defaults", pd.DataFrame(records).agg(["mean", "min", "max"]))


def far(options):
    """y = 2x at 100 points from 0 to 10, and at x = 1000."""
    x, between = np.append(np.linspace(0, 10, 100), 1000), np.linspace(10, 1000, 100)
    for noise in (0, 0.1):
        y = 2 * x + noise * np.random.default_rng(0).normal(size=len(x))
        worst = np.abs(fit(x, y, options).predict(between) / (2 * between) - 1).max()
        print(f"One far row, with noise {noise}: at most {worst:.3%} off the line")


def peak_memory_of_a_wide_fit(options):
    random = np.random.default_rng(0)
    X = random.random((1_000, 5_000))
    fit(X, data.friedman(X) + random.normal(size=len(X)), options)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024  # Linux counts in kB


def memory(options):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        peak = process.submit(peak_memory_of_a_wide_fit, options).result()
    print(f"1,000 rows of 5,000 columns: {peak / 1e9:.2f} GB at the peak")


SECTIONS = {
    section.__name__: section
    for section in (shuffled, clusters, groups, later, copies, curve, defaults, far, memory)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--tables", nargs="+", help="of uci and suite (default: every regression)")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--trials", type=int, default=3, help="of each simulated problem")
    parser.add_argument("--n-jobs", type=int)
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section {min(unknown)!r}")
    logging.getLogger("glassnet").setLevel(logging.ERROR)
    for name in options.sections or SECTIONS:
        SECTIONS[name](options)


if __name__ == "__main__":
    main()
