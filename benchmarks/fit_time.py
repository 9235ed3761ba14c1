"""The processor time of `fit` on one core, beside CatBoost's and LightGBM's with their defaults.

python -m benchmarks.fit_time DATA_FOLDER [default low rows] [--set NAME]...
"""

import argparse
import logging
import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import glassnet
from benchmarks import accuracy_data as data

SIZES = {"up to 300 rows": 300, "to 5,000 rows": 5_000, "larger": np.inf}
LARGE_ROWS = 20_000


def catboost(X, y):
    from catboost import CatBoostClassifier, CatBoostRegressor

    labels = X.select_dtypes(exclude="number").columns.tolist()
    kind = CatBoostRegressor if y.dtype.kind in "if" else CatBoostClassifier
    peer = kind(cat_features=labels, thread_count=1, verbose=0, allow_writing_files=False)
    return peer.fit(X.fillna(dict.fromkeys(labels, "")), y)


def lightgbm(X, y):
    from lightgbm import LGBMClassifier, LGBMRegressor

    kind = LGBMRegressor if y.dtype.kind in "if" else LGBMClassifier
    return kind(n_jobs=1, verbose=-1).fit(X, y)


def timed(fit, *table, **settings):
    started = process_time()
    return fit(*table, **settings), process_time() - started


def show(table):
    print(table.to_string(float_format="{:.3g}".format), end="\n\n", flush=True)


def default(options):
    """The first fold of each table of the suite."""
    records = {}
    for name in options.set or data.suite_names(options.folder):
        X, y, _, y_test = data.suite_folds(options.folder, name)[0]
        ours, theirs = timed(glassnet.fit, X, y, n_jobs=1)[1], timed(catboost, X, y)[1]
        records[name] = len(y) + len(y_test), ours, theirs, ours / theirs
    table = pd.DataFrame(records, ["rows", "seconds", "CatBoost's", "ratio"]).T.sort_values("rows")
    show(table.astype({"rows": int}))
    sizes = pd.cut(table.pop("rows"), [0, *SIZES.values()], labels=list(SIZES))
    show(np.exp(np.log(table).groupby(sizes, observed=True).mean()))


def low(options):
    """The suite's largest tables, and Friedman's function with noise."""
    cases = {
        name: folds[0]
        for name in data.suite_names(options.folder)
        if sum(map(len, (folds := data.suite_folds(options.folder, name))[0][1::2])) >= LARGE_ROWS
    }
    cases |= {
        f"Friedman, {rows:,} rows": data.simulated(data.friedman, 20, rows, 1)
        for rows in (LARGE_ROWS, 10 * LARGE_ROWS)
    }
    records = {}
    for name, case in cases.items():
        fits = timed(glassnet.fit, *case[:2], effort="low", n_jobs=1), timed(lightgbm, *case[:2])
        table = data.Table([case], 1)
        errors = [table.error([data.row_losses(model, *case[2:])]) for model, _ in fits]
        records[name] = fits[0][1], fits[0][1] / fits[1][1], errors[0] / errors[1]
    table = pd.DataFrame(records, ["seconds", "time over LightGBM's", "error over its"]).T
    table.loc["geometric mean"] = np.exp(np.log(table).mean())
    show(table)


def fit_many_rows(count):
    warm_up()
    X, y, X_test, y_test = data.simulated(data.friedman, 20, count, 1)
    model, seconds = timed(glassnet.fit, X, y)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # Linux counts in kB
    return np.sqrt(data.row_losses(model, X_test, y_test).mean()), seconds, peak


def rows(options):
    """Friedman's function with a noise of 1, in 20 inputs, on every core."""
    counts = 100_000, 1_000_000
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        figures = list(fresh.map(fit_many_rows, counts))
    show(pd.DataFrame(figures, counts, ["RMSE", "processor seconds", "peak GB"]))


def warm_up():
    """Compile the kernels, or load them, outside the timings."""
    logging.getLogger("glassnet").setLevel(logging.ERROR)
    X, y, _, _ = data.simulated(data.friedman, 5, 100, 1)
    for solver in (None, "lbfgs"):
        glassnet.fit(X, y, effort="low", solver=solver)


def main():
    sections = {section.__name__: section for section in (default, low, rows)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sections", nargs="*", default=list(sections))
    parser.add_argument("--set", action="append", help="only this table; may be repeated")
    options = parser.parse_args()
    warm_up()
    with threadpool_limits(1):
        for name in options.sections:
            print(sections[name].__doc__)
            sections[name](options)


if __name__ == "__main__":
    main()
