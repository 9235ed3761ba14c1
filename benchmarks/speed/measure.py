"""Timing, data and tables, shared by the sections."""

from time import process_time
from typing import Any, NamedTuple

import numpy as np


class Timing(NamedTuple):
    seconds: float
    result: Any


def time_interleaved(contenders, rounds=3, turn=0.2, clock=process_time):
    """The best time of each function, after a first call that may compile.

    They take turns, so that a slow spell of the machine falls on all alike. Each turn lasts at
    least `turn` seconds. The clock is the process's own, which other programs do not advance. Work
    on several cores needs the wall's.
    """
    results = {name: contender() for name, contender in contenders.items()}
    times = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            turn_ends = clock() + turn
            while (started := clock()) < turn_ends:
                contender()
                times[name].append(clock() - started)
    return {name: Timing(min(times[name]), results[name]) for name in contenders}


def examples(sizes, rows, dtype):
    """A smooth function of normal inputs, with a little noise."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, sizes[0]))
    y = np.sin(2 * X @ random.normal(size=(sizes[0], sizes[-1])) / np.sqrt(sizes[0]))
    return X.astype(dtype), (y + 0.05 * random.normal(size=y.shape)).astype(dtype)


def with_layers(network, weights, biases):
    """A copy of the network with a peer's weights, so that one function measures every loss."""
    network = network.copy()
    for layer, (matrix, vector) in enumerate(zip(weights, biases, strict=True)):
        network.weights[layer], network.biases[layer] = np.asarray(matrix), np.asarray(vector)
    return network


def shape(sizes):
    return "-".join(map(str, sizes))


def figure(number):
    """Three significant digits, or a whole number."""
    return f"{number:,.0f}" if number >= 99.95 else f"{number:#.3g}"


def times(ratio):
    return f"{figure(ratio)}×"


def print_table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(cells), "|")
