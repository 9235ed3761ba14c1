"""One network's own features, and the linear maps at its two ends that only training needs.

All is chosen from the training rows alone, so that the held-out error stays honest.
"""

from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from glassnet.arrays import Floats, Ints, known_means
from glassnet.fitting.candidates import Candidate
from glassnet.fitting.components import principal_axes, whitening
from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.features import Features, ProductFeature, select_features
from glassnet.fitting.fourier import draw_fourier_features, hats_at_levels
from glassnet.fitting.initialization import initialized_network
from glassnet.fitting.screening import relevant_inputs
from glassnet.network import Network
from glassnet.network.network import layers_of
from glassnet.solvers.run import Examples, Run
from glassnet.solvers.settings import Settings


@dataclass(frozen=True)
class Preprocessing:
    features: Features
    gains: Floats | None = None  # what each feature is multiplied by on its way in
    whitening: Floats | None = None  # (features, components), if the network takes components
    target_axes: Floats | None = None  # (targets, components), if it gives components
    count_scales: Floats | None = None  # the Poisson loss needs counts, and not scaled targets

    def inputs(self, values: Floats) -> Floats:
        """From the features' values, which are overwritten."""
        if self.gains is not None:
            values *= self.gains.astype(values.dtype)
        return values if self.whitening is None else values @ self.whitening

    def targets(self, values: Floats) -> Floats:
        values = values if self.count_scales is None else values * self.count_scales
        return values if self.target_axes is None else values @ self.target_axes

    def examples(self, data: Dataset, rows: Ints, dtype: str) -> Examples:
        precision = dtype if self.whitening is None else "float64"
        inputs = self.inputs(data.values(self.features, rows, precision))
        weights = data.weights_at(rows) if len(rows) else None
        return inputs.astype(dtype, copy=False), self.targets(data.targets.values[rows]), weights

    def output_sums(self, sums: Floats) -> Floats:
        """From the output layer's sums as trained, to those of the `standalone` network."""
        sums = sums if self.count_scales is None else sums - np.log(self.count_scales)
        return sums if self.target_axes is None else sums @ self.target_axes.T

    def standalone(self, network: Network) -> Network:
        """A copy with the maps folded into its weights, from the features to the scaled targets."""
        weights, biases = list(network.weights), list(network.biases)
        weights[0] = weights[0] if self.whitening is None else self.whitening @ weights[0]
        weights[0] = weights[0] if self.gains is None else self.gains[:, None] * weights[0]
        weights[-1] = weights[-1] if self.target_axes is None else weights[-1] @ self.target_axes.T
        biases[-1] = self.output_sums(biases[-1])
        sizes = (len(weights[0]), *map(len, biases))
        folded = Network(sizes, network.activation, network.output, init="zeros")
        for layer, own_weights, own_biases in zip(layers_of(folded), weights, biases, strict=True):
            layer.weights[:], layer.biases[:] = own_weights, own_biases
        return folded

    def with_squares(self) -> "Preprocessing":
        squares = tuple(ProductFeature(index, index) for index in range(self.features.count))
        return replace(self, features=structs.replace(self.features, products=squares))


def choose_preprocessing(
    data: Dataset, candidate: Candidate, rows: Ints, config: RecipeConfig, seed: int
) -> Preprocessing:
    features = data.deskewed if candidate.deskewed else data.standardized
    features = data.linear_features if candidate.is_linear else features
    random = np.random.default_rng(seed)
    sample = random.permutation(rows)[: config.pilot_rows]
    few = sample[: config.component_rows]
    chosen = Preprocessing(features)
    if data.loss == "poisson":
        chosen = replace(chosen, count_scales=np.array(data.targets.decoder.scales))
    if candidate.init == "constant":
        return replace(chosen, features=select_features(features, [0]))
    if data.target_components and not candidate.is_gaussian_process:
        axes = principal_axes(data.targets.values[few])[1]
        chosen = replace(chosen, target_axes=axes[:, : data.target_components])
    if candidate.max_inputs and candidate.max_inputs < features.count:
        values, targets, _ = chosen.examples(data, sample[: config.screening_rows], "float64")
        relevant = relevant_inputs(values, _filled(targets), candidate.max_inputs, config)
        chosen = replace(chosen, features=select_features(features, relevant.tolist()))
    if candidate.components:
        values = data.values(chosen.features, few)
        chosen = replace(chosen, whitening=whitening(values, candidate.components))
    if candidate.fourier_count:
        chosen = _with_fourier_features(data, candidate, chosen, sample, config, random)
    return chosen


def _filled(targets: Floats) -> Floats:
    """With each target's mean where it was not measured."""
    return np.where(np.isnan(targets), known_means(targets), targets)


def _with_fourier_features(
    data: Dataset,
    candidate: Candidate,
    plain: Preprocessing,
    rows: Ints,
    config: RecipeConfig,
    random: np.random.Generator,
) -> Preprocessing:
    values, targets, _ = examples = plain.examples(data, rows, "float32")
    smooth_fit = known_means(targets)
    if candidate.by_periodogram:
        pilot = _pilot_network(data, examples, config, int(random.integers(2**31)))
        smooth_fit = pilot.predict(values)
    numbers = values[:, : len(plain.features.monotone)]
    fourier, gains = draw_fourier_features(
        numbers,
        np.nan_to_num(targets - smooth_fit),
        candidate.frequencies,
        candidate.fourier_count,
        candidate.by_periodogram,
        config.gaps_a_wave,
        random,
    )
    room = (candidate.fourier_count - len(fourier)) * candidate.takes_hats
    hats = hats_at_levels(numbers, room, config.max_hat_levels)
    gains = np.concatenate([np.ones(values.shape[1]), gains, np.ones(len(hats))])
    features = structs.replace(plain.features, fourier=fourier, hats=hats)
    return replace(plain, features=features, gains=gains)


def _pilot_network(data: Dataset, examples: Examples, config: RecipeConfig, seed: int) -> Network:
    settings = Settings(
        "adam",
        data.loss,
        config.pilot_epochs,
        learning_rate=config.learning_rate,
        schedule="cosine",
        momentum=config.momentum,
        batch_size=64,
        dtype="float32",
        huber_delta=data.huber_delta,
    )
    candidate = Candidate(config.pilot_hidden, "silu", settings)
    pilot = initialized_network(candidate, data.targets.output, examples, config, seed)
    Run(pilot, examples, settings).complete()
    return pilot
