"""The kinds of network that the recipe knows, each sized for the data.

To add a candidate, give it a line in `portfolio`. search_space.py leaves it out where it cannot
obey the caller's options.
"""

from dataclasses import dataclass, replace
from math import ceil, inf
from typing import Any

from glassnet.fitting.config import RecipeConfig, Widths
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.splits import SplitPlan
from glassnet.network.network import count_parameters
from glassnet.solvers.settings import DESCENT, SECOND_ORDER, Settings

_MIN_UNITS = 3
_BATCH_DOUBLING_ROWS = (2_000, 5_000, 30_000)  # large batches run faster
_ROWS_PER_WEIGHT = 4  # of the narrow network
_WAVE_FEATURES = 3  # among more, units that are placed greedily seldom win
_COMPONENTS = 16  # whitened: further ones are mostly noise
_MAX_BAYES_LINEAR_PRODUCTS = 500_000  # a larger linear model is cheaper by lbfgs
_LINEAR_ITERATIONS = 40
_MIN_WORK = 0.4  # small tables are cheap, so they get at least this share of 1,000 rows' work


@dataclass(frozen=True)
class Candidate:
    """One kind of network, with the features that it takes and the way it is trained."""

    hidden: Widths
    activation: str
    settings: Settings
    init: str = "auto"  # a name of `Network`'s, or one of initialization.py's
    deskewed: bool = False  # takes skewed inputs spread out
    max_inputs: int | None = None  # takes only so many, found by screening
    sines: int = 0  # the most Fourier features that it takes,
    ramps: int = 0  # and the most ramps
    components: int = 0  # takes so many whitened principal components of its features
    distilled_rows: int = 0  # learns from so many, which a larger model has labelled
    is_kernel_machine: bool = False  # is not trained, but solved for
    taylor_rows: int = 0  # learns from so many more beside each row whose slopes are known
    is_closed_form: bool = False  # a linear model that needs no solver
    rows_to_rival_kernel: float = 0  # on fewer, it is left out if there is a kernel machine
    simple: bool = False  # never eliminated, and preferred until the others prove better
    copies: int = 1  # networks a fold
    stops_early: bool = False  # by the held-out rows' loss
    fixed_epochs: bool = False  # the caller's, which a final network may not exceed

    @property
    def is_linear(self) -> bool:
        return not self.hidden and self.init != "constant"

    @property
    def needs_solver(self) -> bool:
        return not (self.is_kernel_machine or self.is_closed_form or self.init == "constant")

    @property
    def is_regularized_by_decay(self) -> bool:
        """A distilled network's decay is too slight to count."""
        return self.settings.weight_decay > 0 and not self.distilled_rows

    def prior_weight(self, rows: int, config: RecipeConfig) -> float:
        """In a blend. On few rows a kernel machine, which averages its guesses, is the safest."""
        if self.simple or self.is_kernel_machine:
            return float(self.is_kernel_machine)
        return min(1.0, rows / config.small_table_rows) ** 2

    def weight_count(self, size: "ProblemSize") -> int:
        """The most weights that one of its networks can have in the model."""
        inputs = min(size.features, self.max_inputs or size.features) + self.sines + self.ramps
        return count_parameters((inputs * (1 + self.is_kernel_machine), *self.hidden, size.outputs))

    def trained_weights(self, size: "ProblemSize") -> int:
        """The same in training, where components may stand for the inputs or the targets."""
        features = min(size.features, self.components or size.features)
        return self.weight_count(replace(size, features=features, outputs=size.trained_outputs))

    def __str__(self) -> str:
        if self.init == "constant":
            return "a constant"
        if self.is_kernel_machine:
            return "a Gaussian process, as a layer of kernel units"
        widths = "-".join(map(str, self.hidden))
        shape = f"{widths} {self.activation} units" if self.hidden else "linear"
        inputs = "the most relevant inputs" if self.max_inputs else "the inputs"
        derived = ["sines"] * bool(self.sines) + ["ramps"] * bool(self.ramps)
        inputs += f", with {' and '.join(derived)} of them" * bool(derived)
        inputs = f"{self.components} principal components" if self.components else inputs
        detail = "" if inputs == "the inputs" else f" on {inputs}"
        start = " from a greedy start" if self.init == "greedy" else ""
        teacher = " to imitate a larger model" if self.distilled_rows else ""
        return f"{shape}{detail}, trained by {self.settings.solver}{start}{teacher}"


@dataclass(frozen=True)
class ProblemSize:
    """All that the candidates may depend on. They never see a target's value."""

    rows: int  # that one network learns from in the search
    all_rows: int
    features: int
    numeric_features: int
    outputs: int
    trained_outputs: int  # fewer, if components stand for the targets
    loss: str
    is_classification: bool = False
    is_monotonic: bool = False
    is_partly_measured: bool = False
    has_teacher: bool = False
    has_slopes: bool = False
    is_formula_alone: bool = False
    is_least_squares: bool = False  # with nothing to bend, hold or leave out of the residuals

    @classmethod
    def of(cls, data: Dataset, plan: SplitPlan) -> "ProblemSize":
        features, is_monotonic = data.standardized, bool(data.directions.any())
        is_partly_measured = not data.targets.measured(data.rows).all()
        return cls(
            len(plan.folds[0].train if plan.folds else plan.rows),
            len(plan.rows),
            features.count,
            len(features.monotone),
            data.outputs,
            data.target_components or data.outputs,
            data.loss,
            data.is_classification,
            is_monotonic=is_monotonic,
            is_partly_measured=is_partly_measured,
            has_teacher=bool(data.teachers),
            has_slopes=data.slopes is not None,
            is_formula_alone=bool(data.trend and data.trend.is_alone),
            is_least_squares=(data.loss, data.targets.output) == ("squared_error", "identity")
            and not (is_monotonic or is_partly_measured),
        )


def baselines(size: ProblemSize, config: RecipeConfig) -> list[Candidate]:
    """A linear model and a constant, beside which every fit is reported."""
    weights = count_parameters((size.features, size.trained_outputs))
    settings = solver_settings("bayes", size, weights, config, epochs=_LINEAR_ITERATIONS)
    if size.is_classification:
        settings = _in_single_precision(settings, size, config)
        if _affordable_iterations(size, weights, config) < _LINEAR_ITERATIONS:
            steps = {"learning_rate": 2 * config.learning_rate, "weight_decay": 0}
            settings = solver_settings("adam", size, 0, config, alpha=0.5 / size.rows, **steps)
    elif size.trained_outputs * weights**2 > _MAX_BAYES_LINEAR_PRODUCTS:
        settings = solver_settings("lbfgs", size, 0, config, epochs=100, alpha=0.5 / size.rows)
    is_closed_form = settings.solver == "bayes" and size.is_least_squares
    untrained = Settings("bayes", size.loss, epochs=0)
    return [
        Candidate((), "identity", settings, is_closed_form=is_closed_form, simple=True),
        Candidate((), "identity", untrained, init="constant", max_inputs=1, simple=True),
    ]


def portfolio(size: ProblemSize, config: RecipeConfig) -> dict[str, Candidate]:
    """The candidates with hidden units, by name."""
    derived = round(config.derived_features * _width_share(size, config))
    derived = min(derived, (config.max_feature_values // size.all_rows - size.features) // 2)
    derived = max(derived, 0) * (size.numeric_features > 0)
    sines = min(derived, 2 * len(config.frequencies) * size.numeric_features)
    screened = config.screened_inputs if size.features > config.screened_inputs else None
    # With no sharp features to blur, a network can take larger steps, and needs more decay.
    bold = replace(
        config, learning_rate=2.5 * config.learning_rate, weight_decay=2.5 * config.weight_decay
    )
    offered = {
        "narrow": _narrow_candidate(size, config),
        "deep": _bayes_candidate(
            (12, 12),
            "tanh",
            size,
            config,
            max_inputs=screened,
            deskewed=True,
            rows_to_rival_kernel=config.network_rows if screened else inf,
        ),
        "waves": _bayes_candidate((20,), "sin", size, config, init="greedy")
        if size.features <= _WAVE_FEATURES
        else None,
        "kernel": _kernel_candidate(size, config),
        "plain": _adam_candidate("silu", size, bold, batches=2),
        "detailed": _adam_candidate("relu", size, config, sines=sines, ramps=derived),
        **(_distilled_candidates(size, sines, config) if size.has_teacher else {}),
    }
    return {name: kind for name, kind in offered.items() if kind and name not in config.left_out}


def _narrow_candidate(size: ProblemSize, config: RecipeConfig) -> Candidate | None:
    """On every input or, if those are too many, as a spectrum's are, on their components."""
    units = max(_MIN_UNITS, min(12, size.rows // (_ROWS_PER_WEIGHT * (size.features + 2))))
    components = min(_COMPONENTS, 1 + size.rows // 3)
    narrow = _bayes_candidate((units,), "tanh", size, config)
    if not narrow and size.features > components:
        narrow = _bayes_candidate((4,), "tanh", size, config, components=components)
    if narrow and _ROWS_PER_WEIGHT * narrow.trained_weights(size) > 2 * size.rows:
        # With a weak first penalty it would pass through every row before the evidence could act.
        return replace(narrow, settings=replace(narrow.settings, initial_penalty=1))
    return narrow


def _bayes_candidate(
    hidden: Widths, activation: str, size: ProblemSize, config: RecipeConfig, **traits: Any
) -> Candidate | None:
    """Narrowed until it can afford enough iterations. None if too little is left of it."""
    inputs = traits.get("max_inputs") or traits.get("components") or size.features
    while min(hidden) >= _MIN_UNITS:
        weights = count_parameters((inputs, *hidden, size.trained_outputs))
        # The narrowest of one layer cannot be made cheaper, so it may overspend.
        needed = config.second_order_iterations[0] * (0.2 if hidden == (_MIN_UNITS,) else 0.8)
        is_affordable = _affordable_iterations(size, weights, config) >= needed
        if is_affordable and weights <= config.max_second_order_weights:
            settings = _in_single_precision(
                solver_settings("bayes", size, weights, config), size, config
            )
            traits = {"rows_to_rival_kernel": config.network_rows, **traits}
            return Candidate(hidden, activation, settings, **traits)
        hidden = tuple(width - 1 for width in hidden)
    return None


def _in_single_precision(settings: Settings, size: ProblemSize, config: RecipeConfig) -> Settings:
    """It is twice as fast. A regression that proves nearly exact then goes on in float64."""
    target = 0 if size.is_classification else config.single_precision_loss
    return replace(settings, dtype="float32", target_loss=target)


def _adam_candidate(
    activation: str, size: ProblemSize, config: RecipeConfig, batches: int = 1, **traits: Any
) -> Candidate:
    narrowest = min(config.hidden[0], 4 * size.trained_outputs)  # many outputs need many units
    widest = round(config.hidden[0] * _width_share(size, config))
    hidden = tuple(min(max(width, narrowest), widest) for width in config.hidden)
    settings = solver_settings("adam", size, 0, config)
    settings = replace(settings, batch_size=batches * settings.batch_size)
    traits["rows_to_rival_kernel"] = config.network_rows
    return Candidate(hidden, activation, settings, deskewed=True, **traits)


def _width_share(size: ProblemSize, config: RecipeConfig) -> float:
    return 0.75 if size.rows < config.wide_network_rows else 1


def _kernel_candidate(size: ProblemSize, config: RecipeConfig) -> Candidate | None:
    values = size.all_rows * (size.outputs if size.is_classification else 1)
    if values > config.kernel_rows or size.features > config.kernel_features:
        return None
    units = min(2 * size.all_rows, config.kernel_numbers // max(8, min(size.features, 12)))
    settings = Settings("lbfgs", size.loss)
    return Candidate((units,), "identity", settings, deskewed=True, is_kernel_machine=True)


def _distilled_candidates(
    size: ProblemSize, sines: int, config: RecipeConfig
) -> dict[str, Candidate]:
    """One on the inputs alone, and one that spends some of its weights on Fourier features."""
    settings = replace(
        solver_settings("adam", size, 0, config),
        epochs=config.distilled_epochs,
        learning_rate=0.008,  # with more, it swings wildly beyond the rows
        weight_decay=0.005,  # little, since a teacher's labels have no noise
        batch_size=64,
    )
    hidden = (32, 32) if size.is_monotonic else (96, 96)  # which any cap then narrows
    smooth = Candidate(
        hidden, "silu", settings, deskewed=True, distilled_rows=config.distilled_rows
    )
    return {"distilled": smooth, "distilled fourier": replace(smooth, sines=min(sines, 24))}


def interpolator(size: ProblemSize, config: RecipeConfig) -> Candidate:
    """For rows too few to hold any out: a smooth surface through all of them."""
    units = max(8, size.rows)
    weights = count_parameters((size.features, units, size.trained_outputs))
    solver = "lm" if weights <= config.max_second_order_weights else "lbfgs"
    alpha = (1e-3 if size.is_classification else 1e-5) / size.rows  # only enough to smooth it
    return Candidate(
        (units,), "tanh", solver_settings(solver, size, weights, config, alpha=alpha, epochs=200)
    )


def solver_settings(
    solver: str, size: ProblemSize, weights: int, config: RecipeConfig, **changes: Any
) -> Settings:
    """The recipe's way of running each solver."""
    epochs = min(config.max_epochs, ceil(config.descent_rows * _work(size, config) / size.rows))
    epochs *= {"adam": 1, "sgd": 2}.get(solver, 8)  # the others need more than Adam
    if solver in DESCENT:
        settings = Settings(
            solver,
            size.loss,
            epochs,
            learning_rate=config.learning_rate,
            schedule="cosine",
            warm_up=0.05,
            momentum=0.85 if solver == "adam" else 0.9,
            beta2=0.95,  # runs are too short for Adam's usual 0.999
            weight_decay=config.weight_decay if solver == "adam" else 0,
            batch_size=32 * 2 ** sum(size.rows > rows for rows in _BATCH_DOUBLING_ROWS),
            dtype="float32",
        )
        return replace(settings, **changes)
    wanted, (least, most) = epochs, (100, 1_000)
    if solver in SECOND_ORDER:
        wanted = round(_affordable_iterations(size, weights, config))
        least, most = config.second_order_iterations
    epochs = min(max(wanted, least), most)
    settings = Settings(solver, size.loss, epochs, patience=config.patience, tol=config.tol)
    return replace(settings, **changes)


def _work(size: ProblemSize, config: RecipeConfig) -> float:
    """What one network may cost, relative to one on 1,000 rows at normal effort."""
    return float(config.work * (size.rows / 1000) ** config.work_exponent)


def _affordable_iterations(size: ProblemSize, weights: int, config: RecipeConfig) -> float:
    # JᵀJ and the passes over the rows, the factorisation, and a fixed overhead.
    residuals = size.rows * size.trained_outputs
    products = residuals * weights * (weights / 2 + 40) + weights**3 / 2 + 200_000
    work = max(_work(size, config), _MIN_WORK * config.work)
    return config.second_order_products * work / products
