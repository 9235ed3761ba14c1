"""Replay campaigns with `suggest`, beside a Gaussian process with expected improvement.

    python -m benchmarks.suggest DATA_FOLDER [goal peer botorch failures learning limits]

The protocol is that of Liang et al. (2021): every candidate's result is known, and is revealed
when it is chosen. The parts `failures` and `limits` simulate their processes, and need no data.
The part `botorch` needs that package. README.md beside this file has the results.
"""

import argparse
import logging
import warnings
from functools import partial
from itertools import product
from pathlib import Path
from statistics import geometric_mean
from time import process_time

import numpy as np
import pandas as pd
from scipy.stats import norm, qmc
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from threadpoolctl import threadpool_limits

import glassnet

FIRST_RUNS, ROUNDS, BATCH = 10, 6, 4
LEARNING_ROUNDS, LEARNING_BATCH = 3, 10
TOP = 0.05
SIZES, NOISES, REPEATS = (25, 60, 150), ("even", "growing", "skewed"), 4_000


def measured(folder, name):
    """Repeats of a run are averaged, so that each candidate has one result."""
    table = pd.read_csv(folder / "suite" / f"{name}.csv", keep_default_na=False, na_values=[""])
    table = table.groupby(list(table.columns[:-1]), dropna=False, as_index=False).mean()
    return table.iloc[:, :-1], table.iloc[:, -1].rename("y")


def branin():
    X = pd.DataFrame(qmc.Sobol(2, seed=1).random(512) * 15 + [-5, 0], columns=["a", "b"])
    valley = X.b - 5.1 * X.a**2 / (4 * np.pi**2) + 5 * X.a / np.pi - 6
    return X, (valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(X.a) + 10).rename("y")


def hartmann_6():
    points = qmc.Sobol(6, seed=1).random(1024)
    rates = [[10, 3, 17, 3.5, 1.7, 8], [0.05, 10, 17, 0.1, 8, 14]]
    rates += [[3, 3.5, 1.7, 10, 17, 8], [17, 8, 0.05, 10, 0.1, 14]]
    centers = [[1312, 1696, 5569, 124, 8283, 5886], [2329, 4135, 8307, 3736, 1004, 9991]]
    centers += [[2348, 1451, 3522, 2883, 3047, 6650], [4047, 8828, 8732, 5743, 1091, 381]]
    exponents = (rates * (points[:, None] - np.array(centers) / 1e4) ** 2).sum(axis=2)
    y = pd.Series(-np.exp(-exponents) @ [1, 1.2, 3, 3.2], name="y")
    return pd.DataFrame(points, columns=list("abcdef")), y


def campaigns(folder):
    yield "crossed_barrel", *measured(folder, "crossed_barrel"), "maximize"
    yield "perovskite", *measured(folder, "perovskite"), "minimize"
    yield "buchwald_hartwig", *measured(folder, "buchwald_hartwig"), "maximize"
    yield "Branin", *branin(), "minimize"
    yield "Hartmann 6", *hartmann_6(), "minimize"


def ours(X, y, goal, seen, seed, count=BATCH, hits=None):
    runs = glassnet.suggest(X.loc[seen], y[seen], goal, count=count, candidates=X, seed=seed)
    if hits is not None:
        hits.extend(y[runs.index].between(runs["y_low"], runs["y_high"]))
    return list(runs.index)


def expected_improvement(points, y, goal, seen, seed):
    """Matérn 5/2 with a length for each input, and the four candidates that score best."""
    values = y[seen].to_numpy() * (1 if goal == "maximize" else -1)
    matern = Matern(np.ones(points.shape[1]), (1e-2, 1e2), nu=2.5)
    kernel = ConstantKernel() * matern + WhiteKernel(0.01, (1e-6, 1))
    process = GaussianProcessRegressor(kernel, normalize_y=True).fit(points[seen], values)
    means, deviations = process.predict(points, return_std=True)
    z = (means - values.max()) / deviations
    scores = deviations * (z * norm.cdf(z) + norm.pdf(z))
    scores[seen] = -np.inf
    return np.argsort(-scores)[:BATCH].tolist()


def noisy_improvement(points, y, goal, seen, seed):
    """BoTorch's default process and qLogNEI, with a batch chosen greedily."""
    import torch
    from botorch.acquisition.logei import qLogNoisyExpectedImprovement
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from botorch.optim import optimize_acqf_discrete
    from gpytorch.mlls import ExactMarginalLogLikelihood

    torch.manual_seed(seed)
    torch.set_num_threads(1)
    values = y[seen].to_numpy() * (1 if goal == "maximize" else -1)
    known, free = torch.tensor(points[seen]), np.setdiff1d(range(len(y)), seen)
    model = SingleTaskGP(known, torch.tensor(values[:, None]))
    fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
    acquisition = qLogNoisyExpectedImprovement(model, known)
    batch = optimize_acqf_discrete(acquisition, BATCH, torch.tensor(points[free]), 256)[0].numpy()
    return [int(free[np.abs(points[free] - point).sum(axis=1).argmin()]) for point in batch]


def replay(choose, y, goal, seeds):
    """The share of the best candidates found, over all rounds and seeds, and the slowest round."""
    gains = y if goal == "maximize" else -y
    is_top, shares, slowest = gains >= gains.quantile(1 - TOP), [], 0.0
    for seed in range(seeds):
        seen = np.random.default_rng(seed).permutation(len(y))[:FIRST_RUNS].tolist()
        for _ in range(ROUNDS):
            started = process_time()
            seen += choose(y, goal, seen, seed)
            slowest = max(slowest, process_time() - started)
            shares.append(is_top[seen].sum() / is_top.sum())
    return np.mean(shares), slowest


def with_a_goal(folder, seeds, peer):
    shares = []
    for name, X, y, goal in campaigns(folder):
        hits, points = [], pd.get_dummies(X, dtype=float).to_numpy()
        points = (points - points.min(axis=0)) / np.ptp(points, axis=0)
        choose = partial(peer, points) if peer else partial(ours, X, hits=hits)
        share, slowest = replay(choose, y, goal, seeds)
        shares.append(share)
        chance = (FIRST_RUNS + BATCH * (ROUNDS + 1) / 2) / len(y)
        held = f"  the 95% interval held {np.mean(hits):.0%}" if hits else ""
        print(
            f"  {name:17} {share:6.1%}  chance {chance:5.1%}  slowest round {slowest:.2f} s{held}"
        )
    print(f"  {'mean':17} {np.mean(shares):6.1%}")


def with_no_goal(folder, seeds):
    """A quarter of the candidates are kept for the test. Both designs start from the same runs."""
    ratios = []
    for name, X, y, _ in campaigns(folder):
        errors = []
        for seed in range(seeds):
            order = np.random.default_rng(seed).permutation(len(y))
            test, free = np.split(order, [len(y) // 4])
            seen = free[:FIRST_RUNS].tolist()
            for _ in range(LEARNING_ROUNDS):
                seen += ours(X.loc[free], y, None, seen, seed, LEARNING_BATCH)
            for rows in (seen, free[: len(seen)]):
                model = glassnet.fit(X.loc[rows], y[rows], effort="low", n_jobs=1)
                errors.append(model.score(X.loc[test], y[test])["rmse"])
        chosen, random = np.reshape(errors, (-1, 2)).mean(axis=0)
        ratios.append(chosen / random)
        print(f"  {name:17} suggested {chosen:<9.4g} random {random:<9.4g} ratio {ratios[-1]:.2f}")
    print(f"  geometric mean of the ratios {geometric_mean(ratios):.2f}")


def failing_processes():
    """Each rises towards the runs that fail, so that its best lies on their edge."""
    yield (
        "a plane, 2 inputs",
        2,
        lambda X: X @ [1, 0.6] + X[:, 0] * X[:, 1],
        lambda X: X.sum(1) > 1.2,
    )
    yield (
        "a curve, 2 inputs",
        2,
        lambda X: np.exp(-2 * ((X - [0.85, 0.8]) ** 2).sum(1)),
        lambda X: ((X - 1) ** 2).sum(1) < 0.3,
    )
    yield "a ridge, 2 inputs", 2, lambda X: X[:, 0] * (0.3 + X[:, 1]), lambda X: X.sum(1) > 1.3
    yield "a product, 3 inputs", 3, lambda X: (0.2 + X).prod(1), lambda X: X @ [1, 1.5, 0.5] > 1.9
    yield "a corner, 5 inputs", 5, lambda X: X @ [3, 2, 1, 1, 0], lambda X: X[:, 0] * X[:, 1] > 0.35


def with_failures(_, seeds):
    """After 10 runs that fill the space: the share of the 24 that fail, and the best one's gap."""
    for name, width, gain, fails in failing_processes():
        bounds, outcomes = {f"x{k + 1}": (0, 1) for k in range(width)}, []
        grid = np.vstack([qmc.Sobol(width, seed=0).random(2**18), np.zeros(width)])
        grid = (1.2 * grid - 0.1).clip(0, 1)
        optimum = gain(grid[~fails(grid)]).max()
        for seed in range(seeds):
            random, X, y, stated = np.random.default_rng(seed), np.empty((0, width)), [], []
            for count in [FIRST_RUNS] + [BATCH] * ROUNDS:
                runs = glassnet.suggest(X, y, "maximize", count=count, bounds=bounds, seed=seed)
                new = runs[list(bounds)].to_numpy()
                results = random.normal(gain(new), 0.01 * optimum).astype(object)
                X, y = np.vstack([X, new]), [*y, *np.where(fails(new), "failed", results)]
                stated += list(runs.get("chance_of_failure", [0] * count))
            gap = 1 - gain(X[~fails(X)]).max() / optimum
            outcomes.append((fails(X[FIRST_RUNS:]).mean(), np.mean(stated[FIRST_RUNS:]), gap))
        (failed, stated, gap), (most, _, widest) = np.mean(outcomes, 0), np.max(outcomes, 0)
        print(
            f"  {name:20} failed {failed:4.0%} (stated {stated:.0%}, at worst {most:.0%})  "
            f"short of the optimum by {gap:.1%} (at worst {widest:.1%})"
        )


def limited_process(seed, rows):
    """Runs of a process whose gain rises with its load, a goal, and the way to measure more."""
    random = np.random.default_rng([seed, rows])
    width, noise = random.integers(2, 6), random.uniform(0.1, 0.4)
    slopes, waves = random.normal(size=(2, width)), random.normal(0, 2, (2, width, 3))
    phases, kind = random.uniform(0, 2 * np.pi, (2, 3)), NOISES[seed % len(NOISES)]

    def shape(X, which):
        return X @ slopes[which] + 0.5 * np.sin(X @ waves[which] + phases[which]).sum(axis=1)

    X = random.random((rows, width))
    center, spread = shape(X, 0).mean(), shape(X, 0).std()

    def measure(X):
        level, errors = (shape(X, 0) - center) / spread, noise * random.normal(size=(2, len(X)))
        load = level + errors[0] * (0.5 + X[:, 0] if kind == "growing" else 1)
        gain = level + 0.5 * shape(X, 1) + errors[1]
        return pd.DataFrame({"gain": gain, "load": np.exp(load) if kind == "skewed" else load})

    y = measure(X)
    limit = y["load"].quantile(random.uniform(0.4, 0.8))
    return X, y, {"gain": "maximize", "load": (None, limit)}, measure


def within_limits(_, seeds):
    """How many new runs at the best answer keep the limit, beside the chance that was stated."""
    results = []
    for rows, seed in product(SIZES, range(seeds)):
        X, y, goal, measure = limited_process(seed, rows)
        model = glassnet.fit(X, y, n_jobs=1)
        for confidence in (0.9, 0.5):
            try:
                best = glassnet.optimize(model, goal, confidence=confidence, count=1)
            except glassnet.InputError as error:
                print(f"  {rows} rows, seed {seed}: {error}")
                break
            runs = measure(best[model.inputs].to_numpy().repeat(REPEATS, axis=0))
            kept = (runs["load"] <= goal["load"][1]).mean()
            results.append((confidence, rows, best["chance"][0], kept))
    table = pd.DataFrame(results, columns=["confidence", "rows", "stated", "kept"])
    print(table.groupby(["confidence", "rows"]).mean().round(3))
    print(table.groupby("confidence")["kept"].agg(["size", "mean", "sem", "min"]).round(3))


PARTS = {
    "goal": ("Share of the best 5% found by suggest", partial(with_a_goal, peer=None)),
    "peer": ("The same, by expected improvement", partial(with_a_goal, peer=expected_improvement)),
    "botorch": ("The same, by BoTorch's qLogNEI", partial(with_a_goal, peer=noisy_improvement)),
    "failures": ("With the optimum on the edge of a region where runs fail", with_failures),
    "learning": ("With no goal, the test RMSE after 40 runs", with_no_goal),
    "limits": ("Share of new runs at optimize's answer that keep its limit", within_limits),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: all but botorch)"
    )
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    logging.getLogger("glassnet").setLevel(logging.ERROR)
    glassnet.suggest(count=2, bounds={"x": (0, 1)})  # so that no round pays for the imports
    usual = [name for name in PARTS if name != "botorch"]
    with threadpool_limits(1):
        for title, part in map(PARTS.__getitem__, arguments.parts or usual):
            print(title)
            part(arguments.folder, arguments.seeds)
