"""What each part of the recipe buys: switch it off, and measure the error again.

    python -m benchmarks.ablation DATA_FOLDER [--splits 2] [--set NAME]... [--part NAME]...
    python -m benchmarks.ablation DATA_FOLDER --widths

A network that a change leaves as it was is reused, not trained again. That saves most of the time,
and keeps the luck of the seeds out of the comparison. `--widths` adds irrelevant inputs one at a
time instead, to show whether the error jumps anywhere.
"""

import argparse
import json
import logging
from collections import Counter, defaultdict
from pathlib import Path
from statistics import geometric_mean
from unittest.mock import patch

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import norm

import glassnet
from benchmarks import accuracy_data as data
from glassnet.fitting import config, recipe
from glassnet.fitting.training import TrainingPool

WHOLE = "the whole recipe"
CANDIDATES = (
    *("tiny_tanh", "shallow_tanh", "deep_tanh", "greedy_sin", "unscreened_tanh"),
    *("component_tanh", "smooth_silu", "detailed_relu"),
)
PARTS = {
    **{name: {name: None} for name in CANDIDATES},
    "Gaussian process": {"gaussian_process": False},
    "logarithms": {"log_min_ratio": np.inf},
    "hat features": {"max_hat_levels": 0},
    "the blend's prior": {"blend_prior_rows": 0},
    "bounded answers": {"answer_bound": 1e9},
    "deskewed inputs": {"deskew": False},
    "smooth Fourier features": {"smooth_frequencies": ()},
    "detailed Fourier features": {"detailed_frequencies": ()},
    "periodogram": {"weigh_by_periodogram": False},
    "screening": {"screened_inputs": 10**6},
    "ten folds for a small table": {"small_table_folds": 5},
    "extremes stay in training": {"max_extreme_share": 0},
    "preferring the simple": {"prefer_simple": False},
    "temperature": {"scale_temperature": False},
    "sharpening the blend": {"max_blend_sharpening": 1.0001, "unscored_sharpening": 1},
    "warm start": {"warm_start": False},
    "dropping stuck networks": {"stuck_loss_factor": np.inf},
}
# These serve the error bars, so they are judged by exp(−log-likelihood).
ERROR_BAR_PARTS = {
    "noise network": {"noise_min_rows": 10**9},
    "two copies a fold": {"adam_copies": 1},
}


def reusing_networks(trained):
    """A `TrainingPool.train` that looks each task up in `trained` first."""
    train = TrainingPool.train

    def reuse(pool, dataset, tasks, *progress):
        copies, keys = Counter(), []
        for task in tasks:
            hats = task.candidate.takes_hats and pool._config.max_hat_levels
            logs = dataset.knowledge.log_inputs, dataset.knowledge.log_targets
            key = (task.candidate, task.split.train.tobytes(), id(task.warm_start), logs, hats)
            copies[key] += 1
            keys.append((*key, copies[key]))
        new = {key: task for key, task in zip(keys, tasks, strict=True) if key not in trained}
        trained.update(zip(new, train(pool, dataset, list(new.values()), *progress), strict=True))
        return [trained[key] for key in keys]

    return patch.object(TrainingPool, "train", reuse)


def ablate(name, case, parts):
    """For each part, the sum of the test rows' losses without it."""
    logging.getLogger("glassnet").setLevel(logging.ERROR)
    X, y, X_test, y_test = case
    task = "classification" if name in data.TASKS and y.dtype.kind != "f" else None

    def fit(changes):
        with patch.dict(config.CONFIGS, normal=config.RecipeConfig(**changes)):
            return glassnet.fit(X, y, task=task, n_jobs=1)

    def surprise(model):
        return -norm.logpdf(y_test, model.predict(X_test), model.std(X_test)).mean()

    losses = {}
    with reusing_networks({}):
        whole = fit({})
        losses[WHOLE] = data.row_losses(whole, X_test, y_test).mean()
        for part in parts & ERROR_BAR_PARTS.keys() if whole.task == "regression" else ():
            losses[part] = surprise(fit(ERROR_BAR_PARTS[part])) - surprise(whole)
        with patch.object(recipe, "calibrate", return_value=None):
            for part in filter(parts.__contains__, PARTS):
                losses[part] = data.row_losses(fit(PARTS[part]), X_test, y_test).mean()
    return {"set": name, "task": whole.task, "losses": losses}


def ratios(records):
    """By part and then by set: the error without the part, over that with it."""
    by_set, found = defaultdict(list), defaultdict(dict)
    for record in records:
        by_set[record["set"]].append(record)
    for name, own in by_set.items():
        means = {part: np.mean([one["losses"][part] for one in own]) for part in own[0]["losses"]}
        whole, power = means.pop(WHOLE), 0.5 if own[0]["task"] == "regression" else 1
        for part, mean in means.items():
            found[part][name] = np.exp(mean) if part in ERROR_BAR_PARTS else (mean / whole) ** power
    return found


def report(records):
    """Curves with no noise can differ by many digits, so they stand apart from the real sets."""
    simulated = data.simulations().keys()
    print("| Without | Real sets changed | Error on them | The worst | Worst simulated |")
    print("|---|---|---|---|---|")
    for part, by_set in ratios(records).items():
        real = {name: ratio for name, ratio in by_set.items() if name not in simulated}
        curves = {name: ratio for name, ratio in by_set.items() if name in simulated}
        changed = [ratio for ratio in real.values() if abs(ratio - 1) > 1e-9]
        cells = [part, str(len(changed)), f"{geometric_mean(changed or [1]):.3f}"]
        for some in (real, curves):
            worst = max(some, key=some.get, default=None)
            cells.append(f"{some[worst]:.3g} ({worst})" if worst and some[worst] > 1.005 else "")
        print(f"| {' | '.join(cells)} |")


def widths():
    def ripple(X):
        return np.sin(25 * X[:, 0]) + X[:, 1]

    for title, function, noise, counts in [
        ("sin 25x₁ + x₂", ripple, 0.01, range(2, 7)),
        ("Friedman", data.friedman, 1, (5, 12, 13, 15, 16, 17, 18, 30)),
    ]:
        X, y, X_test, _ = data.simulated(function, max(counts), 250, noise)
        models = {count: glassnet.fit(X[:, :count], y) for count in counts}
        errors = {
            count: np.sqrt(data.row_losses(model, X_test[:, :count], function(X_test)).mean())
            for count, model in models.items()
        }
        print(f"{title}, RMSE by inputs:", ", ".join(f"{n}: {e:.3g}" for n, e in errors.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--splits", type=int, default=2, help="the most for each set")
    parser.add_argument("--set", action="append", help="only this data set; may be repeated")
    parser.add_argument("--part", action="append", help="only this part; may be repeated")
    parser.add_argument("--log", type=Path, help="add each case's losses to this file as it ends")
    parser.add_argument("--widths", action="store_true")
    options = parser.parse_args()
    if options.widths:
        return widths()
    parts, records = set(options.part or PARTS | ERROR_BAR_PARTS), []
    sets = data.every_set(options.folder)
    for record in Parallel(-1, return_as="generator_unordered")(
        delayed(ablate)(name, sets[name][index], parts)
        for index in range(options.splits)
        for name in options.set or sets
        if index < len(sets[name])
    ):
        records.append(record)
        if options.log:
            with options.log.open("a") as log:
                print(json.dumps(record), file=log)
    return report(records)


if __name__ == "__main__":
    main()
