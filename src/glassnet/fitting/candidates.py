"""The kinds of network that may be tried, from the size of the data and the caller's options.

To add a candidate, give it a field in `RecipeConfig` and a line in `_hidden_layer_candidates`.
`_without_unsuitable` switches it off where it must not be tried.
"""

from dataclasses import dataclass, replace
from math import ceil
from typing import Any

from glassnet import limits
from glassnet.encoding.components import redundancy
from glassnet.errors import InputError
from glassnet.fitting.config import RecipeConfig, Widths
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.options import FitOptions
from glassnet.fitting.splits import SplitPlan
from glassnet.network import Network
from glassnet.network.network import count_parameters
from glassnet.solvers.settings import DESCENT, SECOND_ORDER, Settings

_SOLVERS_BY_PREFERENCE = ("bayes", "adam", "lm", "lbfgs", "sgd", "rprop")


@dataclass(frozen=True)
class Candidate:
    """One kind of network, with the features that it takes and the way it is trained."""

    hidden: Widths
    activation: str
    settings: Settings
    init: str = "auto"  # a name of `Network`'s, or one of initialization.py's
    deskewed: bool = False  # takes skewed inputs spread out
    max_inputs: int | None = None  # takes only so many, found by screening
    frequencies: tuple[float, ...] = ()  # of its Fourier features
    fourier_count: int = 0  # the most of those that it takes
    by_periodogram: bool = False  # weighs them by the residuals of a pilot fit
    takes_hats: bool = False  # in place of those that are too fast for an input's few levels
    components: int = 0  # takes so many whitened principal components of its features
    distilled_rows: int = 0  # learns from so many, which a larger model has labelled
    is_gaussian_process: bool = False  # is not trained, but solved for
    simple: bool = False  # never eliminated, and preferred until the others prove better
    copies: int = 1  # networks a fold
    stops_early: bool = False  # by the held-out rows' loss
    fixed_epochs: bool = False  # the caller's, which a final network may not exceed

    @property
    def is_linear(self) -> bool:
        return not self.hidden and self.init != "constant"

    @property
    def low_variance(self) -> bool:
        """Whether it changes little from one sample of rows to another, however few they are."""
        decays = self.settings.weight_decay > 0 and self.settings.loss != "poisson"
        return self.is_gaussian_process or decays

    def weight_count(self, size: "ProblemSize") -> int:
        """The most weights that one of its networks can have in the model."""
        inputs = min(size.features, self.max_inputs or size.features) + self.fourier_count
        return count_parameters(
            (inputs * (1 + self.is_gaussian_process), *self.hidden, size.outputs)
        )

    def trained_weights(self, size: "ProblemSize") -> int:
        """The same in training, where components may stand for the inputs or the targets."""
        features = min(size.features, self.components or size.features)
        return self.weight_count(replace(size, features=features, outputs=size.trained_outputs))

    def __str__(self) -> str:
        if self.init == "constant":
            return "a constant"
        widths = "-".join(map(str, self.hidden))
        if self.is_gaussian_process:
            return f"a Gaussian process, as {widths} radial basis units"
        shape = f"{widths} {self.activation} units" if self.hidden else "linear"
        inputs = "the most relevant inputs" if self.max_inputs else "the inputs"
        inputs += " and their sines" if self.fourier_count else ""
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
    is_collinear: bool = False  # a few components hold most of the features' variance
    is_monotonic: bool = False
    is_partly_measured: bool = False
    has_teacher: bool = False

    @classmethod
    def of(cls, data: Dataset, plan: SplitPlan, config: RecipeConfig) -> "ProblemSize":
        features, sample = (
            data.standardized,
            plan.rows[:: 1 + len(plan.rows) // config.component_rows],
        )
        return cls(
            len(plan.folds[0].train if plan.folds else plan.rows),
            len(plan.rows),
            features.count,
            len(features.monotone),
            data.outputs,
            data.target_components or data.outputs,
            data.loss,
            data.is_classification,
            is_collinear=len(features.monotone) >= config.min_collinear_features
            and redundancy(data.values(features, sample)) > config.min_redundancy,
            is_monotonic=bool(data.directions.any()),
            is_partly_measured=not data.targets.measured(data.rows).all(),
            has_teacher=bool(data.teachers),
        )


def list_candidates(
    size: ProblemSize, plan: SplitPlan, options: FitOptions, config: RecipeConfig
) -> list[Candidate]:
    """Simplest first. With no rows to test on, there is only a linear one and an interpolator."""
    _check_weight_limit(size, options)
    config = _without_unsuitable(size, options, config)
    linear, constant = baselines(size, config)
    offered = [linear] if not options.hidden else []
    if options.hidden != ():
        offered += (_hidden_layer_candidates if plan.folds else _interpolator)(size, config)
    shaped = (_apply_shape_options(candidate, size, options) for candidate in offered)
    candidates = [
        variant
        for candidate in filter(None, shaped)
        for variant in _apply_training_options(candidate, size, options, plan.validating, config)
    ]
    given = options.training or options.activation or options.init
    if plan.folds and options.hidden is None and not given:
        candidates.insert(0, constant)
    if not candidates:
        raise InputError(
            f"solver {options.solvers[0]!r} suits a few hundred weights, and {size.outputs:,} "
            "outputs need more: use adam or lbfgs"
        )
    if plan.validating and options.networks:  # the search's networks will be the final ones
        candidates = [replace(candidate, copies=options.networks) for candidate in candidates]
    return list(dict.fromkeys(candidates))


def _without_unsuitable(
    size: ProblemSize, options: FitOptions, config: RecipeConfig
) -> RecipeConfig:
    """Switch off the parts that cannot serve this table, or obey these options."""
    free_shape = options.scale and options.hidden is None
    if not (free_shape and options.max_network_weights >= config.min_weights_for_fourier):
        config = replace(config, smooth_frequencies=(), detailed_frequencies=(), detailed_relu=None)
        config = replace(config, gaussian_process=False)
    if not (free_shape and size.is_collinear):
        config = replace(config, component_tanh=None)
    if not (size.has_teacher and options.max_network_weights >= config.distilled_weights[0]):
        config = replace(config, distilled_silu=None)
    least_squares = size.loss in ("squared_error", "log_loss") and not size.is_partly_measured
    small = size.rows <= config.process.max_rows[size.is_classification]
    small = small and size.features <= config.process.max_features
    if not (least_squares and small and options.leaves_design_free):
        config = replace(config, gaussian_process=False)
    if least_squares and not size.is_monotonic:
        config = replace(config, narrow_tanh=())
    if not size.is_monotonic:
        return replace(config, monotonic_tanh=None)
    # These have units that rise and fall, or mix the inputs before any sign could be held.
    config = replace(config, greedy_sin=None, smooth_silu=None, distilled_silu=None)
    return replace(config, gaussian_process=False, detailed_relu=None, component_tanh=None)


def baselines(size: ProblemSize, config: RecipeConfig) -> list[Candidate]:
    """A linear model and a constant, beside which every fit is reported."""
    weights = count_parameters((size.features, size.trained_outputs))
    settings = solver_settings("bayes", size, weights, config, epochs=40)
    if size.trained_outputs * weights**2 > config.max_bayes_linear_products:
        settings = solver_settings("lbfgs", size, 0, config, epochs=100, alpha=0.5 / size.rows)
    untrained = Settings("bayes", size.loss, epochs=0)
    return [
        Candidate((), "identity", settings, simple=True),
        Candidate((), "identity", untrained, init="constant", max_inputs=1, simple=True),
    ]


def _hidden_layer_candidates(size: ProblemSize, config: RecipeConfig) -> list[Candidate]:
    def bayes(
        hidden: Widths | None, activation: str, work: float = config.work, **traits: Any
    ) -> Candidate | None:
        own = replace(config, work=work)
        return _bayes_candidate(hidden, activation, size, own, **traits) if hidden else None

    def adam(
        hidden: Widths | None, activation: str, rate: float = config.learning_rate, **traits: Any
    ) -> Candidate | None:
        own = replace(config, learning_rate=rate)
        return _adam_candidate(hidden, activation, size, own, **traits) if hidden else None

    # The list is the same for any number of inputs, so that one more never changes it abruptly.
    screened = config.screened_inputs if size.features > config.screened_inputs else None
    placed_work = config.work * min(1, config.greedy_inputs / size.features)
    components = min(config.input_components, size.features, 1 + size.rows // 3)
    offered = [
        _tiny_candidate(size, config),
        *(bayes(hidden, "tanh", max_inputs=screened) for hidden in config.narrow_tanh),
        bayes(config.shallow_tanh, "tanh", max_inputs=screened),
        bayes(config.deep_tanh, "tanh", max_inputs=screened, deskewed=config.deskew),
        bayes(config.greedy_sin, "sin", init="greedy", work=placed_work),
        bayes(config.unscreened_tanh, "tanh") if screened else None,
        bayes(config.component_tanh, "tanh", components=components),
        _process_candidate(size, config) if config.gaussian_process else None,
        _distilled_candidate(config.distilled_silu, size, config)
        if config.distilled_silu
        else None,
        adam(config.monotonic_tanh, "tanh"),
        adam(config.smooth_silu, "silu", frequencies=config.smooth_frequencies),
        adam(
            config.detailed_relu,
            "relu",
            config.careful_learning_rate,
            frequencies=config.detailed_frequencies,
            by_periodogram=config.weigh_by_periodogram,
            takes_hats=True,
        ),
    ]
    return [candidate for candidate in offered if candidate]


def _tiny_candidate(size: ProblemSize, config: RecipeConfig) -> Candidate | None:
    weights = count_parameters((size.features, *(config.tiny_tanh or ()), size.trained_outputs))
    if not config.tiny_tanh or size.rows >= config.tiny_tanh_rows:
        return None
    settings = solver_settings("bayes", size, weights, config, initial_penalty=1)
    settings = replace(settings, epochs=min(settings.epochs, config.tiny_tanh_iterations))
    affordable = weights <= config.max_second_order_weights
    return Candidate(config.tiny_tanh, "tanh", settings) if affordable else None


def _bayes_candidate(
    hidden: Widths, activation: str, size: ProblemSize, config: RecipeConfig, **traits: Any
) -> Candidate | None:
    """Narrowed until it can afford enough iterations. None if too little is left of it."""
    inputs = traits.get("max_inputs") or traits.get("components") or size.features
    while min(hidden) >= config.min_units:
        weights = count_parameters((inputs, *hidden, size.trained_outputs))
        iterations = _affordable_iterations(size, weights, config)
        enough = iterations >= 0.8 * config.second_order_iterations[0]
        if enough and weights <= config.max_second_order_weights:
            settings = solver_settings("bayes", size, weights, config)
            return Candidate(hidden, activation, settings, **traits)
        hidden = tuple(width - 1 for width in hidden)
    return None


def _adam_candidate(
    hidden: Widths, activation: str, size: ProblemSize, config: RecipeConfig, **traits: Any
) -> Candidate:
    wanted = 2 * len(traits.get("frequencies", ())) * size.numeric_features  # a sine and a cosine
    in_memory = config.max_feature_values // size.all_rows - size.features
    count = min(wanted, config.max_fourier_features, in_memory)
    traits |= {"fourier_count": count} if count >= 2 else {"frequencies": ()}
    widest = config.small_table_width if size.rows < config.full_width_rows else hidden[0]
    narrowest = min(hidden[0], config.units_an_output * size.trained_outputs)
    hidden = tuple(min(max(width, narrowest), widest) for width in hidden)
    settings = solver_settings("adam", size, 0, config)
    return Candidate(
        hidden, activation, settings, deskewed=config.deskew, copies=config.adam_copies, **traits
    )


def _process_candidate(size: ProblemSize, config: RecipeConfig) -> Candidate:
    process = config.process
    units = min(process.max_units, max(4, round(process.units_a_row * size.all_rows)))
    settings = Settings("lbfgs", size.loss, process.evaluations)
    return Candidate(
        (units,), "logistic", settings, deskewed=config.deskew, is_gaussian_process=True
    )


def _distilled_candidate(hidden: Widths, size: ProblemSize, config: RecipeConfig) -> Candidate:
    """A teacher's labels have no noise, so there is nothing for weight decay to guard against."""
    rows, epochs = config.distilled_rows, config.distilled_epochs
    settings = solver_settings(
        "adam", size, 0, config, epochs=epochs, weight_decay=0, batch_size=64
    )
    return Candidate(hidden, "silu", settings, deskewed=config.deskew, distilled_rows=rows)


def _interpolator(size: ProblemSize, config: RecipeConfig) -> list[Candidate]:
    """For rows too few to hold any out: a smooth surface through all of them."""
    units = max(config.interpolator_units, size.rows)
    weights = count_parameters((size.features, units, size.trained_outputs))
    solver = "lm" if weights <= config.max_second_order_weights else "lbfgs"
    alpha = config.interpolator_penalty[size.is_classification] / size.rows
    settings = solver_settings(solver, size, weights, config, alpha=alpha, epochs=200)
    return [Candidate((units,), "tanh", settings)]


def solver_settings(
    solver: str, size: ProblemSize, weights: int, config: RecipeConfig, **changes: Any
) -> Settings:
    """The recipe's way of running each solver."""
    epochs = min(config.max_epochs, ceil(config.descent_rows * _work(size, config) / size.rows))
    epochs *= 1 if solver == "adam" else config.epoch_factors[solver != "sgd"]
    if solver in DESCENT:
        settings = Settings(
            solver,
            size.loss,
            epochs,
            learning_rate=config.learning_rate
            if solver == "adam"
            else config.careful_learning_rate,
            schedule="cosine",
            warm_up=config.warm_up,
            momentum=config.momentum,
            beta2=config.beta2,
            weight_decay=config.weight_decay if solver == "adam" else 0,
            batch_size=32 * 2 ** sum(size.rows > rows for rows in config.batch_doubling_rows),
            dtype="float32",
        )
        return replace(settings, **changes)
    wanted, (least, most) = epochs, config.full_batch_iterations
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
    work = max(_work(size, config), config.min_work * config.work)
    return config.second_order_products * work / products


def _check_weight_limit(size: ProblemSize, options: FitOptions) -> None:
    if options.hidden:  # Network refuses a shape that is past the limits
        sizes = (size.features, *options.hidden, size.outputs)
        weights = Network(sizes, init="zeros").parameters.size
        least = f"hidden {','.join(map(str, options.hidden))} needs {weights:,}"
    else:
        weights = 2 * size.outputs
        least = f"the smallest model needs {weights:,}"
    if weights > options.max_network_weights:
        each = f" in each of {options.networks} networks" * ((options.networks or 1) > 1)
        cap = f"max_weights is {options.max_weights:,}" if options.max_weights else None
        raise InputError(f"{cap or f'the limit is {limits.WEIGHTS:,} weights'}, but {least}{each}")


def _apply_shape_options(
    candidate: Candidate, size: ProblemSize, options: FitOptions
) -> Candidate | None:
    activation, init = options.activation or candidate.activation, options.init or candidate.init
    candidate = replace(candidate, activation=activation, init=init)
    if options.hidden:
        return replace(candidate, hidden=options.hidden, max_inputs=None, simple=False)
    if candidate.is_gaussian_process and candidate.weight_count(size) > options.max_network_weights:
        return None
    return _shrunk(candidate, size, options.max_network_weights)


def _shrunk(candidate: Candidate, size: ProblemSize, max_weights: int) -> Candidate | None:
    """Within `max_weights`: with narrower layers, then fewer layers, then fewer inputs."""
    while candidate.weight_count(size) > max_weights:
        hidden = candidate.hidden
        inputs = min(size.features, candidate.max_inputs or size.features)
        if len(hidden) > 1 and hidden[0] <= 4 * len(hidden) - 4:
            candidate = replace(candidate, hidden=hidden[1:])
        elif hidden and hidden[0] > (2 if inputs <= 8 else 4):
            candidate = replace(candidate, hidden=tuple(min(own, hidden[0] - 1) for own in hidden))
        elif inputs > 1:
            candidate = replace(candidate, max_inputs=inputs - 1 - inputs // 50)
        else:
            return None
    return candidate


def _apply_training_options(
    candidate: Candidate,
    size: ProblemSize,
    options: FitOptions,
    validating: bool,
    config: RecipeConfig,
) -> list[Candidate]:
    """The candidate under a solver that takes the caller's settings, once for each L2 penalty."""
    given, settings = options.training, candidate.settings
    if candidate.is_gaussian_process:
        return [candidate]
    weights = candidate.trained_weights(size)
    most = config.max_requested_second_order_weights
    solvers = [name for name in options.solvers if weights <= most or name not in SECOND_ORDER]
    if not solvers and options.hidden is None:
        plain = replace(candidate, frequencies=(), fourier_count=0, by_periodogram=False)
        smaller = _shrunk(plain, size, most)
        return (
            _apply_training_options(smaller, size, options, validating, config) if smaller else []
        )
    usable = solvers or options.solvers
    solver = next(name for name in (settings.solver, *_SOLVERS_BY_PREFERENCE) if name in usable)
    if solver != settings.solver or options.hidden:
        settings = solver_settings(solver, size, weights, config, alpha=settings.alpha)
    alphas = [settings.alpha]
    if solver in ("lm", "lbfgs", "rprop") and not settings.alpha:
        alphas = [penalty / size.rows for penalty in config.l2_penalties]
    if "alpha" in given:
        settings = replace(settings, weight_decay=0)
    if stops_early := validating or "patience" in given:
        settings = replace(settings, patience=max(10, settings.epochs // 5), tol=0)
    candidate = replace(candidate, stops_early=stops_early, fixed_epochs="epochs" in given)
    variants = (replace(settings, **{"alpha": alpha, **given}) for alpha in alphas)
    return [replace(candidate, settings=variant) for variant in variants]
