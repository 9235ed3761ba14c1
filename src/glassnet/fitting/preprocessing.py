"""One network's own features, and the linear maps at its two ends that only training needs.

All is chosen from the training rows alone, so that the held-out error stays honest.
"""

from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from glassnet.arrays import Examples, Floats, Ints, known_means
from glassnet.fitting.candidates import Candidate
from glassnet.fitting.components import principal_axes, whitening
from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.features import Features, select_features
from glassnet.fitting.fourier import draw_fourier_features
from glassnet.fitting.initialization import initialized_network
from glassnet.fitting.knots import ramps_at_splits
from glassnet.fitting.label_effects import label_effects
from glassnet.fitting.screening import relevant_inputs
from glassnet.network import Network
from glassnet.network.network import layers_of
from glassnet.solvers.settings import DESCENT, Settings

_SCREENING_ROWS = 2_000  # enough to find every input that a small network could use
_RAMP_GAIN = 0.6  # of an input's only ramp


@dataclass(frozen=True)
class Preprocessing:
    features: Features
    gains: Floats | None = None  # what each feature is multiplied by on its way in
    whitening: Floats | None = None  # (features, components), if the network takes components
    target_axes: Floats | None = None  # (targets, components), if it gives components
    count_scales: Floats | None = None  # the Poisson loss needs counts, and not scaled targets
    repeats: Ints | None = None  # of each class's rows in training, which its logit then undoes
    cross_fitted: Floats | None = None  # (rows, label effects), with NaN outside the training rows

    def repeated(self, data: Dataset, rows: Ints) -> Ints:
        if self.repeats is None:
            return rows
        return np.repeat(rows, self.repeats[data.targets.slots[rows, 0].astype(np.intp)])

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
        values = data.values(self.features, rows, precision)
        if self.cross_fitted is not None:
            effects = values[:, self.features.first_lookup :][:, : self.cross_fitted.shape[1]]
            np.copyto(effects, self.cross_fitted[rows], where=~np.isnan(self.cross_fitted[rows]))
        inputs = self.inputs(values)
        weights = data.weights_at(rows) if len(rows) else None
        return inputs.astype(dtype, copy=False), self.targets(data.targets.values[rows]), weights

    def taylor_examples(
        self,
        data: Dataset,
        rows: Ints,
        count: int,
        length: float,
        dtype: str,
        random: np.random.Generator,
    ) -> Examples:
        """The rows, and up to `count` more beside each from its slopes."""
        assert data.slopes
        parents, slots, rises = data.slopes.taylor_rows(data.slots, rows, count, length, random)
        inputs, targets, _ = self.examples(data, rows, dtype)
        inputs = np.vstack([inputs, self.inputs(self.features.values(slots))], dtype=dtype)
        targets = np.vstack([targets, targets[parents] + self.targets(rises)])
        return inputs, targets, data.weights_at(np.append(rows, rows[parents]))

    def output_sums(self, sums: Floats) -> Floats:
        """From the output layer's sums as trained, to those of the `standalone` network."""
        sums = sums if self.count_scales is None else sums - np.log(self.count_scales)
        if self.repeats is not None:
            logs = np.log(self.repeats)
            sums = sums - (logs if sums.shape[-1] > 1 else logs[1] - logs[0])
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
        for layer, layer_weights, layer_biases in zip(
            layers_of(folded), weights, biases, strict=True
        ):
            layer.weights[:], layer.biases[:] = layer_weights, layer_biases
        return folded


def choose_preprocessing(
    data: Dataset, candidate: Candidate, rows: Ints, config: RecipeConfig, seed: int
) -> Preprocessing:
    features = data.deskewed if candidate.deskewed else data.standardized
    features = data.linear_features if candidate.is_linear else features
    features = data.network_features(features)
    random, chosen = np.random.default_rng(seed), Preprocessing(features)
    if data.loss == "poisson":
        chosen = replace(chosen, count_scales=np.array(data.targets.decoder.scales))
    if candidate.init == "constant":
        return replace(chosen, features=select_features(features, [0]))
    if candidate.settings.solver in DESCENT and not candidate.distilled_rows:
        chosen = replace(chosen, repeats=_class_repeats(data, rows, config.rare_share))
    sample = random.permutation(chosen.repeated(data, rows))[: config.pilot_rows]
    few = sample[: config.component_rows]
    if data.target_components:
        axes = principal_axes(data.targets.values[few])[1]
        chosen = replace(chosen, target_axes=axes[:, : data.target_components])
    if candidate.max_inputs and candidate.max_inputs < features.count:
        values, targets, _ = chosen.examples(data, sample[:_SCREENING_ROWS], "float64")
        relevant = relevant_inputs(values, _filled(targets), candidate.max_inputs).tolist()
        lookups = range(features.first_lookup, features.first_lookup + len(features.lookups))
        chosen = replace(chosen, features=select_features(features, sorted({*relevant, *lookups})))
    if chosen.features.lookups:
        chosen = _with_label_effects(data, chosen, rows, sample, random, config)
    if candidate.components:
        values = chosen.examples(data, few, "float64")[0]
        chosen = replace(chosen, whitening=whitening(values, candidate.components))
    if candidate.sines or candidate.ramps:
        chosen = _with_derived_features(data, candidate, chosen, sample, config, random)
    return chosen


def _class_repeats(data: Dataset, rows: Ints, rare_share: float) -> Ints | None:
    """A small batch seldom has a rare class, so its rows come part of the way to that share."""
    (column, *others), labels = data.targets.columns, data.targets.slots[rows, 0]
    if others or not column.categories:
        return None
    counts = np.bincount(labels.astype(np.intp), minlength=len(column.categories))
    repeats = np.rint(np.sqrt(rare_share * len(rows) / np.maximum(counts, 1))).clip(1)
    return np.where(counts, repeats, 1).astype(np.intp) if repeats.max() > 1 else None


def _filled(targets: Floats) -> Floats:
    """With each target's mean where it was not measured."""
    return np.where(np.isnan(targets), known_means(targets), targets)


def _with_label_effects(
    data: Dataset,
    plain: Preprocessing,
    rows: Ints,
    sample: Ints,
    random: np.random.Generator,
    config: RecipeConfig,
) -> Preprocessing:
    pilot = _pilot_network(data, plain.examples(data, np.unique(sample), "float32"), config, random)
    values, targets, _ = plain.examples(data, rows, "float32")
    residuals, frequencies = np.nan_to_num(targets - pilot.predict(values)), plain.features.lookups
    effects = label_effects(data.slots[rows], frequencies, residuals, random)
    features = structs.replace(plain.features, lookups=effects.features + frequencies)
    cross_fitted = np.full((len(data.slots), len(effects.features)), np.nan, np.float32)
    cross_fitted[rows] = effects.cross_fitted
    return replace(plain, features=features, cross_fitted=cross_fitted)


def _with_derived_features(
    data: Dataset,
    candidate: Candidate,
    plain: Preprocessing,
    rows: Ints,
    config: RecipeConfig,
    random: np.random.Generator,
) -> Preprocessing:
    values, targets, _ = examples = plain.examples(data, rows, "float32")
    numbers = values[:, : len(plain.features.monotone)]
    if not numbers.size:
        return plain
    features, gains = plain.features, np.ones(values.shape[1])
    if candidate.sines:
        pilot = _pilot_network(data, examples, config, random)
        residuals = np.nan_to_num(targets - pilot.predict(values))
        sines, sine_gains = draw_fourier_features(
            numbers, residuals, config.frequencies, candidate.sines, random
        )
        features, gains = structs.replace(features, fourier=sines), np.append(gains, sine_gains)
    if candidate.ramps:
        ramps = ramps_at_splits(
            numbers.astype(np.float64), _filled(targets), candidate.ramps, random
        )
        sources = np.array([ramp.source for ramp in ramps], np.intp)
        gains = np.append(gains, _RAMP_GAIN * np.bincount(sources)[sources] ** -0.25)
        features = structs.replace(features, ramps=ramps)
    return replace(plain, features=features, gains=gains)


def _pilot_network(
    data: Dataset, examples: Examples, config: RecipeConfig, random: np.random.Generator
) -> Network:
    """Small and brief, so that it leaves the detail unfitted."""
    from glassnet.solvers.run import Run

    settings = Settings(
        "adam",
        data.loss,
        20,
        learning_rate=1.5 * config.learning_rate,
        schedule="cosine",
        momentum=0.9,
        batch_size=64,
        dtype="float32",
        huber_delta=data.huber_delta,
    )
    candidate, seed = Candidate((16, 16), "silu", settings), int(random.integers(2**31))
    pilot = initialized_network(candidate, data.targets.output, examples, seed)
    Run(pilot, examples, settings).complete()
    return pilot
