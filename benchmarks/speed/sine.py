"""The sine experiment's million single-row steps, beside FANN."""

from functools import partial

from benchmarks.speed.fann import in_fann
from benchmarks.speed.measure import figure, print_table, time_interleaved, times
from glassnet import Network, datasets, sweep, train

X, y = datasets.sine()
RATE, EPOCHS, NETWORKS = 0.05, 50_000, 1024
CLASSIC = {"solver": "sgd", "learning_rate": RATE, "batch_size": 1, "shuffle": False}


def start(seed=0):
    return Network([1, 5, 1], activation="logistic", init="uniform", seed=seed)


def in_glassnet(dtype):
    network = start()
    train(network, X, y, **CLASSIC, epochs=EPOCHS, dtype=dtype)
    return network


def in_a_sweep(n_jobs=1, networks=NETWORKS, epochs=EPOCHS):
    design = {"hidden": (5,), "activation": "logistic", "init": "uniform", "dtype": "float32"}
    table = sweep(X, y, **design, **CLASSIC, epochs=epochs, seeds=networks, n_jobs=n_jobs)
    return table["loss_after"].to_numpy()


def measure(dtype):
    fann = in_fann(start(), X, y, RATE, EPOCHS, dtype)
    ours, theirs = time_interleaved(
        {"glassnet": partial(in_glassnet, dtype), "FANN": fann}
    ).values()
    speeds = [figure(1e3 * ours.seconds), figure(1e3 * theirs.seconds)]
    losses = [f"{timing.result.loss(X, y):#.3g}" for timing in (ours, theirs)]
    return [dtype, *speeds, times(theirs.seconds / ours.seconds), *losses]


if __name__ == "__main__":
    print_table(
        ["Precision", "ms", "FANN's", "glassnet's speed", "Loss", "FANN's"],
        [measure("float64"), measure("float32")],
    )
