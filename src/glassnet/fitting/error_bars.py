"""Learn, from the held-out residuals, how far a new observation may lie from the prediction."""

from dataclasses import dataclass

import numpy as np

from glassnet.arrays import Floats
from glassnet.fitting.choice import Choice
from glassnet.fitting.judge import Judge
from glassnet.model.uncertainty import LEVELS, Uncertainty, even_uncertainty
from glassnet.network import Network
from glassnet.network.network import layers_of
from glassnet.solvers.run import Run
from glassnet.solvers.settings import Settings

NOISE_INPUTS = 8
_MOST_ROWS = 4_000
_FEWEST_ROWS = 40  # for the noise to be told apart from place to place
_PARTS = 4
_UNITS = 4
_LEAST_VARIANCE = 1e-30


@dataclass(frozen=True)
class _Calibration:
    """The variance is `scale` × (exp(`trust` × log noise) + `disagreement` × members' variance)."""

    trust: float
    disagreement: float
    scale: float
    widths: tuple[float, ...]


def learn_uncertainty(
    judge: Judge, choice: Choice, values: Floats, inputs: tuple[int, ...], rounds: int
) -> Uncertainty:
    """`values` holds the features `inputs` for the held-out rows."""
    rows = np.random.default_rng(0).permutation(len(values))[:_MOST_ROWS]
    residuals, weights = judge.residuals(choice.answers)[rows], judge.weights[rows]
    variances = np.average(residuals**2, axis=0, weights=weights) + _LEAST_VARIANCE
    residuals = residuals / np.sqrt(variances)
    clues = np.hstack([values, choice.answers])[rows]
    noise = Network((clues.shape[1], clues.shape[1] - len(inputs)), init="zeros")
    logs: Floats = np.zeros_like(residuals)
    if len(rows) >= _FEWEST_ROWS and residuals.shape[1] <= 10:
        noise, logs = _noise_network(clues, np.abs(residuals), weights, rounds)
    spreads = choice.variances[rows] / variances
    found = [_calibrate(*own, weights) for own in zip(residuals.T, logs.T, spreads.T, strict=True)]

    # The model has more networks, and more rows, than those that left these residuals.
    shrink = np.clip(1 - choice.surplus / variances, 0.7, 1.5)
    scales = np.array([one.scale for one in found]) * shrink
    noise.weights[-1][:] *= [one.trust for one in found]
    noise.biases[-1][:] *= [one.trust for one in found]
    noise.biases[-1][:] += np.log(scales * variances)
    disagreement = scales * [one.disagreement for one in found]
    return Uncertainty(noise, inputs, tuple(disagreement.tolist()), tuple(c.widths for c in found))


def rough_uncertainty(residuals: Floats, freedom: int) -> Uncertainty:
    """With no held-out rows: a linear fit's residuals or, if it has none, the targets' spread."""
    if freedom < 1:
        return even_uncertainty([1.0] * residuals.shape[1])
    even = even_uncertainty(np.sqrt((residuals**2).sum(axis=0) / freedom).tolist())
    widths = (tuple(_student_widths(freedom).tolist()),) * residuals.shape[1]
    return Uncertainty(even.noise, (), even.disagreement, widths)


def _noise_network(
    clues: Floats, sizes: Floats, weights: Floats, rounds: int
) -> tuple[Network, Floats]:
    """Return a network for the log variance, and its answers for rows that it did not learn.

    This is gamma regression of the residuals' sizes by Fisher scoring. Their squares would be
    ruled by a few rows.
    """
    center, scale = clues.mean(axis=0), clues.std(axis=0) + 1e-3
    clues, sizes = (clues - center) / scale, sizes / (sizes.mean(axis=0) + 1e-30)
    parts, logs, networks = np.arange(len(clues)) % _PARTS, np.empty_like(sizes), []
    for part in range(_PARTS):
        own, progress = parts != part, None
        network = Network((clues.shape[1], _UNITS, sizes.shape[1]), seed=part)
        network.weights[-1][:] *= 0.1
        settings = Settings("bayes", epochs=6, initial_penalty=5)
        for _ in range(rounds):
            now = network.predict(clues[own])
            wanted = now + np.minimum(sizes[own] / np.exp(now), 5) - 1
            progress = Run(
                network, (clues[own], wanted, weights[own]), settings, None, progress
            ).complete()
        logs[~own] = 2 * network.predict(clues[~own])
        networks.append(network)
    return _merged(networks, center, scale), logs


def _merged(networks: list[Network], center: Floats, scale: Floats) -> Network:
    """One network that takes raw clues and gives twice the mean of them all."""
    firsts, lasts = zip(*map(layers_of, networks), strict=True)
    inputs, _, outputs = networks[0].sizes
    merged = Network((inputs, _UNITS * len(networks), outputs), init="zeros")
    first, last = layers_of(merged)
    first.weights[:] = np.hstack([layer.weights for layer in firsts]) / scale[:, None]
    first.biases[:] = np.hstack([layer.biases for layer in firsts]) - center @ first.weights
    last.weights[:] = 2 * np.vstack([layer.weights for layer in lasts]) / len(networks)
    last.biases[:] = 2 * np.mean([layer.biases for layer in lasts], axis=0)
    return merged


def _calibrate(residuals: Floats, logs: Floats, spreads: Floats, weights: Floats) -> _Calibration:
    """The likeliest of a small grid, under a mild prior for even noise and some disagreement."""
    trusts, disagreements = (
        grid.reshape(-1, 1) for grid in np.meshgrid(np.linspace(0, 1.2, 7), [0.1, 0.3, 1, 2, 4])
    )
    variances = np.exp(trusts * logs) + disagreements * spreads
    scales = (residuals**2 / variances) @ weights / weights.sum() + 1e-6
    surprise = np.log(variances) @ weights + weights.sum() * np.log(scales)
    best = int((surprise + (3 * trusts + np.log(disagreements) ** 2).ravel()).argmin())

    sizes = np.abs(residuals) / np.sqrt(scales[best] * variances[best])
    measured = np.quantile(sizes, LEVELS, weights=weights, method="inverted_cdf")
    beyond = len(sizes) * (1 - np.array(LEVELS))  # the rows that each quantile rests on
    widths = (beyond * measured + 10 * _student_widths(len(sizes))) / (beyond + 10)
    return _Calibration(
        float(trusts[best, 0]),
        float(disagreements[best, 0]),
        float(scales[best]),
        tuple(np.maximum.accumulate(widths).tolist()),
    )


def _student_widths(freedom: int) -> Floats:
    from scipy.special import stdtrit

    return np.asarray(stdtrit(freedom, (1 + np.array(LEVELS)) / 2))
