"""The candidates, sized from the numbers of rows, features and outputs and from nothing else."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Any

from glassnet.fitting.candidate import Candidate
from glassnet.fitting.effort import Effort
from glassnet.fitting.starts import CONSTANT, GREEDY, STEEP
from glassnet.fitting.waves import BANDS, DETAILED, SLOW
from glassnet.network.network import count_parameters
from glassnet.solvers.settings import Settings

_FEW_ROWS = 150  # so few that a very small network may be all that they can support
_FEW_INPUTS = 3  # so few that units can be placed along them
_MANY_INPUTS = 16  # so many that some are likely to be irrelevant
_SCREENED_INPUTS = 12
_MOST_WAVES = 96
_MOST_NUMBERS = 100_000_000  # rows × features in memory for one network
_SECOND_ORDER_WEIGHTS = 320
_LEAST_ITERATIONS = 50


@dataclass(frozen=True)
class Size:
    rows: int  # that one network learns from
    all_rows: int
    features: int
    numbers: int  # of those features
    outputs: int
    loss: str
    is_classification: bool
    effort: Effort

    @property
    def allowance(self) -> float:
        """One network's work, relative to that on 1,000 rows at normal effort."""
        return float(self.effort.work * (self.rows / 1000) ** 0.55)


def iteration_count(size: Size, weights: int) -> float:
    """How many second-order iterations one network can afford."""
    products = size.rows * size.outputs * weights * (weights / 2 + 40) + weights**3 / 2 + 200_000
    return 2.5e9 * max(size.allowance, 0.4 * size.effort.work) / products


def settings_of(solver: str, size: Size, weights: int, **changes: Any) -> Settings:
    """The recipe's way of running each solver."""
    settings = Settings(solver, size.loss, patience=5, tol=1e-5)
    passes = min(600, ceil(180_000 * size.allowance / size.rows))
    if solver in ("lm", "bayes"):
        epochs = min(max(round(iteration_count(size, weights)), _LEAST_ITERATIONS), 2000)
        return replace(settings, **{"epochs": epochs, **changes})
    if solver in ("rprop", "lbfgs"):
        return replace(settings, **{"epochs": min(max(4 * passes, 100), 1000), **changes})
    batch = min(256, 32 * 2 ** sum(size.rows > step for step in (2_000, 5_000, 30_000)))
    descent = Settings(
        solver,
        size.loss,
        passes,
        learning_rate=0.01,
        schedule="cosine",
        warm_up=0.05,
        momentum=0.9,
        beta2=0.99,
        weight_decay=0.1 if solver == "adam" else 0,
        batch_size=batch,
        dtype="float32",
    )
    return replace(descent, **changes)


def constant(size: Size) -> Candidate:
    return Candidate((), "identity", Settings("bayes", size.loss, 0), CONSTANT, simple=True)


def linear(size: Size) -> Candidate:
    weights = count_parameters((size.features, size.outputs))
    settings = settings_of("bayes", size, weights, epochs=40)
    if size.outputs * weights**2 > 500_000:
        settings = settings_of("lbfgs", size, weights, epochs=100, alpha=0.5 / size.rows)
    return Candidate((), "identity", settings, simple=True)


def interpolator(size: Size) -> Candidate:
    """For rows too few to hold any out: a smooth surface through all of them."""
    units = max(8, size.rows)
    weights = count_parameters((size.features, units, size.outputs))
    solver = "lm" if weights <= _SECOND_ORDER_WEIGHTS else "lbfgs"
    alpha = (1e-3 if size.is_classification else 1e-5) / size.rows
    return Candidate((units,), "tanh", settings_of(solver, size, weights, alpha=alpha, epochs=200))


def networks(size: Size, with_waves: bool) -> list[Candidate]:
    """Every candidate that has hidden units."""
    few, many = size.features <= _FEW_INPUTS, size.features > _MANY_INPUTS
    low = size.effort.work < 1
    most_inputs = _SCREENED_INPUTS if many else None
    options: list[Candidate | None] = []
    if size.rows < _FEW_ROWS and not many:
        cautious = settings_of("bayes", size, 0, epochs=200, initial_penalty=1)
        options += [Candidate((3,), "tanh", cautious, simple=True)]
    options += [_second_order(size, (10,) if low else (20,), "tanh", most_inputs=most_inputs)]
    if not low:
        options += [_second_order(size, (12, 12), "tanh", most_inputs=most_inputs, evened=True)]
    if few:
        options += [_second_order(size, (20,), "sin", start=GREEDY)]
        options += [] if low else [_second_order(size, (30,), "tanh", start=GREEDY)]
    if many and not low:
        options += [_second_order(size, (12,), "tanh")]

    deep = (32, 32) if low else (64, 64, 64)
    options += [_first_order(size, deep, "silu", SLOW if with_waves and not many else None)]
    if with_waves and not low:
        options += [_first_order(size, deep, "relu", DETAILED)]
    if many:
        screened = 2 * _SCREENED_INPUTS
        options += [_first_order(size, deep, "silu", None, most_inputs=screened)]
    if size.is_classification and not low:
        options += [_first_order(size, (64, 64), "silu", None, start=STEEP)]
    return [option for option in options if option]


def _second_order(
    size: Size, hidden: tuple[int, ...], activation: str, **traits: Any
) -> Candidate | None:
    """Narrowed until it can afford enough iterations. None if too little is left of it."""
    inputs = traits.get("most_inputs") or size.features
    while min(hidden) >= 4:
        weights = count_parameters((inputs, *hidden, size.outputs))
        affordable = iteration_count(size, weights) >= 0.8 * _LEAST_ITERATIONS
        if affordable and weights <= _SECOND_ORDER_WEIGHTS:
            return Candidate(hidden, activation, settings_of("bayes", size, weights), **traits)
        hidden = tuple(width - 1 for width in hidden)
    return None


def _first_order(
    size: Size, hidden: tuple[int, ...], activation: str, waves: str | None, **traits: Any
) -> Candidate:
    room = min(_MOST_WAVES, _MOST_NUMBERS // size.all_rows - size.features)
    most_waves = min(room, 2 * len(BANDS[waves]) * size.numbers) if waves else 0
    if most_waves >= 2:
        traits |= {"waves": waves, "most_waves": most_waves}
    settings = settings_of("adam", size, 0)
    return Candidate(hidden, activation, settings, evened=True, copies=size.effort.copies, **traits)
