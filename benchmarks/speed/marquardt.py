"""Levenberg-Marquardt in float64, beside torch-levenberg-marquardt."""

from functools import partial

import torch
from torch_levenberg_marquardt.training import LevenbergMarquardtModule

from benchmarks.speed.measure import examples, figure, print_table, shape, time_interleaved, times
from benchmarks.speed.peak import peak_flops
from benchmarks.speed.torch_models import from_torch, to_torch
from glassnet import Network, train

# The layers, the rows and the iterations.
CASES = [([1, 5, 1], 20, 100), ([1, 20, 1], 2000, 50), ([8, 20, 1], 1000, 50)]


def in_glassnet(start, X, y, iterations):
    network = start.copy()
    return network, len(train(network, X, y, solver="lm", epochs=iterations, tol=0).loss)


def in_torch(start, X, y, iterations):
    model, X, y = to_torch(start, torch.float64), torch.from_numpy(X), torch.from_numpy(y)
    solver = LevenbergMarquardtModule(model, solve_method="cholesky")  # the fastest of its three
    for _ in range(iterations):
        solver.training_step(X, y)
    return from_torch(model, start), iterations


def measure(sizes, rows, iterations, peak):
    X, y = examples(sizes, rows, "float64")
    start = Network(sizes, activation="tanh")
    timings = time_interleaved(
        {run: partial(run, start, X, y, iterations) for run in (in_glassnet, in_torch)}
    )
    ours, theirs = (seconds / done for seconds, (_, done) in timings.values())
    count = start.parameters.size
    flops = rows * count**2 + count**3 / 3  # half of JᵀJ, and one factorisation
    return [
        f"{shape(sizes)}, {rows:,}, {iterations}",
        figure(1e6 * ours),
        figure(1e6 * theirs),
        times(theirs / ours),
        f"{flops / ours / peak:.1%}",
        *(f"{network.loss(X, y):#.4g}" for _, (network, _) in timings.values()),
    ]


if __name__ == "__main__":
    peak = peak_flops("float64")
    speeds = ["µs an iteration", "The peer's", "glassnet's speed", "Of peak"]
    print_table(
        ["Network, rows, iterations", *speeds, "Loss", "The peer's"],
        [measure(*case, peak) for case in CASES],
    )
