"""The kinds of network that the recipe knows, each sized for the data.

To add a candidate, give it a field in `RecipeConfig` and a line in `hidden_layer_candidates`.
search_space.py switches it off where it must not be tried.
"""

from dataclasses import dataclass, replace
from math import ceil
from typing import Any

from glassnet.fitting.components import redundancy
from glassnet.fitting.config import RecipeConfig, Widths
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.splits import SplitPlan
from glassnet.network.network import count_parameters
from glassnet.solvers.settings import DESCENT, SECOND_ORDER, Settings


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
    def varies_by_seed(self) -> bool:
        """Networks with no hidden layer all come out alike, and so do Gaussian processes."""
        return bool(self.hidden) and not self.is_gaussian_process

    @property
    def is_regularized_by_decay(self) -> bool:
        """A distilled network's decay is too slight to count."""
        return self.settings.weight_decay > 0 and not self.distilled_rows

    @property
    def low_variance(self) -> bool:
        """Whether it changes little from one sample of rows to another, however few they are."""
        decays = self.is_regularized_by_decay and self.settings.loss != "poisson"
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


def hidden_layer_candidates(size: ProblemSize, config: RecipeConfig) -> list[Candidate]:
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
        *_distilled_candidates(size, config),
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


def _distilled_candidates(size: ProblemSize, config: RecipeConfig) -> list[Candidate]:
    """One on the inputs alone, and one that spends some of its weights on Fourier features."""
    if not config.distilled_silu:
        return []
    settings = replace(
        solver_settings("adam", size, 0, config),
        epochs=config.distilled_epochs,
        learning_rate=config.distilled_learning_rate,
        weight_decay=config.distilled_weight_decay,
        batch_size=64,
    )
    hidden, rows = config.distilled_silu, config.distilled_rows
    smooth = Candidate(hidden, "silu", settings, deskewed=config.deskew, distilled_rows=rows)
    frequencies = config.distilled_frequencies
    count = min(config.distilled_fourier_features, 2 * len(frequencies) * size.numeric_features)
    detailed = replace(smooth, frequencies=frequencies, fourier_count=count, by_periodogram=True)
    return [smooth, detailed] if count >= 2 else [smooth]


def interpolator(size: ProblemSize, config: RecipeConfig) -> list[Candidate]:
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
