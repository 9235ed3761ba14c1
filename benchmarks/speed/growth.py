"""How an epoch's time and memory grow with the rows."""

import tracemalloc
from functools import partial

from benchmarks.speed.measure import examples, figure, print_table, shape, time_interleaved, times
from glassnet import Network, train

# The solver, its precision, the layers, the smaller number of rows, and the epochs.
CASES = [
    ("adam", "float32", [8, 16, 1], 200_000, 4),
    ("adam", "float32", [8, 64, 64, 1], 100_000, 2),
    ("rprop", "float64", [8, 64, 64, 1], 50_000, 2),
    ("lm", "float64", [8, 20, 1], 20_000, 4),
]


def kilobytes(run):
    """The most that is allocated at once. NumPy reports its arrays, and kernels cannot allocate."""
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e3


def measure(solver, dtype, sizes, rows, epochs):
    def run(X, y):
        train(Network(sizes), X, y, solver=solver, dtype=dtype, epochs=epochs)

    runs = {count: partial(run, *examples(sizes, count, dtype)) for count in (rows, 10 * rows)}
    few, many = (timing.seconds / epochs for timing in time_interleaved(runs).values())
    return [
        f"{solver}, {shape(sizes)}, {rows:,}",
        figure(1e3 * few),
        figure(1e3 * many),
        times(many / few),
        *(figure(kilobytes(run)) for run in runs.values()),
    ]


if __name__ == "__main__":
    time = ["ms an epoch", "At 10× the rows", "Growth"]
    print_table(
        ["Solver, network, rows", *time, "kB beyond the data", "At 10× the rows"],
        [measure(*case) for case in CASES],
    )
