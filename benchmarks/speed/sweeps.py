"""The sine experiment from 1,024 starts: in a sweep, in FANN one by one, and batched in JAX."""

import jax
import numpy as np

from benchmarks.speed.fann import in_fann
from benchmarks.speed.measure import figure, print_table, time_interleaved, times
from benchmarks.speed.sine import EPOCHS, NETWORKS, RATE, X, in_a_sweep, start, y

IN_FANN = 16  # FANN's time for a network does not depend on how many there are


def one_by_one():
    runs = [in_fann(start(seed), X, y, RATE, EPOCHS, "float32") for seed in range(IN_FANN)]
    return lambda: [run().loss(X, y) for run in runs]


def in_jax():
    """With the networks on the last axis, where XLA can put them in its vectors."""
    starts = np.array([start(seed).parameters for seed in range(NETWORKS)], "float32").T
    first, rows = tuple(np.split(starts, [5, 10, 15])), np.float32([X[:, 0], y])

    def loss(layers, x, target):
        weights, biases, last_weights, last_bias = layers
        hidden = jax.nn.sigmoid(x * weights + biases)
        return (((hidden * last_weights).sum(axis=0) + last_bias[0] - target) ** 2).sum()

    def step(layers, row):
        slopes = jax.grad(loss)(layers, *row)
        return jax.tree.map(lambda part, slope: part - RATE * slope, layers, slopes), None

    @jax.jit
    def every_epoch(layers):
        return jax.lax.scan(lambda now, _: jax.lax.scan(step, now, rows.T), layers, length=EPOCHS)

    def run():
        network, losses = start(), []
        for network.parameters in np.concatenate(every_epoch(first)[0]).T:
            losses.append(network.loss(X, y))
        return losses

    return run


if __name__ == "__main__":
    timings = time_interleaved(
        {"glassnet": in_a_sweep, "FANN": one_by_one(), "JAX": in_jax()}, rounds=2
    )
    paces = {name: seconds / len(losses) for name, (seconds, losses) in timings.items()}
    print_table(
        ["Library", "Networks", "ms a network", "glassnet's speed", "Median loss"],
        [
            [
                name,
                f"{len(losses):,}",
                figure(1e3 * paces[name]),
                "" if name == "glassnet" else times(paces[name] / paces["glassnet"]),
                f"{np.median(losses):#.3g}",
            ]
            for name, (_, losses) in timings.items()
        ],
    )
