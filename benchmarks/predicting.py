"""Predictions of the default model for a table, beside scikit-learn and onnxruntime.

python -m benchmarks.predicting TABLE [MODEL]

TABLE is a CSV file of numbers with its target last. MODEL, if it is given, saves fitting one.
"""

import os
import sys
import tracemalloc
import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import onnxruntime
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

import glassnet
from benchmarks.speed.measure import figure, print_table, time_interleaved, times

ROWS = 50_000


def in_onnxruntime(model):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    with TemporaryDirectory() as folder:
        glassnet.export(model, path := Path(folder, "model.onnx"))
        session = onnxruntime.InferenceSession(path, options)
    return lambda X: session.run(None, {"inputs": X})[0][:, 0]


def compare(name, ours, peer_name, peer, **options):
    first, second = time_interleaved({"ours": ours, "peer": peer}, **options).values()
    speeds = [figure(1e3 * timing.seconds) for timing in (first, second)]
    return [name, speeds[0], peer_name, speeds[1], times(first.seconds / second.seconds)]


def megabytes_beyond_outputs(model, X):
    tracemalloc.start()
    outputs = model.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return figure((peak - outputs.nbytes) / 1e6)


def main(table, saved=None):
    numbers = pd.read_csv(table).to_numpy(float)
    X, y = numbers[:, :-1].copy(), numbers[:, -1]
    model = glassnet.load(saved) if saved else glassnet.fit(X, y)
    peer, exported = MLPRegressor(max_iter=5).fit(X, y), in_onnxruntime(model)
    row, (many, more) = X[:1], (np.resize(X, (rows, X.shape[1])) for rows in (ROWS, 10 * ROWS))
    cores = sorted(os.sched_getaffinity(0))

    def predict(rows, count=1):
        os.sched_setaffinity(0, cores[-count:])
        return model.predict(rows)

    batch, single = partial(predict, many), partial(model.predict, row)
    os.sched_setaffinity(0, cores[-1:])
    sklearn = "`MLPRegressor.predict`", partial(peer.predict, row)
    # A model moves to the kernels after some hundreds of calls, so these rounds are single calls.
    rows = [compare("one row, at first", single, *sklearn, rounds=30, turn=1e-4)]
    rows += [
        compare(f"{ROWS:,} rows", batch, "onnxruntime", partial(exported, many), rounds=2),
        compare("one row", single, *sklearn),
        compare("`interval`", partial(model.interval, many), "`predict`", batch, rounds=4),
        compare("ten times the rows", partial(predict, more), f"{ROWS:,} rows", batch, rounds=2),
    ]
    memory = [megabytes_beyond_outputs(model, given) for given in (many, more)]
    rows.append(compare("two cores", partial(predict, many, 2), "one", batch, clock=perf_counter))
    facts = model.describe()
    print(f"{facts['networks']} networks, with {facts['weights']:,} weights.\n")
    print_table(["Work", "ms", "Beside", "Its ms", "Time, × its"], rows)
    print(
        f"\nMB beyond the inputs and outputs: {memory[0]}, and {memory[1]} at ten times the rows."
    )
    difference = np.abs(model.predict(X) - exported(X)).max() / y.std()
    print(f"The export differs by at most {difference:.1g} of the target's deviation.")


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        main(*sys.argv[1:])
