"""The same work on one core and on two."""

from functools import partial
from time import perf_counter

import numpy as np

import glassnet
from benchmarks.speed.measure import examples, figure, print_table, time_interleaved, times
from benchmarks.speed.sine import in_a_sweep


def fitted(n_jobs, rows=2000, **settings):
    X, y = examples([8, 1], rows, "float64")
    return glassnet.fit(X, y, n_jobs=n_jobs, **settings).predict(X)


ensemble = partial(fitted, networks=8)
CASES = {
    "a default `fit` of 1,000 rows": partial(fitted, rows=1_000),
    "a default `fit` of 10,000 rows": partial(fitted, rows=10_000),
    "`fit`, 8 networks, bayes": partial(ensemble, solver="bayes", hidden=(20,), epochs=150, tol=0),
    "`fit`, 8 networks, adam": partial(
        ensemble, solver="adam", hidden=(64, 64), epochs=500, dtype="float32"
    ),
    "`sweep`, 1,024 networks of the sine experiment": in_a_sweep,
}


def measure(name, work):
    one, two = time_interleaved(
        {cores: partial(work, cores) for cores in (1, 2)}, rounds=2, clock=perf_counter
    ).values()
    speeds = [figure(one.seconds), figure(two.seconds), times(one.seconds / two.seconds)]
    return [name, *speeds, "identical" if np.array_equal(one.result, two.result) else "DIFFERENT"]


if __name__ == "__main__":
    print_table(
        ["Work", "Seconds on one core", "On two", "Speed", "Results"],
        [measure(*case) for case in CASES.items()],
    )
