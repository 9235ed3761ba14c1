"""Adam in float32: the same start, batches and steps in each library."""

import warnings
from functools import partial
from itertools import pairwise

import jax
import optax
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from benchmarks.speed.measure import (
    examples,
    figure,
    print_table,
    shape,
    time_interleaved,
    times,
    with_layers,
)
from benchmarks.speed.peak import peak_flops
from benchmarks.speed.torch_models import from_torch, to_torch
from glassnet import Network, train

ROWS, RATE = 8192, 0.001
# The layers, the batch and the epochs.
CASES = [([8, 16, 1], 32, 16), ([8, 64, 64, 1], 32, 8), ([64, 128, 128, 10], 128, 8)]


def in_glassnet(start, X, y, batch, epochs, shuffle=False):
    settings = {"learning_rate": RATE, "batch_size": batch, "epochs": epochs, "shuffle": shuffle}

    def run():
        network = start.copy()
        train(network, X, y, solver="adam", dtype="float32", **settings)
        return network

    return run


def in_sklearn(start, X, y, batch, epochs):
    y = y.squeeze()
    settings = {"learning_rate_init": RATE, "batch_size": batch, "alpha": 0, "shuffle": False}
    model = MLPRegressor(hidden_layer_sizes=start.sizes[1:-1], warm_start=True, **settings)
    model.set_params(max_iter=epochs, n_iter_no_change=10**9).fit(X, y)

    def run():
        model.coefs_ = [weights.astype(X.dtype) for weights in start.weights]
        model.intercepts_ = [biases.astype(X.dtype) for biases in start.biases]
        model.fit(X, y)
        return with_layers(start, model.coefs_, model.intercepts_)

    return run


def in_torch(start, X, y, batch, epochs):
    batches = list(zip(torch.tensor(X).split(batch), torch.tensor(y).split(batch), strict=True))

    def run():
        model = to_torch(start, torch.float32)
        optimiser = torch.optim.Adam(model.parameters(), RATE, fused=True)
        for inputs, targets in batches * epochs:
            optimiser.zero_grad()
            torch.nn.functional.mse_loss(model(inputs), targets).backward()
            optimiser.step()
        return from_torch(model, start)

    return run


def in_jax(start, X, y, batch, epochs):
    optimiser = optax.adam(RATE)
    batches = jax.device_put([part.reshape(-1, batch, part.shape[1]) for part in (X, y)])
    first = jax.device_put(list(zip(start.weights, start.biases, strict=True)))

    def loss(layers, values, targets):
        for weights, biases in layers[:-1]:
            values = jax.nn.relu(values @ weights + biases)
        return ((values @ layers[-1][0] + layers[-1][1] - targets) ** 2).mean()

    def step(state, rows):
        layers, moments = state
        updates, moments = optimiser.update(jax.grad(loss)(layers, *rows), moments)
        return (optax.apply_updates(layers, updates), moments), None

    @jax.jit
    def every_epoch(layers, batches):
        state = (layers, optimiser.init(layers))
        return jax.lax.scan(lambda now, _: jax.lax.scan(step, now, batches), state, length=epochs)

    def run():
        (layers, _), _ = every_epoch(first, batches)
        return with_layers(start, *zip(*layers, strict=True))

    return run


LIBRARIES = {
    "glassnet": in_glassnet,
    "glassnet, shuffling": partial(in_glassnet, shuffle=True),
    "scikit-learn": in_sklearn,
    "PyTorch": in_torch,
    "JAX": in_jax,
}


def flops_a_row(sizes):
    """Of the matrix products alone: forward, the gradient, and backward to all but the inputs."""
    weights = [inputs * outputs for inputs, outputs in pairwise(sizes)]
    return 2 * (2 * sum(weights) + sum(weights[1:]))


def measure(sizes, batch, epochs, peak):
    X, y = examples(sizes, ROWS, "float32")
    start, steps = Network(sizes, activation="relu"), epochs * ROWS // batch
    timings = time_interleaved(
        {name: make(start, X, y, batch, epochs) for name, make in LIBRARIES.items()}
    )
    for name, (seconds, network) in timings.items():
        ours = name.startswith("glassnet")
        yield [
            f"{shape(sizes)}, {batch}, {steps:,}" if name == "glassnet" else "",
            name,
            figure(1e6 * seconds / steps),
            "" if ours else times(seconds / timings["glassnet"].seconds),
            f"{epochs * ROWS * flops_a_row(sizes) / seconds / peak:.1%}",
            f"{network.loss(X, y):#.4g}",
        ]


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    peak = peak_flops("float32")
    print_table(
        ["Network, batch, steps", "Library", "µs a step", "glassnet's speed", "Of peak", "Loss"],
        [row for case in CASES for row in measure(*case, peak)],
    )
