"""Train one network of a candidate."""

from dataclasses import dataclass, replace

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.encoding.features import Features, select_features
from glassnet.errors import DivergedError
from glassnet.fitting.candidate import Candidate
from glassnet.fitting.problem import Problem
from glassnet.fitting.screening import relevant_inputs
from glassnet.fitting.starts import CONSTANT, GENTLE, adapt_start
from glassnet.fitting.waves import DETAILED, draw_waves
from glassnet.network import Network
from glassnet.network.backprop import forward
from glassnet.network.network import layers_of
from glassnet.parallel import Signals
from glassnet.solvers.run import Checkpoint, Examples, Run
from glassnet.solvers.settings import Settings

_SCREENING_ROWS = 2_000
_PILOT_ROWS = 10_000
_PILOT = Settings(
    "adam",
    epochs=30,
    learning_rate=0.01,
    schedule="cosine",
    momentum=0.9,
    batch_size=64,
    dtype="float32",
)
_BLOCK_ROWS = 512


@dataclass(frozen=True)
class Trial:
    network: Network
    features: Features
    gains: Floats  # what each feature is multiplied by on its way in
    rows: int  # that it learnt from
    progress: Checkpoint
    sums: Floats  # the output layer's z for the held-out rows

    @property
    def loss(self) -> float:
        """In training, at the end."""
        return float(self.progress.log[-1, 0]) if len(self.progress.log) else np.inf


@dataclass(frozen=True)
class Order:
    problem: Problem
    candidate: Candidate
    rows: Ints
    held: Ints
    seed: int
    earlier: Trial | None = None  # go on from this
    essential: bool = False  # carried out even after the caller has asked to stop


def carry_out(order: Order, signals: Signals) -> Trial | DivergedError | None:
    """None if the caller asked to stop before this began."""
    if signals.stop and not order.essential:
        return None
    problem, candidate, earlier = order.problem, order.candidate, order.earlier
    settings = replace(candidate.settings, seed=order.seed, huber_delta=problem.bend)
    features, gains = (earlier.features, earlier.gains) if earlier else _features(order)
    examples = _examples(problem, features, gains, order.rows, settings.dtype)
    held = _examples(problem, features, gains, order.held, settings.dtype)
    network = earlier.network.copy() if earlier else _started(order, examples)
    stopping = held if candidate.stops_early and len(order.held) else None

    def report(run: Run) -> bool:
        signals.latest = run.epoch, run.loss
        return signals.stop

    # Adam starts its schedule afresh, but the others keep what they have learnt of the curvature.
    resumed = earlier.progress if earlier and settings.schedule != "cosine" else None
    try:
        progress = Run(network, examples, settings, stopping, resumed).complete(report)
    except DivergedError as error:
        return error
    return Trial(network, features, gains, len(order.rows), progress, output_sums(network, held[0]))


def output_sums(network: Network, values: Floats) -> Floats:
    layers = layers_of(network, network.parameters.astype(values.dtype))
    blocks = np.array_split(values, 1 + len(values) // _BLOCK_ROWS)
    return np.concatenate([forward(layers, block)[-1].sums for block in blocks], dtype=np.float64)


def _examples(
    problem: Problem, features: Features, gains: Floats, rows: Ints, dtype: str
) -> Examples:
    values = problem.values(features, rows, dtype)
    values *= gains.astype(dtype)
    weights = problem.weights_at(rows) if len(rows) else None
    return values, problem.targets.values[rows], weights


def _features(order: Order) -> tuple[Features, Floats]:
    """Chosen from this network's own rows alone, so that the held-out error stays honest."""
    problem, candidate = order.problem, order.candidate
    features = problem.evened if candidate.evened else problem.plain
    random = np.random.default_rng(order.seed)
    sample = random.permutation(order.rows)[:_PILOT_ROWS]
    if candidate.start == CONSTANT:
        features = select_features(features, [0])
    elif candidate.most_inputs and candidate.most_inputs < features.count:
        rows = sample[:_SCREENING_ROWS]
        values, targets = problem.values(features, rows), problem.targets.values[rows]
        features = select_features(
            features, relevant_inputs(values, targets, candidate.most_inputs).tolist()
        )
    gains = np.ones(features.count)
    if not candidate.waves:
        return features, gains
    examples = _examples(problem, features, gains, sample, "float32")
    residuals = examples[1] - examples[1].mean(axis=0)
    if candidate.waves == DETAILED:
        residuals = _smooth_fit_residuals(problem, examples, order.seed)
    numbers = examples[0][:, : len(features.numbers)]
    waves, strengths = draw_waves(candidate.waves, numbers, residuals, candidate.most_waves, random)
    return Features(features.numbers, features.flags, waves), np.concatenate([gains, strengths])


def _smooth_fit_residuals(problem: Problem, examples: Examples, seed: int) -> Floats:
    values, targets, _ = examples
    sizes = (values.shape[1], 16, 16, problem.outputs)
    pilot = Network(sizes, "silu", problem.targets.output, seed=seed)
    adapt_start(pilot, GENTLE, examples, np.random.default_rng(seed))
    Run(pilot, examples, replace(_PILOT, loss=problem.loss, huber_delta=problem.bend)).complete()
    return targets - pilot.predict(values)


def _started(order: Order, examples: Examples) -> Network:
    candidate, problem = order.candidate, order.problem
    sizes = (examples[0].shape[1], *candidate.hidden, problem.outputs)
    network = Network(
        sizes, candidate.activation, problem.targets.output, candidate.init, order.seed
    )
    if candidate.init == "auto":
        adapt_start(network, candidate.start, examples, np.random.default_rng(order.seed))
    return network
