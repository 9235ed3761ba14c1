"""Data-dependent initialization. A curve with fine detail is seldom found without it."""

import numpy as np

from glassnet.arrays import Examples, Floats, known_means
from glassnet.fitting.candidates import Candidate
from glassnet.network import Network
from glassnet.network.activations import activate
from glassnet.network.backprop import Layer, forward
from glassnet.network.network import layers_of

OUTPUT_WEIGHT_SCALE = 0.1  # so that a network starts near the targets' mean
_SAMPLE_ROWS, _POOL = 1_000, 500  # enough rows to place a few dozen units, and units to pick among
_SLOPES = (0.5, 50)  # for a standard deviation of the inputs


def initialized_network(
    candidate: Candidate, output: str, examples: Examples, seed: int
) -> Network:
    from_data = candidate.init in ("auto", "greedy", "constant")
    sizes = (examples[0].shape[1], *candidate.hidden, examples[1].shape[1])
    init = "auto" if from_data else candidate.init
    network = Network(sizes, candidate.activation, output, init, seed)
    if from_data:
        _initialize_from_data(network, candidate.init, examples, seed)
    return network


def _initialize_from_data(network: Network, init: str, examples: Examples, seed: int) -> None:
    """Change a network that has its usual random weights.

    - `auto`: the output starts near the targets' mean.
    - `greedy`: the first layer's units are the best few of many, which have slopes of many sizes
      and bend where the rows are. The output is their least-squares fit.
    - `constant`: the targets' mean and nothing else.
    """
    layers, (inputs, targets, row_weights) = layers_of(network), examples
    means = known_means(targets, row_weights)
    layers[-1].biases[:] = _inverse_output(means, network.output)
    layers[-1].weights[:] *= 0 if init == "constant" else OUTPUT_WEIGHT_SCALE
    if init in ("auto", "constant") or len(layers) == 1:
        return
    random = np.random.default_rng(seed)
    sample = random.permutation(len(inputs))[:_SAMPLE_ROWS]
    inputs, targets = inputs[sample], np.nan_to_num(targets[sample] - means)
    first, units = layers[0], len(layers[0].biases)
    pool = max(_POOL, units)
    weights, biases = _draw_units(inputs, pool, _SLOPES, random)
    values = activate(first.activation, inputs @ weights + biases)
    best = orthogonal_least_squares(values, targets, units)
    first.weights[:], first.biases[:] = weights[:, best], biases[best]
    if network.output == "identity":
        _fit_output_layer(layers, inputs, targets)


def _inverse_output(means: Floats, output: str) -> Floats:
    if output == "identity":
        return means
    if output == "exp":
        return np.log(np.maximum(means, 1e-4))
    shares = np.clip(means, 1e-4, 1 - 1e-4)
    return np.log(shares if output == "softmax" else shares / (1 - shares))


def _draw_units(
    inputs: Floats, count: int, slope_range: tuple[float, float], random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return weights and biases. Half of the units look along one input, the others anywhere."""
    width = inputs.shape[1]
    directions = random.normal(size=(width, count))
    directions[:, ::2] *= np.arange(width)[:, None] == random.integers(width, size=(count + 1) // 2)
    slopes = np.exp(random.uniform(np.log(slope_range[0]), np.log(slope_range[1]), count))
    weights = directions * slopes / np.linalg.norm(directions, axis=0)
    ends = inputs[random.integers(len(inputs), size=(2, count))]
    centers = ends[0] + 0.1 * random.random((count, 1)) * (ends[1] - ends[0])
    return weights, -(centers.T * weights).sum(axis=0)


def orthogonal_least_squares(columns: Floats, targets: Floats, count: int) -> list[int]:
    """Take, each time, the column that explains most of what is left (Chen et al. 1991)."""
    columns = columns - columns.mean(axis=0)
    unspanned = (columns**2).sum(axis=0)  # of each column, what the chosen ones do not span
    least, covariances = 1e-8 * unspanned + 1e-30, targets.T @ columns
    basis, chosen = np.zeros((count, len(columns))), list[int]()
    for step in range(count):
        gains = (covariances**2).sum(axis=0) / np.maximum(unspanned, least) * (unspanned > least)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        fresh = columns[:, chosen[-1]] - (basis @ columns[:, chosen[-1]]) @ basis
        basis[step] = fresh / (np.linalg.norm(fresh) + 1e-30)
        overlaps = basis[step] @ columns
        unspanned -= overlaps**2
        covariances -= np.outer(basis[step] @ targets, overlaps)
    return chosen


def _fit_output_layer(layers: list[Layer], inputs: Floats, centered_targets: Floats) -> None:
    values = forward(layers, inputs)[-1].inputs
    centered = values - values.mean(axis=0)
    ridge = 1e-5 * len(values) * np.eye(values.shape[1])
    weights = np.linalg.solve(centered.T @ centered + ridge, centered.T @ centered_targets)
    layers[-1].weights[:] = weights
    layers[-1].biases[:] -= values.mean(axis=0) @ weights
