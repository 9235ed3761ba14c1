"""The error of `fit` with no settings, and its time, beside scikit-learn's models.

    python -m benchmarks.accuracy DATA_FOLDER [suite designs simulations uci nist simulated rare
         labels learning knowledge small tasks groups xor]

README.md beside this file says where the data comes from and how the folder is laid out.
"""

import argparse
import logging
import warnings
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from time import perf_counter

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import expit
from scipy.stats import norm
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, Matern, WhiteKernel
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import glassnet
from benchmarks import accuracy_data as data

OURS, LOW, MLP, TREES, PROCESS, LINEAR = (
    "glassnet",
    "effort low",
    "MLP",
    "boosted trees",
    "Gaussian process",
    "linear",
)
CATBOOST, REALMLP = "CatBoost", "RealMLP"
EFFORTS = {OURS: "normal", LOW: "low", "effort high": "high"}
MODELS = (*EFFORTS, MLP, TREES, PROCESS, LINEAR, CATBOOST, REALMLP)
PROCESS_ROWS = 1_300  # of a table in the suite
PROCESS_NUMBERS = 8_000  # rows × inputs past which a Gaussian process takes too long


def scaled(estimator):
    return make_pipeline(StandardScaler(), estimator)


def regress(name, X, y, seed=0):
    """Return the fitted model and the seconds that it took."""
    if name in (OURS, LOW):
        return timed(lambda: glassnet.fit(X, y, effort="low" if name == LOW else None, seed=seed))
    kernel = 1.0 * RBF(np.ones(X.shape[1]), (1e-2, 1e4)) + WhiteKernel(1e-2, (1e-12, 10))
    trees = HistGradientBoostingRegressor(random_state=seed)
    peer = {
        MLP: TransformedTargetRegressor(
            scaled(MLPRegressor(random_state=seed)), transformer=StandardScaler()
        ),
        TREES: MultiOutputRegressor(trees) if y.ndim > 1 else trees,
        PROCESS: scaled(GaussianProcessRegressor(kernel, normalize_y=True)),
        LINEAR: LinearRegression(),
    }[name]
    return timed(lambda: peer.fit(X, y))


def classify(name, X, y):
    if name == OURS:
        return timed(lambda: glassnet.fit(X, y, task="classification"))
    peer = {
        MLP: scaled(MLPClassifier(random_state=0)),
        TREES: HistGradientBoostingClassifier(random_state=0),
        LINEAR: scaled(LogisticRegression(max_iter=1000)),
    }[name]
    return timed(lambda: peer.fit(X, y))


def timed(work):
    start = perf_counter()
    return work(), perf_counter() - start


def rmse(model, X, y):
    """The mean over targets."""
    return np.sqrt(np.mean((model.predict(X) - y) ** 2, axis=0)).mean()


def table(title, columns, rows):
    print(f"\n| {title} | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for name, cells in rows:
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def uci(folder, options):
    names = options.among(OURS, LOW, MLP, TREES, PROCESS)
    sets = options.sets_among(data.UCI)
    by_split = {(name, set_): [] for name in names for set_ in sets}
    for set_ in sets:
        for _, (X, y, X_test, y_test) in zip(
            range(options.splits), data.uci_splits(folder, set_), strict=False
        ):
            for name in names:
                if name == PROCESS and X.size > PROCESS_NUMBERS:
                    continue
                model, seconds = regress(name, X, y)
                figures = [rmse(model, X_test, y_test), seconds]
                if name in (OURS, LOW):
                    low, high = model.interval(X_test, 0.95)
                    figures += [
                        norm.logpdf(y_test, model.predict(X_test), model.std(X_test)).mean(),
                        np.mean((low <= y_test) & (y_test <= high)),
                        model.describe()["held_out"]["rmse"],
                    ]
                by_split[name, set_].append(figures)
    means = {key: np.mean(figures, axis=0) for key, figures in by_split.items() if figures}

    def cells(name, form):
        return [form.format(*means[name, set_]) if (name, set_) in means else "" for set_ in sets]

    rows = [(f"RMSE (seconds), {name}", cells(name, "{0:#.3g} ({1:.2f})")) for name in names]
    for name in (name for name in names if name in (OURS, LOW)):
        rows += [
            (f"log-likelihood, {name}", cells(name, "{2:.2f}")),
            (f"within the 95% interval, {name}", cells(name, "{3:.1%}")),
            (f"the summary's RMSE, {name}", cells(name, "{4:#.3g}")),
        ]
    table(f"Mean over {options.splits} splits", sets, rows)
    for name in (OURS, LOW):
        if name in names and MLP in names:
            ratio = geometric_mean(means[name, set_][1] / means[MLP, set_][1] for set_ in sets)
            print(f"\nTime of {name} over the MLP's, geometric mean: {ratio:.2f}")


def suite_peer(name, X, y):
    """With its defaults. Text is one-hot encoded and blanks are filled, for all but CatBoost."""
    is_classification = y.dtype.kind not in "if"
    labels = X.select_dtypes(exclude="number").columns.tolist()
    if name == CATBOOST:
        import catboost

        kind = catboost.CatBoostClassifier if is_classification else catboost.CatBoostRegressor
        as_text = FunctionTransformer(lambda X: X.fillna(dict.fromkeys(labels, "")))
        threads = {"thread_count": 1, "allow_writing_files": False}
        return make_pipeline(as_text, kind(cat_features=tuple(labels), verbose=0, **threads))
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), labels),
        remainder=scaled(SimpleImputer(strategy="median")),
    )
    if name == REALMLP:
        import pytabkit

        if is_classification:
            settings = {"val_metric_name": "cross_entropy", "use_ls": False}
            return make_pipeline(encoder, pytabkit.RealMLP_TD_Classifier(**settings))
        return make_pipeline(encoder, pytabkit.RealMLP_TD_Regressor())
    if is_classification or len(y) > PROCESS_ROWS:
        return None
    lengths = np.ones(encoder.fit_transform(X).shape[1])
    kernel = 1.0 * Matern(lengths, nu=2.5) + WhiteKernel(0.1)
    return make_pipeline(encoder, GaussianProcessRegressor(kernel, normalize_y=True))


def measured(name, entry, splits):
    """The error over the best peer's, and for ours the share covered and stated over true error."""
    logging.getLogger("glassnet").setLevel(logging.ERROR)
    losses, covered, stated = [], [], []
    for X, y, X_test, y_test in entry.cases[:splits]:
        if name in EFFORTS:
            model = glassnet.fit(X, y, effort=EFFORTS[name], n_jobs=1)
            if model.task == "regression":
                low, high = model.interval(X_test, 0.95)
                covered += list((low <= y_test) & (y_test <= high))
                stated.append(model.describe()["held_out"]["rmse"])
        elif model := suite_peer(name, X, y):
            model.fit(X, y)
        else:
            return {}
        losses.append(data.row_losses(model, X_test, y_test))
    error, figures = entry.error(losses), {}
    if covered:
        figures = {"covered": np.mean(covered), "stated over true": geometric_mean(stated) / error}
    return {"error over the best peer's": error / entry.peer_error, **figures}


def collection(read, folder, options):
    """The peers' errors come with the data. CatBoost and RealMLP run again if they are named."""
    entries = read(folder)
    sets = options.sets_among(entries)
    for name in options.model or [OURS]:
        jobs = (delayed(measured)(name, entries[set_], options.splits) for set_ in sets)
        figures = pd.DataFrame(Parallel(-1)(jobs), sets)
        figures.loc["geometric mean"] = np.exp(np.log(figures).mean())
        rows = (
            (set_, [f"{figure:.3f}".removeprefix("nan") for figure in row])
            for set_, row in figures.iterrows()
        )
        table(f"{read.__name__}: {name}", figures.columns, rows)


def rare(folder, options):
    """About 0.15% positives in 200,000 rows. The likely rows are the likeliest 1% in truth."""

    def chances(X):
        return expit(-8.6 + 1.6 * X[:, 0] + 1.2 * np.sin(2 * X[:, 1]) + 0.8 * X[:, 2] * X[:, 3])

    def rows():
        for seed in range(min(options.seeds, 3)):
            random = np.random.default_rng(seed)
            X, X_test = random.normal(size=(2, 200_000, 8))
            model = glassnet.fit(X, random.random(len(X)) < chances(X))
            given, truth = model.predict_proba(X_test)[:, 1], chances(X_test)
            likely = (values > np.quantile(values, 0.99) for values in (truth, given))
            ratios = (given[some].sum() / truth[some].sum() for some in (slice(None), *likely))
            yield f"seed {seed}", [f"{ratio:.2f}" for ratio in ratios]

    table("Probability over the true chance", ["all", "likely", "said to be likely"], rows())


def labels(folder, options):
    random, noise, count = np.random.default_rng(0), 0.3, 35_000
    codes, (a, b) = random.integers(3_000, size=count), random.random((2, count))
    X = pd.DataFrame({"a": a, "b": b, "site": [f"site {code}" for code in codes]})
    y = 3 * np.sin(5 * a) + 2 * b + random.normal(size=3_000)[codes]
    X, y, *test = data.split(X, y + random.normal(0, noise, count), np.arange(count) >= 30_000)
    ratio = rmse(glassnet.fit(X, y), *test) / noise
    print(f"\nWith 3,000 labels in 30,000 rows, the RMSE is {ratio:.2f} times the noise")


def learning(folder, options):
    """The error on the same test rows, as the mean over three draws of the training rows."""
    sizes = 20, 35, 45, 90, 110, 250, 600, 800

    def error(X, y, X_test, y_test, size):
        logging.getLogger("glassnet").setLevel(logging.ERROR)
        draws = (np.random.default_rng(seed).permutation(len(y))[:size] for seed in range(3))
        models = (glassnet.fit(X.iloc[rows], y[rows], n_jobs=1) for rows in draws)
        return np.mean([rmse(model, X_test, y_test) for model in models]) / y_test.std()

    def rows():
        for name in ("airfoil", "abalone", "cpu_activity", "elevators", "grid_stability"):
            case = data.suite_folds(folder, name)[0]
            errors = Parallel(-1)(delayed(error)(*case, size) for size in sizes)
            yield name, [f"{figure:.3f}" for figure in errors]

    table("RMSE over the deviation, by rows", list(map(str, sizes)), rows())


def knowledge(folder, options):
    """Logarithms, curves as targets, counts, a direction and a tolerance, on known functions."""
    random = np.random.default_rng(0)
    unit, new = random.random((1000, 3)), random.random((2000, 3))

    def power_law():
        X, X_new = 10 ** (unit[:400] * [2, 3, 4]), 10 ** (new * [2, 3, 4])
        y, truth = (np.prod(rows ** [1.5, -0.7, 0.4], axis=1) for rows in (X, X_new))
        model = glassnet.fit(X, y * (1 + 0.01 * random.normal(size=400)))
        return np.median(np.abs(model.predict(X_new) / truth - 1))

    def oscillations():
        t = np.linspace(0, 6, 120)
        y, truth = (
            (1 + X[:, :1]) * np.exp(-(0.1 + X[:, 1:2] / 2) * t) * np.cos((2 + 2 * X[:, 2:]) * t)
            for X in (unit[:200], new)
        )
        errors = glassnet.fit(unit[:200], y).predict(new) - truth
        return np.sqrt(np.mean(errors**2)) / truth.std()

    def counts():
        logs, truth = (
            np.log(0.05) + np.log(140) * (X[:, 0] + np.sin(3 * X[:, 1]) * np.sqrt(X[:, 0])) / 2
            for X in (unit, new)
        )
        model = glassnet.fit(unit, random.poisson(np.exp(logs)), loss="poisson")
        return np.sqrt(np.mean((np.log(model.predict(new)) - truth) ** 2))

    def direction():
        def rising(X):
            return np.tanh(6 * X[:, 0] - 3) * (1 + X[:, 1]) + np.sin(4 * X[:, 2]) - X[:, 1] ** 2

        errors = np.zeros(2)
        for X in np.split(unit[:900], 3):
            y = rising(X) + 0.2 * random.normal(size=len(X))
            models = glassnet.fit(X, y, monotonic={0: 1}), glassnet.fit(X, y)
            errors += [rmse(model, new, rising(new)) for model in models]
        return errors[0] / errors[1]

    def ripples():
        X, y, _, _ = next(data.uci_splits(folder, "concrete"))
        mixes = np.unique(X[:, :-1], axis=0)
        grid = np.column_stack([mixes.repeat(90, axis=0), np.tile(np.arange(1, 91), len(mixes))])
        curves = glassnet.fit(X, y).predict(grid).reshape(-1, 90)
        return np.mean((np.maximum.accumulate(curves, axis=1) - curves).max(axis=1) > 1)

    def thermistor():
        ohms, between = np.geomspace(300, 300_000, 150), np.geomspace(300, 300_000, 5000)
        celsius, truth = (
            1 / (1.129e-3 + 2.341e-4 * logs + 8.767e-8 * logs**3) - 273.15
            for logs in map(np.log, (ohms, between))
        )
        model = glassnet.fit(ohms, celsius, max_error=0.01)
        return np.abs(model.predict(between) - truth).max(), model.describe()["weights"]

    cases = {
        "power law: median relative error": power_law,
        "oscillations: RMSE over the deviation": oscillations,
        "counts: RMS error of the log rate": counts,
        "monotonic: RMSE over the free model's": direction,
        "concrete: share of mixes that lose 1 MPa with age": ripples,
        "thermistor within 0.01: worst error, weights": thermistor,
    }
    chosen = [(name, case) for name, case in cases.items() if options.sets_among([case.__name__])]
    rows = ((name, [", ".join(map("{:.3g}".format, np.ravel(case())))]) for name, case in chosen)
    table("Case", ["Figure"], rows)


def small(folder, options):
    """What a cap of 1,000 weights costs, on the first split of each regression table."""

    def ratio(X, y, *test):
        logging.getLogger("glassnet").setLevel(logging.ERROR)
        capped, free = (glassnet.fit(X, y, max_weights=cap, n_jobs=1) for cap in (1000, None))
        return rmse(capped, *test) / rmse(free, *test)

    cases = {name: next(data.uci_splits(folder, name)) for name in data.UCI}
    cases |= {name: entry.cases[0] for name, entry in data.suite(folder).items()}
    sets = [name for name in options.sets_among(cases) if cases[name][1].dtype.kind in "if"]
    ratios = Parallel(-1)(delayed(ratio)(*cases[name]) for name in sets)
    pairs = *zip(sets, ratios, strict=True), ("geometric mean", geometric_mean(ratios))
    rows = ((name, [f"{figure:.2f}"]) for name, figure in pairs)
    table("With 1,000 weights", ["RMSE over the default model's"], rows)


def nist(folder, options):
    def cell(name, certified, folds):
        ratios, seconds = [], []
        for seed in range(options.seeds if name == OURS else 1):
            residuals = []
            for X, y, X_test, y_test in folds:
                model, taken = regress(name, X, y, seed)
                residuals += list(model.predict(X_test) - y_test)
                seconds.append(taken)
            ratios.append(np.sqrt(np.mean(np.square(residuals))) / certified)
        worst = f", worst {max(ratios):.2f}" * (name == OURS)
        return f"{np.median(ratios):.2f}{worst} ({np.mean(seconds):.2f})"

    names = options.among(OURS, MLP, TREES, PROCESS)
    rows = (
        (set_, [cell(name, *data.nist_folds(folder, set_)) for name in names])
        for set_ in options.sets_among(data.NIST)
    )
    table("RMSE / certified deviation (seconds)", names, rows)


def regression_cell(name, X, y, X_test, y_test):
    if name == PROCESS and X.size > PROCESS_NUMBERS:
        return ""
    model, seconds = regress(name, X, y)
    return f"{rmse(model, X_test, y_test):#.3g} ({seconds:.2f})"


def simulated(folder, options):
    names = options.among(OURS, MLP, TREES, PROCESS, LINEAR)
    cases = data.known_functions().items()
    rows = ((title, [regression_cell(name, *case) for name in names]) for title, case in cases)
    table("RMSE (seconds)", names, rows)


def tasks(folder, options):
    def cell(name, X, y, X_test, y_test):
        if y.dtype.kind == "f":
            return f"RMSE {regression_cell(name, X, y, X_test, y_test)}"
        model, seconds = classify(name, X, y)
        loss = log_loss(y_test, model.predict_proba(X_test), labels=np.unique(y))
        return f"{loss:#.3g}, {np.mean(model.predict(X_test) == y_test):.1%} ({seconds:.2f})"

    names = options.among(OURS, MLP, TREES, LINEAR)
    rows = (
        (set_, [cell(name, *data.task(folder, set_)) for name in names])
        for set_ in options.sets_among(data.TASKS)
    )
    table("Log loss, accuracy (seconds)", names, rows)


def groups(folder, options):
    """Yacht's rows are 22 hulls at 14 speeds. Each hull is held out whole, two at a time."""
    X, y, X_test, y_test = next(data.uci_splits(folder, "yacht"))
    X, y = np.vstack([X, X_test]), np.concatenate([y, y_test])
    hulls = np.unique(X[:, :-1], axis=0, return_inverse=True)[1]
    squares, told = [], []
    for part in range(11):
        held = hulls % 11 == part
        model = glassnet.fit(X[~held], y[~held], groups=hulls[~held])
        squares += list((model.predict(X[held]) - y[held]) ** 2)
        told.append(model.describe()["held_out"]["rmse"])
    figures = {
        "on hulls held out whole": np.sqrt(np.mean(squares)),
        "the summary's, with groups": np.mean(told),
        "the summary's, without": glassnet.fit(X, y).describe()["held_out"]["rmse"],
    }
    table("Yacht", ["RMSE"], ((name, [f"{value:.2f}"]) for name, value in figures.items()))


def xor(folder, options):
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    right = sum(glassnet.fit(X, y, seed=seed).predict(X).tolist() == y for seed in range(100))
    print(f"\nXOR from its four rows: right for {right} of 100 seeds")


def warm_up():
    """Compile the kernels, or load them, outside the timings."""
    X, y, _, _ = data.simulated(data.friedman, 5, 50)
    for solver in (None, "lbfgs"):
        glassnet.fit(X, y, effort="low", solver=solver)


class Options(argparse.Namespace):
    def among(self, *names):
        return [name for name in names if not self.model or name in self.model]

    def sets_among(self, names):
        return [name for name in names if not self.set or name in self.set]


def main():
    others = uci, nist, simulated, rare, labels, learning, knowledge, small, tasks, groups, xor
    sections = {name: partial(collection, read) for name, read in data.COLLECTIONS.items()}
    sections |= {section.__name__: section for section in others}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sections", nargs="*", default=list(sections))
    parser.add_argument("--splits", type=int, default=20)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument(
        "--model", action="append", choices=MODELS, help="only this model; may be repeated"
    )
    parser.add_argument("--set", action="append", help="only this data set; may be repeated")
    options = parser.parse_args(namespace=Options())
    warnings.simplefilter("ignore", ConvergenceWarning)
    logging.getLogger("glassnet").setLevel(logging.ERROR)
    warm_up()
    for name in options.sections:
        sections[name](options.folder, options)


if __name__ == "__main__":
    main()
